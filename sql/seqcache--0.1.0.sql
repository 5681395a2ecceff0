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

-- Foreign keys

CREATE FUNCTION seqcache.check_foreign_key() RETURNS trigger
    AS 'MODULE_PATHNAME', 'seqcache_check_foreign_key' LANGUAGE c;
COMMENT ON FUNCTION seqcache.check_foreign_key IS 'internal: checks deferred foreign keys';
REVOKE EXECUTE ON FUNCTION seqcache.check_foreign_key FROM PUBLIC;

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

CREATE FUNCTION seqcache.describe_table(
    table_name regclass, OUT insert_batched boolean, OUT copy_batched boolean,
    OUT fast_indexes regclass[], OUT probed_foreign_keys name[], OUT advice text[])
    RETURNS record
    AS 'MODULE_PATHNAME', 'seqcache_describe_table' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION seqcache.describe_table IS 'one row of seqcache.tables';

CREATE VIEW seqcache.tables AS
SELECT c.oid::regclass AS table_name, d.*
FROM pg_catalog.pg_class c, seqcache.describe_table(c.oid) d
WHERE c.relkind IN ('r', 'p', 'f') AND c.oid >= 16384
    AND NOT pg_catalog.pg_is_other_temp_schema(c.relnamespace)
    AND d.advice IS NOT NULL;
COMMENT ON VIEW seqcache.tables IS 'which fast paths apply to each table, and what stops the others';
GRANT SELECT ON seqcache.tables TO PUBLIC;

CREATE FUNCTION seqcache.advise_preloading() RETURNS void
    AS 'MODULE_PATHNAME', 'seqcache_advise_preloading' LANGUAGE c;
SELECT seqcache.advise_preloading();
DROP FUNCTION seqcache.advise_preloading();

-- Sequence health

-- The view seqcache.sequences and the function seqcache.repair. Names that begin with an underscore
-- are their parts. They show the caller nothing that the caller could not read.

CREATE FUNCTION seqcache._drawn_by(expression pg_node_tree, table_schema oid)
RETURNS TABLE (sequence oid, verbatim boolean)
    AS 'MODULE_PATHNAME', 'seqcache_drawn_by' LANGUAGE c STABLE STRICT ROWS 1;

CREATE FUNCTION seqcache._type_limit(type oid, modifier integer, ascending boolean) RETURNS bigint
    AS 'MODULE_PATHNAME', 'seqcache_type_limit' LANGUAGE c STABLE STRICT;

CREATE FUNCTION seqcache._next_value(sequence regclass) RETURNS numeric
    AS 'MODULE_PATHNAME', 'seqcache_next_value' LANGUAGE c STRICT;

CREATE FUNCTION seqcache._advance(sequence regclass, past bigint, last_usable bigint,
                                  dry_run boolean, OUT old_next bigint, OUT new_next bigint)
    AS 'MODULE_PATHNAME', 'seqcache_advance' LANGUAGE c STRICT;

