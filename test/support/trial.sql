-- What a random table needs, and what every trial starts from.
DROP SCHEMA IF EXISTS trial CASCADE;
CREATE SCHEMA trial;
GRANT USAGE ON SCHEMA trial TO PUBLIC;
SET search_path = trial, public;
SET jit = off;
SET statement_timeout = '2min';  -- so that an endless loop fails the trial

CREATE DOMAIN stars AS int CHECK (VALUE BETWEEN 1 AND 5);
DO $$ BEGIN
    CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE COLLATION dictionary_order (provider = icu, locale = 'und');
EXCEPTION WHEN feature_not_supported THEN  -- a server built without ICU
    CREATE COLLATION caseless FROM "C";
    CREATE COLLATION dictionary_order FROM "POSIX";
END $$;
CREATE SEQUENCE tickets;
CREATE SEQUENCE stubs MINVALUE -32768;  -- for a smallint column, which it outgrows
CREATE SEQUENCE wheel MINVALUE 5 MAXVALUE 400 INCREMENT 3 CYCLE;
CREATE TABLE log (position serial, note text);

CREATE FUNCTION log_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO log (note) VALUES (concat_ws(' ', tg_name, tg_table_name, new.id, new.n));
    RETURN new;
END $$;

-- Reads through an index where there is one, so that an entry that is late shows.
CREATE FUNCTION log_count() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    INSERT INTO log (note) VALUES (tg_name || ' ' || (SELECT count(*) FROM t WHERE grp >= 0));
    RETURN new;
END $$;

CREATE FUNCTION log_added() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO log (note) VALUES ((SELECT md5(string_agg(id || ':' || n, ',')) FROM added));
    RETURN NULL;
END $$;

-- The value of a call that has none until the session has drawn one.
CREATE FUNCTION if_defined(call text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    result bigint;
BEGIN
    EXECUTE 'SELECT ' || call INTO result;
    RETURN result;
EXCEPTION WHEN object_not_in_prerequisite_state THEN
    RETURN NULL;
END $$;

CREATE FUNCTION sequences(OUT name text, OUT value bigint, OUT called boolean, OUT step bigint,
                          OUT cache bigint)
RETURNS SETOF record LANGUAGE plpgsql AS $$
BEGIN
    FOR name, step, cache IN
        SELECT seqrelid::regclass::text, seqincrement, seqcache FROM pg_sequence ORDER BY 1
    LOOP
        EXECUTE 'SELECT last_value, is_called FROM ' || name INTO value, called;
        RETURN NEXT;
    END LOOP;
END $$;

-- Logs that it ran, and nothing that depends on the row.
CREATE FUNCTION log_tally() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO log (note) VALUES (tg_name);
    RETURN new;
END $$;
