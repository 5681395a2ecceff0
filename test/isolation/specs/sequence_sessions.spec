# One session's cache follows what another session does to the sequence, and holds stock's lock.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE SEQUENCE s;
    CREATE TABLE t (id bigint PRIMARY KEY DEFAULT nextval('s'), i int);
    CREATE ROLE regress_seqcache_drawer;
    GRANT USAGE ON s TO regress_seqcache_drawer;
}
teardown { DROP TABLE t; DROP SEQUENCE IF EXISTS s; DROP ROLE regress_seqcache_drawer; }

session cached
setup { LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END'; DISCARD SEQUENCES; }
step begin { BEGIN; }
step as_drawer { SET ROLE regress_seqcache_drawer; }
step draw { SELECT seqcache.nextval('s') FROM generate_series(1, 2); }
step load { INSERT INTO t (i) SELECT generate_series(1, 100); SELECT currval('s'); }
step current { SELECT seqcache.currval('s'), lastval(); }
step commit { COMMIT; }
teardown {
    RESET ROLE;
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'sequence_values';
}

session stock
step next { SELECT nextval('s'); }
step set { SELECT setval('s', 500); }
step alter { ALTER SEQUENCE s RESTART 1000 INCREMENT 5; }
step revoke { REVOKE USAGE ON s FROM regress_seqcache_drawer; }
step drop { DROP SEQUENCE s CASCADE; }

permutation begin draw next current load next draw commit
permutation begin draw set current draw load commit
permutation begin draw alter draw commit draw load
permutation as_drawer draw revoke draw current
permutation begin draw drop current commit current
