\echo Use "ALTER EXTENSION seqcache UPDATE" to load this file. \quit

-- It has no SET clause, since the statement is to run with the caller's search_path. It is not
-- STRICT, so that a NULL gets an error.
CREATE FUNCTION seqcache.compare(statement text, rounds integer DEFAULT 3,
                                 OUT off_ms numeric, OUT on_ms numeric, OUT ratio numeric,
                                 OUT off_wal_bytes bigint, OUT on_wal_bytes bigint, OUT rows bigint,
                                 OUT level text, OUT reason text, OUT note text)
    AS 'MODULE_PATHNAME', 'seqcache_compare' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION seqcache.compare IS
    'times a writing statement with the fast paths off and on, and rolls it back';
