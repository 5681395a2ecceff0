-- A batched COPY names the bad line as stock does, and leaves nothing behind.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE t (id int PRIMARY KEY, needed int NOT NULL DEFAULT 0, low int CHECK (low < 10),
                parent int REFERENCES parent, title text);
CREATE INDEX ON t (title);
INSERT INTO t VALUES (7777);

-- Each bad line lies beyond the first batch, with good lines after it.
COPY t (id) FROM PROGRAM 'seq 5000; echo five; seq 5001 6000';
COPY t (id) FROM PROGRAM 'seq 5000; echo 0,0; seq 5001 6000' (FORMAT csv);
COPY t (id) FROM PROGRAM 'seq 5000; echo 4999; seq 5001 6000';
COPY t (id) FROM PROGRAM 'seq 9000';
COPY t (id) FROM PROGRAM 'echo id; seq 9000' (FORMAT csv, HEADER);
COPY t (id, needed) FROM PROGRAM 'seq -f %g,1 5000; echo 0; seq -f %g,1 5001 6000' (FORMAT csv);
COPY t (id, needed) FROM PROGRAM 'seq -f %g,1 5000; echo 0,; seq -f %g,1 5001 6000' (FORMAT csv);
COPY t (id, low) FROM PROGRAM 'seq -f %g,1 5000; echo 0,10; seq -f %g,1 5001 6000' (FORMAT csv);
COPY t (id, parent) FROM PROGRAM 'seq -f %g, 5000; echo 0,4; seq -f %g, 5001 6000' (FORMAT csv);
SELECT used('copy_statements', 9);

-- A quoted value that spans lines
COPY t (id, title) FROM STDIN (FORMAT csv);
1,"two
lines"
2,
1,again
3,
\.

-- An oversize index entry
DO $$
DECLARE
    context text;
BEGIN
    EXECUTE format('COPY t (id, title) FROM PROGRAM %L (FORMAT csv)',
                   format('seq -f %%g,x 20; echo 0,%s; echo 21,x', noise(3000)));
EXCEPTION WHEN program_limit_exceeded THEN
    GET STACKED DIAGNOSTICS context = pg_exception_context;
    RAISE NOTICE '%', split_part(context, E'\n', 1);
END $$;

-- With a drawn key
CREATE TABLE drawn (id serial PRIMARY KEY, i int UNIQUE);
INSERT INTO drawn (i) VALUES (4500);
COPY drawn (i) FROM PROGRAM 'seq 6000';

-- A row without a partition
CREATE TABLE split (i int PRIMARY KEY) PARTITION BY RANGE (i);
CREATE TABLE low PARTITION OF split FOR VALUES FROM (1) TO (3000);
CREATE TABLE high PARTITION OF split FOR VALUES FROM (3000) TO (6000);
COPY split FROM PROGRAM 'seq 6000';
COPY split FROM PROGRAM 'seq 5000; echo 2; echo 5001';
SELECT used('copy_statements', 5);

-- Errors of the statement itself
COPY t (id) FROM PROGRAM 'seq 10; exit 3';
COPY t (id) FROM PROGRAM 'echo plain text here' (FORMAT binary);
COPY t (id, id) FROM '/dev/null';
COPY t (absent) FROM '/dev/null';
COPY t FROM '/dev/null' (FORMAT binary, DELIMITER ',');
COPY drawn_id_seq FROM '/dev/null';

SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM drawn), (SELECT count(*) FROM split);
SELECT amcheck('t'), amcheck('drawn'), amcheck('split');

\i :teardown
