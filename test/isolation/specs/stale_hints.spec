# A session in a transaction keeps its hints while another splits the leaves that they name, or
# deletes them and uses their blocks for higher or lower keys. Every key must still be found.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE TABLE t (id int PRIMARY KEY, v int) WITH (autovacuum_enabled = off);
    INSERT INTO t SELECT i, 1 FROM generate_series(2, 20000, 2) i;
}
teardown { DROP TABLE t; }

# Lookups start among the changed keys, before a miss has refreshed the hints.
session reader
setup {
    LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END';
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    DEALLOCATE ALL;
    PREPARE look_up AS
        SELECT count((SELECT v FROM t WHERE id = 1 + i % 20000))
        FROM generate_series(10000, 29999) i;
}
step learn { BEGIN; EXECUTE look_up; }
step look_up { EXECUTE look_up; COMMIT; }
teardown {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'lookup_hits';
}

session changer
step split { INSERT INTO t SELECT i, 1 FROM generate_series(1, 20000, 2) i; }
step empty { DELETE FROM t WHERE id BETWEEN 4001 AND 16000; }
step vacuum { VACUUM (INDEX_CLEANUP on, TRUNCATE off) t; }
# A deleted page is reused only once a later transaction has ended.
step age { DO 'BEGIN PERFORM pg_current_xact_id(); END'; }
step reuse_above { INSERT INTO t SELECT i, 1 FROM generate_series(30000, 40000) i; }
step reuse_below { INSERT INTO t SELECT i, 1 FROM generate_series(-10000, 0) i; }
step refill { INSERT INTO t SELECT i, 1 FROM generate_series(4001, 16000) i; }

permutation learn split look_up
permutation learn empty vacuum refill look_up
permutation learn empty vacuum age vacuum reuse_above refill look_up
permutation learn empty vacuum age vacuum reuse_below refill look_up
