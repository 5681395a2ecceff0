-- Random uuids come from bytes that were drawn ahead, and are as random as stock's.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE t (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), other uuid DEFAULT gen_random_uuid(),
                i int);
INSERT INTO t (i) SELECT i FROM upto(5000);
SELECT used('random_uuids', 10000);
INSERT INTO t (i) VALUES (1), (2), (3), (4);
SELECT used('random_uuids', 8);
INSERT INTO t (i) VALUES (1);
SELECT used('random_uuids', 2);
COPY t (i) FROM PROGRAM 'seq 4995';
SELECT used('random_uuids', 9990);

-- All differ. Six bits are fixed, and each of the others is set in about half: 14 standard
-- deviations lie between that and either bound.
CREATE VIEW every AS SELECT id FROM t UNION ALL SELECT other FROM t;
SELECT count(DISTINCT id), bool_and(id::text ~ '^.{14}4.{4}[89ab]') FROM every;
SELECT string_agg(bit || ':' || ones, ' ' ORDER BY bit)
FROM (SELECT bit, sum(get_bit(uuid_send(id), bit)) AS ones
      FROM every, generate_series(0, 127) bit GROUP BY bit) bits
WHERE ones NOT BETWEEN 9000 AND 11000;

-- Another function of the same name is called, and so is the server's when seqcache is off.
CREATE FUNCTION uuid_generate_v4() RETURNS uuid LANGUAGE plpgsql
    AS $$ BEGIN RETURN '00000000-0000-0000-0000-000000000001'; END $$;
INSERT INTO t VALUES (uuid_generate_v4(), NULL) RETURNING id;
SET seqcache.enabled = off;
INSERT INTO t (i) VALUES (1);
RESET seqcache.enabled;
SELECT used('random_uuids');

-- The right to call the function is still needed.
GRANT INSERT ON t TO regress_seqcache_user;
BEGIN;
REVOKE EXECUTE ON FUNCTION gen_random_uuid() FROM PUBLIC;
SET LOCAL ROLE regress_seqcache_user;
INSERT INTO t (i) VALUES (1);
ROLLBACK;

\i :teardown
