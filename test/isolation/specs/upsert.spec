# ON CONFLICT DO UPDATE takes its rows one by one. While it waits for row 250 it holds no later key,
# and what it learned about later keys before the wait no longer counts.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE EXTENSION IF NOT EXISTS amcheck;
    CREATE TABLE t (id serial PRIMARY KEY, key int UNIQUE, other int UNIQUE, k int, hits int DEFAULT 0);
    CREATE INDEX ON t (k);
    INSERT INTO t (key, k) SELECT i, 0 FROM generate_series(3, 500, 30) i;
    CREATE TABLE seen (rows bigint);
}
teardown { DROP TABLE t, seen; }

session loader
setup { LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END'; SET enable_seqscan = off; }
step read_committed { BEGIN; }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM seen; }
step upsert {
    INSERT INTO t (key, other, k) SELECT i, i, 1 FROM generate_series(1, 500) i
    ON CONFLICT (key) DO UPDATE SET k = 2, hits = t.hits + 1 WHERE t.k >= 0;
}
step finish { COMMIT; }
step count {
    SELECT k, count(*), sum(key) AS keys, sum(hits) AS hits FROM t WHERE k > -9 GROUP BY k ORDER BY k;
    SELECT count(bt_index_check(indexrelid, true)) FROM pg_index WHERE indrelid = 't'::regclass;
}
teardown {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'upsert_direct_rows';
}

session rival
setup { LOAD 'seqcache'; SET enable_seqscan = off; }
step begin { BEGIN; }
step begin_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step insert_250 { INSERT INTO t VALUES (-250, 250, NULL, 0); }
step insert_251 { INSERT INTO t VALUES (-251, 251, NULL, 0); }
step take_other_250 { INSERT INTO t VALUES (-1, -1, 250, 0); }
step update_243 { UPDATE t SET hits = 10 WHERE key = 243; }
step exempt_243 { UPDATE t SET k = -1 WHERE key = 243; }
step delete_243 { DELETE FROM t WHERE key = 243; }
step delete_273 { DELETE FROM t WHERE key = 273; }
step lock_243 { SELECT key FROM t WHERE key = 243 FOR SHARE; }
step lock_273 { SELECT key FROM t WHERE key = 273 FOR UPDATE; }
step want_249 { INSERT INTO t VALUES (-249, 249, NULL, 0) ON CONFLICT (key) DO UPDATE SET hits = 7; }
step look { INSERT INTO seen SELECT count(*) FROM t WHERE k = 1; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session janitor
step vacuum { VACUUM (INDEX_CLEANUP on, TRUNCATE off) t; }

permutation read_committed begin insert_250 upsert insert_251 commit finish count
permutation read_committed begin insert_250 upsert insert_251 rollback finish count
permutation read_committed begin insert_250 upsert delete_273 lock_273 commit finish count
permutation read_committed begin update_243 upsert insert_250 lock_273 commit finish count
permutation read_committed begin exempt_243 upsert commit finish count
permutation read_committed begin delete_243 upsert insert_250 commit finish count
permutation read_committed begin lock_243 upsert insert_250 commit finish count
permutation read_committed begin take_other_250 upsert insert_251 commit finish count
permutation read_committed begin take_other_250 upsert insert_251 rollback finish count
permutation read_committed upsert want_249 finish count
permutation delete_273 read_committed begin insert_250 upsert vacuum commit finish count
permutation repeatable_read insert_250 upsert finish count
permutation repeatable_read update_243 upsert finish count
permutation repeatable_read begin insert_250 upsert rollback finish count
permutation serializable begin_serializable look upsert commit finish count
permutation serializable begin_serializable upsert look finish commit count
