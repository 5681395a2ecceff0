-- The ends of a sequence, through the functions and through batched statements.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE SEQUENCE short MAXVALUE 100 INCREMENT 3;
SELECT max(seqcache.nextval('short')) FROM upto(34);
SELECT seqcache.nextval('short');
SELECT seqcache.currval('short'), last_value FROM short;
ALTER SEQUENCE short RESTART;
SELECT max(v) FROM seqcache.nextvals('short', 34) v;
ALTER SEQUENCE short RESTART;
SELECT count(*) FROM seqcache.nextvals('short', 35);

CREATE SEQUENCE ring MINVALUE -4 MAXVALUE 4 INCREMENT -3 CYCLE;
SELECT array_agg(seqcache.nextval('ring')) FROM upto(7);
SELECT array_agg(v) FROM seqcache.nextvals('ring', 7) v;

-- No overflow at either end of bigint, or with a huge increment.
CREATE SEQUENCE top START 9223372036854775707;
SELECT max(v) FROM seqcache.nextvals('top', 101) v;
SELECT seqcache.nextval('top');
CREATE SEQUENCE bottom INCREMENT -1 START -9223372036854775708;
SELECT min(seqcache.nextval('bottom')) FROM upto(101);
SELECT seqcache.nextval('bottom');
CREATE SEQUENCE strides INCREMENT 4000000000000000000 MINVALUE -9000000000000000000 CYCLE;
SELECT * FROM seqcache.nextvals('strides', 6);
SELECT used('sequence_values');

-- Descending, cycling and cached sequences as defaults of one table
CREATE SEQUENCE falling INCREMENT -7;
CREATE SEQUENCE dial MINVALUE 0 MAXVALUE 99 CYCLE;
CREATE SEQUENCE hoard CACHE 64;
CREATE TABLE odd (id bigint PRIMARY KEY DEFAULT nextval('falling'), dial int DEFAULT nextval('dial'),
                  hoard int DEFAULT nextval('hoard'), i int);
SELECT nextval('hoard');
INSERT INTO odd (i) SELECT i FROM upto(5000);
SELECT path();
SELECT count(*) FROM odd WHERE id = 6 - 7 * i AND dial = (i - 1) % 100 AND hoard = i + 1;
SELECT nextval('falling'), nextval('dial'), nextval('hoard'), last_value FROM hoard;

-- A statement may use the very last value, and no more.
CREATE TABLE brim (id smallserial PRIMARY KEY, i int);
SELECT setval('brim_id_seq', 32767 - 1500);
INSERT INTO brim (i) SELECT i FROM upto(1500);
SELECT path();
SELECT count(*), max(id), currval('brim_id_seq') FROM brim;
TRUNCATE brim;
SELECT setval('brim_id_seq', 32767 - 1500);
INSERT INTO brim (i) SELECT i FROM upto(1501);

-- The column may be narrower than its sequence.
CREATE SEQUENCE wide START 32000;
ALTER TABLE brim ALTER id SET DEFAULT nextval('wide');
INSERT INTO brim (i) SELECT i FROM upto(769);
SELECT used('insert_statements');
SELECT count(*) FROM brim;

\i :teardown
