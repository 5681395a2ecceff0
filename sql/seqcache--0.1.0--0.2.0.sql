\echo Use "ALTER EXTENSION seqcache UPDATE" to load this file. \quit

-- Sequence health

-- The view seqcache.sequences and the function seqcache.repair. Names that begin with an underscore
-- are their parts. They run with the caller's rights, and query nothing but the catalogs: users'
-- tables are read by _rows_ahead, which needs no planner. The catalog queries get generic plans
-- with index scans, since they run once for each sequence.

DROP FUNCTION seqcache._drawn_by, seqcache._rows_ahead, seqcache._search_rows;

-- A draw is verbatim when the column stores its value as it is. The casts on the way there let the
-- values from lowest to highest pass.
CREATE FUNCTION seqcache._drawn_by(expression pg_node_tree, table_schema oid)
RETURNS TABLE (sequence oid, verbatim boolean, lowest bigint, highest bigint)
    AS 'MODULE_PATHNAME', 'seqcache_drawn_by' LANGUAGE c STABLE STRICT ROWS 1;

CREATE FUNCTION seqcache._unnamed_draws(expression pg_node_tree, table_schema oid)
RETURNS TABLE (by_client boolean, verbatim boolean, lowest bigint, highest bigint)
    AS 'MODULE_PATHNAME', 'seqcache_unnamed_draws' LANGUAGE c STABLE STRICT ROWS 1;

-- first_taken is the first value from next_value to last_id that a row has. The rest is null unless
-- the sequence is behind; it then belongs after row_to_pass, where the ids up to last_free are free.
CREATE TYPE seqcache._comparison AS (
    first_duplicate bigint, row_to_pass bigint, last_free bigint, furthest_id bigint,
    first_taken bigint);

CREATE FUNCTION seqcache._rows_ahead(table_name regclass, column_name name,
                                     next_value bigint, last_id bigint, step bigint)
RETURNS seqcache._comparison
    AS 'MODULE_PATHNAME', 'seqcache_rows_ahead' LANGUAGE c STABLE STRICT;

CREATE FUNCTION seqcache._rows_ahead_in_all(table_names regclass[], column_names name[],
                                            next_value bigint, last_id bigint, step bigint)
RETURNS seqcache._comparison
    AS 'MODULE_PATHNAME', 'seqcache_rows_ahead_in_all' LANGUAGE c STABLE STRICT;

-- A sequence and a column that it feeds. If the client draws the ids, it may take each value for a
-- whole block, which reaches up to the next value or down to the one before.
CREATE TYPE seqcache._feed AS (
    sequence regclass, table_name regclass, column_name name, readable boolean, by_client boolean,
    verbatim boolean, lowest bigint, highest bigint);

