# Deferred checks that are pending when the extension is dropped still run, and pass or fail.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE TABLE parent (id int PRIMARY KEY);
    INSERT INTO parent VALUES (1);
    CREATE TABLE child (parent int REFERENCES parent INITIALLY DEFERRED);
}
teardown {
    DROP TABLE child, parent;
    CREATE EXTENSION IF NOT EXISTS seqcache;
}

session loader
setup { LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END'; SET client_min_messages = error; }
step warm_up { INSERT INTO child VALUES (1), (1), (1); }
step path {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'fkey_probes';
}
step load { BEGIN; INSERT INTO child VALUES (1), (1), (1); }
step load_orphan { BEGIN; INSERT INTO child VALUES (1), (2), (1); }
step drop_own { DROP EXTENSION seqcache; }
step commit { COMMIT; }
step count { SELECT count(*) FROM child; }

session dropper
setup { SET client_min_messages = error; }
step drop { DROP EXTENSION seqcache; }
step begin_drop { BEGIN; DROP EXTENSION seqcache; }
step end_drop { COMMIT; }

# Another session's DROP EXTENSION waits for the checks only if seqcache is to make them. The
# marker makes both cases print alike.
permutation warm_up path load drop(*) commit count
permutation warm_up path load_orphan drop(*) commit count

permutation warm_up path begin_drop load end_drop commit count
permutation warm_up path begin_drop load_orphan end_drop commit count
permutation warm_up path load drop_own commit count
permutation warm_up path load_orphan drop_own commit count
