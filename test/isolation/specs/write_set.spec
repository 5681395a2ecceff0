# MERGE and UPDATE wait for a row while the index entries of earlier rows are pending. Neither VACUUM
# nor a second look at the row may notice, and serializable readers conflict as in stock.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE EXTENSION IF NOT EXISTS amcheck;
    CREATE TABLE parent AS SELECT generate_series(0, 9) AS id;
    ALTER TABLE parent ADD PRIMARY KEY (id);
    CREATE TABLE t (id int, side int, k int REFERENCES parent, PRIMARY KEY (id, side))
        PARTITION BY LIST (side);
    CREATE TABLE t0 PARTITION OF t FOR VALUES IN (0);
    CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
    CREATE INDEX ON t (k);
    INSERT INTO t SELECT i, 0, 0 FROM generate_series(1, 500) i;
    CREATE TABLE seen (rows bigint);
    ANALYZE t;
}
teardown { DROP TABLE t, parent, seen; }

session writer
setup {
    LOAD 'seqcache';
    DO 'BEGIN PERFORM seqcache.reset_stats(); END';
    SET enable_seqscan = off;
    SET enable_hashjoin = off;
    SET enable_mergejoin = off;
}
step read_committed { BEGIN; }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM seen; }
step update { UPDATE t SET k = k + 1 + id % 2 WHERE k < 5; }
step move { UPDATE t SET side = id % 2, k = k + 1 WHERE k < 5; }
step merge {
    MERGE INTO t USING generate_series(1, 700) i ON id = i
    WHEN MATCHED AND k < 5 THEN UPDATE SET k = k + 1 + id % 2
    WHEN NOT MATCHED THEN INSERT VALUES (i, 0, 9);
}
step finish { COMMIT; }
step count {
    SELECT side, k, count(*), sum(id) FROM t WHERE k >= 0 GROUP BY 1, 2 ORDER BY 1, 2;
    SELECT count(bt_index_check(indexrelid, true)) FROM pg_index
    WHERE indrelid IN ('t0'::regclass, 't1'::regclass);
}
teardown {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'write_set_entries';
}

session rival
setup { LOAD 'seqcache'; SET enable_seqscan = off; }
step begin { BEGIN; }
step begin_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step change_400 { UPDATE t SET k = 3 WHERE id = 400; }
step exempt_400 { UPDATE t SET k = 7 WHERE id = 400; }
step move_400 { UPDATE t SET side = 1 WHERE id = 400; }
step delete_400 { DELETE FROM t WHERE id = 400; }
step delete_early { DELETE FROM t WHERE id < 50; }
step change_401 { UPDATE t SET k = 3 WHERE id = 401; }
step insert_650 { INSERT INTO t VALUES (650, 0, 8); }
step insert_651 { INSERT INTO t VALUES (651, 0, 8); }
step drop_parent { DELETE FROM parent WHERE id = 2; }
step look { INSERT INTO seen SELECT count(*) FROM t WHERE k = 2; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session janitor
step vacuum { VACUUM (INDEX_CLEANUP on, TRUNCATE off) t; }

permutation read_committed begin change_400 update change_401 commit finish count
permutation read_committed begin change_400 merge change_401 commit finish count
permutation read_committed begin change_400 move change_401 commit finish count
permutation read_committed begin exempt_400 update commit finish count
permutation read_committed begin exempt_400 merge commit finish count
permutation read_committed begin delete_400 merge commit finish count
permutation read_committed begin move_400 update commit finish vacuum count
permutation read_committed begin insert_650 merge insert_651 rollback finish count
permutation read_committed begin insert_650 merge commit finish vacuum count
permutation delete_early read_committed begin change_400 move vacuum commit finish count
permutation read_committed begin drop_parent update commit finish count
permutation read_committed begin drop_parent merge rollback finish count
permutation read_committed update drop_parent finish count
permutation repeatable_read change_400 update finish count
permutation serializable begin_serializable look update commit finish count
permutation serializable begin_serializable merge look finish commit count
