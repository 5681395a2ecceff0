-- Increasing keys of any type are appended to the rightmost leaf; no other key is.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE t (id bigserial PRIMARY KEY, i int);
INSERT INTO t (i) SELECT i FROM upto(50000);
SELECT used('index_appends', 49000);
DO $$ BEGIN
    FOR i IN 1..2000 LOOP
        INSERT INTO t (i) VALUES (i);
    END LOOP;
END $$;
SELECT used('index_appends', 1500);
SELECT count(*), amcheck('t') FROM t;

-- A key equal to the last one is a duplicate, unless that row is dead.
INSERT INTO t VALUES (52000);
DELETE FROM t WHERE id > 51990;
INSERT INTO t SELECT 51990 + i FROM upto(20);

-- The remembered leaf is emptied, deleted, rebuilt and truncated away.
DELETE FROM t WHERE id > 100;
VACUUM t;
INSERT INTO t VALUES (100);
INSERT INTO t SELECT 100 + i FROM upto(5000);
REINDEX TABLE t;
INSERT INTO t SELECT 5099 + i FROM upto(10);
INSERT INTO t SELECT 5100 + i FROM upto(5000);
BEGIN;
TRUNCATE t;
INSERT INTO t SELECT i FROM upto(10);
ROLLBACK;
INSERT INTO t VALUES (10100);
INSERT INTO t SELECT 10100 + i FROM upto(5000);
SELECT used('index_appends', 14000);
SELECT count(*), max(id), amcheck('t') FROM t;

-- Loads 5,000 rows whose key is this expression of i, then tries the last one again.
CREATE FUNCTION load(type text, key text, index text DEFAULT '(k)') RETURNS SETOF text
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE keyed (k %s, i int); CREATE UNIQUE INDEX ON keyed %s', type, index);
    EXECUTE format('INSERT INTO keyed SELECT %s, i FROM upto(5000)', key);
    RETURN NEXT used('index_appends', 4000);
    BEGIN
        INSERT INTO keyed SELECT * FROM keyed WHERE i = 5000;
        RETURN NEXT 'took the last key again, ' || amcheck('keyed');
    EXCEPTION WHEN unique_violation THEN
        RETURN NEXT 'refused the last key, ' || amcheck('keyed');
    END;
    DROP TABLE keyed;
    PERFORM path();
END $$;
SELECT load('smallint', 'i - 2500');
SELECT load('oid', '2147481000::bigint + i');
SELECT load('numeric', 'i / 7.0');
SELECT load('float8', $$CASE i WHEN 5000 THEN 'NaN' ELSE i::float8 END$$);
SELECT load('text', $$'order-' || lpad(i::text, 6, '0')$$);
SELECT load('timestamptz', $$'1999-12-31'::timestamptz + i * interval '1 minute'$$);
SELECT load('uuid', $$(lpad(to_hex(i), 12, '0') || left(md5(i::text), 20))::uuid$$);
SELECT load('int', 'i / 100', '(k, i)');
SELECT load('int', '-i', '(k DESC) INCLUDE (i)');
SELECT load('int', 'i', '((k * 2)) WHERE i > 10');
SELECT load('text', $$repeat('x', 1000) || lpad(i::text, 6, '0')$$);

-- Keys that do not increase in the index's order, and NULLs, which may repeat
SELECT load('int', 'i', '(k DESC)');
SELECT load('int', 'scatter(i)');
SELECT load('int', 'NULL');
SELECT load('int', 'nullif(i, 5000)', '(k) NULLS NOT DISTINCT');
SELECT load('int', 'nullif(i, 10)', '(k NULLS FIRST)');

-- A leaf's high key equals a unique key whose only version is on a later leaf.
CREATE TABLE versions (id int PRIMARY KEY WITH (deduplicate_items = off), v int);
CREATE INDEX ON versions (v);
INSERT INTO versions VALUES (20, 0);
DO $$ BEGIN
    FOR i IN 1..1500 LOOP
        UPDATE versions SET v = i WHERE id = 20;
    END LOOP;
END $$;
INSERT INTO versions VALUES (10, 0);
VACUUM (INDEX_CLEANUP on) versions;
SELECT path() \gset
INSERT INTO versions VALUES (11), (12), (13), (20);
SELECT used('index_run_entries', 3);
INSERT INTO versions VALUES (20), (21), (22);
SELECT count(*), amcheck('versions') FROM versions;

\i :teardown
