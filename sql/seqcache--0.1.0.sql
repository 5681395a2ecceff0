\echo Use "CREATE EXTENSION seqcache" to load this file. \quit

GRANT USAGE ON SCHEMA seqcache TO PUBLIC;

-- Sequences

CREATE FUNCTION seqcache.nextval(sequence regclass) RETURNS bigint
    AS 'MODULE_PATHNAME', 'seqcache_nextval' LANGUAGE c VOLATILE STRICT;
COMMENT ON FUNCTION seqcache.nextval IS 'a faster nextval';

CREATE FUNCTION seqcache.currval(sequence regclass) RETURNS bigint
    AS 'MODULE_PATHNAME', 'seqcache_currval' LANGUAGE c VOLATILE STRICT;
COMMENT ON FUNCTION seqcache.currval IS 'a faster currval';

CREATE FUNCTION seqcache.nextvals(sequence regclass, count bigint) RETURNS SETOF bigint
    AS 'MODULE_PATHNAME', 'seqcache_nextvals' LANGUAGE c VOLATILE STRICT;
COMMENT ON FUNCTION seqcache.nextvals IS 'the next values of a sequence, drawn together';

-- What the library does

CREATE FUNCTION seqcache.read_stats(
    OUT counter text, OUT value bigint, OUT session_value bigint, OUT description text)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'seqcache_stats' LANGUAGE c VOLATILE PARALLEL RESTRICTED ROWS 30;

CREATE VIEW seqcache.stats AS SELECT * FROM seqcache.read_stats();
COMMENT ON VIEW seqcache.stats IS 'work done by each fast path, and statements declined by reason';
GRANT SELECT ON seqcache.stats TO PUBLIC;

CREATE FUNCTION seqcache.reset_stats() RETURNS void
    AS 'MODULE_PATHNAME', 'seqcache_reset_stats' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION seqcache.reset_stats IS 'sets the counters in seqcache.stats to zero';
REVOKE EXECUTE ON FUNCTION seqcache.reset_stats FROM PUBLIC;

-- Sequence health
