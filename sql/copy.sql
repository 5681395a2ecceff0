-- COPY FROM in each format, from a file, a program and STDIN.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE t (id bigserial PRIMARY KEY, note text, i int, fixed int DEFAULT 7,
                total bigint GENERATED ALWAYS AS (id + i) STORED);
CREATE INDEX ON t (note);
CREATE TABLE source AS
    SELECT i, (ARRAY[NULL, '', E'tab\t, "quote"\nand \\', 'word ' || i])[i % 4 + 1] AS note
    FROM upto(5000);
CREATE FUNCTION verdict() RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY SELECT format('%s rows, %s as exported, currval %s', count(*),
            count(*) FILTER (WHERE t.note IS NOT DISTINCT FROM s.note AND total = 2 * i AND fixed = 7),
            currval('t_id_seq'))
        FROM t JOIN source s USING (i);
    RETURN NEXT amcheck('t');
    RETURN NEXT path();
    TRUNCATE t RESTART IDENTITY;
END $$;
SELECT current_setting('data_directory') || '/seqcache_regress.dat' AS file \gset

COPY source TO :'file';
COPY t (i, note) FROM :'file';
\echo :ROW_COUNT
SELECT verdict();
COPY source TO :'file' (FORMAT binary);
COPY t (i, note) FROM :'file' (FORMAT binary);
SELECT verdict();
COPY source TO :'file' (FORMAT csv, HEADER, DELIMITER '|', QUOTE '''', ESCAPE '\');
COPY t (i, note) FROM :'file' (FORMAT csv, HEADER match, DELIMITER '|', QUOTE '''', ESCAPE '\');
SELECT verdict();
COPY source TO :'file' (FORMAT csv);
COPY t (i, note) FROM :'file' (FORMAT csv, FORCE_NOT_NULL (note));
SELECT verdict();
COPY t (i, note) FROM :'file' (FORMAT csv, FORCE_NULL (note));
SELECT verdict();

-- WHERE and FREEZE. A row that WHERE drops has used its id.
COPY t (i, note) FROM :'file' (FORMAT csv) WHERE id % 10 = 1;
SELECT verdict();
BEGIN;
TRUNCATE t;
COPY t (i, note) FROM :'file' (FORMAT csv, FREEZE);
SELECT verdict();
COMMIT;
COPY (SELECT WHERE false) TO PROGRAM 'rm seqcache_regress.dat';

COPY t (note, i) FROM STDIN (NULL 'nil');
nil	1
a\tb	nil
\.
COPY t (id, note, fixed) FROM STDIN (FORMAT csv);
900,given,
\.
COPY t FROM STDIN;
\.
SELECT * FROM t ORDER BY id;
SELECT currval('t_id_seq'), lastval();
SELECT path();

-- An identity column takes the values that COPY gives, and draws the others.
CREATE TABLE always (id int GENERATED ALWAYS AS IDENTITY (START 11) PRIMARY KEY, i int);
COPY always (id) FROM PROGRAM 'seq 10';
COPY always (i) FROM PROGRAM 'seq 3000';
SELECT path();
SELECT count(*), count(*) FILTER (WHERE id = i + 10), lastval() FROM always;

-- A default that reads currval sees its own row's id.
CREATE TABLE echo (id serial PRIMARY KEY, i int, again int DEFAULT currval('echo_id_seq'));
COPY echo (i) FROM PROGRAM 'seq 3000';
SELECT count(*) FROM echo WHERE id = i AND again = i;

\i :teardown
