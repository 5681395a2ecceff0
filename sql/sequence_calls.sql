-- seqcache.nextval, currval and nextvals mix freely with stock's functions and commands.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE SEQUENCE a;
CREATE SEQUENCE b START 1000 INCREMENT 10;
SELECT seqcache.currval('a');
SELECT lastval();
SELECT seqcache.nextval(NULL), seqcache.currval(NULL);

-- Whichever family draws, both see the value.
SELECT seqcache.nextval('a'), currval('a'), seqcache.currval('a'), lastval(),
       nextval('b'), seqcache.currval('b'), lastval(),
       nextval('a'), seqcache.currval('a'),
       seqcache.nextval('b'), currval('b'), lastval()
FROM upto(4);
SELECT used('sequence_values currval_hits');

-- No value is held back from other sessions.
SELECT max(seqcache.nextval('a')) FROM upto(1000);
SELECT last_value, is_called FROM a;
SELECT used('sequence_values', 990);

-- setval
SELECT setval('a', 50), seqcache.currval('a'), seqcache.nextval('a');
SELECT setval('a', 20, false), seqcache.currval('a'), seqcache.nextval('a'), seqcache.nextval('a');

-- ALTER SEQUENCE, also when it is rolled back
ALTER SEQUENCE a INCREMENT 5;
SELECT seqcache.nextval('a') FROM upto(2);
BEGIN;
ALTER SEQUENCE a RESTART 700 INCREMENT -1;
SELECT seqcache.nextval('a') FROM upto(2);
SAVEPOINT s;
ALTER SEQUENCE a RESTART 900;
SELECT seqcache.nextval('a') FROM upto(2);
ROLLBACK TO s;
SELECT seqcache.nextval('a');
ROLLBACK;
SELECT seqcache.currval('a'), seqcache.nextval('a');
ALTER SEQUENCE a SET UNLOGGED;
SELECT seqcache.nextval('a') FROM upto(2);
ALTER SEQUENCE a SET LOGGED;
ALTER SEQUENCE a CACHE 10;
SELECT seqcache.nextval('a'), nextval('a'), (SELECT last_value FROM a) FROM upto(2);
ALTER SEQUENCE a CACHE 1;
SELECT seqcache.nextval('a') FROM upto(2);

-- A rollback does not return values.
BEGIN;
SELECT seqcache.nextval('b');
SAVEPOINT s;
SELECT seqcache.nextval('b');
ROLLBACK TO s;
SELECT seqcache.currval('b'), seqcache.nextval('b');
ROLLBACK;
SELECT seqcache.currval('b'), lastval();

-- The lock belongs to the top transaction, and is taken again in each.
CREATE VIEW b_locks AS SELECT mode FROM pg_locks WHERE relation = 'b'::regclass;
BEGIN;
SAVEPOINT s;
SELECT seqcache.nextval('b');
ROLLBACK TO s;
TABLE b_locks;
COMMIT;
TABLE b_locks;
BEGIN;
SELECT seqcache.currval('b');
TABLE b_locks;
COMMIT;
DROP VIEW b_locks;

-- DISCARD
DISCARD SEQUENCES;
SELECT seqcache.currval('b');
SELECT lastval();
SELECT seqcache.nextval('b'), seqcache.currval('b'), lastval() FROM upto(3);
DO $$ BEGIN
    PERFORM seqcache.nextval('b');
    DISCARD SEQUENCES;
    PERFORM seqcache.nextval('b'), seqcache.nextval('b');
END $$;
SELECT currval('b'), lastval();

-- DROP, in the transaction that used the sequence
BEGIN;
SELECT seqcache.nextval('b') FROM upto(2);
DROP SEQUENCE b;
CREATE SEQUENCE b;
SELECT seqcache.nextval('b') FROM upto(2);
ROLLBACK;
SELECT lastval();
SELECT seqcache.nextval('b'), 'b'::regclass::oid AS dropped \gset
DROP SEQUENCE b;
\set VERBOSITY sqlstate
SELECT seqcache.nextval(:dropped);
SELECT seqcache.currval(:dropped);
SELECT seqcache.nextval('pg_class');
\set VERBOSITY default

-- Many sequences at once
DO $$ BEGIN
    FOR i IN 1..300 LOOP
        EXECUTE format('CREATE SEQUENCE many_%s START %s', i, i * 100);
    END LOOP;
END $$;
SELECT count(*) FILTER (WHERE seqcache.nextval(('many_' || i % 300 + 1)::regclass)
                              = (i % 300 + 1) * 100 + i / 300)
FROM generate_series(0, 2999) i;
SELECT count(*) FILTER (WHERE seqcache.currval(('many_' || i)::regclass) = i * 100 + 9)
FROM upto(300);
SELECT used('sequence_values currval_hits', 250);

-- nextvals
CREATE SEQUENCE c INCREMENT 3;
SELECT array_agg(v) FROM seqcache.nextvals('c', 5) v;
SELECT currval('c'), seqcache.currval('c'), lastval(), nextval('c');
SELECT count(*) FROM seqcache.nextvals('c', 0);
SELECT count(DISTINCT v), min(v), max(v) FROM seqcache.nextvals('c', 50000) v;
SELECT currval('c'), last_value FROM c;
SELECT used('sequence_values', 49000);

CREATE TEMPORARY SEQUENCE passing;
SELECT seqcache.nextval('passing'), seqcache.currval('passing') FROM upto(2);
SELECT array_agg(v) FROM seqcache.nextvals('passing', 3) v;

\i :teardown
