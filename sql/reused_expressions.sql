-- A busy table's constraints and index expressions are compiled once, and go on meaning the same.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE t (id serial PRIMARY KEY, name varchar(20) CHECK (length(name) > 0),
                state varchar(8) CHECK (state IN ('open', 'closed')),
                size numeric CHECK (size BETWEEN 0 AND 1024 * 1024), data jsonb);
CREATE UNIQUE INDEX ON t (lower(name)) WHERE state = 'open';
CREATE INDEX ON t (((data ->> 'n')::int));
CREATE SEQUENCE names;
CREATE PROCEDURE busy(statement text DEFAULT
    $$INSERT INTO t VALUES (DEFAULT, 'N' || nextval('names'), 'open', 1, '{"n": 1}')$$)
LANGUAGE plpgsql AS $$ BEGIN FOR i IN 1..40 LOOP EXECUTE statement; END LOOP; END $$;

-- Every kind of statement gets them.
CALL busy();
SELECT used('reused_expressions', 20);
CALL busy($$UPDATE t SET size = size + 1, name = 'U' || nextval('names') WHERE id = 1$$);
SELECT used('reused_expressions', 20);
CALL busy($$INSERT INTO t (name, state) SELECT 'S' || nextval('names'), 'open' FROM upto(1)$$);
SELECT used('reused_expressions', 20);
CALL busy($$INSERT INTO t (name, state) SELECT 'B' || nextval('names'), 'open' FROM upto(50)$$);
SELECT used('reused_expressions insert_statements', 20);
CALL busy($$WITH w AS (INSERT INTO t (name) VALUES ('with')) SELECT$$);
SELECT used('reused_expressions', 20);
CALL busy($$INSERT INTO t (name, state, size) VALUES ('n2', 'open', 0)
            ON CONFLICT (lower(name)) WHERE state = 'open' DO UPDATE SET size = t.size + 1$$);
SELECT used('reused_expressions', 20);
SELECT count(*), sum(size), amcheck('t') FROM t;

-- Each kind of error is stock's, and the statement that fails had them.
\set VERBOSITY terse
CALL busy();
SELECT used('reused_expressions', 0);
INSERT INTO t (name) VALUES ('');
SELECT used('reused_expressions');
CALL busy();
INSERT INTO t (state) VALUES ('lost');
CALL busy();
UPDATE t SET size = 1048577 WHERE id = 1;
CALL busy();
INSERT INTO t (name, state) VALUES ('n3', 'open');
CALL busy();
INSERT INTO t (name, state) VALUES ('n3', 'closed');
INSERT INTO t (data) VALUES ('{"n": "x"}');
SELECT used('reused_expressions');
INSERT INTO t (name) VALUES ('after an error');
SELECT used('reused_expressions');

-- A changed definition counts at once, and so does a rollback of the change.
CALL busy();
BEGIN;
ALTER TABLE t DROP CONSTRAINT t_name_check, ADD CONSTRAINT a_first CHECK (size <> 7) NOT VALID;
INSERT INTO t (name) VALUES ('');
CALL busy();
SAVEPOINT s;
INSERT INTO t (size) VALUES (7);
ROLLBACK;
INSERT INTO t (size) VALUES (7);
INSERT INTO t (name) VALUES ('');

-- A statement with no row locks no index, and one may be dropped until the row comes.
CALL busy();
BEGIN;
INSERT INTO t (name) SELECT 'none' WHERE random() < 0;
SELECT count(*) FROM pg_locks WHERE relation = 't_int4_idx'::regclass;
COMMIT;
CREATE FUNCTION drop_index() RETURNS text LANGUAGE plpgsql
    AS $$ BEGIN DROP INDEX t_lower_idx; RETURN 'n3'; END $$;
CALL busy();
INSERT INTO t (name, state, data) VALUES (drop_index(), 'open', '{"n": 5}');
SELECT amcheck('t');

-- Nested statements may change the catalogs, and fail, while an outer one holds the expressions.
CREATE FUNCTION nest() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    CREATE TEMP TABLE churn ();
    DROP TABLE churn;
    CALL busy();
    BEGIN
        INSERT INTO t (name) VALUES ('');
    EXCEPTION WHEN check_violation THEN
        CALL busy();
    END;
    RETURN NEW;