-- The feeds of each sequence that the caller may read.
-- Hash joins stay fast when the catalogs' statistics are stale, as just after a large restore.
CREATE FUNCTION seqcache._columns_fed() RETURNS SETOF seqcache._feed
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp SET enable_nestloop = off SET enable_mergejoin = off
SET jit = off
AS $$
    WITH RECURSIVE columns AS (
        SELECT c.oid AS relid, c.relnamespace, c.relispartition, a.attname, a.attnum,
               a.attidentity <> '' AS is_identity,
               -- A view that merely shows a column of a domain is no target for its default.
               CASE WHEN c.relkind = 'v' THEN d.adbin
                    WHEN a.attidentity = '' THEN coalesce(d.adbin, t.typdefaultbin) END expression
        FROM pg_class c
        JOIN pg_attribute a ON a.attrelid = c.oid
        JOIN pg_type t ON t.oid = a.atttypid
        LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
        WHERE c.relkind IN ('r', 'p', 'f', 'v') AND a.attnum > 0 AND a.attgenerated = ''
          AND NOT pg_is_other_temp_schema(c.relnamespace)
    ), owners AS MATERIALIZED (
        SELECT o.objid AS sequence, c.*
        FROM pg_depend o
        JOIN pg_sequence s ON s.seqrelid = o.objid
        JOIN columns c ON (c.relid, c.attnum) = (o.refobjid, o.refobjsubid)
        WHERE o.classid = 'pg_class'::regclass AND o.refclassid = 'pg_class'::regclass
          AND c.is_identity = (o.deptype = 'i')
    ), draws AS (
        SELECT d.sequence, c.relid, c.attname, false AS by_client, d.verbatim, d.lowest, d.highest
        FROM columns c, seqcache._drawn_by(c.expression, c.relnamespace) d
        WHERE c.expression IS NOT NULL
        UNION ALL
        SELECT sequence, relid, attname, NOT is_identity, true, NULL, NULL
        FROM owners WHERE expression IS NULL
        UNION ALL
        -- Beside a default that gets its values elsewhere, an owned sequence is a leftover.
        SELECT o.sequence, o.relid, o.attname, d.*
        FROM owners o, seqcache._unnamed_draws(o.expression, o.relnamespace) d
    ), inherited AS (
        -- Inheritance passes on neither an identity nor a sequence's ownership, only their ids.
        TABLE draws
        UNION
        SELECT d.sequence, c.relid, c.attname, d.by_client, d.verbatim, d.lowest, d.highest
        FROM inherited d
        JOIN pg_inherits i ON i.inhparent = d.relid
        JOIN columns c ON (c.relid, c.attname) = (i.inhrelid, d.attname)
        WHERE c.expression IS NULL AND NOT c.is_identity AND NOT c.relispartition
    ), feeds AS (
        SELECT d.sequence, relid, attname,
               (has_schema_privilege(c.relnamespace, 'USAGE')
                AND has_column_privilege(relid, attnum, 'SELECT')) IS TRUE AS readable,
               bool_or(d.by_client) AS by_client, bool_and(d.verbatim) AS verbatim,
               max(d.lowest) AS lowest, min(d.highest) AS highest
        FROM inherited d JOIN columns c USING (relid, attname)
        GROUP BY d.sequence, relid, attname, attnum, c.relnamespace
    ), partitions AS MATERIALIZED (
        SELECT f.*, above::oid FROM feeds f, pg_partition_ancestors(f.relid) above
        WHERE above <> f.relid
    ), listed AS (
        -- A partitioned table stands for its partitions.
        TABLE feeds
        EXCEPT
        SELECT sequence, relid, attname, readable, by_client, verbatim, lowest, highest
        FROM partitions
        WHERE (sequence, above, attname, verbatim)
              IN (SELECT sequence, relid, attname, verbatim FROM feeds WHERE readable)
        UNION ALL
        SELECT s.seqrelid, NULL, NULL, true, false, false, NULL, NULL
        FROM pg_sequence s
        WHERE NOT EXISTS (SELECT FROM feeds f WHERE f.sequence = s.seqrelid)
    )
    SELECT l.* FROM listed l JOIN pg_class s ON s.oid = l.sequence
    WHERE CASE WHEN s.relkind = 'S' THEN has_sequence_privilege(s.oid, 'SELECT, USAGE') END
      AND NOT pg_is_other_temp_schema(s.relnamespace)
      AND NOT (s.relpersistence = 'u' AND pg_is_in_recovery())
$$;

-- How many of first, first + step and so on do not go beyond last.
CREATE FUNCTION seqcache._ids(first numeric, last numeric, step numeric) RETURNS numeric
LANGUAGE sql IMMUTABLE
RETURN greatest(div(last - first + step, step), 0);

