"""PostgreSQL's own figures stay right, and seqcache.stats counts what it says."""

import io
from contextlib import closing

import psycopg2
import pytest

TABLE = "CREATE TABLE t (id bigserial PRIMARY KEY, n int)"
INSERT = "INSERT INTO t (n) SELECT generate_series(1, 5000)"


def session_count(cursor, counter):
    cursor.execute("SELECT session_value FROM seqcache.stats WHERE counter = %s", [counter])
    return cursor.fetchone()[0]


def row_counts(plan):
    """A plan tree reduced to what it counted."""
    keys = ("Node Type", "Actual Rows", "Actual Loops", "Rows Removed by Filter",
            "Tuples Inserted", "Conflicting Tuples")
    return [plan.get(key) for key in keys], [row_counts(child) for child in plan.get("Plans", [])]


@pytest.mark.parametrize("statement", [
    INSERT,
    INSERT + " RETURNING id",
    "INSERT INTO t (n) VALUES (1), (2), (3), (4), (5), (6)",
    "INSERT INTO t (n) SELECT n FROM generate_series(1, 5000) n WHERE n % 3 = 0 ORDER BY n DESC",
    "INSERT INTO t SELECT n / 2, n FROM generate_series(1, 5000) n ON CONFLICT DO NOTHING",
    "INSERT INTO t SELECT n / 2 FROM generate_series(1, 5000) n ON CONFLICT DO NOTHING RETURNING 1",
])
def test_explain_analyze_counts_as_stock(cursor, statement):
    plans = {}
    for enabled in ("off", "on"):
        cursor.execute(f"SET seqcache.enabled = {enabled}; {TABLE}")
        cursor.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}")
        plans[enabled] = row_counts(cursor.fetchone()[0][0]["Plan"])
        cursor.execute("DROP TABLE t")
    assert plans["on"] == plans["off"]
    assert session_count(cursor, "insert_statements") == 1


@pytest.mark.parametrize("statement, verdict", [
    (INSERT, "batched"),
    ("INSERT INTO t (n) VALUES (1)", "not batched"),
    ("INSERT INTO wide SELECT generate_series(1, 1000)", "not batched"),
])
def test_explain_option_agrees_with_what_ran(installation, cursor, statement, verdict):
    if installation.major < 18:
        pytest.skip("extensions can add EXPLAIN options from PostgreSQL 18 on")
    cursor.execute(f"{TABLE}; CREATE TABLE wide (n int) PARTITION BY HASH (n)")
    for part in range(30):
        cursor.execute(f"""CREATE TABLE wide_{part} PARTITION OF wide
                           FOR VALUES WITH (MODULUS 30, REMAINDER {part})""")
    cursor.execute(f"EXPLAIN (ANALYZE, SEQCACHE, FORMAT JSON) {statement}")
    assert cursor.fetchone()[0][0]["Plan"]["Seqcache"].split(":")[0] == verdict
    assert session_count(cursor, "insert_statements") == (verdict == "batched")
    cursor.execute(f"EXPLAIN (FORMAT JSON) {statement}")
    assert "Seqcache" not in cursor.fetchone()[0][0]["Plan"]


def test_table_statistics_count_as_stock(cursor):
    figures = {}
    for enabled in ("off", "on"):
        cursor.execute(f"""SET seqcache.enabled = {enabled};
            {TABLE} PARTITION BY RANGE (id);
            CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (1) TO (3001)
                WITH (autovacuum_enabled = off);
            CREATE TABLE t2 PARTITION OF t DEFAULT WITH (autovacuum_enabled = off)""")
        cursor.execute(INSERT)
        cursor.copy_expert("COPY t (n) FROM STDIN", io.StringIO("1\n" * 700))
        cursor.execute(f"BEGIN; {INSERT}; ROLLBACK")
        cursor.execute("INSERT INTO t SELECT generate_series(5691, 5710) ON CONFLICT DO NOTHING")
        cursor.execute("SELECT pg_stat_force_next_flush()")
        cursor.execute("""SELECT relname, n_tup_ins, n_live_tup, n_dead_tup, n_mod_since_analyze
                          FROM pg_stat_user_tables WHERE relname <> 't' ORDER BY 1""")
        figures[enabled] = cursor.fetchall()
        cursor.execute("DROP TABLE t")
    assert figures["on"] == figures["off"] == [("t1", 3000, 3000, 0, 3000),
                                               ("t2", 7710, 2710, 5000, 2710)]
    assert session_count(cursor, "copy_rows") == 700
    assert session_count(cursor, "insert_statements") == 3


def test_copy_reports_progress(server, database, cursor):
    # An AFTER trigger runs when all rows are in and the COPY is still listed.
    cursor.execute(f"""{TABLE};
        CREATE TABLE seen AS SELECT * FROM pg_stat_progress_copy LIMIT 0;
        CREATE FUNCTION look() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO seen SELECT * FROM pg_stat_progress_copy WHERE pid = pg_backend_pid();
            RETURN NULL;
        END $$;
        CREATE TRIGGER look AFTER INSERT ON t EXECUTE FUNCTION look()""")
    progress = "SELECT count(*) = 1 FROM pg_stat_progress_copy WHERE pid = %s AND "
    pid = cursor.connection.get_backend_pid()

    class Source(io.StringIO):
        def read(self, size):
            if self.tell() > 80_000:
                server.wait_until(progress + "tuples_processed BETWEEN 20000 AND 50000", [pid])
            return super().read(size)

    cursor.copy_expert("COPY t (n) FROM STDIN", Source("1\n" * 50_000))
    cursor.execute("""SELECT relid::regclass, command, type, bytes_processed, tuples_processed
                      FROM seen""")
    assert cursor.fetchall() == [("t", "COPY FROM", "PIPE", 100_000, 50_000)]
    assert server.query(progress + "true", [pid]) == [(False,)]
    assert session_count(cursor, "copy_rows") == 50_000


def test_stats_cover_the_cluster_when_preloaded(server, database, cursor, counters):
    cursor.execute(f"SELECT seqcache.reset_stats(); {TABLE}")
    cursor.execute(INSERT)
    server.query(INSERT, dbname=database)
    server.query("CREATE TEMP TABLE t (n int); " + INSERT)  # In a database without the extension.
    assert counters(server, database)["insert_rows"] == 15000
    assert session_count(cursor, "insert_rows") == 5000

    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        server.query("SET ROLE pg_read_all_data; SELECT seqcache.reset_stats()", dbname=database)
    cursor.execute("SELECT seqcache.reset_stats()")
    assert counters(server, database)["insert_rows"] == session_count(cursor, "insert_rows") == 0


def test_stats_cover_the_session_otherwise(start_server, counters):
    server = start_server(session_preload_libraries="seqcache")
    server.query(f"CREATE EXTENSION seqcache; {TABLE}")
    with closing(server.connect()) as connection, connection.cursor() as cursor:
        cursor.execute(INSERT)
        server.query(INSERT)
        cursor.execute("""SELECT value, session_value FROM seqcache.stats
                          WHERE counter = 'insert_rows'""")
        assert cursor.fetchall() == [(5000, 5000)]
        assert counters(server)["insert_rows"] == 0
