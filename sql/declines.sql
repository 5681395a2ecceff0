-- Whatever could tell that rows are buffered is left to stock, for the reason that is counted.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE t (id serial PRIMARY KEY, i int, seen bigint);
CREATE FUNCTION rows_so_far() RETURNS bigint LANGUAGE plpgsql
    AS 'BEGIN RETURN (SELECT count(*) FROM t); END';
CREATE FUNCTION mislabelled(int) RETURNS bigint IMMUTABLE LANGUAGE plpgsql
    AS 'BEGIN RETURN rows_so_far(); END';

-- How many rows saw all the rows before them; then starts afresh.
CREATE FUNCTION verdict() RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN NEXT (SELECT count(*) FILTER (WHERE seen = id - 1) || ' of ' || count(*) FROM t);
    RETURN NEXT path();
    TRUNCATE t RESTART IDENTITY;
END $$;

INSERT INTO t (i) VALUES (1);
INSERT INTO t (i) VALUES (2), (3);
SELECT used('declined_few_rows insert_rows', 2);
TRUNCATE t RESTART IDENTITY;

-- A reader in the select list, the WHERE clause, a sublink, RETURNING or a default
INSERT INTO t (seen) SELECT rows_so_far() FROM upto(50);
SELECT verdict();
INSERT INTO t (seen) SELECT i - 1 FROM upto(50) WHERE rows_so_far() < 20;
SELECT verdict();
INSERT INTO t (seen) SELECT (SELECT rows_so_far() WHERE i > 0) FROM upto(50);
SELECT verdict();
INSERT INTO t (seen) VALUES (0), (rows_so_far()), (rows_so_far()), (rows_so_far());
SELECT verdict();
INSERT INTO t (seen) SELECT i - 1 FROM upto(4) RETURNING rows_so_far();
SELECT verdict();
ALTER TABLE t ALTER seen SET DEFAULT rows_so_far();
INSERT INTO t (i) SELECT i FROM upto(50);
SELECT verdict();
COPY t (i) FROM PROGRAM 'seq 50';
SELECT verdict();
ALTER TABLE t ALTER seen DROP DEFAULT;

-- A function's label proves nothing, in a query, a generated column or an index.
INSERT INTO t (seen) SELECT mislabelled(i) FROM upto(50);
SELECT verdict();
INSERT INTO t (seen) SELECT n FROM upto(50), LATERAL mislabelled(i) n;
SELECT verdict();
ALTER TABLE t DROP seen, ADD seen bigint GENERATED ALWAYS AS (mislabelled(i)) STORED;
INSERT INTO t (i) SELECT i FROM upto(50);
SELECT verdict();
ALTER TABLE t ALTER seen DROP EXPRESSION;
CREATE UNIQUE INDEX telltale ON t (mislabelled(i));
INSERT INTO t (seen) SELECT i - 1 FROM upto(50);
SELECT verdict();
DROP INDEX telltale;

-- A reader in a CHECK, a domain, a trigger's WHEN or a policy
ALTER TABLE t ADD CONSTRAINT telltale CHECK (seen = rows_so_far());
INSERT INTO t (seen) SELECT i - 1 FROM upto(50);
SELECT verdict();
ALTER TABLE t DROP CONSTRAINT telltale;
CREATE DOMAIN tally AS bigint CHECK (VALUE = rows_so_far());
ALTER TABLE t ALTER seen TYPE tally;
INSERT INTO t (seen) SELECT i - 1 FROM upto(50);
SELECT verdict();

-- Stock's COPY buffers rows too, so the domain sees them arrive at stock's pace.
ALTER TABLE t ADD tallies tally[];
COPY t (i, seen) FROM PROGRAM 'seq -f %g,0 1500' (FORMAT csv);
SELECT path();
TRUNCATE t RESTART IDENTITY;
ALTER TABLE t ALTER seen TYPE bigint;
COPY t (i, tallies) FROM PROGRAM 'seq -f %g,{0} 1500' (FORMAT csv);
SELECT path();
TRUNCATE t RESTART IDENTITY;
ALTER TABLE t DROP tallies;

