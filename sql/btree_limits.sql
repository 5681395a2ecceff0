-- An entry that a btree cannot take is refused as stock refuses it, and at its own row.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

-- Loads 300 rows with rising keys, of which the 200th is long. The 250th is bad for another reason.
CREATE FUNCTION load(index text, length int, one_by_one bool) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    CREATE TABLE t (id serial, k text COLLATE "C", n int CHECK (n <> 250));
    EXECUTE 'CREATE ' || index;
    CREATE TABLE source AS
    SELECT 1000 + i || CASE i WHEN 200 THEN noise(length - 4) ELSE '' END AS k, i FROM upto(300);
    IF one_by_one THEN
        FOR row IN 1..300 LOOP
            INSERT INTO t (k, n) SELECT * FROM source WHERE i = row LIMIT 1;
        END LOOP;
    ELSE
        INSERT INTO t (k, n) TABLE source;
    END IF;
    RETURN 'accepted';
EXCEPTION
    WHEN check_violation THEN RETURN 'accepted';
    WHEN program_limit_exceeded THEN RETURN replace(SQLERRM, 'index row ', '');
END $$;

-- The limits are a third of a page, and what an entry's length field holds.
SELECT length, load(index, length, one_by_one), count(*)
FROM unnest('{2692,2693,8172,8173}'::int[]) length, unnest('{f,t}'::bool[]) one_by_one,
    unnest('{"INDEX i ON t (k)", "UNIQUE INDEX i ON t (k)"}'::text[]) index
GROUP BY 1, 2 ORDER BY 1, 2;
SELECT used('insert_rows index_appends', 500);

-- Included columns count too.
SELECT length, load(index, length, false), count(*)
FROM unnest('{2688,2689}'::int[]) length,
    unnest('{"INDEX i ON t (n) INCLUDE (k)", "UNIQUE INDEX i ON t (id) INCLUDE (k)"}'::text[]) index
GROUP BY 1, 2 ORDER BY 1, 2;
SELECT used('insert_rows index_appends', 300);

-- Some keys can be indexed but not compared. The second of them fails, not a later row.
CREATE TABLE t (k json[], n int CHECK (n <> 250));
CREATE INDEX ON t (k);
INSERT INTO t SELECT CASE WHEN i > 200 THEN '{1}'::json[] END, i FROM upto(300);
SELECT count(*) FROM t;

\i :teardown
