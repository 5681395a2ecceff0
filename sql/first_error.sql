-- Of several bad rows in a batch the first raises its error, whatever step finds each of them.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE DOMAIN digit AS int CHECK (VALUE < 10);
CREATE SEQUENCE numbers;
CREATE TABLE t (id smallint DEFAULT nextval('numbers'), n int, zone int, code int, needed int NOT NULL,
                low int CHECK (low < 10), digit digit, factor int,
                product int GENERATED ALWAYS AS (factor * 1000000) STORED, root int, shown int,
                returned int, slot int, title text, wide text, source int)
    PARTITION BY LIST (zone);
CREATE TABLE part PARTITION OF t FOR VALUES IN (0);
ALTER TABLE part ADD UNIQUE (code), ADD UNIQUE (title), ADD EXCLUDE (slot WITH =),
    ALTER wide SET STORAGE PLAIN;
CREATE INDEX ON part (sqrt(root));
CREATE VIEW facade AS SELECT * FROM t WHERE shown = 0 WITH CHECK OPTION;

-- Each kind of bad row, and the value that makes it so
CREATE TABLE faults (kind text, field text, value text);
INSERT INTO faults VALUES
    ('source', 'source', '0'), ('domain', 'digit', '10'), ('routing', 'zone', '1'),
    ('generated', 'factor', '1000000'), ('null', 'needed', NULL), ('check', 'low', '10'),
    ('long row', 'wide', noise(9000)), ('duplicate', 'code', '1'), ('exclusion', 'slot', '1'),
    ('long key', 'title', noise(9000)), ('index', 'root', '-1'), ('view', 'shown', '1'),
    ('returning', 'returned', '100'), ('id', NULL, NULL);
CREATE TABLE input AS
    SELECT i AS n, 0 AS zone, i AS code, 0 AS needed, 0 AS low, 0 AS digit, 0 AS factor, 0 AS root,
           0 AS shown, 0 AS returned, i AS slot, i::text AS title, '' AS wide, 1 AS source
    FROM upto(20);

-- The error of an INSERT whose fifth and ninth rows are bad in these ways.
CREATE FUNCTION outcome(fifth faults, ninth faults) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
BEGIN
    PERFORM setval('numbers', CASE 'id' WHEN fifth.kind THEN 32763 WHEN ninth.kind THEN 32759 ELSE 1 END);
    IF fifth.field IS NOT NULL THEN
        EXECUTE format('UPDATE input SET %I = %L WHERE n = 5', fifth.field, fifth.value);
    END IF;
    IF ninth.field IS NOT NULL THEN
        EXECUTE format('UPDATE input SET %I = %L WHERE n = 9', ninth.field, ninth.value);
    END IF;
    EXECUTE $q$
        INSERT INTO facade (n, zone, code, needed, low, digit, factor, root, shown, returned, slot,
                            title, wide, source)
        SELECT n, zone, code, needed, low, digit, factor, root, shown, returned, slot, title, wide,
               1 / source
        FROM (TABLE input ORDER BY n) sorted RETURNING ln(1 - returned)$q$;
    RAISE 'no error';
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = pg_exception_detail;
    RETURN concat_ws(' ', sqlstate, sqlerrm, regexp_replace(detail, 'contains \(\d+', 'contains (id'));
END $$;

SELECT kind, left(outcome(faults, NULL), 60) FROM faults;
SELECT count(*), count(*) FILTER (WHERE outcome(fifth, ninth) = outcome(fifth, NULL))
FROM faults fifth, faults ninth;
SELECT used('insert_statements', 400);

-- A handler for the earlier error runs.
CREATE TABLE keyed (id smallserial PRIMARY KEY, code int UNIQUE, needed int NOT NULL DEFAULT 0);
INSERT INTO keyed (code) VALUES (1);
DO $$ BEGIN
    INSERT INTO keyed (code, needed) VALUES (1, 1), (2, 2), (3, NULL);
EXCEPTION WHEN unique_violation THEN
    RAISE NOTICE 'handled';
END $$;

-- An exhausted sequence, before and after a duplicate
ALTER SEQUENCE keyed_id_seq MAXVALUE 10 RESTART 2;
INSERT INTO keyed (code) SELECT CASE i WHEN 9 THEN 1 ELSE -i END FROM upto(20);
ALTER SEQUENCE keyed_id_seq RESTART 2;
INSERT INTO keyed (code) SELECT CASE i WHEN 10 THEN 1 ELSE -i END FROM upto(20);
SELECT used('insert_statements', 3);

-- COPY names the first bad line, also when the parser fails on a later one.
ALTER SEQUENCE keyed_id_seq NO MAXVALUE;
ALTER TABLE keyed ALTER id SET DEFAULT -1, DROP CONSTRAINT keyed_pkey;
COPY keyed (code, needed) FROM PROGRAM 'printf "2,0\n3,\n4,x\n"' (FORMAT csv);
COPY keyed (code, needed) FROM PROGRAM 'printf "2,0\n3,x\n4,\n"' (FORMAT csv);
COPY keyed (code, needed) FROM PROGRAM 'printf "2,0\n3,\n4,0,0\n"' (FORMAT csv);
COPY keyed (code, needed) FROM PROGRAM 'printf "2,0\n3,\n4,\"0\n"' (FORMAT csv);
ALTER SEQUENCE numbers RESTART;
COPY t (zone, needed) FROM PROGRAM 'printf "0,0\n1,0\n0,\n"' (FORMAT csv);
ALTER SEQUENCE numbers RESTART;
COPY t (zone, needed) FROM PROGRAM 'printf "0,0\n0,\n1,0\n"' (FORMAT csv);
SELECT used('copy_statements', 6);
ALTER TABLE keyed ALTER id SET DEFAULT nextval('keyed_id_seq'), ADD PRIMARY KEY (id);

