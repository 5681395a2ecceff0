# Entries go into unique indexes row by row, as in stock. Index by index, the loader would take
# a = 3 before it waits for b = 1, and deadlock with the holder, which wants a = 3 next.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE TABLE t (a int PRIMARY KEY, b int UNIQUE, c int);
    CREATE INDEX ON t (c);
    CREATE TABLE drawn (id serial PRIMARY KEY, b int UNIQUE, c int UNIQUE);
    CREATE TABLE booked (a int PRIMARY KEY, b int, EXCLUDE (b WITH =));
}
teardown { DROP TABLE t, drawn, booked; }

session holder
setup { LOAD 'seqcache'; BEGIN; }
step hold_b1 { INSERT INTO t VALUES (-1, 1); }
step want_a3 { INSERT INTO t VALUES (3, -3); }
step hold_a1 { INSERT INTO t VALUES (1, -1); }
step want_b3 { INSERT INTO t VALUES (-3, 3); }
step hold_drawn_c1 { INSERT INTO drawn (b, c) VALUES (-1, 1); }
step want_drawn_b3 { INSERT INTO drawn (b, c) VALUES (3, -3); }
step hold_booked_b1 { INSERT INTO booked VALUES (-1, 1); }
step want_booked_a3 { INSERT INTO booked VALUES (3, -3); }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session loader
setup { LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END'; }
step load { INSERT INTO t SELECT i, i, i FROM generate_series(1, 500) i; }
step load_new { INSERT INTO t SELECT i, i FROM generate_series(1, 500) i ON CONFLICT DO NOTHING; }
step load_drawn { INSERT INTO drawn (b, c) SELECT i, i FROM generate_series(1, 500) i; }
step load_booked { INSERT INTO booked SELECT i, i FROM generate_series(1, 500) i; }
step count { SELECT count(*) FROM (TABLE t UNION ALL TABLE drawn UNION ALL SELECT *, 0 FROM booked) s; }
teardown {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'insert_statements';
}

permutation hold_b1 load want_a3 rollback count
permutation hold_b1 load want_a3 commit count
permutation hold_a1 load want_b3 rollback count
permutation hold_b1 load_new want_a3 commit count
permutation hold_drawn_c1 load_drawn want_drawn_b3 rollback count
permutation hold_booked_b1 load_booked want_booked_a3 rollback count