-- The last id that a feed takes in one direction, and the last that the columns which refer to it
-- take as well. Both are null if nothing is known.
CREATE FUNCTION seqcache._limits(feed seqcache._feed, ascending boolean, OUT last_stored bigint,
                                 OUT last_id bigint, OUT description text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    last_cast bigint := CASE WHEN ascending THEN feed.highest ELSE feed.lowest END;
BEGIN
    SELECT * INTO last_id, description
    FROM seqcache._narrowest(feed.table_name, feed.column_name, ascending);
    IF abs(last_cast::numeric) < abs(last_id::numeric) OR last_id IS NULL THEN
        last_id := last_cast;
        description := format('the default of %s.%I', feed.table_name, feed.column_name);
    END IF;
    SELECT CASE WHEN ascending THEN least(l, last_cast) ELSE greatest(l, last_cast) END
    INTO last_stored
    FROM pg_attribute a, seqcache._type_limit(a.atttypid, a.atttypmod, ascending) l
    WHERE (a.attrelid, a.attname) = (feed.table_name, feed.column_name);
END
$$;

-- Whether the rows of a feed can be compared with its sequence. If not, the note says why, and
-- harmless says that no value of the sequence could collide with them.
CREATE FUNCTION seqcache._obstacle(feed seqcache._feed, cycles boolean, OUT note text,
                                   OUT harmless boolean)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    is_key boolean := true;
BEGIN
    harmless := true;
    IF feed.table_name IS NULL THEN
        note := 'feeds no column';
        RETURN;
    ELSIF cycles THEN
        WITH RECURSIVE tree(relid) AS (
            SELECT feed.table_name::oid
            UNION ALL
            SELECT i.inhrelid FROM tree JOIN pg_inherits i ON i.inhparent = tree.relid
            WHERE (SELECT relispartition FROM pg_class WHERE oid = i.inhrelid)
        )
        SELECT bool_or(i.indisunique AND i.indnkeyatts = 1 AND i.indkey[0] = a.attnum) INTO is_key
        FROM tree
        JOIN pg_class c ON c.oid = tree.relid
        JOIN pg_attribute a ON (a.attrelid, a.attname) = (tree.relid, feed.column_name)
        LEFT JOIN pg_index i ON i.indrelid = tree.relid AND (i.indisunique OR i.indisexclusion)
        -- The keys behind a view or a foreign table are unknown, and so is what an expression uses.
        WHERE c.relkind IN ('v', 'f') OR i.indkey::int2[] && ARRAY[a.attnum, 0]::int2[]
        HAVING count(*) > 0;
        IF NOT FOUND THEN
            note := 'the sequence cycles and the column may repeat';
            RETURN;
        END IF;
    END IF;
    harmless := false;
    SELECT 'rows not compared: ' || CASE
        WHEN c.relkind = 'v' THEN 'this is a view'
        WHEN NOT feed.readable THEN 'the role may not read them'
        WHEN NOT feed.verbatim THEN 'the default is not a plain nextval'
        WHEN seqcache._type_limit(a.atttypid, a.atttypmod, true) IS NULL
            THEN 'the column is not an integer or numeric'
        WHEN row_security_active(c.oid) THEN 'row-level security applies'
        WHEN is_key IS NOT TRUE THEN 'the sequence cycles and the column is not a key by itself'
    END INTO note
    FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
    WHERE (c.oid, a.attname) = (feed.table_name, feed.column_name);
END
$$;

-- One row of seqcache.sequences and what repair needs beside it, or none if its subject has just
-- been dropped. STABLE matters: rows are read with the calling query's snapshot, which is older than
-- the look at the sequence, so a concurrent insert cannot make it seem behind.
CREATE FUNCTION seqcache._health(feed seqcache._feed, first_look boolean DEFAULT true)
RETURNS TABLE (ids_left numeric, problem text, next_value bigint, percent_used numeric,
               limited_by text, first_duplicate bigint, furthest_id bigint, note text,
               unchecked boolean, last_stored bigint, last_id bigint)
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET jit = off
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off
AS $$
DECLARE
    s pg_sequence := (SELECT q FROM pg_sequence q WHERE q.seqrelid = feed.sequence);
    step bigint := s.seqincrement;
    direction numeric := sign(step::numeric);
    -- Where a client may use whole blocks, every row ahead counts.
    grid bigint := CASE WHEN feed.by_client THEN direction ELSE step END;
    own_start bigint := CASE WHEN step > 0 THEN s.seqmin ELSE s.seqmax END;
    own_limit bigint := CASE WHEN step > 0 THEN s.seqmax ELSE s.seqmin END;
    -- Ids that START skipped count as used, but not the unvisited range on the far side of zero.
    origin bigint := CASE WHEN step > 0 THEN greatest(s.seqmin, least(s.seqstart, 1))
                          ELSE least(s.seqmax, greatest(s.seqstart, -1)) END;
    upcoming numeric;
    ids_in_range numeric;
    ids_in_all numeric;
    limits record;
    ahead seqcache._comparison;
    taken bigint;
BEGIN
    BEGIN
        upcoming := seqcache._next_value(feed.sequence);
    EXCEPTION WHEN lock_not_available THEN
        problem := 'unchecked';
        unchecked := true;
        note := 'the sequence is locked';
        RETURN NEXT;
    END;
    IF upcoming IS NULL OR step IS NULL THEN
        RETURN;
    ELSIF upcoming NOT BETWEEN s.seqmin AND s.seqmax AND s.seqcycle THEN
        upcoming := own_start;
    END IF;
    next_value := CASE WHEN upcoming BETWEEN s.seqmin AND s.seqmax THEN upcoming END;
    IF (upcoming - origin) * direction < 0 THEN
        origin := own_start;
    END IF;

    last_id := own_limit;
    limited_by := CASE WHEN NOT s.seqcycle THEN 'the sequence' END;
    IF feed.verbatim THEN
        limits := seqcache._limits(feed, step > 0);
        last_stored := limits.last_stored;
        IF limits.last_id * direction < last_id * direction THEN
            last_id := limits.last_id;
            limited_by := limits.description;
        END IF;
    END IF;
    ids_in_range := seqcache._ids(upcoming, last_id::numeric, step::numeric);
    IF feed.verbatim AND origin * direction < 0 THEN
        -- On the far side of zero the range has a second end, which a restart can overshoot.
        limits := seqcache._limits(feed, step < 0);
        IF limits.last_id * direction > origin * direction THEN
            origin := limits.last_id;
        END IF;
        IF limits.last_id * direction > upcoming * direction THEN
            ids_in_range := 0;
            limited_by := limits.description;
        END IF;
    END IF;
    ids_left := CASE WHEN limited_by IS NOT NULL THEN ids_in_range END;

    SELECT o.note, o.note IS NOT NULL AND NOT o.harmless INTO note, unchecked
    FROM seqcache._obstacle(feed, s.seqcycle) o;
    IF note IS NULL AND next_value IS NOT NULL THEN
        BEGIN
            ahead := seqcache._rows_ahead(feed.table_name, feed.column_name, next_value,
                                          CASE WHEN ids_in_range > 0 THEN last_id ELSE own_limit END,
                                          grid);
            taken := ahead.first_taken;
            IF taken IS NOT NULL AND first_look THEN
                -- A foreign server has taken its snapshot only now, and keeps it for a second look.
                IF seqcache._next_value(feed.sequence) <> upcoming
                   AND (SELECT relkind IN ('f', 'p') FROM pg_class WHERE oid = feed.table_name) THEN
                    RETURN QUERY SELECT * FROM seqcache._health(feed, first_look => false);
                    RETURN;
                END IF;
            END IF;
            IF taken IS NOT NULL AND ids_in_range > 0 THEN
                ids_left := div(taken - upcoming, step::numeric);
            ELSIF limited_by IS NULL THEN
                -- It goes round, and meets the oldest rows.
                taken := (seqcache._rows_ahead(feed.table_name, feed.column_name, own_start,
                                               own_limit, grid)).first_taken;
                ids_left := ids_in_range + div(taken::numeric - own_start, step::numeric);
            END IF;
            IF taken IS NOT NULL AND ids_in_range > 0 THEN
                limited_by := format('a row with %s.%I = %s', feed.table_name, feed.column_name,
                                     taken);
            END IF;
        EXCEPTION
            WHEN transaction_rollback THEN
                RAISE;
            WHEN OTHERS THEN
                IF has_table_privilege(feed.table_name::oid, 'SELECT') IS NULL THEN
                    RETURN;  -- It has just been dropped.
                END IF;
                unchecked := true;
                note := 'rows not compared: ' || SQLERRM;
        END;
    END IF;

    first_duplicate := ahead.first_duplicate;
    furthest_id := ahead.furthest_id;
    IF ids_left IS NOT NULL THEN
        -- Rows that repair can pass do not use the range up.
        ids_in_range := CASE WHEN first_duplicate IS NULL THEN ids_left ELSE ids_in_range END;
        ids_in_all := greatest(seqcache._ids(origin::numeric, last_id::numeric, step::numeric),
                               ids_in_range, 1);
        percent_used := div(10000 * (ids_in_all - ids_in_range), ids_in_all) * 0.01;
    END IF;
    problem := CASE WHEN first_duplicate IS NOT NULL THEN 'behind'
                    WHEN percent_used >= 90 THEN 'nearly exhausted'
                    WHEN unchecked THEN 'unchecked' END;
    -- For the sake of another column, repair should not pass a row that this one is better off below.
    IF first_duplicate IS NULL AND ahead.first_taken IS NOT NULL THEN
        last_id := ahead.first_taken - direction;
    END IF;
    RETURN NEXT;
END
$$;

CREATE OR REPLACE VIEW seqcache.sequences AS
SELECT f.sequence, f.table_name, f.column_name, h.ids_left, h.problem, h.next_value, h.percent_used,
       h.limited_by, h.first_duplicate, h.furthest_id, h.note
FROM seqcache._columns_fed() f, seqcache._health(f) h
WHERE f.readable;

DROP FUNCTION seqcache._feeds, seqcache._examine;

CREATE FUNCTION seqcache._check_limit(expression pg_node_tree, column_number smallint,
                                      ascending boolean) RETURNS bigint
    AS 'MODULE_PATHNAME', 'seqcache_check_limit' LANGUAGE c STABLE STRICT;

CREATE FUNCTION seqcache._partition_limit(bound pg_node_tree, ascending boolean) RETURNS bigint
    AS 'MODULE_PATHNAME', 'seqcache_partition_limit' LANGUAGE c STABLE STRICT;

-- The last id that a column's CHECK constraints accept, and the last that some partition takes, both
-- multiplied by the direction. A child's constraints only say which of its parent's rows it holds.
CREATE FUNCTION seqcache._last_accepted(table_name regclass, column_name name, direction numeric,
                                        OUT by_checks numeric, OUT by_partitions numeric,
                                        OUT understood boolean)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    fed record;
BEGIN
    SELECT attnum, atttypid INTO fed
    FROM pg_attribute WHERE (attrelid, attname) = (table_name, column_name);

    WITH RECURSIVE domains(oid) AS (
        SELECT fed.atttypid
        UNION ALL
        SELECT t.typbasetype FROM domains JOIN pg_type t USING (oid) WHERE t.typtype = 'd'
    ), checks AS (
        SELECT conbin FROM pg_constraint WHERE contypid = ANY (ARRAY(TABLE domains))
        UNION ALL
        SELECT conbin FROM pg_constraint
        WHERE conrelid = table_name
          AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = table_name)
    )
    SELECT min(id * direction), count(id) = count(conbin) INTO by_checks, understood
    FROM checks, seqcache._check_limit(conbin, fed.attnum, direction > 0) id;

    WITH RECURSIVE tree(relid, attnum, last_id) AS (
        SELECT table_name::oid, fed.attnum, 'Infinity'::numeric
        UNION ALL
        SELECT c.oid, a.attnum, least(
            tree.last_id,
            CASE WHEN p.partattrs[0] = tree.attnum
                 THEN seqcache._partition_limit(c.relpartbound, direction > 0) * direction END,
            (SELECT min(seqcache._check_limit(conbin, a.attnum, direction > 0) * direction)
             FROM pg_constraint WHERE conrelid = c.oid))
        FROM tree
        JOIN pg_partitioned_table p ON p.partrelid = tree.relid
        JOIN pg_inherits i ON i.inhparent = tree.relid
        JOIN pg_class c ON c.oid = i.inhrelid
        JOIN pg_attribute a ON (a.attrelid, a.attname) = (c.oid, column_name)
    )
    SELECT max(last_id) INTO by_partitions
    FROM tree
    WHERE NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = tree.relid);
