"""What pg_restore gains for each kind of dump."""

import pytest

from books import NUMBERED, TITLES

ROWS = len(TITLES)
ALL_ROWS = ROWS + 1  # with the author


@pytest.fixture
def restore(books, tmp_path):
    """Dumps the tables, removes them or their rows, restores them, and returns the counters."""
    def dump_and_restore(dump_options=(), restore_options=()):
        books.query("INSERT INTO book (title) SELECT unnest(%s)", [TITLES])
        books.server.client("pg_dump", "--format=custom", "--table=author|book", "--file",
                            tmp_path / "dump", *dump_options, dbname=books.database)
        books.query("TRUNCATE author, book RESTART IDENTITY" if "--data-only" in restore_options
                    else "DROP TABLE author, book")
        books.counted()
        books.server.client("pg_restore", "--dbname", books.database, *restore_options,
                            tmp_path / "dump")
        counted = books.counted()
        assert books.stored() == NUMBERED
        assert books.query("SELECT nextval('book_id_seq')") == [(ROWS + 1,)]
        return counted

    return dump_and_restore


@pytest.mark.parametrize("options", [[], ["--jobs=2"], ["--single-transaction"]], ids=str)
def test_rows_are_batched_but_indexes_and_keys_are_left_to_the_server(restore, options):
    counted = restore(restore_options=options)
    assert counted["copy_rows"] == ALL_ROWS
    assert [name for name in counted if name.startswith(("index_", "fkey_"))] == []


def test_rows_for_existing_tables_get_every_fast_path(restore):
    counted = restore(restore_options=["--data-only"])
    assert counted["copy_rows"] == ALL_ROWS
    assert counted["index_appends"] >= ROWS and counted["index_run_entries"] > 0
    assert counted["fkey_probes"] + counted["fkey_memo_hits"] == ROWS


def test_a_dump_of_single_inserts_gains_nothing(restore):
    assert restore(["--inserts"]) == {"single_row_statements": ALL_ROWS,
                                      "declined_few_rows": ALL_ROWS}


def test_a_dump_of_longer_inserts_is_batched(restore):
    assert restore(["--rows-per-insert=100"])["insert_rows"] == ROWS
