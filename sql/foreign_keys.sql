-- Foreign keys of each kind are checked by probe, with stock's verdicts and errors.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE twin (id int PRIMARY KEY);
CREATE TABLE pair (a int, b text, PRIMARY KEY (b, a));
INSERT INTO parent SELECT i FROM upto(1000);
INSERT INTO twin VALUES (1);
INSERT INTO pair VALUES (1, 'one'), (2, 'two');
CREATE TABLE t (id serial PRIMARY KEY, wide bigint REFERENCES parent, twin smallint REFERENCES twin,
                a int, b varchar(9), FOREIGN KEY (a, b) REFERENCES pair (a, b) MATCH FULL);

INSERT INTO t (wide) SELECT scatter(i) % 1000 + 1 FROM upto(5000);
SELECT used('fkey_probes fkey_memo_hits', 900);
INSERT INTO t (a, b) SELECT 1, 'one' FROM upto(100);
SELECT used('fkey_probes fkey_memo_hits');
COPY t (wide) FROM PROGRAM 'seq 1000';
SELECT used('copy_rows fkey_probes', 1000);
INSERT INTO t (wide) VALUES (5);
SELECT used('fkey_probes');

-- Keys that look like one that has just passed
INSERT INTO t (wide) SELECT CASE i WHEN 900 THEN 1001 ELSE i END FROM upto(1000);
INSERT INTO t (wide) SELECT CASE i WHEN 900 THEN 2 ^ 32 + 1 ELSE 1 END FROM upto(1000);
INSERT INTO t (wide) SELECT CASE i WHEN 900 THEN 0 END FROM upto(1000);
INSERT INTO t (wide, twin) SELECT 2, CASE i WHEN 900 THEN 2 ELSE 1 END FROM upto(1000);
INSERT INTO t (a, b) VALUES (1, 'one'), (2, 'two'), (1, 'two'), (2, 'two');
INSERT INTO t (a, b) VALUES (1, 'one'), (NULL, NULL), (1, NULL), (2, 'two');
INSERT INTO t (wide) VALUES (1001);
SELECT used('fkey_probes fkey_fallbacks');
SELECT count(*) FROM t;

-- The parent's row is locked FOR KEY SHARE, and its table to the end of the transaction.
INSERT INTO twin VALUES (2), (3);
BEGIN;
INSERT INTO t (twin) SELECT 2 FROM upto(10);
SELECT id FROM twin WHERE xmax = pg_current_xact_id()::xid;
SELECT mode FROM pg_locks WHERE relation = 'twin'::regclass AND mode <> 'AccessShareLock';
ROLLBACK;

-- A row may refer to a later row of its own statement.
CREATE TABLE staff (id serial PRIMARY KEY, boss int REFERENCES staff);
SELECT path() \gset
INSERT INTO staff (boss) SELECT 6001 - i FROM upto(6000);
SELECT used('insert_rows fkey_probes', 6000);
INSERT INTO staff SELECT 6000 + i, 6001 + i FROM upto(100);

