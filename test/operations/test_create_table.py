"""CREATE TABLE AS and its kin are batched, and leave stock's rows on stock's pages."""

import pytest

SOURCE = """
    CREATE TABLE source AS
    SELECT g AS n, CASE WHEN g % 7 > 0 THEN repeat(md5(g::text), abs(hashint4(g)) % 9) END AS word,
           CASE WHEN g % 500 = 0 THEN (SELECT string_agg(md5((g + i)::text), '')
                                       FROM generate_series(1, 300) i) END AS stored
    FROM generate_series(1, 3000) g;
    ALTER TABLE source ADD later int"""
PAGES = """SELECT ctid, pg_column_size(t), md5(t::text), pg_table_size('t'),
                  (SELECT all_visible FROM pg_visibility_map_summary('t'))
           FROM t ORDER BY ctid"""

STATEMENTS = {
    "scan": "CREATE TABLE t AS TABLE source",
    "projection": "CREATE TABLE t (a, b) AS SELECT n::int2, word || '!', stored FROM source",
    "fixed": "CREATE TABLE t AS SELECT generate_series(1, 3000), 1::int8",
    "no_columns": "CREATE TABLE t AS SELECT FROM source",
    "sort": "CREATE TABLE t AS SELECT * FROM source ORDER BY word, n",
    "hidden_sort_key": "CREATE TABLE t AS SELECT word FROM source ORDER BY -n",
    "compressed": "CREATE TABLE t AS SELECT n, repeat('x', n * 7 % 5000) FROM source",
    "row_values": "CREATE TABLE t AS SELECT s, ARRAY[word, stored] FROM source s",
    "select_into": "SELECT * INTO TEMP t FROM source",
    "unlogged": "CREATE UNLOGGED TABLE t AS TABLE source",
    "fill_factor": """CREATE TABLE t WITH (fillfactor = 10, toast_tuple_target = 128)
                      AS SELECT n, repeat(word, 5) FROM source""",
    "execute": "PREPARE p AS SELECT *, $1::int FROM source; CREATE TABLE t AS EXECUTE p (5)",
    "explain": """DO 'BEGIN EXECUTE ''EXPLAIN ANALYZE CREATE TABLE t AS TABLE source''; END'""",
    "view": "CREATE MATERIALIZED VIEW t AS TABLE source",
    "refresh": """CREATE MATERIALIZED VIEW t AS TABLE source WITH NO DATA;
                  CREATE UNIQUE INDEX ON t (n); REFRESH MATERIALIZED VIEW t""",
}


@pytest.fixture
def source(twins):
    twins.run(SOURCE)
    twins.counted()


@pytest.mark.usefixtures("source")
@pytest.mark.parametrize("name", STATEMENTS)
def test_same_pages(twins, name):
    twins.run(STATEMENTS[name])
    counted = twins.counted()
    assert (counted["create_table_statements"], counted["create_table_rows"]) == (1, 3000)
    assert len(twins.run(PAGES)) == 3000
    assert twins.run("SELECT count(*) FROM verify_heapam('t', check_toast => true)") == [(0,)]


@pytest.mark.usefixtures("source")
def test_parallel_plan(twins):
    twins.run("""SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
                 SET min_parallel_table_scan_size = 0""")
    for order in ["", "ORDER BY word"]:
        statement = f"CREATE TABLE t AS SELECT * FROM source WHERE n > 0 {order}"
        assert "Gather" in twins.run(f"EXPLAIN (COSTS OFF) {statement}")[0][0]
        assert twins.run(statement) == 3000
        assert twins.counted()["create_table_rows"] == 3000
        twins.run("SELECT md5(t::text) FROM t ORDER BY n")
        twins.run("DROP TABLE t")


@pytest.mark.usefixtures("source")
def test_concurrent_refresh(twins):
    twins.run("""CREATE MATERIALIZED VIEW t AS TABLE source; CREATE UNIQUE INDEX ON t (n);
                 DELETE FROM source WHERE n % 3 = 0""")
    twins.counted()
    twins.run("REFRESH MATERIALIZED VIEW CONCURRENTLY t")
    assert twins.counted()["create_table_rows"] >= 2000
    assert len(twins.run("SELECT md5(t::text) FROM t ORDER BY n")) == 2000


@pytest.mark.parametrize("query, reason", [
    ("SELECT so_far() FROM generate_series(1, 300)", "volatile_expression"),
    ("SELECT pg_relation_size(name::regclass) FROM unnest(array_fill('t'::text, '{900}')) name",
     "volatile_expression"),
    ("SELECT generate_series(1, 5)", "few_rows"),
    ("SELECT 1 WHERE false", "few_rows")])
def test_left_to_stock(twins, query, reason):
    twins.run("""CREATE FUNCTION so_far() RETURNS int LANGUAGE plpgsql
                 AS 'BEGIN RETURN count(*) FROM t; END'""")
    twins.run(f"CREATE TABLE t AS {query}")
    counted = twins.counted()
    assert counted[f"declined_{reason}"] == counted["single_row_statements"] == 1
    twins.run(PAGES)


def test_errors(twins):
    twins.run("CREATE SEQUENCE s")
    assert "division by zero" in twins.same(
        "CREATE TABLE t AS SELECT nextval('s') / (g - 700) FROM generate_series(1, 999) g")
    assert twins.run("SELECT currval('s')") == [(700,)]
    wide = ", ".join(f"CASE WHEN g = 20 THEN 1::int8 END c{i}" for i in range(1100))
    assert "row is too big" in twins.same(
        f"CREATE TABLE t AS SELECT 1 / (g - 21), {wide} FROM generate_series(1, 30) g")
    assert twins.counted()["create_table_statements"] == 2


def test_explains_itself(cursor):
    cursor.execute("""SET seqcache.explain = on;
                      CREATE MATERIALIZED VIEW v AS SELECT generate_series(1, 99);
                      REFRESH MATERIALIZED VIEW v; SET seqcache.batch_insert = off;
                      CREATE TABLE t AS TABLE v""")
    made, refreshed, switched_off = cursor.connection.notices
    assert made == refreshed == 'NOTICE:  seqcache: CREATE TABLE AS into "v" is batched\n'
    assert "switched off" in switched_off and "level: single rows" in switched_off