-- Each sequence with each column that it feeds, as far as the caller may read both. A feed is
-- verbatim when the column stores the sequence's values as they are.
-- Hash joins stay fast when the catalogs' statistics are stale, as just after a large restore.
CREATE FUNCTION seqcache._feeds()
RETURNS TABLE (sequence regclass, table_name regclass, column_name name, verbatim boolean)
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp SET enable_nestloop = off SET enable_mergejoin = off
SET jit = off
AS $$
    WITH columns AS (
        SELECT c.oid AS relid, c.relnamespace, a.attnum, a.attname,
               CASE WHEN a.attidentity = '' THEN coalesce(d.adbin, t.typdefaultbin) END expression
        FROM pg_class c
        JOIN pg_attribute a ON a.attrelid = c.oid
        JOIN pg_type t ON t.oid = a.atttypid
        LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
        WHERE c.relkind IN ('r', 'p', 'f', 'v') AND a.attnum > 0
          AND NOT pg_is_other_temp_schema(c.relnamespace)
    ), defaults AS (
        SELECT d.sequence, c.relid, c.attnum, d.verbatim
        FROM columns c, seqcache._drawn_by(c.expression, c.relnamespace) d
        WHERE c.expression IS NOT NULL
    ), owners AS (
        -- Ownership counts unless the column's default says which sequence it draws from.
        SELECT o.objid, c.relid, c.attnum, c.expression IS NULL
        FROM pg_depend o
        JOIN pg_sequence s ON s.seqrelid = o.objid
        JOIN columns c ON (c.relid, c.attnum) = (o.refobjid, o.refobjsubid)
        WHERE o.classid = 'pg_class'::regclass AND o.refclassid = 'pg_class'::regclass
          AND NOT EXISTS (SELECT FROM defaults d WHERE (d.relid, d.attnum) = (c.relid, c.attnum))
    ), feeds AS (
        TABLE defaults UNION TABLE owners
    ), readable AS (
        SELECT f.sequence, c.relid, c.attname, f.verbatim
        FROM feeds f JOIN columns c USING (relid, attnum)
        WHERE has_schema_privilege(c.relnamespace, 'USAGE')
          AND has_column_privilege(c.relid, c.attnum, 'SELECT')
    ), partitions AS MATERIALIZED (
        SELECT r.*, above::oid FROM readable r, pg_partition_ancestors(r.relid) above
        WHERE above <> r.relid
    ), listed AS (
        -- A partitioned table stands for its partitions.
        TABLE readable
        EXCEPT
        SELECT sequence, relid, attname, verbatim FROM partitions
        WHERE (sequence, above, attname, verbatim) IN (TABLE readable)
        UNION ALL
        SELECT s.seqrelid, NULL, NULL, false
        FROM pg_sequence s
        WHERE NOT EXISTS (SELECT FROM feeds f WHERE f.sequence = s.seqrelid)
    )
    SELECT l.* FROM listed l JOIN pg_class s ON s.oid = l.sequence
    WHERE CASE WHEN s.relkind = 'S' THEN has_sequence_privilege(s.oid, 'SELECT, USAGE') END
      AND NOT pg_is_other_temp_schema(s.relnamespace)
      AND NOT (s.relpersistence = 'u' AND pg_is_in_recovery())
$$;