CREATE FUNCTION complain() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'rows are late'; END$$;
CREATE TRIGGER telltale AFTER INSERT ON t FOR EACH ROW WHEN (rows_so_far() <> new.id)
    EXECUTE FUNCTION complain();
INSERT INTO t (seen) SELECT i - 1 FROM upto(50);
SELECT verdict();
DROP TRIGGER telltale ON t;
GRANT ALL ON t, t_id_seq TO regress_seqcache_user;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY reads ON t FOR SELECT USING (true);
CREATE POLICY telltale ON t FOR INSERT WITH CHECK (seen = rows_so_far());
SET ROLE regress_seqcache_user;
INSERT INTO t (seen) SELECT i - 1 FROM upto(50);
RESET ROLE;
SELECT verdict();

-- A BEFORE ROW trigger stops the batching of a plan that is already cached, while it is enabled.
CREATE FUNCTION fill_in() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    new.seen := rows_so_far();
    RETURN CASE WHEN new.i <= 40 THEN new END;
END $$;
PREPARE fifty AS INSERT INTO t (i) SELECT i FROM upto(50);
EXECUTE fifty;
SELECT verdict();
CREATE TRIGGER fill_in BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION fill_in();
EXECUTE fifty;
SELECT verdict();
COPY t (i) FROM PROGRAM 'seq 50';
SELECT verdict();
DROP TRIGGER fill_in ON t;
EXECUTE fifty;
SELECT verdict();

-- Modifying CTEs interleave their draws with the outer statement's.
CREATE TABLE lines (id int PRIMARY KEY DEFAULT nextval('t_id_seq'), head int REFERENCES t);
WITH heads AS (INSERT INTO t (i) SELECT i FROM upto(1500) RETURNING id)
    INSERT INTO lines (head) SELECT id FROM heads;
SELECT count(*) FROM lines WHERE id = head + 1;
SELECT path();
WITH heads AS (INSERT INTO t (i) SELECT i FROM upto(100) RETURNING id)
    SELECT id, currval('t_id_seq') FROM heads LIMIT 2;
SELECT path();
SELECT count(*), max(id) FROM t;
DROP TABLE lines;

INSERT INTO t (i) SELECT i FROM t WHERE id < 100 FOR UPDATE;
SELECT path();
INSERT INTO t SELECT i, i FROM upto(100) ON CONFLICT (id) DO UPDATE SET seen = -nextval('t_id_seq');
SELECT path();
SELECT count(*), sum(seen) FROM t WHERE seen < 0;

-- A source that reads a sequence as a table would see values that were drawn ahead.
TRUNCATE t RESTART IDENTITY;
INSERT INTO t (seen) SELECT (SELECT last_value - 1 FROM t_id_seq WHERE i > 0) FROM upto(50);
SELECT verdict();

-- A view with an INSTEAD OF trigger
CREATE VIEW facade AS SELECT * FROM t;
CREATE TRIGGER fill_in INSTEAD OF INSERT ON facade FOR EACH ROW EXECUTE FUNCTION fill_in();
INSERT INTO facade (i) SELECT i FROM upto(50);
\echo :ROW_COUNT
SELECT path();

-- A foreign table, as a partition
CREATE FOREIGN DATA WRAPPER regress_wrapper;
CREATE SERVER regress_server FOREIGN DATA WRAPPER regress_wrapper;
CREATE TABLE sharded (i int) PARTITION BY RANGE (i);
CREATE TABLE near PARTITION OF sharded FOR VALUES FROM (0) TO (100);
CREATE FOREIGN TABLE far PARTITION OF sharded DEFAULT SERVER regress_server;
INSERT INTO sharded SELECT i FROM upto(50);
SELECT path();
SELECT count(*) FROM near;
DROP FOREIGN DATA WRAPPER regress_wrapper CASCADE;

\i :teardown
