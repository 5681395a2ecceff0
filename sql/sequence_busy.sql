-- A session that draws very often keeps pages pinned and sets lastval by a shorter way.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE SEQUENCE a;
CREATE SEQUENCE b START 1000000;
CREATE SEQUENCE c INCREMENT -1;

-- Draws from the three in a scattered order, with both families, and counts wrong answers.
CREATE FUNCTION mistakes(calls int) RETURNS bigint LANGUAGE sql AS $$
    SELECT count(*) FILTER (WHERE (drawn, drawn, drawn) <> (latest, stock, cached))
    FROM (SELECT CASE WHEN i % 7 = 0 THEN nextval(s) ELSE seqcache.nextval(s) END AS drawn,
                 lastval() AS latest, currval(s) AS stock, seqcache.currval(s) AS cached
          FROM upto(calls), LATERAL (SELECT ('{a,b,c}'::regclass[])[scatter(i) % 3 + 1] AS s) pick
          OFFSET 0) calls
$$;
SELECT mistakes(12000), lastval();
SELECT used('sequence_values', 10000);
DISCARD SEQUENCES;
SELECT lastval();
SELECT mistakes(12000), lastval();
SELECT used('sequence_values', 10000);

BEGIN;
SELECT mistakes(100);
SET TRANSACTION READ ONLY;
SELECT seqcache.nextval('a');
ROLLBACK;

-- A leaked or a stale pin would show below as a warning or an error.
BEGIN;
SELECT mistakes(100);
SAVEPOINT s;
SELECT mistakes(100);
ROLLBACK TO s;
SELECT mistakes(100);
RELEASE s;
DISCARD SEQUENCES;
SELECT mistakes(100);
ALTER SEQUENCE a RESTART 5;
ALTER SEQUENCE b SET UNLOGGED;
SELECT mistakes(100), currval('a');
SAVEPOINT s;
ALTER SEQUENCE a RESTART 5000;
SELECT mistakes(100), currval('a');
SELECT 1 / 0;
ROLLBACK TO s;
SELECT mistakes(100), currval('a');
COMMIT;

BEGIN;
SAVEPOINT s;
CREATE SEQUENCE brief;
SELECT max(seqcache.nextval('brief')) FROM upto(100);
ROLLBACK TO s;
SELECT lastval();
ROLLBACK;

CREATE TABLE t (id serial PRIMARY KEY);
DO $$ BEGIN
    FOR round IN 1..4 LOOP
        PERFORM seqcache.nextval('t_id_seq') FROM upto(100);
        TRUNCATE t RESTART IDENTITY;
        INSERT INTO t SELECT FROM upto(5000);
        IF round % 2 = 1 THEN COMMIT; ELSE ROLLBACK; END IF;
    END LOOP;
END $$;
SELECT max(id), nextval('t_id_seq') FROM t;

BEGIN;
SELECT mistakes(100), max(seqcache.nextval('c')) FROM upto(10);
DROP SEQUENCE c;
SELECT lastval();
ROLLBACK;
BEGIN;
SELECT mistakes(100);
DROP SEQUENCE a, b, c;
COMMIT;
SELECT lastval();
SELECT used('sequence_values', 20000);

\i :teardown
