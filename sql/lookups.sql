-- Equality lookups go straight to a remembered leaf, and a stale hint never gives a stale answer.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE t (id int PRIMARY KEY, v int) WITH (autovacuum_enabled = off);
INSERT INTO t SELECT i * 2, i FROM upto(10000);
SET enable_bitmapscan = off;

-- Looks up each key from -10 to 21000, and compares the answers with one pass over the table.
CREATE FUNCTION probe(key text DEFAULT 'g', result text DEFAULT 'v') RETURNS SETOF text
LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE format($query$
        SELECT count(found) || ' found, ' || count(*) FILTER (WHERE found IS DISTINCT FROM expected)
            || ' wrong'
        FROM (SELECT %s AS key, (SELECT %s FROM t WHERE id = %1$s) AS found
              FROM generate_series(-10, 21000) g OFFSET 0) probes
            LEFT JOIN (SELECT id + 0 AS key, %2$s AS expected FROM t OFFSET 0) scan USING (key)
        $query$, key, result);
    RETURN NEXT used('lookup_hits', 1000);
END $$;
ALTER FUNCTION probe SET enable_seqscan = off;

SELECT probe();
SELECT probe('g::smallint');
SELECT probe('g::bigint');
SELECT probe('g + 4294967296');
SELECT probe('nullif(g, g / 4 * 4)');
VACUUM t;
SELECT probe(result => 'id');

-- Splits
INSERT INTO t SELECT i * 2 - 1, -i FROM upto(5000);
SELECT probe();

-- Pages that are emptied, deleted, and reused for other keys
DELETE FROM t WHERE id BETWEEN 2000 AND 12000;
SELECT probe();
VACUUM t;
SELECT probe();
SELECT pg_current_xact_id() AS xid \gset
VACUUM t;
INSERT INTO t SELECT 20000 + i, i FROM upto(6000);
INSERT INTO t SELECT 12000 - i * 3, i FROM upto(3000);
SELECT probe();

-- A new file for the index, kept or rolled back
REINDEX TABLE t;
SELECT probe();
BEGIN;
TRUNCATE t;
SELECT probe();
INSERT INTO t SELECT i * 3, 0 FROM upto(7000);
SELECT probe();
ROLLBACK;
SELECT probe();

-- So many versions of one key that they fill several leaves
CREATE INDEX no_hot_updates ON t (v);
BEGIN;
DO $$ BEGIN
    FOR i IN 1..2500 LOOP
        UPDATE t SET v = i WHERE id = 15000;
    END LOOP;
END $$;
SELECT probe();
COMMIT;
SELECT v FROM t WHERE id = 15000;
DROP INDEX no_hot_updates;

-- Other conditions on the key, and scans in both directions
SET enable_seqscan = off;
SELECT count((SELECT v FROM t WHERE id = i AND id > 1000)) FROM upto(1999);
SELECT id FROM t WHERE id = ANY ('{1500,3,2001,3,16000}') ORDER BY id DESC;
SELECT count((SELECT v FROM t WHERE id = i)) FROM upto(3000);
SELECT path() \gset
BEGIN;
DECLARE one SCROLL CURSOR FOR SELECT id, v FROM t WHERE id = 1500;
FETCH NEXT FROM one;
SELECT used('lookup_hits');
FETCH NEXT FROM one;
FETCH PRIOR FROM one;
FETCH PRIOR FROM one;
FETCH LAST FROM one;
FETCH FIRST FROM one;
DELETE FROM t WHERE CURRENT OF one;
FETCH ABSOLUTE 1 FROM one;
ROLLBACK;

-- A join, an UPDATE and a DELETE
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_memoize = off;
SELECT path() \gset
SELECT count(*), sum(v) FROM upto(1999) JOIN t ON id = i;
SELECT used('lookup_hits', 1500);
UPDATE t SET v = 1 FROM upto(1999) WHERE id = i;
SELECT used('lookup_hits', 1500);
DELETE FROM t USING upto(1000) WHERE id = i;
SELECT used('lookup_hits', 800);
SELECT count(*), sum(v) FROM t WHERE id < 2000;

-- Each lookup counts as one scan, and a dead entry is read once and then skipped.
CREATE TABLE counted (id bigint PRIMARY KEY, v int) WITH (autovacuum_enabled = off);
INSERT INTO counted SELECT i, i FROM upto(5000);
SELECT count(*) FROM upto(5000) JOIN counted ON id = i AND v > 0;
BEGIN;
INSERT INTO counted SELECT i, i FROM generate_series(5001, 9000) i;
SELECT count(*) FROM upto(9000) JOIN counted ON id = i AND v > 0;
ROLLBACK;
CREATE FUNCTION index_work() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    scans bigint := pg_stat_get_xact_numscans('counted_pkey'::regclass);
    entries bigint := pg_stat_get_xact_tuples_returned('counted_pkey'::regclass);
BEGIN
    PERFORM count((SELECT v FROM counted WHERE id = i)) FROM upto(9000);
    RETURN format('%s scans, %s entries', pg_stat_get_xact_numscans('counted_pkey'::regclass) - scans,
                  pg_stat_get_xact_tuples_returned('counted_pkey'::regclass) - entries);
END $$;
SELECT path() \gset
SELECT index_work();
SELECT index_work();
SELECT used('lookup_hits', 16000);

-- smallint keys on both sides of zero, a descending index, and the ends of bigint
CREATE TABLE tiny (id smallint PRIMARY KEY, v int);
INSERT INTO tiny SELECT i - 3000, i FROM upto(6000);
SELECT count((SELECT v FROM tiny WHERE id = i - 3000 AND v = i)),
       count((SELECT v FROM tiny WHERE id = i + 65536)) FROM upto(6000);
SELECT used('lookup_hits', 3000);
CREATE TABLE ends (id bigint, v int);
CREATE UNIQUE INDEX ON ends (id);
CREATE VIEW end_keys AS SELECT (9223372036854775807 - i + 1) * sign AS key FROM upto(2000),
    unnest('{1,-1}'::int[]) sign;
INSERT INTO ends SELECT key, 1 FROM end_keys UNION ALL SELECT NULL, 1 FROM upto(1000);
SELECT count((SELECT v FROM ends WHERE id = key)) FROM end_keys;
SELECT used('lookup_hits', 2000);
DROP INDEX ends_id_idx;
CREATE UNIQUE INDEX ON ends (id DESC);
SELECT count((SELECT v FROM ends WHERE id = key)) FROM end_keys;

-- Each VACUUM makes the server reopen the index. The hints that it drops give their memory back.
CREATE TABLE sparse (id int PRIMARY KEY WITH (fillfactor = 10), v int)
    WITH (autovacuum_enabled = off);
INSERT INTO sparse SELECT i, i FROM upto(150000);
SET seqcache.lookup_memory = '2MB';
\set ECHO none
SELECT unnest(ARRAY[
    'DO $$BEGIN PERFORM count((SELECT v FROM sparse WHERE id = i * 20)) FROM upto(7500); END$$',
    format('INSERT INTO sparse VALUES (%s)', -i), 'VACUUM ANALYZE sparse'])
FROM upto(16) \gexec
\set ECHO all
SELECT path() \gset
SELECT count((SELECT v FROM sparse WHERE id = i * 20)) FROM upto(7500);
SELECT used('lookup_hits', 5000);

\i :teardown
