-- psql -v accounts=4000000
-- pgbench_accounts with the same row width. Each kind of index has its own copy of the key, so
-- that all arms read one heap.
CREATE TABLE accounts (
    aid int NOT NULL, bid int, abalance int, aid_btree int, aid_hash int, small smallint,
    uneven bigint, filler char(64));
INSERT INTO accounts
SELECT g, (g - 1) / 100000 + 1, 0, g, g, CASE WHEN g <= 32767 THEN g END,
       g::bigint * g / 1000 + g, ''
FROM generate_series(1, :accounts) g;
ALTER TABLE accounts ADD PRIMARY KEY (aid), ADD UNIQUE (small), ADD UNIQUE (uneven);
CREATE INDEX ON accounts (aid_btree);
CREATE INDEX ON accounts USING hash (aid_hash);

CREATE TABLE probes AS
SELECT wanted, wanted::bigint * wanted / 1000 + wanted AS wanted_uneven,
       (wanted % least(:accounts, 32767) + 1)::smallint AS wanted_small
FROM generate_series(1, 200000) g, scatter(g, :accounts) wanted;

DO $$
DECLARE
    key text;
BEGIN
    FOREACH key IN ARRAY '{aid, aid_btree, aid_hash}'::text[] LOOP
        EXECUTE format($f$
            CREATE FUNCTION %I(lookups int) RETURNS void LANGUAGE plpgsql AS $body$
            DECLARE
                wanted int;
                balance int;
            BEGIN
                FOR i IN 1..lookups LOOP
                    wanted := 1 + floor(random() * :accounts);
                    SELECT abalance INTO balance FROM accounts WHERE %I = wanted;
                END LOOP;
            END $body$ $f$, 'lookups_by_' || key, key);
    END LOOP;
END $$;
