-- ON CONFLICT DO UPDATE is batched. Rows with free keys claim them, and stock code gets the others.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/setup.psql

CREATE TABLE parent (id int PRIMARY KEY);
INSERT INTO parent SELECT i FROM upto(10);
CREATE TABLE t (id int PRIMARY KEY, i int CHECK (i <> -1), note text, parent int REFERENCES parent);
CREATE INDEX ON t (i);
SELECT path() \gset

INSERT INTO t SELECT 2 * i, scatter(i), 'a', 1 FROM upto(3000) ON CONFLICT (id) DO UPDATE SET i = 0;
SELECT used('insert_rows upsert_direct_rows', 2900);

-- New and old keys in turn, then old ones, then new ones
INSERT INTO t SELECT i, i, 'b' || i, 2 FROM upto(9000)
    ON CONFLICT (id) DO UPDATE SET i = -2, note = t.note || excluded.note WHERE t.id % 3 > 0;
\echo :ROW_COUNT
SELECT used('insert_rows upsert_direct_rows write_set_entries', 2000);
SELECT count(*), count(*) FILTER (WHERE i = -2), sum(hashtext(t::text)), amcheck('t') FROM t;

INSERT INTO t VALUES (-1, 1, 'x'), (1, 1, 'y'), (-2, 1, 'z'), (2, 1, NULL), (3, 1, 'w'), (-3, 1, noise(5000))
    ON CONFLICT (id) DO UPDATE SET note = excluded.note WHERE t.id <> 2
    RETURNING id, left(note, 4), xmax = 0;
SELECT path();

-- The first bad row raises the error, whether it is inserted or updated.
INSERT INTO t (id) VALUES (-4), (-5), (-6), (-5) ON CONFLICT (id) DO UPDATE SET i = 0;
INSERT INTO t (id, i) VALUES (-4, 0), (5, 0), (-6, -1) ON CONFLICT (id) DO UPDATE SET i = 1 / excluded.i;
INSERT INTO t (id, i) VALUES (-4, 0), (-6, -1), (5, 0) ON CONFLICT (id) DO UPDATE SET i = 1 / excluded.i;
INSERT INTO t (id, i) SELECT 3 + i, 1 / (3 - i) FROM upto(5) ON CONFLICT (id) DO UPDATE SET i = -1;
INSERT INTO t (id, parent) VALUES (-4, 1), (-5, 401), (5, 402), (-6, 403)
    ON CONFLICT (id) DO UPDATE SET parent = excluded.parent;
INSERT INTO t (id, parent) VALUES (-4, 1), (-5, 1), (5, 402), (-6, 403)
    ON CONFLICT (id) DO UPDATE SET parent = excluded.parent;
SELECT used('insert_statements', 6);

-- Triggers fire in the order of the rows. One for the statement leaves the rows to stock code.
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql
    AS $$BEGIN RAISE NOTICE '% % %', tg_when, tg_op, new.id; RETURN NULL; END$$;
CREATE TRIGGER each_row AFTER INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION announce();
CREATE TRIGGER at_start BEFORE INSERT OR UPDATE ON t EXECUTE FUNCTION announce();
INSERT INTO t (id) VALUES (-7), (-8), (7), (-9) ON CONFLICT (id) DO UPDATE SET i = 0;
SELECT path();
DROP TRIGGER each_row ON t;
CREATE TRIGGER at_end AFTER UPDATE ON t EXECUTE FUNCTION announce();
INSERT INTO t (id) SELECT 8950 + i FROM upto(100) ON CONFLICT (id) DO UPDATE SET i = 0;
SELECT used('declined_on_conflict_update write_set_statements write_set_entries');
SELECT amcheck('t');

-- A natural key beside a serial one. Every row uses an id.
CREATE TABLE people (id serial PRIMARY KEY, email text UNIQUE, visits int DEFAULT 1);
INSERT INTO people (email) SELECT 'm' || scatter(i) FROM upto(1000)
    ON CONFLICT (email) DO UPDATE SET visits = 0;
INSERT INTO people (email) SELECT nullif('m' || scatter(scatter(i) % 2 * 1000 + i), 'm' || scatter(1007))
    FROM upto(1000) ON CONFLICT (email) DO UPDATE SET visits = people.visits + 1;
SELECT used('upsert_direct_rows', 1200);
SELECT count(*), sum(id), sum(visits), currval('people_id_seq'), amcheck('people') FROM people;

-- A key that could make the row wait comes first here, so nothing is claimed.
INSERT INTO people SELECT -i, 'n' || i FROM upto(100) ON CONFLICT (email) DO UPDATE SET visits = 0;
SELECT used('insert_rows upsert_direct_rows');
INSERT INTO people SELECT -100 - i, 'n' || 103 - i FROM upto(5) ON CONFLICT (id) DO UPDATE SET visits = 0;
SELECT used('insert_rows upsert_direct_rows');

-- Partitions, one of them with other columns
CREATE TABLE split (id int PRIMARY KEY, gone int, note text) PARTITION BY HASH (id);
ALTER TABLE split DROP gone;
CREATE INDEX ON split (note);
CREATE TABLE split_0 PARTITION OF split FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE split_1 (note text, id int NOT NULL);
ALTER TABLE split ATTACH PARTITION split_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO split SELECT 2 * i, 'old' FROM upto(1000) ON CONFLICT (id) DO UPDATE SET note = '';
INSERT INTO split SELECT i, 'new' || i FROM upto(3000)
    ON CONFLICT (id) DO UPDATE SET note = split.note || excluded.note;
SELECT used('insert_rows upsert_direct_rows', 2500);
SELECT count(*), sum(hashtext(split::text)), amcheck('split') FROM split;

-- A statement that was expected to be tiny is taken over.
INSERT INTO split SELECT i, 'late' FROM upto(4000) WHERE i + 0 = i AND i - 0 = i
    ON CONFLICT (id) DO UPDATE SET note = excluded.note;
\echo :ROW_COUNT
SELECT path();

-- A source that reads xmax would see the updates late.
INSERT INTO people SELECT id + 1, NULL, (xmax <> 0)::int FROM people WHERE id BETWEEN 1 AND 50
    ON CONFLICT (id) DO UPDATE SET visits = excluded.visits;
SELECT path();

-- A policy's subquery fails for a later row, after stock code has checked the earlier ones with it.
CREATE TABLE guarded (id int PRIMARY KEY, i int);
INSERT INTO guarded SELECT i, 0 FROM upto(100);
GRANT ALL ON guarded, parent TO regress_seqcache_user;
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
CREATE POLICY guard ON guarded USING (true) WITH CHECK (EXISTS (SELECT FROM parent p WHERE p.id / (i - 20) < 99));
SELECT path() \gset
SET ROLE regress_seqcache_user;
INSERT INTO guarded SELECT i, i FROM upto(100) ON CONFLICT (id) DO UPDATE SET i = excluded.i;
RESET ROLE;
SELECT path();

-- Generated columns are computed once for each row.
ALTER TABLE guarded ADD twice int GENERATED ALWAYS AS (2 * i) STORED;
INSERT INTO guarded SELECT i, i FROM upto(200) ON CONFLICT (id) DO UPDATE SET i = excluded.twice;
SELECT used('declined_on_conflict_update write_set_statements');
SELECT sum(twice) FROM guarded;

\i :teardown
