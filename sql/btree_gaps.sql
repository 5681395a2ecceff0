-- With one writer, drawn keys that land below higher ones leave the room that stock leaves.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE t (id bigserial PRIMARY KEY, i int);
CREATE TABLE stock (id bigserial PRIMARY KEY, i int);
SET seqcache.enabled = off;
INSERT INTO stock SELECT 1000000 + i FROM upto(1000);
INSERT INTO stock (i) SELECT i FROM upto(40000);
RESET seqcache.enabled;
INSERT INTO t SELECT 1000000 + i FROM upto(1000);
SELECT used('index_appends');
INSERT INTO t (i) SELECT i FROM upto(40000);
SELECT used('index_run_entries', 39000);
SELECT pg_relation_size('t_pkey') = pg_relation_size('stock_pkey');
SELECT count(*), count(*) FILTER (WHERE id = i), amcheck('t') FROM t;

-- A key inside the gap is found, and the statement leaves nothing behind.
INSERT INTO t VALUES (45000);
INSERT INTO t (i) SELECT i FROM upto(10000);
SELECT count(*), amcheck('t') FROM t;

\i :teardown
