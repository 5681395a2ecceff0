-- seqcache.explain says whether each writing statement is batched, and else its level and why.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE "Odd name" (id serial PRIMARY KEY, i int);
CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN new; END';

-- Silent by default
INSERT INTO "Odd name" (i) SELECT i FROM upto(10);

SET seqcache.explain = on;
INSERT INTO "Odd name" (i) SELECT i FROM upto(10);
COPY "Odd name" (i) FROM PROGRAM 'seq 10';
INSERT INTO "Odd name" (i) VALUES (1);
WITH added AS (INSERT INTO "Odd name" (i) SELECT i FROM upto(10) RETURNING id)
    INSERT INTO "Odd name" (i) SELECT id FROM added;
CREATE TRIGGER pass BEFORE INSERT ON "Odd name" FOR EACH ROW EXECUTE FUNCTION pass();
INSERT INTO "Odd name" (i) SELECT i FROM upto(10);
DROP TRIGGER pass ON "Odd name";

-- With EXPLAIN, the plan is stock's and only ANALYZE brings the notice.
EXPLAIN (COSTS OFF) INSERT INTO "Odd name" (i) SELECT i FROM upto(10);
DO 'BEGIN EXECUTE $$EXPLAIN ANALYZE INSERT INTO "Odd name" (i) SELECT i FROM upto(10)$$; END';

UPDATE "Odd name" SET i = 0;
UPDATE "Odd name" SET i = 0 WHERE id < 5;
MERGE INTO "Odd name" USING upto(100) s ON id = s.i WHEN MATCHED THEN UPDATE SET i = 1;
INSERT INTO "Odd name" SELECT i FROM upto(50) ON CONFLICT (id) DO UPDATE SET i = 2;
DELETE FROM "Odd name" WHERE id > 1;
-- Other statements say nothing.
COPY "Odd name" TO STDOUT;

SET seqcache.enabled = off;
INSERT INTO "Odd name" (i) SELECT i FROM upto(10);

\i :teardown
