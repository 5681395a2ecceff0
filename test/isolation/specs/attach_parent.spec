# ATTACH PARTITION locks the parent's default partition, and then the child. A writer whose checks
# have locked all partitions, as stock's generic plan does, makes it wait at the first of those.
# One that came to the default partition only with a later key would deadlock.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE TABLE parent (id int PRIMARY KEY) PARTITION BY RANGE (id);
    CREATE TABLE parent_low PARTITION OF parent FOR VALUES FROM (0) TO (100);
    CREATE TABLE parent_rest PARTITION OF parent DEFAULT;
    CREATE TABLE parent_new (id int PRIMARY KEY);
    INSERT INTO parent SELECT generate_series(0, 199);
    ANALYZE parent;
    CREATE TABLE child (parent int REFERENCES parent);
}
teardown { DROP TABLE IF EXISTS child, parent, parent_new; }

session loader
setup { LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END'; BEGIN; }
step load_low { INSERT INTO child SELECT generate_series(1, 50); }
step load_one_key { INSERT INTO child SELECT 1 FROM generate_series(1, 50); }
step load_rest { INSERT INTO child SELECT generate_series(101, 150); }
step commit { COMMIT; }
teardown {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'fkey_probes';
}

session changer
step attach { ALTER TABLE parent ATTACH PARTITION parent_new FOR VALUES FROM (1000) TO (2000); }

permutation load_low attach load_rest commit
permutation load_one_key attach load_rest commit
