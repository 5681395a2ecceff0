# ON CONFLICT DO NOTHING waits for a conflicting row's fate, and above READ COMMITTED fails if the
# row is one that its snapshot cannot see.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE TABLE t (id int PRIMARY KEY, k int);
    CREATE INDEX ON t (k);
}
teardown { DROP TABLE t; }

session loader
setup { LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END'; SET enable_seqscan = off; }
step read_committed { BEGIN; }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 1 AS snapshot; }
step load { INSERT INTO t SELECT i, 1 FROM generate_series(1, 500) i ON CONFLICT DO NOTHING; }
step finish { COMMIT; }
step count { SELECT count(*) FROM t WHERE k = 1; }
teardown {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'insert_statements';
}

session rival
setup { LOAD 'seqcache'; }
step begin { BEGIN; }
step insert { INSERT INTO t VALUES (250, 0); }
step delete { DELETE FROM t; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

permutation read_committed begin insert load commit finish count
permutation read_committed begin insert load rollback finish count
permutation insert read_committed begin delete load commit finish count
permutation repeatable_read insert load finish count
permutation serializable insert load finish count
permutation repeatable_read begin insert load commit finish count
permutation repeatable_read begin insert load rollback finish count
permutation insert repeatable_read load finish count
