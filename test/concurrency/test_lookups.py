"""Hinted lookups stay right while other sessions split, empty, delete and reuse the leaves."""

from threading import Event

import pytest

from crowd import amcheck, together

KEYS = 30_000

# One snapshot serves the lookups and the scan that checks them.
WRONG_ANSWERS = """
    SELECT count(*) FROM (
        SELECT key, (SELECT {column} FROM t WHERE id = key) AS found
        FROM generate_series(%s, {keys}, 7) key OFFSET 0) lookups
    LEFT JOIN (SELECT id + 0 AS key, v, id FROM t OFFSET 0) scan USING (key)
    WHERE found IS DISTINCT FROM scan.{column}"""


@pytest.mark.parametrize("column", ["v", "id"], ids=["index scan", "index-only scan"])
def test_lookups_beside_splits_and_vacuum(server, database, cursor, column):
    cursor.execute(f"""
        CREATE TABLE t (id int PRIMARY KEY, v int);
        CREATE INDEX no_hot_updates ON t (v);
        INSERT INTO t SELECT i, i FROM generate_series(1, {KEYS}, 2) i""")
    done = Event()

    def change(session, rng):
        try:
            for _ in range(60):
                lo = rng.randrange(KEYS)
                span = (lo, lo + rng.choice([50, 3000, 9000]))
                session.execute(rng.choice([
                    "DELETE FROM t WHERE id BETWEEN %s AND %s",
                    "UPDATE t SET v = v + 1 WHERE id BETWEEN %s AND %s",
                    "INSERT INTO t SELECT generate_series(%s, %s), 0 ON CONFLICT DO NOTHING",
                ]), span)
                session.execute(rng.choice(["VACUUM (INDEX_CLEANUP on, TRUNCATE off) t"] * 9
                                           + ["REINDEX INDEX CONCURRENTLY t_pkey"]))
        finally:
            done.set()

    def read(session, rng):
        session.execute("SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off")
        while not done.is_set():
            session.execute(WRONG_ANSWERS.format(column=column, keys=KEYS), [rng.randrange(7)])
            assert session.fetchone() == (0,)

    counted = together(server, database, change, read, read)
    assert counted["lookup_hits"] and counted["lookup_misses"]
    amcheck(cursor, "t")
