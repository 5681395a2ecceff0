# No orphan commits when a parent is deleted or re-keyed beside a load, at any isolation level.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE TABLE parent (id int PRIMARY KEY, note text);
    INSERT INTO parent VALUES (1), (2), (3);
    CREATE TABLE child (id serial PRIMARY KEY, parent int REFERENCES parent);
}
teardown { DROP TABLE child, parent; }

session loader
setup { LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END'; }
step read_committed { BEGIN; }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM parent; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM parent; }
step load { INSERT INTO child (parent) SELECT 1 + i % 3 FROM generate_series(0, 299) i; }
step load_4 { INSERT INTO child (parent) VALUES (1), (4), (4); }
step save { SAVEPOINT s; }
step undo { ROLLBACK TO s; }
step finish { COMMIT; }
step audit {
    SELECT count(*) AS children, count(*) - count(parent.id) AS orphans
    FROM child LEFT JOIN parent ON parent.id = child.parent;
}
teardown {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'insert_statements';
}

session changer
step begin { BEGIN; }
step delete { DELETE FROM parent WHERE id = 2; }
step rekey { UPDATE parent SET id = 20 WHERE id = 2; }
step annotate { UPDATE parent SET note = 'changed' WHERE id = 2; }
step add_2 { INSERT INTO parent VALUES (2); }
step add_4 { INSERT INTO parent VALUES (4); }
step commit { COMMIT; }
step rollback { ROLLBACK; }

# The change is under way, and the load waits for it.
permutation read_committed begin delete load commit finish audit
permutation read_committed begin rekey load commit finish audit
permutation read_committed begin delete load rollback finish audit
permutation read_committed begin delete add_2 load commit finish audit
permutation read_committed begin annotate delete load commit finish audit
permutation read_committed begin annotate delete add_2 load commit finish audit
permutation repeatable_read begin annotate rekey load commit finish audit
permutation repeatable_read begin delete load commit finish audit
permutation repeatable_read begin rekey load commit finish audit
permutation serializable begin delete load commit finish audit
permutation serializable begin rekey load commit finish audit

# The change has committed since the loader's snapshot.
permutation repeatable_read delete load finish audit
permutation repeatable_read rekey load finish audit
permutation repeatable_read annotate load finish audit
permutation repeatable_read add_4 load_4 finish audit
permutation read_committed add_4 load_4 finish audit
permutation serializable delete load finish audit

# The load comes first, and the change waits for it.
permutation read_committed load delete finish audit
permutation read_committed load rekey finish audit
permutation repeatable_read load delete finish audit
permutation serializable load rekey finish audit

# A change of another column does not wait, and the lock follows the row to its new version.
permutation read_committed load annotate delete finish audit
permutation read_committed begin annotate load commit delete finish audit

# Rolling back a savepoint gives up its locks, so the next load must take them again.
permutation read_committed save load undo delete load finish audit
permutation read_committed save load undo load delete finish audit
permutation repeatable_read save load undo rekey load finish audit
