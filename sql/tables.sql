-- seqcache.tables says which fast paths apply to a table, and what to change for the others.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE FUNCTION show(tab regclass) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT unnest(format('insert %s, copy %s, indexes %s, keys %s',
                         insert_batched, copy_batched, fast_indexes, probed_foreign_keys) || advice)
    FROM seqcache.tables WHERE table_name = tab
$$;
CREATE TABLE parent (id int PRIMARY KEY, amount numeric UNIQUE);
INSERT INTO parent VALUES (1, 1);
CREATE TABLE t (id serial PRIMARY KEY, parent bigint DEFAULT 1 REFERENCES parent, tags int[]);
CREATE INDEX ON t (parent);

-- What the view promises is what a statement gets.
SELECT show('t');
INSERT INTO t SELECT FROM upto(10);
SELECT used('insert_rows fkey_probes');

CREATE INDEX "Tag index" ON t USING hash (tags);
ALTER TABLE t ADD whole int REFERENCES parent (amount);
SELECT show('t');
ALTER TABLE t DROP tags, DROP whole;

CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN new; END';
CREATE TRIGGER pass BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION pass();
SELECT show('t');
INSERT INTO t SELECT FROM upto(10);
SELECT path();
DROP TRIGGER pass ON t;

-- Replacing a function changes the verdict on the tables that call it.
CREATE FUNCTION size(int) RETURNS int IMMUTABLE STRICT LANGUAGE internal AS 'int4abs';
ALTER TABLE t ALTER parent SET DEFAULT size(-1), ADD CHECK (size(id) > 0);
SELECT show('t');
INSERT INTO t SELECT FROM upto(10);
SELECT path();
CREATE OR REPLACE FUNCTION size(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN abs($1); END';
SELECT show('t');
INSERT INTO t (parent) SELECT 1 FROM upto(10);
SELECT path();
ALTER TABLE t DROP CONSTRAINT t_id_check;
SELECT show('t');
ALTER TABLE t ALTER parent DROP DEFAULT;

-- One partition decides for the whole table.
CREATE TABLE split (id int PRIMARY KEY) PARTITION BY LIST (id);
CREATE TABLE part PARTITION OF split DEFAULT;
SELECT show('split');
CREATE TRIGGER pass BEFORE INSERT ON part FOR EACH ROW EXECUTE FUNCTION pass();
SELECT show('split');

-- The view runs none of a table's code, which would get the reader's rights.
CREATE FUNCTION loud() RETURNS int IMMUTABLE LANGUAGE plpgsql
    AS $$BEGIN RAISE WARNING 'runs as %', current_user; RETURN 1; END$$;
CREATE DOMAIN noisy AS int;
CREATE TABLE trap (i int DEFAULT loud(), n noisy);
SET client_min_messages = error;
ALTER TABLE trap ADD CHECK (i > loud());
ALTER DOMAIN noisy ADD CHECK (VALUE > loud());
CREATE INDEX ON trap ((i + loud())) WHERE i > loud();
CREATE TABLE typed (n noisy, i int DEFAULT loud());
RESET client_min_messages;
SELECT table_name, insert_batched FROM seqcache.tables WHERE table_name::text IN ('trap', 'typed')
    ORDER BY 1;

-- Nor does it open a partition key, which would evaluate the key's constant parts.
CREATE FUNCTION shard(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 % 4';
CREATE TABLE sharded (i int) PARTITION BY LIST (shard(i));
CREATE TABLE shard PARTITION OF sharded DEFAULT;
CREATE OR REPLACE FUNCTION shard(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 % loud()';
\c
LOAD 'seqcache';
SET search_path = regress, public;
SELECT table_name, insert_batched FROM seqcache.tables WHERE table_name::text IN ('sharded', 'shard')
    ORDER BY 1;

-- A failed CREATE INDEX CONCURRENTLY leaves an index without pages.
CREATE TABLE twice AS SELECT 1 AS i FROM upto(2);
CREATE UNIQUE INDEX CONCURRENTLY ON twice (i);
INSERT INTO twice SELECT i FROM upto(10);
SELECT show('twice');

SET seqcache.enabled = off;
SELECT show('t');
RESET seqcache.enabled;

-- A role sees the tables that it may insert into.
GRANT INSERT (parent) ON t TO regress_seqcache_user;
SET ROLE regress_seqcache_user;
SELECT table_name FROM seqcache.tables;

\i :teardown