END $$;
CREATE TRIGGER nest BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.name = 'nest') EXECUTE FUNCTION nest();
CALL busy();
INSERT INTO t (name, state, data) VALUES ('nest', 'open', '{"n": 6}'), ('nest', 'open', '{"n": 7}');
CALL busy();
INSERT INTO t (name, state) VALUES ('nest', 'lost');
SELECT count(*), amcheck('t') FROM t;

-- Nothing is kept that could be told from compiling it anew: users' code, a function with rights
-- of its own, one that is not immutable, or a constant that goes by a setting or a dictionary.
CREATE FUNCTION limit_of() RETURNS int IMMUTABLE LANGUAGE plpgsql
    AS $$ BEGIN RETURN current_setting('regress.most'); END $$;
CREATE TABLE by_code (n int CHECK (n <= limit_of()));
CREATE TABLE by_clock (at timestamptz CHECK (at <= now()));
CREATE TABLE by_setting (s text CHECK (s <> '\x41'::bytea::text));
CREATE TABLE by_dictionary (v tsvector CHECK (v @@ to_tsquery('english', 'a | b')));
CREATE TABLE by_right (s text CHECK (initcap(s) = s));
GRANT INSERT ON by_right TO regress_seqcache_user;
SET regress.most = 5;
BEGIN;
REVOKE EXECUTE ON FUNCTION initcap(text) FROM PUBLIC;
SELECT used('reused_expressions', 0);
CALL busy('INSERT INTO by_code VALUES (5)');
CALL busy('INSERT INTO by_clock VALUES (now())');
CALL busy($$INSERT INTO by_setting VALUES ('A')$$);
CALL busy($$INSERT INTO by_dictionary VALUES ('b')$$);
CALL busy($$INSERT INTO by_right VALUES ('A')$$);
SELECT used('reused_expressions');
SET LOCAL ROLE regress_seqcache_user;
INSERT INTO by_right VALUES ('A');
ROLLBACK;
CALL busy('INSERT INTO by_code VALUES (5)');
SET regress.most = 4;
INSERT INTO by_code VALUES (5);
CALL busy($$INSERT INTO by_setting VALUES ('A')$$);
SET bytea_output = escape;
INSERT INTO by_setting VALUES ('A');

-- The same goes for what only planning brings about: the opposite of a negated operator, and a
-- part that loses its column.
CREATE TABLE by_opposite (n int2 CHECK (NOT n = 0::int2));
GRANT INSERT ON by_opposite TO regress_seqcache_user;
BEGIN;
REVOKE EXECUTE ON FUNCTION int2ne FROM PUBLIC;
CALL busy('INSERT INTO by_opposite VALUES (1)');
SET LOCAL ROLE regress_seqcache_user;
INSERT INTO by_opposite VALUES (1);
ROLLBACK;
CREATE TABLE by_folding (s text, b bytea, CHECK (s <> coalesce('\x41', b)::text));
RESET bytea_output;
CALL busy($$INSERT INTO by_folding VALUES ('A')$$);
SET bytea_output = escape;
INSERT INTO by_folding VALUES ('A');

-- This function locks a table, once in each statement.
CREATE TABLE hashed (n int) PARTITION BY HASH (n);
CREATE TABLE by_hash (n int CHECK (satisfies_hash_partition('hashed'::regclass, 1, 0, n)));
CALL busy('INSERT INTO by_hash VALUES (1)');
BEGIN;
INSERT INTO by_hash VALUES (1);
SELECT mode FROM pg_locks WHERE relation = 'hashed'::regclass;
COMMIT;

-- The state of a SQL function's failed statement may be freed much later. It ends the reuse too.
CREATE FUNCTION add(text) RETURNS int LANGUAGE sql
    AS 'INSERT INTO t (name) VALUES ($1) RETURNING id';
CALL busy();
DO $$ BEGIN
    BEGIN
        IF add('') > 0 THEN END IF;
    EXCEPTION WHEN check_violation THEN
        PERFORM used('reused_expressions');
    END;
    INSERT INTO t (name) VALUES ('after an error');
END $$;
SELECT used('reused_expressions');

CALL busy();
SET seqcache.enabled = off;
SELECT used('reused_expressions', 0);
CALL busy();
SELECT used('reused_expressions');

\i :teardown