END
$$;

-- Where a sequence should go: to its first value after `past`, and no further than last_usable.
-- Both are null if it must stay. There is no row unless it is behind or unchecked.
-- Positions are multiplied by the direction here, so that further always means greater.
CREATE FUNCTION seqcache._plan_move(sequence regclass, feeds seqcache._feed[])
RETURNS TABLE (next_value bigint, past bigint, last_usable bigint, note text)
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET jit = off
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off
AS $$
DECLARE
    s pg_sequence := (SELECT q FROM pg_sequence q WHERE q.seqrelid = sequence);
    direction numeric := sign(s.seqincrement::numeric);
    stride numeric := abs(s.seqincrement::numeric);
    own_limit numeric := greatest(s.seqmin * direction, s.seqmax * direction);
    fed record;
    grid bigint;
    margin numeric;
    range_end numeric;
    ahead seqcache._comparison;
    target numeric;
    ids_before numeric;
    ids_after numeric;
    refusal text;
BEGIN
    -- Anyone can name a sequence in a default, and fill that table with anything. So a table pushes
    -- the sequence only if its owner could, and holds it back only if its owner may draw from it.
    SELECT max(upcoming) AS upcoming,
           bool_or(f.readable AND (behind OR h.unchecked)) AS unwell,
           bool_or(pushes AND behind) AS behind,
           bool_or(holds AND f.by_client) AS in_blocks,
           array_agg(f.table_name) FILTER (WHERE pushes AND compared) AS tables,
           array_agg(f.column_name) FILTER (WHERE pushes AND compared) AS columns,
           array_agg(f.table_name) FILTER (WHERE holds AND NOT pushes AND compared) AS other_tables,
           array_agg(f.column_name) FILTER (WHERE holds AND NOT pushes AND compared)
               AS other_columns,
           -- A limit that the sequence has passed already is no reason to hold it back.
           least(min(id_end) FILTER (WHERE holds AND id_end >= upcoming), own_limit) AS last_id,
           least(min(stored_end) FILTER (WHERE holds AND stored_end >= upcoming), own_limit)
               AS last_stored,
           min(stored_end) FILTER (WHERE holds AND h.problem IS NULL) AS end_of_healthy,
           min(least(stored_end, own_limit)) FILTER (WHERE pushes AND behind) AS end_of_behind,
           min(format('%s.%I', f.table_name, f.column_name))
               FILTER (WHERE holds AND h.unchecked AND c.relkind <> 'v') AS unseen,
           concat_ws('; ', string_agg(DISTINCT h.note, '; ') FILTER (WHERE h.unchecked),
                     string_agg(format('the owner of %s may not move it', f.table_name), '; ')
                         FILTER (WHERE behind AND NOT pushes)) AS note
    INTO fed
    FROM unnest(feeds) f
    CROSS JOIN seqcache._health(f) h
    LEFT JOIN LATERAL (SELECT relowner, relkind FROM pg_class WHERE oid = f.table_name OFFSET 0) c
        ON true,
    LATERAL (SELECT h.next_value * direction, h.last_id * direction, h.last_stored * direction,
                    h.first_duplicate IS NOT NULL, h.note IS NULL,
                    has_sequence_privilege(c.relowner, f.sequence::oid, 'UPDATE'),
                    has_sequence_privilege(c.relowner, f.sequence::oid, 'USAGE, UPDATE')
            ) facts (upcoming, id_end, stored_end, behind, compared, pushes, holds);
    IF fed.unwell IS NOT TRUE THEN
        RETURN;
    END IF;
    next_value := fed.upcoming * direction;
    grid := CASE WHEN fed.in_blocks THEN direction ELSE s.seqincrement END;
    margin := CASE WHEN fed.in_blocks THEN stride - 1 ELSE 0 END;

    IF NOT has_sequence_privilege(sequence::oid, 'UPDATE') THEN
        refusal := 'moving it takes the UPDATE privilege';
    ELSIF fed.behind AND fed.unseen IS NOT NULL THEN
        refusal := format('a move might break inserts into %s', fed.unseen);
    ELSIF fed.behind THEN
        BEGIN
            -- Going beyond last_id is better only than having no id at all.
            FOREACH range_end IN ARRAY ARRAY[least(fed.last_id, fed.last_stored), fed.last_stored] LOOP
                ahead := seqcache._rows_ahead_in_all(fed.tables, fed.columns, next_value,
                                                     (range_end * direction)::bigint, grid);
                ids_before := div(ahead.first_taken * direction - fed.upcoming, stride);
                target := fed.upcoming + stride
                    * (div(ahead.row_to_pass * direction + margin - fed.upcoming, stride) + 1);
                ids_after := div(ahead.last_free * direction - margin - target + stride, stride);
                EXIT WHEN ids_after > 0 OR ids_before IS DISTINCT FROM 0
                       OR range_end = fed.last_stored;
            END LOOP;

            IF ids_before = 0 AND ids_after <= 0 THEN
                refusal := 'it has no id beyond the furthest row';
            ELSIF (ids_after > ids_before) IS NOT TRUE THEN
                refusal := 'no move would leave all its columns more ids';
            ELSIF fed.end_of_healthy < fed.end_of_behind AND fed.end_of_healthy >= fed.upcoming
                  AND (fed.end_of_healthy - target) * 10 < fed.end_of_healthy - fed.upcoming THEN
                refusal := 'a move would nearly exhaust a narrower column';
            ELSIF EXISTS (
                -- Partitions get added, so their end counts only if the move would all but reach it.
                SELECT
                FROM unnest(fed.tables || fed.other_tables, fed.columns || fed.other_columns)
                         each_fed (table_name, column_name),
                     seqcache._last_accepted(table_name, column_name, direction) a,
                     LATERAL (VALUES (a.by_checks, 1), (a.by_partitions, 10)) ends (id, factor)
                WHERE id < ahead.last_free * direction
                      AND seqcache._ids(target + margin, id, stride) * factor
                          < least(ids_before, seqcache._ids(fed.upcoming, id, stride))
                   OR NOT a.understood AND ids_before > 0)
            THEN
                refusal := 'a move might leave fewer ids that constraints and partitions accept';
            ELSIF EXISTS (
                SELECT
                FROM unnest(fed.other_tables, fed.other_columns) other (table_name, column_name),
                     seqcache._rows_ahead(table_name, column_name, next_value,
                                          (range_end * direction)::bigint, grid) here,
                     seqcache._rows_ahead(table_name, column_name,
                                          ((target - margin) * direction)::bigint,
                                          (range_end * direction)::bigint, grid) there,
                     div(there.first_taken * direction - target, stride) ids_there
                WHERE ids_there <= ids_before
                  AND ids_there < div(here.first_taken * direction - fed.upcoming, stride))
            THEN
                refusal := 'a move would run into the rows of another table';
            ELSE
                past := (target - 1) * direction;
                last_usable := ahead.last_free;
            END IF;
        EXCEPTION
            WHEN transaction_rollback THEN
                RAISE;
            WHEN OTHERS THEN
                refusal := 'rows not compared: ' || SQLERRM;
        END;
    END IF;
    note := concat_ws('; ', nullif(fed.note, ''), refusal);
    RETURN NEXT;
