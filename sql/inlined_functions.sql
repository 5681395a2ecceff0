-- A SQL function in a table's definition allows batches once the server has inlined it.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE FUNCTION half(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 / 2';
CREATE FUNCTION is_even(i int) RETURNS bool IMMUTABLE RETURN half(i) * 2 = i;
CREATE TABLE t (id serial PRIMARY KEY, i int CHECK (half(i) <> 5000), h int GENERATED ALWAYS AS (half(i)) STORED);
CREATE INDEX ON t (half(i)) WHERE is_even(i);

INSERT INTO t (i) SELECT i FROM upto(1000);
SELECT count(*), sum(h), amcheck('t') FROM t;
SELECT path();
INSERT INTO t (i) SELECT 9900 + i FROM upto(1000);
INSERT INTO t (id, i) SELECT 900 + i, i FROM upto(200) ON CONFLICT (id) DO UPDATE SET i = -excluded.i;
UPDATE t SET i = i + 2;
SELECT used('write_set_statements write_set_entries');
SELECT count(*), sum(h), amcheck('t') FROM t;

-- One that is not inlined, or whose body calls other code, sees each row arrive.
CREATE TABLE u (id serial PRIMARY KEY, seen bigint);
CREATE FUNCTION rows_so_far() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM u';
ALTER TABLE u ADD CONSTRAINT telltale CHECK (seen = rows_so_far());
INSERT INTO u (seen) SELECT i - 1 FROM upto(100);
SELECT path();
ALTER TABLE u DROP CONSTRAINT telltale;
CREATE FUNCTION is_latest(int) RETURNS bool LANGUAGE sql AS $$SELECT $1 = currval('u_id_seq')$$;
ALTER TABLE u ADD CONSTRAINT telltale CHECK (is_latest(id)) NOT VALID;
INSERT INTO u (seen) SELECT i FROM upto(100);
SELECT count(*) FROM u;
SELECT path();

-- Planning runs a function on constants, as often as in stock.
CREATE FUNCTION loud(int) RETURNS int IMMUTABLE LANGUAGE plpgsql
    AS $$BEGIN RAISE NOTICE 'planned after id %', currval('v_id_seq'); RETURN $1; END$$;
CREATE FUNCTION above(int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT $1 > loud(0)';
CREATE TABLE v (id serial PRIMARY KEY CHECK (above(id)));
INSERT INTO v SELECT FROM upto(100);
SELECT path();

\i :teardown
