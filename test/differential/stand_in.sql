-- seqcache's functions for a database without the library: stock's own, under the same names.
CREATE SCHEMA IF NOT EXISTS seqcache;
GRANT USAGE ON SCHEMA seqcache TO PUBLIC;
CREATE OR REPLACE FUNCTION seqcache.nextval(regclass) RETURNS bigint
    STRICT LANGUAGE internal AS 'nextval_oid';
CREATE OR REPLACE FUNCTION seqcache.currval(regclass) RETURNS bigint
    STRICT LANGUAGE internal AS 'currval_oid';
CREATE OR REPLACE FUNCTION seqcache.nextvals(regclass, bigint) RETURNS SETOF bigint
    STRICT LANGUAGE sql AS 'SELECT nextval($1) FROM generate_series(1, $2)';
CREATE OR REPLACE FUNCTION seqcache.reset_stats() RETURNS void LANGUAGE sql AS '';
CREATE OR REPLACE VIEW seqcache.stats AS SELECT '' AS counter, 0::bigint AS session_value;
