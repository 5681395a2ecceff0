-- A foreign-key check needs the rights that stock's query needs, and no resource that it does not.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql
\set VERBOSITY sqlstate

-- The parent's owner must be able to name the operator, and to run its function.
CREATE SCHEMA regress_operators;
CREATE TYPE code;
SET client_min_messages = warning;
CREATE FUNCTION code_in(cstring) RETURNS code IMMUTABLE STRICT LANGUAGE internal AS 'int4in';
CREATE FUNCTION code_out(code) RETURNS cstring IMMUTABLE STRICT LANGUAGE internal AS 'int4out';
CREATE TYPE code (INPUT = code_in, OUTPUT = code_out, LIKE = int);
CREATE CAST (int AS code) WITHOUT FUNCTION AS ASSIGNMENT;
CREATE FUNCTION same(code, code) RETURNS bool IMMUTABLE STRICT LANGUAGE internal AS 'int4eq';
CREATE FUNCTION compare(code, code) RETURNS int IMMUTABLE STRICT LANGUAGE internal AS 'btint4cmp';
CREATE FUNCTION below(code, code) RETURNS bool IMMUTABLE STRICT LANGUAGE internal AS 'int4lt';
CREATE OPERATOR < (LEFTARG = code, RIGHTARG = code, FUNCTION = below);
CREATE OPERATOR = (LEFTARG = code, RIGHTARG = code, FUNCTION = same);
CREATE OPERATOR CLASS code_ops DEFAULT FOR TYPE code USING btree
    AS OPERATOR 1 <, OPERATOR 3 =, FUNCTION 1 compare(code, code);
CREATE TABLE codes (code code PRIMARY KEY);
INSERT INTO codes SELECT i FROM upto(100);
ALTER TABLE codes OWNER TO regress_seqcache_user;
CREATE TABLE coded (code code REFERENCES codes);
INSERT INTO coded VALUES (1);
SELECT used('fkey_probes');

ALTER OPERATOR = (code, code) SET SCHEMA regress_operators;
INSERT INTO coded VALUES (1);
INSERT INTO coded SELECT i FROM upto(100);
COPY coded FROM PROGRAM 'seq 100';
GRANT USAGE ON SCHEMA regress_operators TO regress_seqcache_user;
INSERT INTO coded VALUES (1);
SELECT used('fkey_probes');
REVOKE EXECUTE ON FUNCTION same(code, code) FROM PUBLIC;
INSERT INTO coded SELECT i FROM upto(100);
GRANT EXECUTE ON FUNCTION same(code, code) TO PUBLIC;

-- A column of a domain is cast to the operator's type, so that must be named too.
CREATE DOMAIN own_code AS code;
CREATE TABLE by_domain (code own_code REFERENCES codes);
INSERT INTO by_domain VALUES ('1');
SELECT used('fkey_probes');
CREATE SCHEMA regress_types;
ALTER TYPE code SET SCHEMA regress_types;
INSERT INTO by_domain VALUES ('1');
INSERT INTO coded VALUES (1);
SELECT used('fkey_probes');
DROP SCHEMA regress_operators, regress_types CASCADE;

-- A domain's collation can conflict with the parent's, and then no key can be compared.
CREATE DOMAIN label AS text COLLATE "C";
CREATE TABLE labels (own text COLLATE "POSIX" UNIQUE, plain text UNIQUE, same label UNIQUE);
INSERT INTO labels VALUES ('a', 'a', 'a');
CREATE TABLE labelled (own label REFERENCES labels (own), plain label REFERENCES labels (plain),
                       same label REFERENCES labels (same));
INSERT INTO labelled (plain, same) VALUES ('a', 'a');
SELECT used('fkey_probes', 2);
INSERT INTO labelled (own) VALUES ('a');
COPY labelled (own) FROM PROGRAM 'yes a | head -100';

-- A user's cast runs for every row, even between built-in types.
CREATE SEQUENCE calls;
CREATE FUNCTION count_call(point) RETURNS int LANGUAGE plpgsql
    AS $$ BEGIN RETURN nextval('calls') * pg_trigger_depth(); END $$;
CREATE CAST (point AS int) WITH FUNCTION count_call AS IMPLICIT;
CREATE TABLE numbers (n int PRIMARY KEY);
INSERT INTO numbers SELECT i FROM upto(50);
CREATE TABLE points (p point REFERENCES numbers);
SELECT path() \gset
COPY points FROM PROGRAM 'yes 1,1 | head -100';
SELECT used('copy_rows', 100);
SELECT last_value FROM calls;

-- No temporary file, however many keys there are and however the rows are spread.
CREATE TABLE parent (id int PRIMARY KEY);
INSERT INTO parent SELECT generate_series(1, 30000);
CREATE TABLE child (parent int REFERENCES parent);
CREATE TABLE split (parent int REFERENCES parent) PARTITION BY HASH (parent);
CREATE TABLE split_0 PARTITION OF split FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE split_1 PARTITION OF split FOR VALUES WITH (MODULUS 2, REMAINDER 1);
SET work_mem = '64kB';
SET temp_file_limit = 0;
SELECT path() \gset
INSERT INTO child TABLE parent;
SELECT used('insert_rows fkey_probes', 30000);
COPY child FROM PROGRAM 'seq 30000';
SELECT used('copy_rows fkey_probes', 30000);
INSERT INTO split TABLE parent;
SELECT used('insert_rows fkey_probes', 30000);
\set VERBOSITY default
INSERT INTO split SELECT id + 2 FROM parent;

-- A long list takes in repeats too. The first orphan is still the one named, and every parent is
-- locked.
CREATE TABLE scattered (few int REFERENCES numbers, many int REFERENCES parent);
CREATE VIEW keys AS
    SELECT i, nullif(i % 7, 0) AS few, scatter(i) % 4000 + 1 AS many
    FROM (SELECT generate_series(1, 60000) AS i) s;
INSERT INTO scattered SELECT few, CASE WHEN i < 59000 THEN many ELSE -i END FROM keys;
INSERT INTO scattered SELECT CASE WHEN i < 59000 THEN few ELSE -i END, many FROM keys;
SELECT path() \gset
BEGIN;
INSERT INTO scattered SELECT few, CASE WHEN i < 59000 THEN many ELSE i - 50000 END FROM keys;
SELECT count(*) FROM parent WHERE xmax = pg_current_xact_id()::xid;
COMMIT;
SELECT used('insert_rows fkey_memo_hits', 50000);
RESET temp_file_limit;
RESET work_mem;

-- Rolling back deferred checks leaves the table's cached entry usable, and later checks whole.
CREATE TABLE late (parent int REFERENCES parent INITIALLY DEFERRED);
DO $$ BEGIN
    FOR i IN 1..40 LOOP
        INSERT INTO late SELECT -1 FROM upto(i);
        ROLLBACK;
    END LOOP;
END $$;
INSERT INTO late VALUES (-1);
SELECT path() \gset
DO $$ BEGIN
    FOR i IN 1..40 LOOP
        INSERT INTO late VALUES (i);
        COMMIT;
    END LOOP;
END $$;
SELECT used('fkey_probes', 20);
BEGIN;
INSERT INTO late SELECT i FROM upto(100);
SAVEPOINT s;
CREATE TABLE gone (parent int REFERENCES parent INITIALLY DEFERRED);
INSERT INTO gone SELECT i FROM upto(100);
ROLLBACK TO s;
CREATE INDEX ON parent (id);
ANALYZE late;
INSERT INTO late SELECT i - 1 FROM upto(100);
COMMIT;
SELECT count(*) FROM late;

\i :teardown
