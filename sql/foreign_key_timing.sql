-- A foreign key is checked when stock checks it, and a parent that was found once may be gone.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE late (id serial PRIMARY KEY, parent int REFERENCES parent INITIALLY DEFERRED);

-- The parent arrives later, or the child is mended or removed in time.
BEGIN;
INSERT INTO late (parent) SELECT i % 5 FROM upto(1000);
SELECT used('insert_rows fkey_probes');
INSERT INTO parent VALUES (0), (1), (2);
UPDATE late SET parent = 2 WHERE parent = 3;
DELETE FROM late WHERE parent = 4;
COMMIT;
SELECT used('fkey_probes fkey_memo_hits');
SELECT parent, count(*) FROM late GROUP BY 1 ORDER BY 1;

BEGIN;
INSERT INTO late (parent) SELECT CASE i WHEN 900 THEN 9 ELSE 1 END FROM upto(1000);
SELECT count(*) FROM late;
COMMIT;
BEGIN;
INSERT INTO late (parent) SELECT 9 FROM upto(10);
SET CONSTRAINTS ALL IMMEDIATE;
ROLLBACK;
BEGIN;
SET CONSTRAINTS ALL IMMEDIATE;
INSERT INTO late (parent) SELECT 9 FROM upto(10);
ROLLBACK;

-- A check that passed in a savepoint is made again once that is rolled back.
BEGIN;
INSERT INTO late (parent) SELECT 9 FROM upto(10);
SAVEPOINT s;
INSERT INTO parent VALUES (9);
SET CONSTRAINTS ALL IMMEDIATE;
ROLLBACK TO s;
COMMIT;
SELECT count(*) FROM late;

-- Our own lock on a parent does not stop our own DELETE or UPDATE.
CREATE TABLE t (id serial PRIMARY KEY, parent int REFERENCES parent ON DELETE CASCADE, i int);
INSERT INTO parent VALUES (7), (8);
BEGIN;
INSERT INTO t (parent) SELECT 7 FROM upto(10);
DELETE FROM parent WHERE id = 7;
INSERT INTO t (parent) SELECT 7 FROM upto(10);
ROLLBACK;
BEGIN;
INSERT INTO t (parent) VALUES (7);
DELETE FROM t;
UPDATE parent SET id = 70 WHERE id = 7;
INSERT INTO t (parent) VALUES (7);
ROLLBACK;

-- A trigger deletes the parent between two checks of one statement.
CREATE FUNCTION drop_seven() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN DELETE FROM parent WHERE id = 7; RETURN NULL; END';
CREATE TRIGGER drop_seven AFTER INSERT ON t FOR EACH ROW WHEN (new.i = 99)
    EXECUTE FUNCTION drop_seven();
SELECT path() \gset
INSERT INTO t (parent, i) SELECT 7 + i % 2, i FROM upto(100);
SELECT used('insert_rows fkey_memo_hits');
SELECT parent, count(*) FROM t GROUP BY 1;

-- Without the cascade, only the last row's own check can notice.
INSERT INTO parent VALUES (7);
ALTER FUNCTION drop_seven SET session_replication_role = replica;
INSERT INTO t (parent, i) SELECT 7, i FROM upto(100);
SELECT parent, count(*) FROM t GROUP BY 1;

-- A parent that a trigger adds serves the rows after it, and no row before.
CREATE FUNCTION add_next() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN INSERT INTO parent VALUES (new.parent + 1); RETURN NULL; END';
CREATE TRIGGER add_next AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION add_next();
INSERT INTO t (parent) VALUES (8), (10), (9), (11);
INSERT INTO t (parent) VALUES (8), (9), (10), (11) RETURNING parent;

-- An INSERT that a rule adds to a cascaded UPDATE is checked after the cascade, not within it.
CREATE TABLE top (id int PRIMARY KEY);
CREATE TABLE middle (id int PRIMARY KEY REFERENCES top ON UPDATE CASCADE);
CREATE TABLE history (id int REFERENCES middle ON UPDATE CASCADE, copy int);
CREATE RULE remember AS ON UPDATE TO middle DO ALSO INSERT INTO history SELECT new.id, i FROM upto(3);
INSERT INTO top VALUES (1);
INSERT INTO middle VALUES (1);
UPDATE top SET id = 2;
TABLE history;

\i :teardown
