-- A batched INSERT puts each row where stock puts it, so even unordered queries agree.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE FUNCTION misplaced(fillfactor int, width text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    name text;
    report text;
BEGIN
    FOREACH name IN ARRAY '{by_stock, by_batch}'::text[] LOOP
        PERFORM set_config('seqcache.enabled', (name = 'by_batch')::text, true);
        EXECUTE format('CREATE TABLE %I (i int, body text)
                        WITH (fillfactor = %s, autovacuum_enabled = off)', name, fillfactor);
        EXECUTE format('INSERT INTO %I SELECT i, repeat(''x'', %s) FROM upto(4500)', name, width);
        -- After a change of its definition, a table's next rows ask the free space map for a page.
        EXECUTE format('CREATE INDEX ON %I (i)', name);
        EXECUTE format('INSERT INTO %I SELECT -i FROM upto(300)', name);
    END LOOP;
    SELECT format('%s rows, %s bytes', count(*) FILTER (WHERE a.ctid <> b.ctid),
                  pg_relation_size('by_batch') - pg_relation_size('by_stock'))
    INTO report FROM by_stock a JOIN by_batch b USING (i);
    DROP TABLE by_stock, by_batch;
    RETURN report;
END $$;

SELECT fillfactor, width, misplaced(fillfactor, width)
FROM unnest('{100, 70, 10}'::int[]) fillfactor,
     unnest('{0, 90, 1000, i % 50, scatter(i) % 1500}'::text[]) width;
SELECT used('insert_rows', 15 * 4800);

\i :teardown