END
$$;

CREATE OR REPLACE FUNCTION seqcache.repair(dry_run boolean DEFAULT true)
RETURNS TABLE (sequence regclass, old_next bigint, new_next bigint, moved boolean, note text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    plan record;
    outcome text;
BEGIN
    IF dry_run IS NULL THEN
        RAISE 'dry_run must be true or false' USING ERRCODE = 'null_value_not_allowed';
    END IF;
    FOR plan IN
        SELECT fed.sequence, p.*, s.seqincrement, s.seqcache
        FROM (SELECT f.sequence, array_agg(f) AS feeds
              FROM seqcache._columns_fed() f GROUP BY f.sequence) fed,
             seqcache._plan_move(fed.sequence, fed.feeds) p,
             LATERAL (SELECT * FROM pg_sequence WHERE seqrelid = fed.sequence OFFSET 0) s
        ORDER BY fed.sequence::text COLLATE "C"
    LOOP
        sequence := plan.sequence;
        old_next := plan.next_value;
        new_next := NULL;
        outcome := NULL;
        IF plan.past IS NULL THEN
            NULL;
        ELSIF (seqcache._next_value(sequence) - old_next) * plan.seqincrement < 0 THEN
            outcome := 'it has been set back meanwhile';
        ELSE
            SELECT coalesce(a.old_next, plan.next_value), a.new_next, CASE
                       WHEN a.new_next IS NULL THEN 'it has no id beyond the furthest row'
                       WHEN a.new_next = a.old_next THEN 'it has passed the rows meanwhile'
                       WHEN plan.seqcache > 1 THEN 'other sessions may still hold cached ids'
                   END
            INTO old_next, new_next, outcome
            FROM seqcache._advance(sequence, plan.past, plan.last_usable, dry_run) a;
        END IF;
        note := nullif(concat_ws('; ', nullif(plan.note, ''), outcome), '');
        moved := NOT dry_run AND coalesce(new_next <> old_next, false);
        RETURN NEXT;
    END LOOP;
END
$$;
