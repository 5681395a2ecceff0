# No orphan commits when a parent moves to another partition, or its partition is detached.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE TABLE parent (id int PRIMARY KEY) PARTITION BY RANGE (id);
    CREATE TABLE parent_low PARTITION OF parent FOR VALUES FROM (0) TO (10);
    CREATE TABLE parent_high PARTITION OF parent FOR VALUES FROM (10) TO (20);
    INSERT INTO parent VALUES (1), (11);
    CREATE TABLE child (parent int REFERENCES parent) PARTITION BY RANGE (parent);
    CREATE TABLE child_leaf PARTITION OF child DEFAULT;
}
teardown { DROP TABLE IF EXISTS child, parent, parent_high; }

session loader
setup { LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END'; }
step read_committed { BEGIN; }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step load_low { INSERT INTO child VALUES (1), (1), (1); }
step load { INSERT INTO child VALUES (1), (11), (11); }
step prepare { DEALLOCATE ALL; PREPARE q AS INSERT INTO child_leaf VALUES ($1), ($1), ($1); }
step warm_up { EXECUTE q(1); EXECUTE q(11); DELETE FROM child; }
step execute_low { EXECUTE q(1); }
step execute_high { EXECUTE q(11); }
step finish { COMMIT; }
step audit { SELECT count(*) AS orphans FROM child WHERE parent NOT IN (TABLE parent); }
teardown {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'insert_statements';
}

session changer
step begin { BEGIN; }
step move { UPDATE parent SET id = 2 WHERE id = 11; }
step delete { DELETE FROM parent WHERE id = 11; }
# The error names a generated constraint, whose name differs between versions.
step detach {
    DO $$ BEGIN
        ALTER TABLE parent DETACH PARTITION parent_high;
    EXCEPTION WHEN foreign_key_violation THEN
        RAISE NOTICE 'refused';
    END $$;
}
step detach_slowly { ALTER TABLE parent DETACH PARTITION parent_high CONCURRENTLY; }
step commit { COMMIT; }

session reader
step hold { BEGIN; SELECT count(*) FROM parent; }
step release { COMMIT; }

permutation read_committed begin move load commit finish audit
permutation read_committed begin delete load commit finish audit
permutation read_committed load move finish audit
permutation repeatable_read delete load finish audit
permutation read_committed load detach finish audit
permutation load_low detach load audit
permutation load_low repeatable_read detach load finish audit

# A partition whose detach is pending holds no parents any more.
permutation load_low hold detach_slowly load release audit
permutation prepare warm_up read_committed execute_low detach_slowly execute_high finish audit
