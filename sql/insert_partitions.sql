-- Batches are routed to partitions of any layout, and rows keep their input order.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE t (id bigserial, zone int, note text, PRIMARY KEY (id, zone)) PARTITION BY LIST (zone);
CREATE INDEX ON t (note);
CREATE TABLE plain PARTITION OF t FOR VALUES IN (0);
CREATE TABLE shuffled (gone int, note text, zone int NOT NULL, id bigint NOT NULL);
ALTER TABLE shuffled DROP gone;
ALTER TABLE t ATTACH PARTITION shuffled FOR VALUES IN (1);
CREATE TABLE nested PARTITION OF t FOR VALUES IN (2) PARTITION BY RANGE (id);
CREATE TABLE nested_low PARTITION OF nested FOR VALUES FROM (MINVALUE) TO (5000);
CREATE TABLE nested_high PARTITION OF nested FOR VALUES FROM (5000) TO (MAXVALUE);

INSERT INTO t (zone, note) SELECT i % 3, 'n' || i FROM upto(9000);
SELECT path();
SELECT tableoid::regclass::text, count(*), min(id), max(id) FROM t WHERE note = 'n' || id
    GROUP BY 1 ORDER BY 1;

CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF tg_level = 'ROW' THEN
        RAISE NOTICE '% got %', tg_table_name, new;
    ELSE
        RAISE NOTICE 'added %', (SELECT array_agg(added) FROM added);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER each_row AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION announce();
CREATE TRIGGER all_rows AFTER INSERT ON t REFERENCING NEW TABLE AS added EXECUTE FUNCTION announce();

-- After any DDL, the partitions are examined again once enough rows are expected.
INSERT INTO t (zone) SELECT 0 FROM upto(900) WHERE i < 0;
INSERT INTO t (zone, note) VALUES (1, 'a'), (0, 'b'), (2, 'c'), (1, 'd')
    RETURNING tableoid::regclass, *;
SELECT path();

-- Stock's COPY fires these triggers partition by partition, at times of its own choosing.
COPY t (zone, note) FROM STDIN;
2	e
1	f
2	g
\.
SELECT path();
DROP FUNCTION announce CASCADE;
COPY t (zone) FROM PROGRAM 'seq 0 2';
SELECT path();
COPY t (zone) FROM PROGRAM 'seq 700 | sed s/.*/2/';
SELECT path();

-- A row without a partition, outside the partition named, or refused by one partition alone
INSERT INTO t (id, zone) SELECT -i, CASE i WHEN 700 THEN 3 ELSE i % 3 END FROM upto(900);
INSERT INTO plain (id, zone) SELECT -i, (i = 700)::int FROM upto(900);
INSERT INTO nested (id, zone) SELECT -i, 2 - (i = 700)::int FROM upto(900);
ALTER TABLE shuffled ADD CHECK (id <> -700);
INSERT INTO t (id, zone) SELECT -i, i % 3 FROM upto(900);
SELECT used('insert_statements', 4);

-- A default partition takes what no other does.
CREATE TABLE rest PARTITION OF t DEFAULT;
INSERT INTO t (zone) SELECT i % 6 FROM upto(600);
SELECT path();
INSERT INTO rest (id, zone) SELECT -i, CASE i WHEN 700 THEN 1 ELSE 5 END FROM upto(900);
SELECT count(*), (SELECT count(*) FROM rest), amcheck('t') FROM t;

-- A BEFORE ROW trigger on one partition fires, and sees every earlier row.
CREATE FUNCTION count_rows() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    new.note := (SELECT count(*) FROM t);
    RETURN new;
END $$;
CREATE TRIGGER counter BEFORE INSERT ON rest FOR EACH ROW EXECUTE FUNCTION count_rows();
TRUNCATE t;
SELECT path() \gset
INSERT INTO t (zone) SELECT CASE i WHEN 400 THEN 5 ELSE i % 3 END FROM upto(500);
SELECT path();
SELECT note FROM rest;

-- Many partitions in one statement
CREATE TABLE spread (id serial PRIMARY KEY, i int) PARTITION BY HASH (id);
CREATE INDEX ON spread (i);
DO $$ BEGIN
    FOR i IN 0..69 LOOP
        EXECUTE format('CREATE TABLE spread_%s PARTITION OF spread'
                       ' FOR VALUES WITH (MODULUS 70, REMAINDER %1$s)', i);
    END LOOP;
END $$;
INSERT INTO spread (i) SELECT scatter(i) FROM upto(20000);
SELECT path();
SELECT count(*), amcheck('spread') FROM spread WHERE i = scatter(id);

-- Nothing of a partition that gets no row is evaluated.
CREATE FUNCTION forbidden() RETURNS int IMMUTABLE LANGUAGE plpgsql
    AS $$BEGIN RAISE 'evaluated'; END$$;
CREATE TABLE halves (i int) PARTITION BY RANGE (i);
CREATE TABLE reached PARTITION OF halves FOR VALUES FROM (0) TO (100);
CREATE TABLE unreached PARTITION OF halves (CHECK (i > forbidden())) DEFAULT;
INSERT INTO halves SELECT i FROM upto(50);
COPY halves FROM PROGRAM 'seq 50';
SELECT count(*) FROM reached;

\i :teardown
