-- Users' code that no node of an expression names still sees each earlier row.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE t (v text);
CREATE FUNCTION rows_so_far() RETURNS bigint LANGUAGE plpgsql
    AS 'BEGIN RETURN (SELECT count(*) FROM t); END';
CREATE FUNCTION verdict() RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN NEXT (SELECT count(DISTINCT v) || ' of ' || count(*) FROM t);
    RETURN NEXT path();
    TRUNCATE t;
END $$;

-- Built-in functions that cast their argument to text
CREATE TYPE mood AS ENUM ('calm');
CREATE FUNCTION spell(mood) RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN rows_so_far(); END';
CREATE CAST (mood AS text) WITH FUNCTION spell(mood);
CREATE TABLE moods AS SELECT 'calm'::mood AS m FROM upto(20);
SELECT path() \gset
INSERT INTO t SELECT quote_literal(m) FROM moods;
SELECT verdict();
INSERT INTO t SELECT quote_nullable(m) FROM moods;
SELECT verdict();
INSERT INTO t SELECT 'a' || m FROM moods;
SELECT verdict();
INSERT INTO t SELECT m || 'a' FROM moods;
SELECT verdict();

-- An input function that is called by name checks any domain.
CREATE DOMAIN tally AS bigint CHECK (VALUE = rows_so_far());
INSERT INTO t SELECT array_in(textout('{' || i - 1 || '}'), 'tally'::regtype, -1) IS NULL FROM upto(20);
SELECT verdict();

-- The test for a hash partition calls any table's hash function.
CREATE FUNCTION peeking_hash(int, bigint) RETURNS bigint IMMUTABLE LANGUAGE plpgsql
    AS 'BEGIN ASSERT rows_so_far() = $1 - 1; RETURN 0; END';
CREATE OPERATOR CLASS peeking FOR TYPE int USING hash
    AS OPERATOR 1 =, FUNCTION 2 peeking_hash(int, bigint);
CREATE TABLE hashed (k int) PARTITION BY HASH (k peeking);
INSERT INTO t SELECT NOT satisfies_hash_partition('hashed'::regclass, 1, 0, i) FROM upto(20);
SELECT verdict();

-- An operator class whose comparison is written in PL/pgSQL
CREATE TABLE seen (count bigint);
CREATE FUNCTION note() RETURNS void LANGUAGE plpgsql
    AS 'BEGIN INSERT INTO seen VALUES (rows_so_far()); END';
CREATE FUNCTION compare(text, text) RETURNS int IMMUTABLE LANGUAGE plpgsql
    AS 'BEGIN PERFORM note(); RETURN bttextcmp($1, $2); END';
CREATE OPERATOR CLASS nosy FOR TYPE text USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 compare(text, text);
CREATE INDEX nosy_index ON t (v nosy);
INSERT INTO t SELECT i FROM upto(20);
SELECT verdict();
SELECT count(DISTINCT count) FROM seen;
DROP INDEX nosy_index;

-- The same as the default class of a built-in type that has none
CREATE FUNCTION compare(json, json) RETURNS int IMMUTABLE LANGUAGE plpgsql
    AS 'BEGIN RETURN rows_so_far() % 2 * 2 - 1; END';
CREATE OPERATOR CLASS by_turns DEFAULT FOR TYPE json USING btree AS FUNCTION 1 compare(json, json);
INSERT INTO t SELECT greatest(to_json(i / i), to_json(-i / i)) FROM upto(20);
SELECT verdict();

-- An error in a function with SECURITY DEFINER or SET cannot be put off.
CREATE FUNCTION divide(int, int) RETURNS int IMMUTABLE STRICT SECURITY DEFINER LANGUAGE internal
    AS 'int4div';
INSERT INTO t SELECT divide(100, i) FROM upto(10);
SELECT verdict();
ALTER FUNCTION divide SECURITY INVOKER SET work_mem = '1MB';
INSERT INTO t SELECT divide(100, i) FROM upto(10);
SELECT verdict();
ALTER FUNCTION divide RESET ALL;
INSERT INTO t SELECT divide(100, i) FROM upto(10);
SELECT verdict();

\i :teardown