-- Stock's COPY queues the checks of 1,000 lines at a time, one partition after another.
CREATE TABLE parent (id int PRIMARY KEY);
INSERT INTO parent VALUES (0);
CREATE TABLE spread (zone int, parent int REFERENCES parent) PARTITION BY LIST (zone);
DO $$ BEGIN
    FOR i IN 0..39 LOOP
        EXECUTE format('CREATE TABLE spread_%s PARTITION OF spread FOR VALUES IN (%1$s)', i);
    END LOOP;
END $$;
CREATE FUNCTION orphan_named(first int, step int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
BEGIN
    EXECUTE format('COPY spread FROM PROGRAM %L (FORMAT csv)',
        format($p$seq 5000 | awk '{print $1 * %s %% 40 "," ($1 < %s ? 0 : $1)}'$p$, step, first));
EXCEPTION WHEN foreign_key_violation THEN
    GET STACKED DIAGNOSTICS detail = pg_exception_detail;
    RETURN substring(detail FROM '\d+');
END $$;
SELECT first, orphan_named(first, 7), orphan_named(first, 4)
FROM unnest('{2, 990, 1000, 1001, 1015, 2030, 3500}'::int[]) first;
ALTER TABLE spread ALTER CONSTRAINT spread_parent_fkey DEFERRABLE;
SELECT orphan_named(1015, 7);
SELECT used('copy_statements', 15);

-- A row visits its indexes in order with ON CONFLICT too.
CREATE TABLE ordered (k int PRIMARY KEY, divisor int, title text, code int);
CREATE INDEX ON ordered ((1 / divisor));
CREATE INDEX ON ordered (title);
CREATE UNIQUE INDEX ON ordered (code);
\set VERBOSITY sqlstate
INSERT INTO ordered VALUES (1, 1, '', 1), (2, 1, '', 2), (3, 0, '', 1) ON CONFLICT (k) DO NOTHING;
SELECT noise(3000) AS long \gset
INSERT INTO ordered VALUES (1, 1, '', 1), (2, 1, '', 2), (3, 1, :'long', 1) ON CONFLICT (k) DO NOTHING;

-- Keys that cannot be compared
CREATE TABLE unordered (documents json[], needed int NOT NULL);
CREATE INDEX ON unordered (documents);
INSERT INTO unordered VALUES ('{1}', 1), ('{2}', 1), ('{3}', NULL);
SELECT used('insert_statements', 3);

-- RETURNING reads the WITH clause that the source fails in.
WITH numbers AS MATERIALIZED (SELECT 1 + 0 / (5 - i) AS k FROM upto(9))
    INSERT INTO ordered (k) SELECT k FROM numbers RETURNING (SELECT count(*) FROM numbers);
SELECT path();
\set VERBOSITY default

-- With a volatile default stock does not buffer, and names the line of a row that is too long.
CREATE TABLE stamped (at timestamptz DEFAULT clock_timestamp(), body text);
ALTER TABLE stamped ALTER body SET STORAGE PLAIN;
COPY stamped (body) FROM PROGRAM 'seq 4; printf "%9000s\n" x; seq 3000';
SELECT used('copy_statements');

-- A statement that fails at its nth row has used at most 2n + 32 ids.
CREATE FUNCTION ids_used(n int, statement text) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setval('keyed_id_seq', 1);
    EXECUTE format(statement, n);
    RAISE 'no error';
EXCEPTION WHEN unique_violation OR not_null_violation OR division_by_zero THEN
    RETURN (SELECT last_value - 1 FROM keyed_id_seq);
END $$;
SELECT count(*), count(*) FILTER (WHERE ids_used(n, statement) BETWEEN n AND 2 * n + 32)
FROM unnest('{1, 2, 34, 35, 102, 103, 239, 1000, 2143, 4000}'::int[]) n, unnest(ARRAY[
    'INSERT INTO keyed (code) SELECT CASE i WHEN %s THEN 1 ELSE -i END FROM upto(9000)',
    'INSERT INTO keyed (needed) SELECT nullif(i, %s) FROM upto(9000)',
    'INSERT INTO keyed (needed) SELECT 1 / (i - %s) FROM upto(9000)',
    'INSERT INTO keyed (id, needed) SELECT 1 + nextval(''keyed_id_seq''), nullif(i, %s) FROM upto(9000)',
    'COPY keyed (needed) FROM PROGRAM ''seq 9000 | sed %ss/.*//'' (FORMAT csv)']) statement;
SELECT used('insert_statements copy_statements', 10);
SELECT count(*), amcheck('keyed') FROM keyed;

\i :teardown
