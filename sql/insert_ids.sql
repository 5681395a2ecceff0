-- A batched statement hands out ids, and leaves currval and lastval, as stock does.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE SEQUENCE other START 70000;
CREATE TABLE t (id serial PRIMARY KEY, i bigint, j bigint);

-- No rows, no draw
INSERT INTO t (i) SELECT i FROM upto(0);
SELECT currval('t_id_seq');
SELECT last_value, is_called FROM t_id_seq;

SELECT nextval('other');
INSERT INTO t (i) SELECT i FROM upto(4097);
SELECT currval('t_id_seq'), seqcache.currval('t_id_seq'), lastval(), currval('other');
SELECT used('insert_rows sequence_values', 4000);

-- Explicit ids draw nothing.
SELECT nextval('other');
INSERT INTO t (id) SELECT -i FROM upto(300);
SELECT lastval(), last_value FROM t_id_seq;
SELECT path();

-- currval and lastval inside the statement follow each row.
TRUNCATE t RESTART IDENTITY;
INSERT INTO t (i, j) SELECT currval('t_id_seq'), lastval() FROM upto(1500);
SELECT count(*) FROM t WHERE i = id - 1 AND j = id - 1;
INSERT INTO t (i) SELECT i FROM upto(3) RETURNING id, currval('t_id_seq'), lastval();
SELECT path();

-- nextval written in the statement
TRUNCATE t RESTART IDENTITY;
INSERT INTO t SELECT nextval('t_id_seq'), i FROM upto(1500) ORDER BY i DESC;
SELECT count(*) FROM t WHERE id + i = 1501;
TRUNCATE t RESTART IDENTITY;
INSERT INTO t (i) SELECT nextval('t_id_seq') FROM upto(1500);
SELECT count(*), max(id) FROM t WHERE i = id - 1;
TRUNCATE t RESTART IDENTITY;
INSERT INTO t SELECT CASE WHEN i % 2 = 0 THEN nextval('t_id_seq') ELSE -i END, i FROM upto(1500);
SELECT count(*), currval('t_id_seq') FROM t WHERE id * 2 = i;
TRUNCATE t RESTART IDENTITY;
INSERT INTO t SELECT * FROM (SELECT nextval('t_id_seq') AS id, i FROM upto(1500)) s WHERE id % 5 = 0;
SELECT count(*), currval('t_id_seq') FROM t WHERE id = i;
TRUNCATE t RESTART IDENTITY;
INSERT INTO t SELECT nextval('t_id_seq'), i FROM upto(1500) OFFSET 50 LIMIT 200;
SELECT min(id), max(id), currval('t_id_seq') FROM t;
SELECT path();

-- Two columns on one sequence take turns, also inside an expression.
CREATE SEQUENCE shared;
CREATE TABLE pairs (id int PRIMARY KEY DEFAULT nextval('shared'), i int,
                    mate int DEFAULT nextval('shared'));
INSERT INTO pairs (i) SELECT i FROM upto(2500);
SELECT count(*) FROM pairs WHERE id = 2 * i - 1 AND mate = 2 * i;
TRUNCATE pairs;
ALTER TABLE pairs ALTER mate SET DEFAULT -nextval('shared');
INSERT INTO pairs (i) SELECT i FROM upto(2500);
SELECT count(*), lastval() FROM pairs WHERE mate = -(id + 1);
SELECT path();

-- With two sequences, the last column decides lastval.
CREATE TABLE key_first (id serial PRIMARY KEY, i int, stub int DEFAULT nextval('other'));
CREATE TABLE key_last (stub int DEFAULT nextval('other'), i int, id serial PRIMARY KEY);
INSERT INTO key_first (i) SELECT i FROM upto(1200);
SELECT lastval(), currval('key_first_id_seq');
INSERT INTO key_last (i) SELECT i FROM upto(1200);
SELECT lastval(), currval('other');
SELECT path();

-- seqcache.nextval as a default, with Hibernate's increment
CREATE SEQUENCE fifty INCREMENT 50;
CREATE TABLE stepped (id bigint PRIMARY KEY DEFAULT seqcache.nextval('fifty'), i int);
INSERT INTO stepped (i) SELECT i FROM upto(3000);
SELECT count(*), lastval() FROM stepped WHERE id = 50 * i - 49;
SELECT used('insert_rows sequence_values', 2900);

-- Savepoints, setval and TRUNCATE ... RESTART IDENTITY between statements
TRUNCATE t RESTART IDENTITY;
BEGIN;
INSERT INTO t (i) SELECT i FROM upto(800);
SAVEPOINT s;
INSERT INTO t (i) SELECT i FROM upto(800);
ROLLBACK TO s;
SELECT currval('t_id_seq'), setval('t_id_seq', 801, false);
INSERT INTO t (i) SELECT 800 + i FROM upto(400);
SAVEPOINT s;
TRUNCATE t RESTART IDENTITY;
INSERT INTO t (i) SELECT i FROM upto(50);
SELECT min(id), max(id) FROM t;
ROLLBACK TO s;
INSERT INTO t (i) SELECT 1200 + i FROM upto(300);
COMMIT;
SELECT count(*), count(*) FILTER (WHERE id = i), amcheck('t') FROM t;
SELECT path();

-- An identity column wraps if its sequence is wider.
CREATE TABLE narrow (a int GENERATED ALWAYS AS IDENTITY, b smallint GENERATED ALWAYS AS IDENTITY);
ALTER SEQUENCE narrow_a_seq AS bigint RESTART 2147483645;
ALTER SEQUENCE narrow_b_seq AS bigint RESTART 32765;
SELECT path() \gset
INSERT INTO narrow SELECT FROM upto(6) RETURNING *;
SELECT path();

\i :teardown
