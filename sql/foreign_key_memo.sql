-- A parent that a transaction has locked is not looked for again, until it could be gone.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql
\set VERBOSITY terse

CREATE TABLE split (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE parent PARTITION OF split DEFAULT;
INSERT INTO split SELECT i FROM upto(3);
CREATE TABLE t (parent int REFERENCES parent ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE of_split (parent int REFERENCES split ON DELETE CASCADE);

-- One probe serves all statements, also through savepoints that are kept, but not past the commit.
DO $$ BEGIN
    FOR i IN 1..50 LOOP
        INSERT INTO t VALUES (1);
        BEGIN INSERT INTO t VALUES (1); EXCEPTION WHEN others THEN RAISE; END;
    END LOOP;
END $$;
SELECT used('fkey_memo_hits', 99);
INSERT INTO t VALUES (1);
SELECT used('fkey_probes fkey_memo_hits');

-- Each of these takes the parent away after it was found.
CREATE FUNCTION after(change text, child regclass DEFAULT 't') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    load text := format('INSERT INTO %s VALUES (2)', child);
BEGIN
    FOR i IN 1..10 LOOP EXECUTE load; END LOOP;
    EXECUTE change;
    EXECUTE load;
    RETURN 'accepted';
EXCEPTION WHEN foreign_key_violation THEN
    RETURN 'refused';
END $$;
SET client_min_messages = warning;
SELECT after('DELETE FROM parent WHERE id = 2');
SELECT after('UPDATE parent SET id = 20 WHERE id = 2');
SELECT after('DELETE FROM split WHERE id = 2');
SELECT after('DELETE FROM parent WHERE id = 2', 'of_split');
SELECT after('INSERT INTO split VALUES (2) ON CONFLICT (id) DO UPDATE SET id = 20');
SELECT after('MERGE INTO parent USING (VALUES (2)) v (id) ON parent.id = v.id WHEN MATCHED THEN DELETE');
SELECT after('TRUNCATE split CASCADE');
SELECT after('SET LOCAL session_replication_role = replica; DELETE FROM parent; RESET session_replication_role');
SELECT after('DELETE FROM parent WHERE id = 3');

-- The parent goes with the savepoint that made it.
BEGIN;
SAVEPOINT s;
INSERT INTO parent VALUES (9);
INSERT INTO t VALUES (9);
INSERT INTO t VALUES (9);
ROLLBACK TO s;
INSERT INTO t VALUES (9);
ROLLBACK;

-- A lock that went with a savepoint is taken again.
BEGIN;
SAVEPOINT s;
INSERT INTO t VALUES (1);
ROLLBACK TO s;
RELEASE s;
INSERT INTO t VALUES (1);
SELECT xmax = pg_current_xact_id()::xid FROM parent WHERE id = 1;
COMMIT;

-- A new table was filled under another lock, and is emptied in place.
BEGIN;
CREATE TABLE fresh AS SELECT 1 AS id;
ALTER TABLE fresh ADD PRIMARY KEY (id);
CREATE TABLE of_fresh (parent int REFERENCES fresh);
SELECT used('fkey_memo_hits', 0);
INSERT INTO of_fresh VALUES (1);
INSERT INTO of_fresh VALUES (1);
SELECT used('fkey_memo_hits');
TRUNCATE fresh, of_fresh;
INSERT INTO of_fresh VALUES (1);
ROLLBACK;

-- The parent goes by a cascade, through a table that it inherits from, between two checks of one
-- statement, in a statement that is still running, or after a procedure's commit.
CREATE TABLE top (id int PRIMARY KEY);
CREATE TABLE base (id int);
CREATE TABLE heir (id int PRIMARY KEY REFERENCES top ON DELETE CASCADE) INHERITS (base);
CREATE TABLE of_heir (parent int REFERENCES heir ON DELETE CASCADE);
INSERT INTO top VALUES (2);
INSERT INTO heir VALUES (2);
SELECT after('DELETE FROM top', 'of_heir');
SELECT after('DELETE FROM base', 'of_heir');
CREATE FUNCTION add_child() RETURNS void LANGUAGE sql AS 'INSERT INTO of_heir VALUES (2)';
BEGIN;
SELECT add_child(), add_child();
WITH gone AS (DELETE FROM heir RETURNING id) SELECT add_child() FROM gone;
ROLLBACK;
DO $$ BEGIN
    PERFORM add_child();
    DELETE FROM heir;
    COMMIT;
    PERFORM add_child();
END $$;
INSERT INTO heir VALUES (2);
CREATE FUNCTION remove() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    SET LOCAL session_replication_role = replica;
    DELETE FROM heir;
    RETURN NULL;
END $$;
CREATE TRIGGER remove AFTER INSERT ON of_heir FOR EACH ROW EXECUTE FUNCTION remove();
INSERT INTO of_heir VALUES (2), (2);

-- The parent's owner loses a right.
ALTER TABLE parent OWNER TO regress_seqcache_user;
BEGIN;
INSERT INTO t VALUES (1);
REVOKE ALL ON parent FROM regress_seqcache_user;
INSERT INTO t VALUES (1);
ROLLBACK;

\i :teardown