-- Of a column and all that copy its values through foreign keys, the one that overflows first.
CREATE FUNCTION seqcache._narrowest(table_name regclass, column_name name, ascending boolean,
                                    OUT last_id bigint, OUT description text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    WITH RECURSIVE tree(relid) AS (
        SELECT table_name::oid
        UNION ALL
        SELECT i.inhrelid FROM tree JOIN pg_inherits i ON i.inhparent = tree.relid
        WHERE (SELECT relispartition FROM pg_class WHERE oid = i.inhrelid)
    ), holders(relid, attnum) AS (
        SELECT relid,
               (SELECT attnum FROM pg_attribute WHERE (attrelid, attname) = (relid, column_name))
        FROM tree
        UNION
        -- pg_constraint has no index on the referenced table; pg_depend has.
        SELECT k.conrelid, k.conkey[array_position(k.confkey, h.attnum)]
        FROM holders h, LATERAL (
            SELECT k.* FROM pg_depend d JOIN pg_constraint k ON k.oid = d.objid
            WHERE (d.refobjid, d.refobjsubid) = (h.relid, h.attnum)
              AND d.refclassid = 'pg_class'::regclass AND d.classid = 'pg_constraint'::regclass
              AND k.confrelid = h.relid AND h.attnum = ANY (k.confkey)
            OFFSET 0) k
    )
    SELECT l, format('%s.%I (%s)', h.relid::regclass, a.attname,
                     format_type(a.atttypid, a.atttypmod))
    INTO last_id, description
    FROM holders h,
         LATERAL (SELECT * FROM pg_attribute
                  WHERE (attrelid, attnum) = (h.relid, h.attnum) OFFSET 0) a,
         seqcache._type_limit(a.atttypid, a.atttypmod, ascending) l
    ORDER BY abs(l::numeric), h.relid <> table_name, h.relid, h.attnum
    LIMIT 1;
END
$$;

-- Among a column's values from next_value to last_id: the first that the sequence will produce,
-- and, if there is one, the furthest of all. The settings make the planner take any index.
CREATE FUNCTION seqcache._search_rows(table_name regclass, column_name name,
                                      next_value bigint, last_id bigint, step bigint,
                                      OUT first_duplicate bigint, OUT furthest_id bigint)
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET enable_sort = off SET jit = off
AS $$
DECLARE
    -- An inheritance child has keys and defaults of its own, so it is examined by itself.
    ahead text := format('SELECT trunc(t.%1$I::numeric) FROM %2$s %3$s t '
                         'WHERE t.%1$I BETWEEN $1 AND $2',
                         column_name,
                         (SELECT 'ONLY' FROM pg_class WHERE oid = table_name AND relkind <> 'p'),
                         table_name);
    low bigint := least(next_value, last_id);
    high bigint := greatest(next_value, last_id);
BEGIN
    EXECUTE ahead || format(' AND (t.%1$I::numeric - $3) %% $4 = 0 ORDER BY t.%1$I %2$s LIMIT 1',
                            column_name, CASE WHEN step < 0 THEN 'DESC' END)
    INTO first_duplicate USING low, high, next_value, step;
    IF first_duplicate IS NOT NULL THEN
        EXECUTE ahead || format(' ORDER BY t.%I %s LIMIT 1',
                                column_name, CASE WHEN step > 0 THEN 'DESC' END)
        INTO furthest_id USING low, high;
    END IF;
END
$$;

-- _search_rows as the table's owner, whose code the planner may run, for a caller who may read it all.
CREATE FUNCTION seqcache._rows_ahead(table_name regclass, column_name name,
                                     next_value bigint, last_id bigint, step bigint,
                                     OUT first_duplicate bigint, OUT furthest_id bigint)
    AS 'MODULE_PATHNAME', 'seqcache_rows_ahead' LANGUAGE c STABLE STRICT;

-- One row of seqcache.sequences, or none if its subject has just been dropped.
-- STABLE matters: rows are read with the calling query's snapshot, which is older than the look at
-- the sequence, so a concurrent insert cannot make it seem behind.
CREATE FUNCTION seqcache._examine(sequence regclass, table_name regclass, column_name name,
                                  verbatim boolean)
RETURNS TABLE (ids_left numeric, problem text, next_value bigint, percent_used numeric,
               limited_by text, first_duplicate bigint, furthest_id bigint, note text)
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    s pg_sequence := (SELECT q FROM pg_sequence q WHERE q.seqrelid = sequence);
    ascending boolean := s.seqincrement > 0;
    own_limit bigint := CASE WHEN ascending THEN s.seqmax ELSE s.seqmin END;
    -- Ids that START skipped count as used, but not the unvisited range on the far side of zero.
    origin bigint := CASE WHEN ascending THEN greatest(s.seqmin, least(s.seqstart, 1))
                          ELSE least(s.seqmax, greatest(s.seqstart, -1)) END;
    upcoming numeric;
    last_id numeric := own_limit;
    ids_in_all numeric;
    fed record;
    narrowest record;
BEGIN
    BEGIN
        upcoming := seqcache._next_value(sequence);
    EXCEPTION WHEN lock_not_available THEN
        problem := 'unchecked';
        note := 'the sequence is locked';
        RETURN NEXT;
    END;
    IF upcoming IS NULL THEN
        RETURN;
    ELSIF upcoming BETWEEN s.seqmin AND s.seqmax THEN
        next_value := upcoming;
    ELSIF s.seqcycle THEN
        next_value := CASE WHEN ascending THEN s.seqmin ELSE s.seqmax END;
    END IF;

    limited_by := CASE WHEN NOT s.seqcycle THEN 'the sequence' END;
    IF verbatim THEN
        narrowest := seqcache._narrowest(table_name, column_name, ascending);
        IF (last_id - narrowest.last_id) * s.seqincrement > 0 THEN
            last_id := narrowest.last_id;
            limited_by := narrowest.description;
        END IF;
    END IF;
    IF limited_by IS NOT NULL THEN
        ids_left := greatest(div(last_id - coalesce(next_value, upcoming) + s.seqincrement,
                                 s.seqincrement), 0);
        ids_in_all := greatest(div(last_id - origin + s.seqincrement, s.seqincrement), ids_left, 1);
        percent_used := div(10000 * (ids_in_all - ids_left), ids_in_all) * 0.01;
        problem := CASE WHEN percent_used >= 90 THEN 'nearly exhausted' END;
    END IF;

    SELECT a.attnum, c.relkind,
           seqcache._type_limit(a.atttypid, a.atttypmod, true) IS NOT NULL AS is_number
    INTO fed
    FROM pg_class c, pg_attribute a
    WHERE c.oid = table_name AND (a.attrelid, a.attname) = (table_name, column_name);
    note := CASE
        WHEN table_name IS NULL THEN 'feeds no column'
        WHEN fed.relkind = 'v' THEN 'rows not compared: this is a view'
        WHEN NOT verbatim THEN 'rows not compared: the default is not a plain nextval'
        WHEN NOT fed.is_number THEN 'rows not compared: the column is not an integer or numeric'
        WHEN row_security_active(table_name) THEN 'rows not compared: row-level security applies'
        WHEN s.seqcycle AND NOT EXISTS (
            SELECT FROM pg_index i
            WHERE i.indrelid = table_name AND i.indisunique
              AND i.indnkeyatts = 1 AND i.indkey[0] = fed.attnum)
        THEN 'rows not compared: the sequence cycles and the column may repeat'
    END;

    IF note IS NULL AND next_value IS NOT NULL THEN
        BEGIN
            SELECT * INTO first_duplicate, furthest_id
            FROM seqcache._rows_ahead(table_name, column_name, next_value, own_limit,
                                      s.seqincrement);
            -- Rolling back frees the table's locks; thousands of them would fill the lock table.
            RAISE SQLSTATE 'SC000';
        EXCEPTION
            WHEN SQLSTATE 'SC000' THEN
                IF first_duplicate IS NOT NULL THEN problem := 'behind'; END IF;
            WHEN transaction_rollback THEN
                RAISE;
            WHEN OTHERS THEN
                IF has_table_privilege(table_name, 'SELECT') IS NULL THEN
                    RETURN;  -- It has just been dropped.
                END IF;
                problem := coalesce(problem, 'unchecked');
                note := 'rows not compared: ' || SQLERRM;
        END;
    END IF;
    RETURN NEXT;
END
$$;

CREATE VIEW seqcache.sequences AS
SELECT f.sequence, f.table_name, f.column_name, e.*
FROM seqcache._feeds() f, seqcache._examine(f.sequence, f.table_name, f.column_name, f.verbatim) e;

COMMENT ON VIEW seqcache.sequences IS 'the health of each sequence in each column that it feeds';
GRANT SELECT ON seqcache.sequences TO PUBLIC;

CREATE FUNCTION seqcache.repair(dry_run boolean DEFAULT true)
RETURNS TABLE (sequence regclass, old_next bigint, new_next bigint, moved boolean, note text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    sick record;
BEGIN
    IF dry_run IS NULL THEN
        RAISE 'dry_run must be true or false' USING ERRCODE = 'null_value_not_allowed';
    END IF;
    FOR sick IN
        SELECT v.sequence, min(v.next_value) AS next_value,
               max(v.furthest_id * direction) FILTER (WHERE trusted) * direction AS furthest,
               min(last_id * direction) FILTER (WHERE trusted AND v.note IS NULL) * direction
                   AS last_id,
               concat_ws('; ', string_agg(DISTINCT v.note, '; ') FILTER (WHERE unwell),
                         string_agg(format('the owner of %s may not move it', v.table_name), '; ')
                             FILTER (WHERE v.problem = 'behind' AND NOT trusted)) AS note
        FROM seqcache.sequences v
        JOIN pg_sequence s ON s.seqrelid = v.sequence
        LEFT JOIN pg_class c ON c.oid = v.table_name
        LEFT JOIN pg_attribute a ON (a.attrelid, a.attname) = (c.oid, v.column_name),
        LATERAL (SELECT sign(s.seqincrement::numeric) AS direction,
                        v.problem IN ('behind', 'unchecked') AS unwell,
                        -- Anyone can name a sequence in a default, and fill that table with anything.
                        has_sequence_privilege(c.relowner, v.sequence, 'UPDATE') AS trusted,
                        seqcache._type_limit(a.atttypid, a.atttypmod, s.seqincrement > 0) AS last_id
                ) feed
        GROUP BY v.sequence, direction
        HAVING bool_or(unwell)
        ORDER BY v.sequence::text COLLATE "C"
    LOOP
        sequence := sick.sequence;
        old_next := sick.next_value;
        new_next := NULL;
        note := nullif(sick.note, '');
        IF NOT has_sequence_privilege(sequence, 'UPDATE') THEN
            note := concat_ws('; ', note, 'moving it takes the UPDATE privilege');
        ELSIF sick.furthest IS NOT NULL THEN
            SELECT coalesce(a.old_next, sick.next_value), a.new_next,
                   concat_ws('; ', note, CASE
                       WHEN a.new_next IS NULL THEN 'it has no id beyond the furthest row'
                       WHEN a.new_next = a.old_next THEN 'it has passed the rows meanwhile'
                       WHEN s.seqcache > 1 THEN 'other sessions may still hold cached ids'
                   END)
            INTO old_next, new_next, note
            FROM pg_sequence s,
                 seqcache._advance(sequence, sick.furthest::bigint, sick.last_id::bigint, dry_run) a
            WHERE s.seqrelid = sequence;
            note := nullif(note, '');
        END IF;
        moved := NOT dry_run AND coalesce(new_next <> old_next, false);
        RETURN NEXT;
    END LOOP;
END
$$;

COMMENT ON FUNCTION seqcache.repair(boolean) IS 'move each sequence that is behind past its rows';
