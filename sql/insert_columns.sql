-- Identity, generated, dropped, defaulted and TOASTed columns in batches.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE DOMAIN percent AS int NOT NULL CHECK (VALUE BETWEEN 0 AND 100);
CREATE TABLE t (
    first_to_go int,
    id bigint GENERATED ALWAYS AS IDENTITY (START 100 INCREMENT 4) PRIMARY KEY,
    next_to_go text,
    body text,
    size int GENERATED ALWAYS AS (length(body)) STORED,
    negated bigint GENERATED ALWAYS AS (-id) STORED UNIQUE CHECK (negated < 0),
    share percent DEFAULT 50,
    created timestamptz DEFAULT now(),
    stamped timestamptz DEFAULT clock_timestamp(),
    token uuid DEFAULT gen_random_uuid());
ALTER TABLE t DROP first_to_go, DROP next_to_go, ADD added text DEFAULT 'later',
    ALTER body SET STORAGE EXTERNAL;

INSERT INTO t (body, share) SELECT repeat('x', CASE i % 50 WHEN 0 THEN 30000 ELSE i % 7 END), i % 101
    FROM upto(2000);
SELECT path();
SELECT count(*), min(id), max(id), sum(size), sum(length(body)), sum(share), min(added) FROM t
    WHERE negated = -id;
SELECT count(DISTINCT created), count(DISTINCT token), count(DISTINCT stamped) > 1 FROM t;

INSERT INTO t (id, body) OVERRIDING SYSTEM VALUE SELECT i, 'given' FROM upto(3) RETURNING id, negated;
SELECT currval('t_id_seq');
INSERT INTO t (id) SELECT i FROM upto(3);

-- Copies of TOASTed values outlive their originals.
INSERT INTO t (id, body) OVERRIDING USER VALUE SELECT id, body FROM t WHERE size = 30000;
DELETE FROM t WHERE id < 8100;
VACUUM t;
SELECT count(*), min(id), bool_and(body = repeat('x', 30000)), amcheck('t') FROM t;
SELECT path();

-- random() is called in stock's order.
CREATE TABLE dice (id serial PRIMARY KEY, given float8, defaulted float8 DEFAULT random());
SELECT setseed(0.25) \gset
INSERT INTO dice (given) SELECT random() FROM upto(3000);
SELECT path();
SELECT setseed(0.25) \gset
SELECT count(*) FROM dice
    JOIN (SELECT i AS id, random() AS given, random() AS defaulted FROM upto(3000)) expected
    USING (id, given, defaulted);

-- No columns, no index, a temporary table and an unlogged one
CREATE TABLE hollow ();
CREATE TEMPORARY TABLE passing (id serial PRIMARY KEY, i int);
CREATE UNLOGGED TABLE unlogged (id serial PRIMARY KEY, i int) WITH (fillfactor = 50);
INSERT INTO hollow SELECT FROM upto(1000);
INSERT INTO passing (i) SELECT i FROM upto(1000);
INSERT INTO unlogged (i) SELECT i FROM upto(1000);
SELECT path();
SELECT count(*), amcheck('passing'), amcheck('unlogged') FROM passing NATURAL JOIN unlogged;
SELECT count(*), pg_relation_size('unlogged') / 8192 FROM hollow;

\i :teardown
