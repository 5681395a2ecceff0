"""COPY looks at its input to see if examining many partitions pays, and loses none of it."""

import io
from contextlib import closing

import psycopg2
import pytest

PARTITIONS = 20
SOURCES = ["file", "program", "client", "client, a byte at a time"]


@pytest.fixture
def table(cursor):
    cursor.execute("CREATE TABLE t (n int, word text) PARTITION BY HASH (n)")
    for i in range(PARTITIONS):
        cursor.execute(f"CREATE TABLE t{i} PARTITION OF t"
                       f" FOR VALUES WITH (MODULUS {PARTITIONS}, REMAINDER {i})")


def export(cursor, rows, form):
    content = io.BytesIO()
    cursor.copy_expert(f"COPY (SELECT n, 'é' || n FROM generate_series(1, {rows}) n) TO STDOUT"
                       f" (FORMAT {form})", content)
    return content.getvalue()


def load(server, cursor, source, form, content):
    if source.startswith("client"):
        cursor.copy_expert(f"COPY t FROM STDIN (FORMAT {form})", io.BytesIO(content),
                           size=8192 if source == "client" else 1)
    else:
        path = server.write_file("lookahead", content)
        origin = f"'{path}'" if source == "file" else f"PROGRAM 'cat {path}'"
        cursor.execute(f"COPY t FROM {origin} (FORMAT {form})")


def counted(cursor, counter):
    cursor.execute("SELECT session_value FROM seqcache.stats WHERE counter = %s", [counter])
    return cursor.fetchone()[0]


@pytest.mark.usefixtures("table")
@pytest.mark.parametrize("form", ["text", "csv", "binary"])
def test_every_row_arrives(server, database, cursor, form):
    for rows, batched in [(0, False), (10, False), (12_000, True)]:
        content = export(cursor, rows, form)
        for source in SOURCES:
            with closing(server.connect(database)) as connection:
                session = connection.cursor()
                load(server, session, source, form, content)
                assert counted(session, "copy_rows") == (rows if batched else 0), source
                assert counted(session, "declined_partitions_unchecked") == (not batched)
            cursor.execute("WITH gone AS (DELETE FROM t RETURNING *)"
                           " SELECT count(*), count(DISTINCT n) FILTER (WHERE word = 'é' || n)"
                           " FROM gone")
            assert cursor.fetchone() == (rows, rows), source


@pytest.mark.usefixtures("table")
def test_small_loads_add_up(server, cursor):
    content = export(cursor, 500, "csv")
    for _ in range(6):
        load(server, cursor, "client", "csv", content)
    assert counted(cursor, "declined_partitions_unchecked") > 0
    assert counted(cursor, "copy_rows") > 0


@pytest.mark.usefixtures("table")
def test_client_gives_up_during_the_look(cursor):
    class Broken(io.BytesIO):
        def read(self, size=-1):
            return super().read(size) or 1 / 0

    with pytest.raises(psycopg2.errors.QueryCanceled, match="COPY from stdin failed"):
        cursor.copy_expert("COPY t FROM STDIN", Broken(b"1\ta\n2\tb\n"))
    cursor.execute("SELECT count(*) FROM t")
    assert cursor.fetchone() == (0,)


@pytest.mark.usefixtures("table")
def test_rows_that_read_the_clock_do_not_wait_for_later_ones(server, database, cursor):
    cursor.execute("ALTER TABLE t ADD at timestamptz DEFAULT clock_timestamp()")
    # libpq sends what it has in whole multiples of 8 kB.
    pieces = [b"1\ta\n", b"2\t" + b"b" * 9000 + b"\n"]

    class Slow:
        def read(self, _size):
            if not pieces:
                server.wait_until("SELECT bool_or(tuples_processed > 0) FROM pg_stat_progress_copy",
                                  dbname=database)
            return pieces.pop(0) if pieces else b""

    cursor.copy_expert("COPY t (n, word) FROM STDIN", Slow())
    assert cursor.rowcount == 2


@pytest.mark.usefixtures("table")
def test_statement_trigger_comes_before_the_input(server, cursor):
    path = server.write_file("rewritten", b"1\ta\n")
    cursor.execute(f"""
        CREATE FUNCTION rewrite() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            COPY (VALUES (10, 'x'), (11, 'y')) TO '{path}'; RETURN NULL; END $$;
        CREATE TRIGGER rewrite BEFORE INSERT ON t EXECUTE FUNCTION rewrite();
        COPY t FROM '{path}'; SELECT * FROM t ORDER BY n""")
    assert cursor.fetchall() == [(10, "x"), (11, "y")]


@pytest.mark.parametrize("source", SOURCES)
def test_a_habit_of_tiny_loads_goes_to_stock(server, cursor, source):
    cursor.execute("CREATE TABLE t (n int, word text)")
    for rows in [1, 2, 0, 1, 1, 2, 50]:
        load(server, cursor, source, "csv", export(cursor, rows, "csv"))
    assert counted(cursor, "declined_few_rows") == 2
    assert counted(cursor, "copy_rows") == 54
    cursor.execute("SELECT count(*) FROM t WHERE word = 'é' || n")
    assert cursor.fetchone() == (57,)
