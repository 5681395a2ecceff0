-- Cached rights never outlive a grant, a role or a read-write transaction.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE SEQUENCE s;
SELECT seqcache.nextval('s'), seqcache.currval('s') FROM upto(3);
SELECT used('sequence_values');

BEGIN;
SELECT seqcache.nextval('s');
SET LOCAL ROLE regress_seqcache_user;
SELECT seqcache.nextval('s');
ROLLBACK;

-- SELECT allows currval alone, UPDATE nextval alone, and USAGE both.
GRANT SELECT ON s TO regress_seqcache_user;
SET ROLE regress_seqcache_user;
SELECT seqcache.currval('s') FROM upto(2);
SELECT seqcache.nextval('s');
SELECT seqcache.nextvals('s', 10);
RESET ROLE;
REVOKE SELECT ON s FROM regress_seqcache_user;
GRANT UPDATE ON s TO regress_seqcache_user;
SET ROLE regress_seqcache_user;
SELECT seqcache.nextval('s') FROM upto(2);
SELECT seqcache.currval('s');
RESET ROLE;
REVOKE UPDATE ON s FROM regress_seqcache_user;
BEGIN;
GRANT USAGE ON s TO regress_seqcache_user;
SET ROLE regress_seqcache_user;
SELECT seqcache.nextval('s'), seqcache.currval('s') FROM upto(2);
ROLLBACK;
SET ROLE regress_seqcache_user;
SELECT seqcache.nextval('s');
SELECT seqcache.currval('s');
RESET ROLE;

-- Rights that come from membership or from being a superuser
CREATE ROLE regress_seqcache_group ROLE regress_seqcache_user;
GRANT USAGE ON s TO regress_seqcache_group;
SET ROLE regress_seqcache_user;
SELECT seqcache.nextval('s'), seqcache.currval('s') FROM upto(2);
RESET ROLE;
REVOKE regress_seqcache_group FROM regress_seqcache_user;
SET ROLE regress_seqcache_user;
SELECT seqcache.nextval('s');
SELECT seqcache.currval('s');
RESET ROLE;
DROP OWNED BY regress_seqcache_group;
DROP ROLE regress_seqcache_group;
ALTER ROLE regress_seqcache_user SUPERUSER;
SET ROLE regress_seqcache_user;
SELECT seqcache.nextval('s'), seqcache.currval('s') FROM upto(2);
ALTER ROLE regress_seqcache_user NOSUPERUSER;
SELECT seqcache.nextval('s');
SELECT seqcache.currval('s');
RESET ROLE;

-- A transaction may turn read-only after its first draw.
BEGIN;
SELECT seqcache.nextval('s') FROM upto(2);
SET TRANSACTION READ ONLY;
SELECT seqcache.currval('s');
SELECT seqcache.nextval('s');
ROLLBACK;

-- An identity column needs no right on its sequence, and lends none. A serial column needs one.
CREATE TABLE by_identity (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, i int);
CREATE TABLE by_serial (id serial PRIMARY KEY, i int);
GRANT INSERT ON by_identity, by_serial TO regress_seqcache_user;
INSERT INTO by_serial (i) SELECT i FROM upto(100);
SET ROLE regress_seqcache_user;
INSERT INTO by_identity (i) SELECT i FROM upto(100);
SELECT path();
SELECT seqcache.nextval('by_identity_id_seq');
SELECT seqcache.currval('by_identity_id_seq');
INSERT INTO by_serial (i) SELECT i FROM upto(100);
INSERT INTO by_serial (i) SELECT i FROM upto(0);
RESET ROLE;
SELECT count(*), max(id), nextval('by_serial_id_seq') FROM by_serial;

\i :teardown
