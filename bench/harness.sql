-- Every measured session calls bench.start() and bench.finish() around its work, so that times and
-- counters come from the session itself, whichever client drives it.
CREATE EXTENSION pg_prewarm;
CREATE SCHEMA bench;
GRANT USAGE ON SCHEMA bench TO PUBLIC;
CREATE SEQUENCE bench.arrivals;
CREATE UNLOGGED TABLE bench.marks (
    started timestamptz, finished timestamptz, wal_from pg_lsn, wal_to pg_lsn,
    counters jsonb, memory_kb bigint);

-- A repeatable pseudo-random number from 1 to n.
CREATE FUNCTION public.scatter(g int, n int) RETURNS int LANGUAGE sql IMMUTABLE
RETURN (hashint4(g) & 2147483647) % n + 1;

-- NULL without the library, which a look at seqcache.stats would load.
CREATE FUNCTION bench.counters() RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('seqcache.enabled', true) IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN (SELECT jsonb_object_agg(counter, session_value) FROM seqcache.stats);
END $$;

-- The peak of private memory. Shared mappings never shrink, so whatever the address space has
-- lost since its own peak was private.
CREATE FUNCTION bench.memory_kb() RETURNS bigint LANGUAGE sql AS $$
    SELECT sum(CASE m[1] WHEN 'Size' THEN -1 ELSE 1 END * m[2]::bigint)
    FROM regexp_matches(pg_read_file('/proc/self/status', 0, 8192, true),
                        'Vm(Peak|Size|Data):\s*(\d+)', 'g') m
$$;

-- Waits for all clients. Callgrind's count begins at pg_postmaster_start_time().
CREATE FUNCTION bench.start(clients int) RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    PERFORM set_config('bench.counters', coalesce(bench.counters(), '{}')::text, false);
    IF clients > 1 THEN
        PERFORM nextval('bench.arrivals');
        WHILE pg_sequence_last_value('bench.arrivals') % clients <> 0 LOOP
            PERFORM pg_sleep(0.001);
        END LOOP;
    END IF;
    PERFORM set_config('bench.wal', pg_current_wal_insert_lsn()::text, false),
            set_config('bench.started', clock_timestamp()::text, false),
            pg_postmaster_start_time();
END $$;

-- Callgrind's count ends at pg_conf_load_time().
CREATE FUNCTION bench.finish(finished timestamptz DEFAULT clock_timestamp(),
                             count_ends timestamptz DEFAULT pg_conf_load_time())
RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    wal pg_lsn := pg_current_wal_insert_lsn();
    earlier jsonb := current_setting('bench.counters');
BEGIN
    INSERT INTO bench.marks
    SELECT current_setting('bench.started')::timestamptz, finished,
           current_setting('bench.wal')::pg_lsn, wal,
           jsonb_object_agg(key, value::bigint - (earlier -> key)::bigint), bench.memory_kb()
    FROM jsonb_each(bench.counters());
END $$;

CREATE VIEW bench.relations AS
SELECT oid, relkind FROM pg_class
WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i');

-- Takes the marks of one run's clients.
CREATE FUNCTION bench.collect() RETURNS jsonb LANGUAGE sql AS $$
    WITH taken AS (DELETE FROM bench.marks RETURNING *),
    totals AS (SELECT key, sum(value::bigint) FROM taken, jsonb_each(counters) GROUP BY key)
    SELECT jsonb_build_object(
        'cost', extract(epoch FROM max(finished) - min(started)),
        'wal_bytes', max(wal_to) - min(wal_from),
        'memory_kb', coalesce(max(memory_kb), 0),
        'index_bytes', (SELECT coalesce(sum(pg_relation_size(oid)), 0)
                        FROM bench.relations WHERE relkind = 'i'),
        'counters', (SELECT coalesce(jsonb_object_agg(key, sum), '{}') FROM totals))
    FROM taken
$$;
