-- An INSERT inside WITH is batched if the rest of the statement cannot tell.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE parent (id int PRIMARY KEY);
INSERT INTO parent VALUES (1), (2);
CREATE TABLE t (id serial PRIMARY KEY, i int CHECK (i <> -1), parent int REFERENCES parent);
CREATE INDEX ON t (i);
SELECT path() \gset

-- Read to its end, in part, or not at all
WITH added AS (INSERT INTO t (i, parent) SELECT scatter(i), 1 FROM upto(3000) RETURNING id, i)
    SELECT count(*), max(id), sum(i) FROM added;
WITH added AS (INSERT INTO t (i, parent) SELECT i, 2 FROM upto(3000) RETURNING id)
    TABLE added OFFSET 100 LIMIT 1;
WITH unread AS (INSERT INTO t (i) SELECT i FROM upto(100)) SELECT nextval('t_id_seq');
SELECT path();
DO $$ DECLARE first int; BEGIN
    WITH added AS (INSERT INTO t (i) SELECT i FROM upto(100) RETURNING id) SELECT id INTO first FROM added;
    RAISE NOTICE '% %', first, (SELECT count(*) FROM t WHERE id >= first);
END $$;
SELECT count(*), max(id), amcheck('t') FROM t;
SELECT path();

-- As PostgREST sends it
WITH source AS (
    INSERT INTO t (i, parent) SELECT body.* FROM (SELECT '[{"i": 1}, {"i": 2, "parent": 1}, {"i": 3}]'::json AS data) payload,
        LATERAL json_to_recordset(payload.data) body (i int, parent int)
    RETURNING t.*)
SELECT count(r), json_agg(r.id), nullif(current_setting('response.status', true), '') FROM (TABLE source) r;
WITH made AS MATERIALIZED (SELECT i, gen_random_uuid() FROM upto(50)),
     added AS (INSERT INTO t (i) SELECT i FROM made RETURNING id)
SELECT (SELECT count(*) FROM added), (SELECT min(id) FROM added);
SELECT path();

-- The reader's errors come in their turn, and before a foreign key's.
WITH added AS (INSERT INTO t (id, i) SELECT -i, 9 - i FROM upto(20) RETURNING i) SELECT sum(1 / i) FROM added;
WITH added AS (INSERT INTO t (id, i) SELECT -i, 9 - i FROM upto(20) RETURNING i) SELECT sum(1 / (i + 2)) FROM added;
WITH added AS (INSERT INTO t (id, i) SELECT -i, 9 - i FROM upto(20) RETURNING i) TABLE added LIMIT 1;
WITH added AS (INSERT INTO t (id, parent) SELECT -i, i FROM upto(20) RETURNING id) SELECT 1 / (count(*) - 20) FROM added;
WITH added AS (INSERT INTO t (id, parent) SELECT -i, i FROM upto(20) RETURNING id) SELECT count(*) FROM added;
SELECT used('insert_statements', 5);

-- The same while nodes are timed
EXPLAIN ANALYZE WITH made AS MATERIALIZED (SELECT 1 / (20 - i) AS i FROM upto(50)),
    added AS (INSERT INTO t (id, i) SELECT -row_number() OVER (), i FROM made RETURNING i) TABLE added LIMIT 1;
SELECT used('insert_statements');

-- Foreign keys are checked when all of the statement has run.
WITH children AS (INSERT INTO t (id, parent) SELECT -i, 3 FROM upto(20)) INSERT INTO parent VALUES (3);
WITH late AS (INSERT INTO parent VALUES (4)) INSERT INTO t (id, parent) SELECT -20 - i, 4 FROM upto(20);
WITH gone AS (DELETE FROM parent WHERE id = 5) INSERT INTO t (id, parent) SELECT -40 - i, 5 FROM upto(20);
SELECT used('insert_statements', 3);

-- A part that writes, locks or shares a WITH clause takes turns with the INSERT, row by row.
WITH moved AS (DELETE FROM t WHERE id BETWEEN 1 AND 100 RETURNING *) INSERT INTO t SELECT id + 1 FROM moved;
WITH moved AS (DELETE FROM t WHERE id BETWEEN 1 AND 100 RETURNING *) INSERT INTO t TABLE moved;
SELECT used('insert_rows write_set_entries fkey_probes');
WITH added AS (INSERT INTO t (id, parent) SELECT -100 - i, 1 FROM upto(50) RETURNING parent)
    SELECT count(*) FROM (SELECT FROM added JOIN parent p ON p.id = parent FOR UPDATE OF p) s;
SELECT path();
WITH made AS MATERIALIZED (SELECT i, 1 / (30 - i) AS ratio FROM upto(50)),
     added AS (INSERT INTO t (id) SELECT -200 - i FROM made RETURNING id)
SELECT (SELECT ratio FROM made WHERE i = -200 - id LIMIT 1) FROM added;
SELECT amcheck('t');
SELECT path();

\i :teardown
