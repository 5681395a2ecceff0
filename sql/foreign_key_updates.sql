-- The checks after UPDATE, MERGE and ON CONFLICT DO UPDATE look at the row's new version.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE t (id int PRIMARY KEY, parent int REFERENCES parent, note int);
INSERT INTO parent SELECT i FROM upto(50);
INSERT INTO t SELECT i, 1 FROM upto(500);

SELECT path() \gset
INSERT INTO t SELECT i, 1 + i % 50 FROM upto(500) ON CONFLICT (id) DO UPDATE SET parent = excluded.parent;
SELECT used('fkey_probes fkey_memo_hits', 40);
MERGE INTO t USING upto(500) ON id = i WHEN MATCHED THEN UPDATE SET parent = 1 + (i + 1) % 50;
SELECT used('fkey_probes fkey_memo_hits', 40);
WITH changed AS (UPDATE t SET parent = 1 + parent % 50 RETURNING id) SELECT count(*) FROM changed;
SELECT used('fkey_probes fkey_memo_hits', 40);

-- The first bad row is named, though its old key is good and was just found.
INSERT INTO t SELECT i, CASE WHEN i >= 400 THEN i ELSE 1 + i % 50 END FROM upto(500)
    ON CONFLICT (id) DO UPDATE SET parent = excluded.parent;
MERGE INTO t USING upto(500) ON id = i
    WHEN MATCHED THEN UPDATE SET parent = CASE i WHEN 450 THEN 51 ELSE 1 + i % 50 END;

-- An unchanged key is not checked, even if its parent is gone.
SET session_replication_role = replica;
DELETE FROM parent WHERE id = 50;
RESET session_replication_role;
SELECT path() \gset
MERGE INTO t USING upto(500) ON id = i WHEN MATCHED THEN UPDATE SET note = i, parent = parent;
SELECT used('fkey_probes fkey_memo_hits fkey_fallbacks');

-- Nor is it after a deferred check of new rows has been sped up.
CREATE TABLE late (id int PRIMARY KEY, parent int REFERENCES parent INITIALLY DEFERRED, note int);
INSERT INTO parent VALUES (60);
INSERT INTO late SELECT i, 60 FROM upto(50);
SET session_replication_role = replica;
DELETE FROM parent WHERE id = 60;
RESET session_replication_role;
INSERT INTO late SELECT i, 1 FROM upto(100) ON CONFLICT (id) DO UPDATE SET note = 1;
MERGE INTO late USING upto(100) ON id = i WHEN MATCHED AND i > 90 THEN UPDATE SET parent = 61;

-- MATCH FULL refuses a key that has become partly NULL.
CREATE TABLE pair (a int, b int, PRIMARY KEY (a, b));
CREATE TABLE whole (id int PRIMARY KEY, a int, b int, FOREIGN KEY (a, b) REFERENCES pair MATCH FULL);
INSERT INTO pair SELECT i, i FROM upto(20);
INSERT INTO whole SELECT i, 1, 1 FROM upto(20);
MERGE INTO whole USING upto(20) ON id = i WHEN MATCHED THEN UPDATE SET a = i, b = nullif(i, 15);

-- A statement changes the keys that its own rows refer to.
CREATE TABLE tree (id int PRIMARY KEY, above int REFERENCES tree);
INSERT INTO tree SELECT i, nullif(i / 2, 0) FROM upto(100);
MERGE INTO tree USING upto(100) ON id = i WHEN MATCHED THEN UPDATE SET id = -id, above = -above;
SELECT sum(id), sum(above) FROM tree;

-- Rows that are written through a partitioned table.
CREATE TABLE split (id int, parent int REFERENCES parent) PARTITION BY RANGE (id);
CREATE TABLE split_low PARTITION OF split FOR VALUES FROM (0) TO (250);
CREATE TABLE split_high PARTITION OF split DEFAULT;
SELECT path() \gset
INSERT INTO split VALUES (0, 1);
SELECT used('fkey_probes');
MERGE INTO split USING upto(500) ON id = i WHEN NOT MATCHED THEN INSERT VALUES (i, 1 + i % 40);
SELECT used('fkey_probes', 80);
UPDATE split SET parent = parent + 1;
SELECT used('fkey_probes', 80);
UPDATE split SET id = 500 - id, parent = CASE id WHEN 100 THEN 77 ELSE parent END;

-- Between two checks nothing is open, so a trigger may change the parent as it may in stock.
CREATE TABLE order_of (step int, command text);
CREATE FUNCTION obey() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE (SELECT command FROM order_of WHERE step = new.id);
    RETURN NULL;
END $$;
CREATE TABLE u (id int, parent int REFERENCES parent);
CREATE TRIGGER obey AFTER INSERT ON u FOR EACH ROW WHEN (new.id % 10 = 0) EXECUTE FUNCTION obey();
INSERT INTO order_of VALUES
    (10, 'REINDEX TABLE parent'),
    (20, 'CLUSTER parent USING parent_pkey'),
    (30, 'ALTER TABLE parent ADD filler float8 DEFAULT random()'),
    (40, 'DO $$ BEGIN DELETE FROM parent WHERE id = 49; EXCEPTION WHEN OTHERS THEN END $$');
SELECT path() \gset
INSERT INTO u SELECT i, i FROM upto(49);
SELECT used('fkey_probes', 45);

\i :teardown
