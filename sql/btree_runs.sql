-- Entries of non-unique btrees go in as sorted runs, and the index stays sound and small.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

-- Loads the same keys in three statements, with seqcache and without, and compares the indexes.
CREATE FUNCTION load(type text, key text, index text DEFAULT '(k)',
                     counter text DEFAULT 'index_run_entries')
RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    side text;
BEGIN
    FOREACH side IN ARRAY '{off,on}'::text[] LOOP
        PERFORM set_config('seqcache.enabled', side, true);
        EXECUTE format('CREATE TABLE t_%s (k %s, i int); CREATE INDEX index_%1$s ON t_%1$s %3$s',
                       side, type, index);
        FOR part IN 0..2 LOOP
            EXECUTE format('INSERT INTO t_%s SELECT %s, i FROM generate_series($1 + 1, $1 + 12000) i',
                           side, key) USING part * 12000;
        END LOOP;
    END LOOP;
    RETURN NEXT used(counter, 10000);
    RETURN NEXT amcheck('t_on') || CASE
        WHEN pg_relation_size('index_on') <= pg_relation_size('index_off') * 1.1 THEN ', small'
        ELSE format(', %s bytes against %s', pg_relation_size('index_on'),
                    pg_relation_size('index_off')) END;
    DROP TABLE t_on, t_off;
END $$;

SELECT load('int', 'scatter(i)');
SELECT load('bigint', 'scatter(i)::bigint * 1000 - 1e12');
SELECT load('smallint', 'i % 12');
SELECT load('int', 'scatter(i) % 500');
SELECT load('int', 'i / 20', counter => 'index_appends');
SELECT load('int', '-i');
SELECT load('timestamptz', 'now()', counter => 'index_appends');
SELECT load('text', 'md5(i::text)');
SELECT load('text', $$'tag ' || i % 40$$, '(k text_pattern_ops)');
SELECT load('uuid', 'md5(i::text)::uuid');
SELECT load('numeric', 'round(i % 50, i % 3)');
SELECT load('float8', $$('{NaN,0,-0,Infinity,-1}'::float8[])[i % 5 + 1]$$);
SELECT load('int', 'nullif(scatter(i) % 9, 4)', '(k DESC NULLS LAST, i)');
SELECT load('int', 'nullif(scatter(i) % 9, 4)', '(k NULLS FIRST)');
SELECT load('int', 'scatter(i)', '(k) INCLUDE (i)');
SELECT load('int', 'scatter(i)', '((k % 1000)) WHERE i % 2 = 0');
SELECT load('int', 'i % 12', '(k) WITH (deduplicate_items = off)');
SET work_mem = '64kB';
SELECT load('int', 'scatter(i)');
RESET work_mem;

-- A backward scan meets equal keys in stock's order, which an early posting list would change.
CREATE TABLE ties (id serial PRIMARY KEY, created timestamptz DEFAULT now());
CREATE INDEX ON ties (created);
INSERT INTO ties SELECT FROM upto(10);
SELECT used('insert_rows index_appends', 10);
SELECT id FROM ties ORDER BY created DESC LIMIT 3;

-- A few different strings go into a large index as they came. Repeated ones are sorted.
CREATE TABLE words (word text);
CREATE INDEX ON words (word) WITH (fillfactor = 10);
INSERT INTO words SELECT md5(i::text) FROM upto(20000);
SELECT used('index_run_entries index_appends', 100);
INSERT INTO words SELECT md5((-i)::text) FROM upto(200);
SELECT used('insert_rows index_run_entries', 100);
INSERT INTO words SELECT md5((i % 5)::text) FROM upto(200);
SELECT used('insert_rows index_run_entries', 100);
SELECT count(*), amcheck('words') FROM words;

-- Reused heap space puts new entries inside posting lists.
CREATE TABLE t (id serial PRIMARY KEY, k int, tags int[], word text);
CREATE INDEX ON t (k);
INSERT INTO t (k) SELECT i % 3 FROM upto(20000);
DELETE FROM t WHERE id % 4 = 0;
VACUUM t;
INSERT INTO t (k) SELECT i % 3 FROM upto(6000);
SET enable_seqscan = off;
SELECT k, count(*) FROM t WHERE k >= 0 GROUP BY k ORDER BY k;
SELECT amcheck('t');

-- Other kinds of index, and several unique ones, beside the runs
TRUNCATE t RESTART IDENTITY;
CREATE INDEX ON t USING gin (tags);
CREATE INDEX ON t USING hash (word);
CREATE INDEX ON t USING gist (int4range(id, id + 2));
CREATE UNIQUE INDEX ON t (upper(word));
CREATE UNIQUE INDEX ON t (k, id DESC) INCLUDE (word) WHERE k > 0;
SELECT path() \gset
INSERT INTO t (k, tags, word) SELECT i % 3, ARRAY[i % 10], 'w' || i FROM upto(6000);
SELECT used('insert_rows index_run_entries', 3000);
SELECT count(*) FROM t WHERE tags @> '{4}';
SELECT id FROM t WHERE word = 'w5999';
SELECT id FROM t WHERE upper(word) = 'W17';
SELECT id FROM t WHERE int4range(id, id + 2) @> 3000 ORDER BY id;
SELECT id, word FROM t WHERE k > 0 ORDER BY k, id DESC LIMIT 2;
SELECT amcheck('t');

\i :teardown
