-- The statements that clients send are batched, with ids in input order.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE t (id bigserial PRIMARY KEY, i int, note text DEFAULT 'none');

INSERT INTO t (i) SELECT i FROM upto(10000);
\echo :ROW_COUNT
SELECT path();
SELECT count(*) FILTER (WHERE id = i), currval('t_id_seq'), lastval() FROM t;

-- VALUES, with DEFAULT in some rows
TRUNCATE t RESTART IDENTITY;
INSERT INTO t (i) VALUES (1), (2), (3), (4), (5) RETURNING *;
INSERT INTO t VALUES (DEFAULT, 6, 'a'), (DEFAULT, 7, DEFAULT), (DEFAULT, 8, NULL), (DEFAULT, 9, 'd')
    RETURNING *;
INSERT INTO t (id, i) VALUES (DEFAULT, 10), (500, 11), (DEFAULT, 12), (-500, 13) RETURNING id, i;
SELECT path();

-- unnest and parameters, under a custom and a generic plan
PREPARE arrays (int[], text[]) AS
    INSERT INTO t (i, note) SELECT * FROM unnest($1, $2) RETURNING id, i, note;
PREPARE scalars (int, int, int, int) AS INSERT INTO t (i) VALUES ($1), ($2), ($3), ($4) RETURNING id, i;
EXECUTE arrays('{1,2,3,4}', '{a,b}');
EXECUTE scalars(1, 2, NULL, 4);
SET plan_cache_mode = force_generic_plan;
EXECUTE arrays('{5,6,7}', '{e,f,g}');
EXECUTE arrays('{}', '{}');
EXECUTE scalars(5, 6, 7, 8);
EXECUTE scalars(9, 10, 11, 12);
RESET plan_cache_mode;
SELECT path();

-- Sorted, joined, grouped, combined and limited sources
TRUNCATE t RESTART IDENTITY;
INSERT INTO t (i, note)
    SELECT place, word FROM (VALUES ('c', 3), ('a', 1), ('d', 4), ('b', 2)) v (word, place)
    ORDER BY place RETURNING id, note;
INSERT INTO t (i) SELECT a.i * 10 + b.i FROM upto(2) a, upto(2) b ORDER BY 1 DESC RETURNING id, i;
INSERT INTO t (i) SELECT count(*) FROM upto(10) GROUP BY i % 3 ORDER BY 1 RETURNING id, i;
INSERT INTO t (i) SELECT i FROM upto(2) UNION ALL SELECT -i FROM upto(2) RETURNING id, i;
INSERT INTO t (i) SELECT i FROM upto(5000) OFFSET 10 LIMIT 3 RETURNING id, i;
SELECT currval('t_id_seq');
SELECT path();

-- A statement does not read its own rows.
INSERT INTO t (i) SELECT a.i FROM t a, upto(200) b;
INSERT INTO t (i) SELECT (SELECT count(*) FROM t WHERE id > u.i) FROM upto(3) u RETURNING i;
SELECT path();

-- RETURNING over several batches, as PL/pgSQL, an SQL function and a cursor read it
TRUNCATE t RESTART IDENTITY;
DO $$
DECLARE
    added record;
    expected int := 0;
BEGIN
    FOR added IN INSERT INTO t (i) SELECT i FROM upto(9000) RETURNING id, i * 2 AS twice LOOP
        expected := expected + 1;
        ASSERT added.id = expected AND added.twice = expected * 2;
    END LOOP;
    RAISE NOTICE '% rows in order', expected;
END $$;
SELECT path();
CREATE FUNCTION first_id() RETURNS bigint LANGUAGE sql
    AS 'INSERT INTO t (i) SELECT i FROM upto(500) RETURNING id';
SELECT first_id();
BEGIN;
DO $$
DECLARE
    ids refcursor := 'ids';
BEGIN
    OPEN ids FOR INSERT INTO t (i) SELECT i FROM upto(500) RETURNING id;
END $$;
SELECT count(*) FROM t;
FETCH 2 FROM ids;
SELECT count(*), currval('t_id_seq') FROM t;
COMMIT;
SELECT path();

-- System columns in RETURNING
BEGIN;
TRUNCATE t;
INSERT INTO t (i) SELECT i FROM upto(3)
    RETURNING tableoid::regclass, ctid, xmin = pg_current_xact_id()::xid;
COMMIT;
SELECT path();

-- EXPLAIN ANALYZE counts the rows of each node.
CREATE FUNCTION actual_rows(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || statement INTO plan;
    RETURN jsonb_path_query_array(plan, 'strict $.**."Actual Rows".floor()');
END $$;
SELECT actual_rows('INSERT INTO t (i) SELECT i FROM upto(5000)');
SELECT actual_rows('INSERT INTO t (i) SELECT i FROM upto(5000) RETURNING id');
SELECT path();
SELECT amcheck('t');

\i :teardown