-- To and from partitioned tables
CREATE TABLE split_parent (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE split_parent_low PARTITION OF split_parent FOR VALUES FROM (1) TO (51);
CREATE TABLE split_parent_high (gone int, id int NOT NULL);
ALTER TABLE split_parent_high DROP gone;
ALTER TABLE split_parent ATTACH PARTITION split_parent_high FOR VALUES FROM (51) TO (200);
INSERT INTO split_parent SELECT i FROM upto(100);
CREATE TABLE split (i int, parent int REFERENCES split_parent) PARTITION BY LIST ((i % 2));
CREATE TABLE split_even PARTITION OF split FOR VALUES IN (0);
CREATE TABLE split_odd (parent int, i int);
ALTER TABLE split ATTACH PARTITION split_odd DEFAULT;
SELECT path() \gset
INSERT INTO split SELECT i, i % 100 + 1 FROM upto(1000);
SELECT used('insert_rows fkey_probes', 100);
INSERT INTO split SELECT i, i FROM upto(101);
INSERT INTO split VALUES (1, 1), (2, 500), (3, 3);
SELECT count(*) FROM split;

-- Equality is the parent's: by value for numbers, and through a cast where one is needed.
CREATE TABLE amounts (amount numeric PRIMARY KEY);
INSERT INTO amounts VALUES (1.0), (2.50);
CREATE TABLE payments (exact numeric REFERENCES amounts, whole int REFERENCES amounts);
INSERT INTO payments VALUES (1, 1), (1.000, 1), (2.5, NULL), (2.5, 1);
INSERT INTO payments VALUES (1, 1), (1, 1), (2.5, 2), (1, 1);

-- A user's cast runs for every row, and may delete a row that has yet to be checked.
CREATE TYPE label AS ENUM ('1', '2', '1001');
CREATE FUNCTION number(label) RETURNS int LANGUAGE plpgsql
    AS $$ BEGIN PERFORM nextval('casts'); RETURN $1::text; END $$;
CREATE CAST (label AS int) WITH FUNCTION number AS IMPLICIT;
CREATE SEQUENCE casts;
CREATE TABLE labelled (label label REFERENCES twin);
SELECT path() \gset
INSERT INTO labelled SELECT '1' FROM upto(100);
SELECT used('insert_rows fkey_fallbacks', 100);
SELECT last_value >= 100 FROM casts;
CREATE OR REPLACE FUNCTION number(label) RETURNS int LANGUAGE plpgsql
    AS $$ BEGIN DELETE FROM labelled WHERE label::text = '1001'; RETURN $1::text; END $$;
INSERT INTO labelled VALUES ('2'), ('1001'), ('1001'), ('2');
SELECT label, count(*) FROM labelled GROUP BY 1 ORDER BY 1;

-- Each of many keys is checked.
SELECT format('CREATE TABLE many (%s)', string_agg('k' || i || ' int REFERENCES parent', ', '))
AS command FROM upto(40) \gset
:command;
INSERT INTO many (k1, k32, k40) SELECT 1, i, 1 FROM upto(100);
SELECT used('insert_rows fkey_probes', 100);
INSERT INTO many (k1, k32, k40) SELECT 1, 1, CASE i WHEN 90 THEN 0 ELSE 1 END FROM upto(100);
INSERT INTO many (k1, k32, k40) SELECT 1, CASE i WHEN 90 THEN 0 ELSE 1 END, i FROM upto(100);

-- A disabled trigger checks nothing, and neither does a replica.
SELECT path() \gset
SET session_replication_role = replica;
INSERT INTO t (wide) SELECT -i FROM upto(10);
RESET session_replication_role;
ALTER TABLE t DISABLE TRIGGER ALL;
INSERT INTO t (wide) SELECT -i FROM upto(10);
ALTER TABLE t ENABLE TRIGGER ALL;
SELECT used('insert_rows fkey_probes');
SELECT count(*) FROM t WHERE wide < 0;

BEGIN ISOLATION LEVEL SERIALIZABLE;
INSERT INTO t (wide) SELECT i FROM upto(100);
COMMIT;
SELECT used('insert_rows fkey_probes');

-- The check runs as the parent's owner, past its policies, and needs that owner's rights.
ALTER TABLE twin ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
GRANT ALL ON t, t_id_seq TO regress_seqcache_user;
SET ROLE regress_seqcache_user;
INSERT INTO t (twin) SELECT 1 FROM upto(10);
RESET ROLE;
ALTER TABLE twin OWNER TO regress_seqcache_user;
INSERT INTO t (twin) SELECT 1 FROM upto(10);
\set SHOW_CONTEXT never
REVOKE UPDATE ON twin FROM regress_seqcache_user;
INSERT INTO t (twin) SELECT 1 FROM upto(10);
GRANT UPDATE ON twin TO regress_seqcache_user;
REVOKE SELECT ON twin FROM regress_seqcache_user;
INSERT INTO t (twin) VALUES (1);

\i :teardown
