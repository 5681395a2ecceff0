-- seqcache.tables says which indexes stay at stock's speed, and why.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE FUNCTION compare(int, int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT btint4cmp($1, $2)';
CREATE OPERATOR CLASS slow_ops FOR TYPE int USING btree AS
    OPERATOR 1 <, OPERATOR 3 =, OPERATOR 5 >, FUNCTION 1 compare(int, int);
CREATE TYPE pair AS (a int, b int);
CREATE TABLE t (i int, place point, couple pair, CONSTRAINT apart EXCLUDE (i WITH =));
CREATE INDEX by_function ON t (i slow_ops);
CREATE INDEX by_place ON t USING gist (place);
CREATE INDEX by_row ON t (couple);
ALTER TABLE t ADD amounts numeric[], ADD tags text[];
CREATE INDEX by_amount ON t USING gin (amounts);
CREATE INDEX by_tag ON t USING gin (tags);
SELECT line FROM seqcache.tables, unnest(advice) AS line WHERE line LIKE 'index %' ORDER BY 1;

BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT line FROM seqcache.tables, unnest(advice) AS line WHERE line LIKE 'index by_tag%';
ROLLBACK;

\i :teardown
