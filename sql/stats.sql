-- seqcache.stats counts this session's work, and the server's own statistics stay right.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

SELECT counter FROM seqcache.stats WHERE description <> '' AND counter !~ '^declined';
CREATE VIEW moved AS SELECT counter, session_value FROM seqcache.stats
    WHERE session_value > 0 AND counter !~ '^copy_.*_declined';
TABLE moved;

CREATE TABLE t (i int);
INSERT INTO t SELECT i FROM upto(5000);
INSERT INTO t SELECT i FROM upto(7);
COPY t FROM PROGRAM 'seq 300';
INSERT INTO t VALUES (1);
TABLE moved;

-- Work counts even if it is rolled back.
BEGIN;
INSERT INTO t SELECT i FROM upto(100);
ROLLBACK;
SELECT session_value, value >= session_value FROM seqcache.stats WHERE counter = 'insert_rows';

-- Anyone may read the counters; resetting them takes a grant.
SET ROLE regress_seqcache_user;
SELECT session_value FROM seqcache.stats WHERE counter = 'copy_rows';
SELECT seqcache.reset_stats();
RESET ROLE;
SELECT seqcache.reset_stats();
TABLE moved;

BEGIN;
CREATE TABLE counted (id serial PRIMARY KEY, i int UNIQUE);
INSERT INTO counted (i) SELECT i FROM upto(3000);
COPY counted (i) FROM PROGRAM 'seq 3001 4000';
INSERT INTO counted (i) SELECT i FROM upto(4100) ON CONFLICT DO NOTHING;
SELECT n_tup_ins, n_tup_del FROM pg_stat_xact_user_tables WHERE relid = 'counted'::regclass;
COMMIT;
SELECT path();

\i :teardown
