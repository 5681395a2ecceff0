-- Drawn keys that land below higher ones, as an overtaken batch's do, still fill their leaves.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE rising (id bigserial PRIMARY KEY, i int);
CREATE TABLE overtaken (id bigserial PRIMARY KEY, i int);
INSERT INTO rising (i) SELECT i FROM upto(41000);
INSERT INTO overtaken SELECT 1000000 + i FROM upto(1000);
SELECT used('index_appends');
INSERT INTO overtaken (i) SELECT i FROM upto(40000);
SELECT used('index_run_entries', 39000);
-- Filled in key order, these leaves would stay half empty, as stock leaves them.
SELECT 'path: compact ' ||
       (pg_relation_size('overtaken_pkey') < 1.25 * pg_relation_size('rising_pkey'));
SELECT count(*), count(*) FILTER (WHERE id = i), amcheck('overtaken') FROM overtaken;

-- A key inside the gap is found, and the statement leaves nothing behind.
INSERT INTO overtaken VALUES (45000);
INSERT INTO overtaken (i) SELECT i FROM upto(10000);
SELECT count(*), amcheck('overtaken') FROM overtaken;

\i :teardown
