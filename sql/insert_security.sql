-- Row-level security, check options and column rights apply to every row of a batch.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, author name DEFAULT current_user,
                i int CHECK (i <> 13000));
GRANT SELECT, INSERT ON t TO regress_seqcache_user;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY writes ON t FOR INSERT WITH CHECK (author = current_user AND i < 10000);
CREATE POLICY reads ON t FOR SELECT USING (i > 0);

SET ROLE regress_seqcache_user;
INSERT INTO t (i) SELECT i - 100 FROM upto(2000);
SELECT path();
SELECT count(*), min(author) FROM t;
INSERT INTO t (i) SELECT 8000 + i FROM upto(2000);

-- RETURNING brings in the policy for reading.
INSERT INTO t (i) SELECT 2000 - i FROM upto(2000) RETURNING i;

-- The policy speaks before the constraint.
INSERT INTO t (i) VALUES (1), (2), (13000), (4);
SELECT used('insert_statements', 3);
\copy t (i) FROM '/dev/null'
RESET ROLE;
SELECT path();
SELECT count(*) FROM t;

CREATE TABLE base (id int PRIMARY KEY, i int);
CREATE VIEW small AS SELECT * FROM base WHERE i < 1500 WITH CHECK OPTION;
INSERT INTO small SELECT i, i FROM upto(1499);
SELECT path();
INSERT INTO small SELECT -i, i FROM upto(1500);
SELECT count(*) FROM base;

-- An error shows only the columns that the role may see.
CREATE TABLE guarded (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, i int CHECK (i <> 900) UNIQUE,
                      hidden text DEFAULT 'secret');
GRANT INSERT (i) ON guarded TO regress_seqcache_user;
SELECT path() \gset
SET ROLE regress_seqcache_user;
INSERT INTO guarded (i) SELECT -i FROM upto(1000);
COPY guarded (i) FROM STDIN;
0
\.
SELECT path();
INSERT INTO guarded (i) SELECT i FROM upto(1000);
INSERT INTO guarded (i) SELECT i - 1 FROM upto(500);
COPY guarded (i) FROM STDIN (FORMAT csv);
900
\.
INSERT INTO guarded (i, hidden) SELECT i, 'mine' FROM upto(500);
\copy guarded (i, hidden) FROM '/dev/null'
\copy base FROM '/dev/null'
\set VERBOSITY sqlstate
COPY guarded (i) FROM '/dev/null';
COPY guarded (i) FROM PROGRAM 'true';
\set VERBOSITY default
RESET ROLE;
BEGIN READ ONLY;
\copy base FROM '/dev/null'
ROLLBACK;
SELECT count(*) FROM guarded;

\i :teardown
