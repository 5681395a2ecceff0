# A parent that a transaction remembers, and so does not look for again, is locked all the while.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE TABLE parent (id int PRIMARY KEY, note text);
    INSERT INTO parent VALUES (1);
    CREATE TABLE child (parent int REFERENCES parent);
}
teardown { DROP TABLE child, parent; }

session loader
setup { LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END'; }
step read_committed { BEGIN; }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step add { INSERT INTO child VALUES (1); }
step save { SAVEPOINT s; }
step keep { RELEASE s; }
step undo { ROLLBACK TO s; }
step finish { COMMIT; }
teardown {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'fkey_memo_hits';
}

session changer
step delete { DELETE FROM parent; }
step rekey { UPDATE parent SET id = 2; }
step annotate { UPDATE parent SET note = 'changed'; }
step truncate { TRUNCATE parent CASCADE; }

# The change waits, and more children pass meanwhile.
permutation read_committed add delete add finish
permutation read_committed add rekey add finish
permutation read_committed add truncate add finish add
permutation read_committed save add keep delete add finish

# The lock follows the row to a version that the loader has never read.
permutation read_committed add annotate add delete add finish
permutation repeatable_read add annotate add rekey add finish

# The lock ends with its savepoint or its transaction, and so does the memory of it.
permutation read_committed save add add delete undo add finish
permutation read_committed save add add undo add delete finish
permutation read_committed add add finish read_committed add delete finish
