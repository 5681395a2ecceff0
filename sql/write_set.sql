-- UPDATE and MERGE collect their index entries, unless users' code could miss them.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE t (id int PRIMARY KEY, i int, j int, note text);
CREATE INDEX ON t (i);
CREATE INDEX ON t (j);
CREATE INDEX ON t (lower(note)) WHERE id % 2 = 0;
INSERT INTO t SELECT i, i, i, 'n' FROM upto(5000);
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SET work_mem = '64kB';
SELECT path() \gset

-- An entry whose key has not changed goes in at once.
UPDATE t SET i = -scatter(id);
SELECT used('write_set_entries', 4900);
UPDATE t SET i = -i;
SELECT used('write_set_entries', 5001);
MERGE INTO t USING upto(8000) s ON id = s.i
    WHEN MATCHED AND id % 5 = 0 THEN DELETE
    WHEN MATCHED THEN UPDATE SET j = -j, note = 'N' || id
    WHEN NOT MATCHED THEN INSERT VALUES (s.i, 0, 0, 'new');
SELECT used('write_set_entries', 10000);
SELECT count(*), amcheck('t') FROM t WHERE j <= 0;

-- An entry that is too large fails in its row's turn.
SELECT noise(3000) AS long \gset
\set VERBOSITY terse
UPDATE t SET note = 1 / (id - 104) || CASE id WHEN 102 THEN :'long' ELSE '' END WHERE id < 200;
\set VERBOSITY default
SELECT used('write_set_entries');

-- AFTER triggers, and whatever follows a partial fetch, find every entry.
CREATE FUNCTION found() RETURNS bigint LANGUAGE plpgsql
    AS 'BEGIN RETURN (SELECT count(*) FROM t WHERE i = -7); END';
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql
    AS $$BEGIN RAISE NOTICE 'found %', found(); RETURN new; END$$;
CREATE TRIGGER tell AFTER UPDATE ON t EXECUTE FUNCTION tell();
UPDATE t SET i = -7 WHERE id < 100;
WITH unread AS (UPDATE t SET i = -7 WHERE id BETWEEN 100 AND 199) SELECT 1;
WITH begun AS (UPDATE t SET i = -7 WHERE id BETWEEN 200 AND 299 RETURNING id) TABLE begun OFFSET 40 LIMIT 1;
SELECT used('write_set_statements', 3);
DROP TRIGGER tell ON t;

-- Users' code in the statement, in a trigger, or in another node's trigger
UPDATE t SET i = -7, j = found() WHERE id BETWEEN 300 AND 399;
SELECT count(DISTINCT j) FROM t WHERE id BETWEEN 300 AND 399;
SELECT used('write_set_entries');
CREATE FUNCTION fill_in() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN new.j := found(); RETURN new; END';
CREATE TRIGGER fill_in BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION fill_in();
UPDATE t SET i = -7 WHERE id BETWEEN 400 AND 499;
SELECT count(DISTINCT j) FROM t WHERE id BETWEEN 400 AND 499;
SELECT path();
CREATE TABLE log (id int);
CREATE TRIGGER tell BEFORE INSERT ON log EXECUTE FUNCTION tell();
ALTER TABLE t DISABLE TRIGGER fill_in;
WITH begun AS (UPDATE t SET i = -7 WHERE id BETWEEN 500 AND 599 RETURNING id),
     logged AS (INSERT INTO log VALUES (1) RETURNING id)
SELECT count(*) FROM (SELECT id FROM (TABLE begun LIMIT 50) s UNION ALL TABLE logged) s;
SELECT path();

DROP TRIGGER tell ON log;
CREATE FUNCTION loud() RETURNS bool LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE 'found %', found(); RETURN false; END$$;
CREATE TRIGGER tell AFTER DELETE ON log WHEN (loud()) EXECUTE FUNCTION tell();
INSERT INTO log SELECT i FROM upto(100);
WITH moved AS (DELETE FROM log RETURNING id) INSERT INTO t SELECT 20000 + row_number() OVER (), -7 FROM moved;
SELECT used('write_set_entries');

-- A trigger that cannot fire is no reason, under either role.
UPDATE t SET i = 1 WHERE id < 100;
SELECT used('write_set_entries');
ALTER TABLE t ENABLE REPLICA TRIGGER fill_in;
CREATE TRIGGER on_insert BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION fill_in();
PREPARE add(int) AS INSERT INTO t SELECT $1 + i, -7 FROM upto(50);
SET plan_cache_mode = force_generic_plan;
EXECUTE add(10000);
UPDATE t SET i = 2 WHERE id < 100;
SELECT path();
SET session_replication_role = replica;
EXECUTE add(11000);
UPDATE t SET i = 3 WHERE id < 100;
SELECT path();
RESET session_replication_role;
EXECUTE add(12000);
SELECT id / 1000, count(DISTINCT j) FROM t WHERE id BETWEEN 10000 AND 19999 GROUP BY 1 ORDER BY 1;
SELECT amcheck('t');
SELECT path();

-- Partitions. Rows may move only among those that the statement has locked.
CREATE TABLE split (k int, i int) PARTITION BY LIST (k);
CREATE TABLE split_0 PARTITION OF split FOR VALUES IN (0);
CREATE TABLE split_1 PARTITION OF split FOR VALUES IN (1);
CREATE INDEX ON split (i);
INSERT INTO split SELECT i % 2, i FROM upto(2000);
UPDATE split SET i = scatter(i);
SELECT used('write_set_entries', 1900);
UPDATE split SET k = 1 - k, i = -i;
SELECT used('write_set_entries', 1900);
UPDATE split SET k = 1 WHERE k = 0;
SELECT path();
MERGE INTO split USING upto(1000) s ON false WHEN NOT MATCHED THEN INSERT VALUES (s.i % 2, s.i);
SELECT used('write_set_entries', 900);
WITH moved AS (DELETE FROM t RETURNING id) INSERT INTO split SELECT id % 2, id FROM moved;
SELECT used('write_set_entries', 7000);
SELECT count(*), sum(i), amcheck('split') FROM split;

\i :teardown
