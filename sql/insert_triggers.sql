-- AFTER triggers and statement triggers keep their order, and see all of a batched statement.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE t (id serial PRIMARY KEY, i int);
CREATE INDEX ON t (i);
CREATE TABLE calls (place serial, name text, id int);
SET enable_seqscan = off;

CREATE FUNCTION record_call() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO calls (name, id) VALUES (tg_name, new.id);
    RETURN NULL;
END $$;
CREATE FUNCTION look_around() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '% finds % rows by index; the sequence is at %',
        tg_name, (SELECT count(*) FROM t WHERE i >= 0), (SELECT last_value FROM t_id_seq);
    RETURN NULL;
END $$;
CREATE FUNCTION read_added() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '% rows in the transition table, in order', (
        SELECT count(*) FROM (SELECT id, row_number() OVER () FROM added) a WHERE id = row_number);
    RETURN NULL;
END $$;
CREATE TRIGGER second AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION record_call();
CREATE TRIGGER first AFTER INSERT ON t FOR EACH ROW WHEN (new.id % 2 = 0)
    EXECUTE FUNCTION record_call();
CREATE TRIGGER early_row AFTER INSERT ON t FOR EACH ROW WHEN (new.id = 1)
    EXECUTE FUNCTION look_around();
CREATE TRIGGER opening BEFORE INSERT ON t EXECUTE FUNCTION look_around();
CREATE TRIGGER closing AFTER INSERT ON t REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION read_added();

INSERT INTO t (i) SELECT scatter(i) FROM upto(6000);
SELECT path();
SELECT count(*) FROM (SELECT place, row_number() OVER (ORDER BY id, name) FROM calls) c
    WHERE place = row_number;

-- Statement triggers fire without rows too.
INSERT INTO t (i) SELECT i FROM upto(0);

TRUNCATE t, calls RESTART IDENTITY;
COPY t (i) FROM STDIN;
30
10
20
\.
SELECT path();
SELECT name, id FROM calls ORDER BY place;

-- A BEFORE STATEMENT trigger draws before the first row does.
CREATE TABLE u (id serial PRIMARY KEY, i int);
CREATE FUNCTION move_sequence() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setval('u_id_seq', nextval('u_id_seq') + 100);
    RETURN NULL;
END $$;
CREATE TRIGGER move BEFORE INSERT ON u EXECUTE FUNCTION move_sequence();

-- A batched statement inside a trigger of a batched statement, on the same table
CREATE FUNCTION add_more() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO u (i) SELECT -i FROM upto(10);
    RETURN NULL;
END $$;
CREATE TRIGGER more AFTER INSERT ON u FOR EACH ROW WHEN (new.i = 5) EXECUTE FUNCTION add_more();
INSERT INTO u (i) SELECT i FROM upto(2000);
SELECT path();
SELECT i > 0, min(id), max(id) FROM u GROUP BY 1 ORDER BY 2;

\i :teardown
