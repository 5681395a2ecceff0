-- ON CONFLICT DO NOTHING is batched. A skipped row uses its id and leaves no index entry.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE parent (id int PRIMARY KEY);
INSERT INTO parent VALUES (1);
CREATE TABLE t (id serial PRIMARY KEY, email text UNIQUE, i int, parent int REFERENCES parent);
CREATE INDEX ON t (i);

INSERT INTO t (email) VALUES ('a'), ('b'), ('a'), (NULL), (NULL), ('b'), ('c')
    ON CONFLICT DO NOTHING RETURNING id, email;
\echo :ROW_COUNT
SELECT used('insert_statements');

-- Conflicts with old rows, within a batch and across batches
TRUNCATE t RESTART IDENTITY;
INSERT INTO t (id, i) VALUES (10, -1), (5000, -1);
INSERT INTO t (email, i, parent) SELECT 'm' || i / 2 % 3500, scatter(i), 1 FROM upto(9000)
    ON CONFLICT DO NOTHING;
\echo :ROW_COUNT
SELECT used('insert_rows index_run_entries', 3000);
SELECT count(*), sum(id), currval('t_id_seq') FROM t WHERE i = scatter(id);
VACUUM t;
SELECT amcheck('t');

-- Only the named index may conflict.
INSERT INTO t (id, email) VALUES (-1, 'x'), (10, 'y'), (-2, 'z') ON CONFLICT (id) DO NOTHING
    RETURNING id;
INSERT INTO t (id, email) VALUES (-3, 'p'), (-4, 'x'), (-5, 'q')
    ON CONFLICT ON CONSTRAINT t_pkey DO NOTHING;

-- A skipped row fires no trigger and needs no parent, but must pass its constraints.
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql
    AS $$BEGIN RAISE NOTICE 'added %', new.id; RETURN NULL; END$$;
CREATE TRIGGER announce AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION announce();
INSERT INTO t (id, parent) VALUES (-6, 1), (10, 404), (-7, 1) ON CONFLICT DO NOTHING;
DROP TRIGGER announce ON t;
INSERT INTO t (id, parent) VALUES (-8, 1), (-9, 404), (-10, 1) ON CONFLICT DO NOTHING;
INSERT INTO t (id, email) VALUES (-8, 'r'), (NULL, 'x'), (-10, 's') ON CONFLICT DO NOTHING;
SELECT used('insert_statements', 5);

-- Its own rows are no serialization failure.
BEGIN ISOLATION LEVEL REPEATABLE READ;
INSERT INTO t (id) SELECT -100 - i % 10 FROM upto(100) ON CONFLICT DO NOTHING;
\echo :ROW_COUNT
COMMIT;

-- Partial and exclusion arbiters, and partitions
CREATE TABLE bookings (room int, span int4range, EXCLUDE USING gist (span WITH &&));
CREATE UNIQUE INDEX ON bookings (room) WHERE room > 0;
INSERT INTO bookings VALUES (0, '[1,5)'), (0, '[4,8)'), (0, '[5,9)'), (1, '[10,11)'), (1, '[12,13)')
    ON CONFLICT DO NOTHING RETURNING *;
CREATE TABLE split (id int PRIMARY KEY, i int) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF split FOR VALUES FROM (0) TO (500);
CREATE TABLE high (i int, id int NOT NULL);
ALTER TABLE split ATTACH PARTITION high DEFAULT;
INSERT INTO split SELECT i % 1000, i FROM upto(3000) ON CONFLICT (id) DO NOTHING;
SELECT count(*), max(i), amcheck('split') FROM split;
SELECT used('insert_statements', 3);

\i :teardown
