"""Sessions race for the same text and uuid keys, while leaves are emptied, deleted and reused."""

from threading import Event

from crowd import amcheck, together

KEYS = 12_000
# Numbers that are close give keys that are close, so a range of them fills whole leaves.
COLUMNS = "to_char(g, '00000') || repeat('x', 60), lpad(g::text, 32, '0')::uuid, g"

WRONG_ANSWERS = f"""
    WITH keys (name, id, n) AS (SELECT {COLUMNS} FROM generate_series(%s, {KEYS}, 41) g)
    SELECT (SELECT count(*) FROM keys JOIN (SELECT n FROM t OFFSET 0) scan USING (n)),
           (SELECT count((SELECT n FROM t WHERE name = keys.name)) FROM keys),
           (SELECT count(n) FROM t WHERE id = ANY (ARRAY(SELECT id FROM keys)))"""


def test_writers_and_readers_of_text_and_uuids(server, database, cursor):
    cursor.execute("""
        CREATE COLLATION libc (provider = libc, locale = 'C.utf8');
        CREATE TABLE t (name text COLLATE libc PRIMARY KEY, id uuid, n int);
        CREATE INDEX ON t (id DESC)""")
    done = Event()

    def write(session, rng):
        while not done.is_set():
            session.execute(f"""
                INSERT INTO t SELECT {COLUMNS} FROM generate_series(%s, {KEYS}, 11) g
                ON CONFLICT DO NOTHING""", [rng.randrange(11)])

    def empty(session, rng):
        try:
            for _ in range(25):
                low = rng.randrange(KEYS)
                session.execute("DELETE FROM t WHERE n BETWEEN %s AND %s", [low, low + 4000])
                session.execute("VACUUM (INDEX_CLEANUP on, TRUNCATE off) t")
        finally:
            done.set()

    def read(session, rng):
        session.execute("SET enable_seqscan = off; SET jit = off")
        while not done.is_set():
            session.execute(f"SET enable_bitmapscan = {rng.choice(['on', 'off'])}")
            session.execute(WRONG_ANSWERS, [rng.randrange(41)])
            assert len(set(session.fetchone())) == 1

    counted = together(server, database, write, write, empty, read)
    assert counted["lookup_hits"] and counted["index_run_entries"]
    amcheck(cursor, "t")
    cursor.execute("SELECT count(*) - count(DISTINCT n) FROM t")
    assert cursor.fetchone() == (0,)
