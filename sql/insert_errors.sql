-- A batched statement that fails gives stock's error and leaves nothing behind.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE DOMAIN digit AS int CHECK (VALUE < 10);
CREATE TABLE t (id int PRIMARY KEY, code text UNIQUE, needed int NOT NULL DEFAULT 0,
                low int CHECK (low < 10), digit digit, title text);
CREATE INDEX ON t (title);
CREATE INDEX ON t ((100 / (low + 1)));
INSERT INTO t (id, code) SELECT i, 'c' || i FROM upto(100);
SELECT path();

-- A duplicate of an old row, of the row before, and of a row in an earlier batch
INSERT INTO t (id) SELECT CASE i WHEN 5000 THEN 100 ELSE 100 + i END FROM upto(6000);
INSERT INTO t (id) SELECT 100 + i - (i = 5000)::int FROM upto(6000);
INSERT INTO t (id) SELECT CASE i WHEN 6000 THEN 101 ELSE 100 + i END FROM upto(6000);
INSERT INTO t (id, code) SELECT 100 + i, 'c' || 6099 - i + 1 FROM upto(6000);

-- A row that breaks two unique indexes names the first.
INSERT INTO t (id, code) VALUES (201, 'x'), (202, 'y'), (7, 'c8'), (203, 'z');

INSERT INTO t (id) SELECT nullif(100 + i, 5000) FROM upto(6000);
INSERT INTO t (id, needed) SELECT 100 + i, nullif(i, 5000) FROM upto(6000);
INSERT INTO t (id, low) SELECT 100 + i, i / 600 FROM upto(6000);
INSERT INTO t (id, digit) SELECT 100 + i, i / 600 FROM upto(6000);

-- Errors in the source, in an index expression, in RETURNING, and for an oversize index entry
INSERT INTO t (id) SELECT 100 + i + 0 / (5000 - i) FROM upto(6000);
INSERT INTO t (id, low) SELECT 100 + i, -(i = 5000)::int FROM upto(6000);
INSERT INTO t (id) SELECT 100 + i FROM upto(6000) RETURNING 1 / (id - 5000);
\set VERBOSITY terse
SELECT noise(3000) AS long \gset
INSERT INTO t (id, title) SELECT 100 + i, CASE i WHEN 5000 THEN :'long' END FROM upto(6000);
\set VERBOSITY default
SELECT used('insert_statements', 13);
SELECT count(*), amcheck('t') FROM t;

-- Entries that were pending at an error never reach the index, even when the transaction goes on.
DO $$ BEGIN
    FOR attempt IN 1..3 LOOP
        BEGIN
            INSERT INTO t (id, title, low) SELECT 1000 + i, 'lost', i / 600 FROM upto(6000);
        EXCEPTION WHEN check_violation THEN
            INSERT INTO t (id, title) SELECT 100 * attempt + i, 'kept' FROM upto(100);
        END;
    END LOOP;
END $$;
VACUUM t;
INSERT INTO t (id, title) SELECT 400 + i, 'reused' FROM upto(6000);
SELECT used('index_run_entries');
SET enable_seqscan = off;
SELECT title, count(*) FROM t WHERE title > '' GROUP BY 1 ORDER BY 1;
RESET enable_seqscan;
SELECT count(*), amcheck('t') FROM t;

-- A sequence that is behind its table
CREATE TABLE imported (id serial PRIMARY KEY, i int);
INSERT INTO imported VALUES (3000);
INSERT INTO imported (i) SELECT i FROM upto(5000);

-- A deferrable unique key is checked late, and an exclusion constraint at once.
CREATE TABLE seats (id serial PRIMARY KEY, seat int UNIQUE DEFERRABLE INITIALLY DEFERRED,
                    slot int, EXCLUDE (slot WITH =));
SELECT path() \gset
BEGIN;
INSERT INTO seats (seat) SELECT i % 1000 FROM upto(2000);
DELETE FROM seats WHERE id > 1000;
COMMIT;
BEGIN;
INSERT INTO seats (seat) SELECT 998 + i FROM upto(2000);
SELECT path();
COMMIT;
INSERT INTO seats (slot) SELECT least(i, 1999) FROM upto(2000);
SELECT count(*), amcheck('seats') FROM seats;

\i :teardown
