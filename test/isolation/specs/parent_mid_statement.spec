# A parent is deleted while a statement is paused: among its rows, or in a trigger between two of
# its checks. What has been checked is locked; what has not must be found missing.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE TABLE parent (id int PRIMARY KEY);
    INSERT INTO parent VALUES (1), (2), (3);
    CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES parent);
    CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
}
teardown { DROP TABLE child, parent; DROP FUNCTION pause; }

session gate
step add_trigger {
    CREATE TRIGGER pause AFTER INSERT ON child FOR EACH ROW WHEN (new.id = 4500)
        EXECUTE FUNCTION pause();
}
step block_trigger { BEGIN; DO 'BEGIN PERFORM pg_advisory_xact_lock(1); END'; }
step block_row { BEGIN; INSERT INTO child VALUES (4500); }
step open { ROLLBACK; }

session loader
setup { LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END'; }
step load { INSERT INTO child SELECT i, 1 + i / 5000 FROM generate_series(1, 6000) i; }
step count { SELECT count(*) FROM child; }
teardown {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'insert_statements';
}

session changer
step delete_1 { DELETE FROM parent WHERE id = 1; }
step delete_2 { DELETE FROM parent WHERE id = 2; }

permutation block_row load delete_1 open count
permutation add_trigger block_trigger load delete_2 open count
permutation add_trigger block_trigger load delete_1(load) open count
