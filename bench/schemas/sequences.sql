-- psql -v created=10000
DO $$
BEGIN
    FOR i IN 1..:created LOOP
        EXECUTE format('CREATE SEQUENCE %I', 's' || i);
    END LOOP;
END $$;
CREATE SEQUENCE s_cached CACHE 1000;

-- Each array holds 10,000 calls that go round that many sequences, from the last one down.
CREATE TABLE cycles AS
SELECT sequences, array_agg(('s' || :created - g % least(sequences, :created))::regclass) AS calls
FROM unnest('{1, 2, 4, 5, 10, 100, 1000, 10000}'::int[]) sequences, generate_series(0, 9999) g
GROUP BY sequences
UNION ALL SELECT 0, array_fill('s_cached'::regclass, '{10000}');

GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO ordinary;
GRANT SELECT ON cycles TO ordinary;
