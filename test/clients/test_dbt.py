"""Statements of the shapes that dbt's macros build for PostgreSQL. dbt itself is not run."""

import pytest

from books import NUMBERED, TITLES

ROWS = len(TITLES)
MODEL = "(SELECT id, title FROM book)"
HALF = ROWS // 2

APPEND = "INSERT INTO model (id, title) (SELECT id, title FROM increment)"
DELETE = "DELETE FROM model WHERE (id) IN (SELECT DISTINCT id FROM increment)"
MERGE = """MERGE INTO model USING increment ON (increment.id = model.id)
           WHEN MATCHED THEN UPDATE SET id = increment.id, title = increment.title
           WHEN NOT MATCHED THEN INSERT (id, title) VALUES (id, title)"""


@pytest.fixture
def source(books):
    books.query("INSERT INTO book (title) SELECT unnest(%s)", [TITLES])
    books.counted()
    return books


@pytest.mark.parametrize("build, counter", [
    (f"CREATE TABLE model AS {MODEL}", "create_table_rows"),
    (f"CREATE UNLOGGED TABLE model AS {MODEL}", "create_table_rows"),
    (f"CREATE MATERIALIZED VIEW model AS {MODEL}", "create_table_rows"),
    (f"CREATE TABLE model (id bigint NOT NULL, title text); INSERT INTO model (id, title) {MODEL}",
     "insert_rows"),
], ids=["table", "unlogged", "materialized_view", "contract"])
def test_a_model_is_batched_and_its_indexes_are_left_to_the_server(source, build, counter):
    source.query(f"{build}; CREATE INDEX ON model (title)")
    counted = source.counted()
    assert counted[counter] == ROWS
    assert [name for name in counted if name.startswith("index_")] == []
    assert source.stored("model") == NUMBERED


@pytest.mark.parametrize("strategy, old_rows, expected", [
    (APPEND, 0, {"insert_rows": ROWS}),
    (f"{DELETE}; {APPEND}", HALF, {"insert_rows": ROWS, "single_row_statements": 1}),
    (MERGE, HALF, {"write_set_statements": 1, "insert_rows": None}),
], ids=["append", "delete+insert", "merge"])
def test_an_incremental_model(source, strategy, old_rows, expected):
    source.query("""CREATE TABLE model AS SELECT id, 'old' AS title FROM book WHERE id <= %s;
                    CREATE INDEX ON model (title)""", [old_rows])
    source.counted()
    source.query(f"CREATE TEMPORARY TABLE increment AS {MODEL}; {strategy}")
    counted = source.counted()
    assert counted["create_table_rows"] == ROWS
    assert {name: counted.get(name) for name in expected} == expected
    assert source.stored("model") == NUMBERED


def test_a_seed_is_batched(books):
    books.query(f"""CREATE TABLE seed (id integer, title text);
                    INSERT INTO seed (id, title) VALUES {", ".join(["%s"] * ROWS)}""", NUMBERED)
    assert books.counted()["insert_rows"] == ROWS
    assert books.stored("seed") == NUMBERED
