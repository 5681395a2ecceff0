# A deferred check sees what has happened to the parent between the insert and the commit.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE TABLE parent (id int PRIMARY KEY);
    INSERT INTO parent VALUES (1), (2);
    CREATE TABLE child (id serial PRIMARY KEY, parent int REFERENCES parent INITIALLY DEFERRED);
}
teardown { DROP TABLE child, parent; }

session loader
setup { LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END'; }
step read_committed { BEGIN; }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step load { INSERT INTO child (parent) SELECT 1 + i % 2 FROM generate_series(0, 99) i; }
step load_3 { INSERT INTO child (parent) VALUES (1), (3), (3); }
step check_and_undo { SAVEPOINT s; SET CONSTRAINTS ALL IMMEDIATE; ROLLBACK TO s; }
step finish { COMMIT; }
step audit {
    SELECT count(*) AS children, count(*) FILTER (WHERE parent NOT IN (TABLE parent)) AS orphans
    FROM child;
}
teardown {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'fkey_probes';
}

session changer
step begin { BEGIN; }
step delete { DELETE FROM parent WHERE id = 2; }
step rekey { UPDATE parent SET id = 20 WHERE id = 2; }
step add_3 { INSERT INTO parent VALUES (3); }
step commit { COMMIT; }

permutation read_committed load delete finish audit
permutation read_committed load rekey finish audit
permutation read_committed load begin delete finish commit audit
permutation repeatable_read load delete finish audit
permutation read_committed load check_and_undo delete finish audit
permutation read_committed load_3 add_3 finish audit
permutation repeatable_read load_3 add_3 finish audit
