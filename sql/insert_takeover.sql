-- A statement that is expected to be small starts in stock code. The writer takes over if it is not.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE parent (id int PRIMARY KEY);
INSERT INTO parent SELECT i FROM upto(100);
CREATE TABLE t (id serial PRIMARY KEY, i int UNIQUE, parent int REFERENCES parent);
CREATE INDEX ON t (parent);

-- Each statement below reads this table, of whose size the planner learns nothing, and follows one
-- that found it empty.
CREATE TABLE source (i int, parent int);
CREATE FUNCTION surprise(statement text, count int, changes text DEFAULT 'SELECT') RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM source;
    DELETE FROM t;
    PERFORM setval('t_id_seq', 1, false);
    EXECUTE statement;
    INSERT INTO source SELECT i, 1 + i % 100 FROM upto(count);
    EXECUTE changes;
    EXECUTE statement;
    DELETE FROM source;
    RETURN (SELECT count(*) || ' rows, ' || count(*) FILTER (WHERE id = i) || ' in order' FROM t);
END $$;
CREATE VIEW unsized AS SELECT * FROM unnest(ARRAY(SELECT source FROM source ORDER BY i));
\set load 'INSERT INTO t (i, parent) TABLE unsized'

-- Whether the writer has drawn all of a statement's 5,000 ids but the first few.
CREATE FUNCTION taken_over() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    drawn bigint := (SELECT session_value FROM seqcache.stats WHERE counter = 'sequence_values');
BEGIN
    PERFORM seqcache.reset_stats();
    RETURN concat('path: taken over ', drawn BETWEEN 4990 AND 4997);
END $$;

SELECT count, surprise(:'load', count), amcheck('t') FROM generate_series(1, 6) count;
SELECT path() \gset
SELECT surprise(:'load', 5000), amcheck('t');
SELECT taken_over();
SELECT surprise(:'load' || ' RETURNING id', 5000), currval('t_id_seq');
SELECT taken_over();
SELECT surprise(:'load' || ' ON CONFLICT DO NOTHING', 5000, 'UPDATE source SET i = least(i, 4000)');
SELECT taken_over();

-- The first missing parent is named, whether stock code or the writer wrote its row.
\set SHOW_CONTEXT never
SELECT surprise(:'load', 50, 'UPDATE source SET parent = -i WHERE i IN (2, 40)');
SELECT surprise(:'load', 50, 'UPDATE source SET parent = -i WHERE i IN (30, 40)');
SELECT surprise(:'load', 50, 'UPDATE source SET i = 1 WHERE i = 40');
SELECT used('sequence_values', 90);

-- Triggers fire once, and see all the rows.
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF tg_when = 'BEFORE' THEN
        RAISE NOTICE 'before';
    ELSIF tg_level = 'ROW' THEN
        RAISE NOTICE 'row % of %', new.i, (SELECT count(*) FROM t);
    ELSE
        RAISE NOTICE 'added %', (SELECT array_agg(i) FROM added);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER at_first BEFORE INSERT ON t EXECUTE FUNCTION announce();
CREATE TRIGGER each_row AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION announce();
CREATE TRIGGER all_rows AFTER INSERT ON t REFERENCING NEW TABLE AS added EXECUTE FUNCTION announce();
SELECT surprise(:'load', 8);
SELECT used('sequence_values', 3);
DROP TRIGGER at_first ON t;
DROP TRIGGER each_row ON t;
DROP TRIGGER all_rows ON t;

-- A partitioned table's transition table holds each row.
CREATE TABLE split (i int, parent int) PARTITION BY RANGE (i);
CREATE TABLE whole PARTITION OF split DEFAULT;
CREATE TRIGGER all_rows AFTER INSERT ON split REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION announce();
SELECT surprise('INSERT INTO split TABLE unsized', 12) \gset
SELECT used('insert_statements', 2);

-- The client gets every row, and their number.
DELETE FROM t;
:load RETURNING i;
INSERT INTO source SELECT i, 1 FROM upto(7);
SELECT path() \gset
:load RETURNING i;
\echo :ROW_COUNT
SELECT path();

-- A BEFORE STATEMENT trigger may drop an index.
CREATE TABLE plain (i int);
CREATE FUNCTION drop_index() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN DROP INDEX doomed; RETURN NULL; END';
CREATE FUNCTION same(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
CREATE TRIGGER drop_index BEFORE INSERT ON plain EXECUTE FUNCTION drop_index();
CREATE INDEX doomed ON plain (i);
INSERT INTO plain SELECT i FROM upto(10);
CREATE INDEX doomed ON plain (i);
INSERT INTO plain SELECT same(i) FROM upto(10);
SELECT path();

-- Stock's COPY has opened it by then.
CREATE INDEX doomed ON plain (i);
COPY plain FROM PROGRAM 'seq 10';
SELECT count(*) FROM plain;

-- It may also change a domain. INSERT keeps the constraints that it began with, and COPY does not.
CREATE DOMAIN amount AS int;
CREATE TABLE typed (id serial, i amount);
CREATE FUNCTION skip_id() RETURNS bool LANGUAGE plpgsql
    AS $$BEGIN RETURN nextval('typed_id_seq') > 0; END$$;
CREATE FUNCTION toggle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    ALTER DOMAIN amount DROP CONSTRAINT skips;
    RETURN NULL;
EXCEPTION WHEN undefined_object THEN
    ALTER DOMAIN amount ADD CONSTRAINT skips CHECK (skip_id()) NOT VALID;
    RETURN NULL;
END $$;
CREATE TRIGGER toggle BEFORE INSERT ON typed EXECUTE FUNCTION toggle();
SELECT path() \gset
COPY typed (i) FROM PROGRAM 'seq 3';
INSERT INTO typed (i) SELECT i FROM upto(6);
SELECT used('declined_statement_trigger');
SELECT array_agg(id) FROM typed;

-- A cached plan that was declined is examined again when a function changes.
DROP TRIGGER drop_index ON plain;
ALTER TABLE plain ADD CHECK (same(i) > 0);
PREPARE ten AS INSERT INTO plain SELECT i FROM upto(10);
SELECT path() \gset
EXECUTE ten;
EXECUTE ten;
SELECT used('declined_volatile_expression', 2);
CREATE OR REPLACE FUNCTION same(int) RETURNS int IMMUTABLE STRICT LANGUAGE internal AS 'int4abs';
EXECUTE ten;
SELECT path();

\i :teardown
