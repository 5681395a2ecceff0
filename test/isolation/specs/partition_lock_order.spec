# While a row waits, the partitions of later rows are not locked yet, though those rows may be in
# the same batch. Otherwise the holder's LOCK TABLE would deadlock.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id);
    CREATE TABLE early PARTITION OF t FOR VALUES FROM (0) TO (10);
    CREATE TABLE late PARTITION OF t FOR VALUES FROM (10) TO (100);
}
teardown { DROP TABLE t; }

session holder
setup { BEGIN; }
step hold_key { INSERT INTO early VALUES (1); }
step lock_early { LOCK TABLE early IN SHARE MODE; }
step lock_late { LOCK TABLE late IN SHARE MODE NOWAIT; }
step take_key { INSERT INTO early VALUES (2); }
step rollback { ROLLBACK; }

session loader
setup { LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END'; }
step load { INSERT INTO t SELECT generate_series(1, 50); }
step count { SELECT count(*) FROM t; }
teardown {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'insert_statements';
}

session locker
step hold_late { BEGIN; LOCK TABLE late IN SHARE MODE; }
step release { COMMIT; }

permutation hold_key load lock_late rollback count
permutation lock_early load lock_late rollback count

# The other way round: rows before the one that waits for a partition hold their keys already.
permutation hold_late load take_key(load) release rollback count
