-- Each setting switches off its own fast path and no other.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

SELECT name, boot_val, context FROM pg_settings WHERE name LIKE 'seqcache.%' ORDER BY name COLLATE "C";

CREATE TABLE parent (id int PRIMARY KEY);
INSERT INTO parent SELECT i FROM upto(3000);
CREATE TABLE t (id serial PRIMARY KEY, parent int REFERENCES parent);
CREATE INDEX ON t (parent);
CREATE TABLE tokens (id uuid DEFAULT gen_random_uuid() CHECK (id IS NOT NULL));
CREATE TABLE late (parent int REFERENCES parent INITIALLY DEFERRED);
CREATE TABLE merged (id int PRIMARY KEY, i int);
CREATE INDEX ON merged (i);
CREATE INDEX ON merged USING gin ((ARRAY[i]));
SET enable_seqscan = off;

-- Does some of every kind of work with one setting off, and lists the counters that stood still.
CREATE FUNCTION idle_without(setting text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config(setting, 'off', true);
    TRUNCATE t, merged RESTART IDENTITY;
    PERFORM seqcache.reset_stats();
    INSERT INTO t (parent) SELECT scatter(i) % 100 + 1 FROM upto(1000);
    COPY t (parent) FROM PROGRAM 'seq 1000';
    INSERT INTO t (parent) VALUES (1);
    INSERT INTO merged SELECT i, i FROM upto(100) ON CONFLICT (id) DO UPDATE SET i = 0;
    UPDATE merged SET i = -i;
    FOR n IN 1..40 LOOP INSERT INTO tokens DEFAULT VALUES; END LOOP;
    INSERT INTO late VALUES (1), (1), (2);
    SET CONSTRAINTS ALL IMMEDIATE;
    ASSERT (SELECT min(seqcache.nextval('t_id_seq') + seqcache.currval('t_id_seq')) FROM upto(9)) = 4004;
    ASSERT (SELECT count((SELECT parent FROM t WHERE id = i)) FROM upto(3000)) = 2001;
    ASSERT amcheck('t') = '2 sound';
    RETURN (SELECT string_agg(counter, ' ' ORDER BY counter COLLATE "C") FROM seqcache.stats
            WHERE session_value = 0 AND counter !~ 'declined|statements|misses|fallbacks|create_table|whole_leaves');
END $$;
SELECT idle_without('seqcache.explain');
SELECT idle_without('seqcache.batch_insert');
SELECT idle_without('seqcache.batch_copy');
SELECT idle_without('seqcache.write_set');
SELECT idle_without('seqcache.sequence_cache');
SELECT idle_without('seqcache.btree_writes');
SELECT idle_without('seqcache.btree_lookups');
SELECT idle_without('seqcache.gin_writes');
SELECT idle_without('seqcache.foreign_keys');
SELECT idle_without('seqcache.enabled');
SELECT path();

-- A change applies at once, to a cached plan and to checks that are already queued.
PREPARE load AS INSERT INTO late SELECT i FROM upto(10);
EXECUTE load;
BEGIN;
SET LOCAL seqcache.enabled = off;
EXECUTE load;
COMMIT;
SELECT path();
BEGIN;
EXECUTE load;
SET LOCAL seqcache.foreign_keys = off;
COMMIT;
SELECT used('insert_rows fkey_probes');

SET ROLE regress_seqcache_user;
SET seqcache.btree_writes = off;
SET seqcache.lookup_memory = '4MB';
SET seqcache.enabled = maybe;
SET seqcache.enable = off;

\i :teardown
