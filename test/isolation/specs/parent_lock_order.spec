# Parents are locked in row order, then trigger order. While the loader waits for one parent, the
# holder can still lock any parent that comes later in that order, whatever its key.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE TABLE east (id int PRIMARY KEY);
    CREATE TABLE west (id int PRIMARY KEY);
    INSERT INTO east SELECT generate_series(1, 9);
    INSERT INTO west SELECT generate_series(1, 9);
    CREATE TABLE child (east int REFERENCES east DEFERRABLE, west int REFERENCES west DEFERRABLE);
    CREATE TABLE prompt (east int REFERENCES east, west int REFERENCES west);
}
teardown { DROP TABLE child, prompt, east, west; }

session holder
setup { BEGIN; }
step hold_east5 { SELECT id FROM east WHERE id = 5 FOR UPDATE; }
step hold_west5 { SELECT id FROM west WHERE id = 5 FOR UPDATE; }
step take_free {
    SELECT ARRAY(SELECT id FROM east ORDER BY id FOR UPDATE SKIP LOCKED) AS east,
           ARRAY(SELECT id FROM west ORDER BY id FOR UPDATE SKIP LOCKED) AS west;
}
step commit { COMMIT; }

session loader
setup { LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END'; }
step load { INSERT INTO prompt VALUES (9, 9), (7, 7), (5, 5), (1, 1), (8, 8); }
step load_deferred {
    BEGIN;
    SET CONSTRAINTS ALL DEFERRED;
    INSERT INTO child VALUES (9, 9), (7, 7), (5, 5), (1, 1), (8, 8);
    COMMIT;
}
teardown {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'fkey_probes';
}

permutation hold_east5 load take_free commit
permutation hold_west5 load take_free commit
permutation hold_east5 load_deferred take_free commit
permutation hold_west5 load_deferred take_free commit
