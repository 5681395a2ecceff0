"""An index may be larger than shared_buffers, and its inner pages than seqcache.lookup_memory."""

from contextlib import closing

from tools.server import PRELOAD

# Neighbours share a long prefix, so that pivots are long too.
KEY = "md5((g / 50)::text) || repeat('x', 400) || md5(g::text)"


def test_hints_stay_within_their_memory(start_server):
    server = start_server(shared_buffers="1MB", **PRELOAD)
    with closing(server.connect()) as connection:
        cursor = connection.cursor()
        cursor.execute(f"""
            CREATE EXTENSION seqcache; CREATE EXTENSION amcheck;
            SET seqcache.lookup_memory = '2MB';
            CREATE UNLOGGED TABLE t AS SELECT {KEY} AS key, g FROM generate_series(1, 12000, 3) g;
            CREATE UNIQUE INDEX i ON t (key) WITH (fillfactor = 10)""")
        cursor.execute(f"""
            INSERT INTO t SELECT {KEY}, g FROM generate_series(2, 12000, 3) g ORDER BY hashint4(g);
            SELECT bt_index_parent_check('i', heapallindexed => true);
            SELECT count(*) FILTER (WHERE (SELECT t.g FROM t WHERE key = wanted) = g), count(*)
            FROM (SELECT {KEY} AS wanted, g FROM generate_series(1, 12000) g OFFSET 0) keys""")
        assert cursor.fetchone() == (8000, 12000)

        cursor.execute("SELECT counter, session_value FROM seqcache.stats")
        counters = dict(cursor.fetchall())
        assert counters["lookup_hits"] > 1000 and counters["lookup_misses"] > 1000
        assert counters["index_run_entries"] > 3000
        # The other megabyte is the table of recent buffers.
        cursor.execute("""SELECT sum(total_bytes) FROM pg_backend_memory_contexts
                          WHERE name = 'seqcache leaf hints'""")
        assert 800 << 10 < cursor.fetchone()[0] <= 1 << 20
