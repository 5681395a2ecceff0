"""Sessions that change the same rows at once, beside VACUUM, lose no change and never deadlock.

Each transaction takes its keys in ascending order, so stock cannot deadlock here.
"""

from contextlib import suppress

import pytest
from psycopg2 import errors

from crowd import amcheck, together

KEYS = 3000
COLUMNS = "key int NOT NULL, k int REFERENCES parent, word text, hits int"
TABLES = {
    "one key": f"CREATE TABLE t ({COLUMNS}, PRIMARY KEY (key))",
    "natural key": f"CREATE TABLE t (id bigserial PRIMARY KEY, {COLUMNS}, UNIQUE (key))",
    "partitions": f"CREATE TABLE t ({COLUMNS}, PRIMARY KEY (key)) PARTITION BY RANGE (key);"
    + "".join(f"CREATE TABLE t{low} PARTITION OF t FOR VALUES FROM ({low}) TO ({low + 1000});"
              for low in range(0, KEYS, 1000)),
}

ROWS = "SELECT key, (key + %(salt)s) %% 50 AS k, md5(key || '/%(salt)s') FROM unnest(%(keys)s) key"
UPSERT = f"INSERT INTO t (key, k, word, hits) SELECT *, 1 FROM ({ROWS}) s ON CONFLICT (key) DO"
# Each adds one hit for each row that it reports.
STATEMENTS = [
    *[f"{UPSERT} UPDATE SET k = excluded.k, word = excluded.word, hits = t.hits + 1"] * 3,
    f"{UPSERT} UPDATE SET k = excluded.k, hits = t.hits + 1 WHERE t.k < 25",
    f"{UPSERT} NOTHING",
    f"WITH done AS ({UPSERT} UPDATE SET k = 0, hits = t.hits + 1 RETURNING key) TABLE done",
    f"""MERGE INTO t USING ({ROWS}) s ON t.key = s.key
        WHEN MATCHED THEN UPDATE SET k = s.k, word = md5, hits = hits + 1
        WHEN NOT MATCHED THEN INSERT (key, k, word, hits) VALUES (s.key, s.k, md5, 1)""",
    "UPDATE t SET k = (k + 1) %% 50, hits = hits + 1 WHERE key = ANY (%(keys)s)",
]
IN_KEY_ORDER = ";".join(f"SET enable_{plan} = off"
                        for plan in ("seqscan", "bitmapscan", "hashjoin", "mergejoin"))


@pytest.mark.parametrize("table", TABLES)
def test_same_keys_beside_vacuum(server, database, cursor, table):
    cursor.execute(f"""
        CREATE TABLE parent (id int PRIMARY KEY);
        INSERT INTO parent SELECT generate_series(0, 49);
        {TABLES[table]};
        CREATE INDEX ON t (k);
        CREATE INDEX ON t (word)""")
    hits, finished = [], []

    def write(session, rng):
        session.execute(f"{IN_KEY_ORDER}; SET jit = off")
        session.execute("SET work_mem = %s", [rng.choice(["64kB", "4MB"])])
        try:
            for _ in range(50):
                keys = sorted(rng.sample(range(KEYS), rng.choice([1, 30, 300, 900])))
                statement = rng.choice(STATEMENTS)
                # Only MERGE loses a race for a new key.
                with suppress(*[errors.UniqueViolation] * statement.startswith("MERGE")):
                    session.execute(f"BEGIN; {statement}",
                                    {"keys": keys, "salt": rng.randrange(1000)})
                    if rng.random() < 0.7:
                        hits.append(session.rowcount)
                        session.execute("COMMIT")
                        continue
                session.execute("ROLLBACK")
        finally:
            finished.append(True)

    def sweep(session, rng):
        session.execute(f"{IN_KEY_ORDER}; SET jit = off")
        while len(finished) < 3:
            session.execute("DELETE FROM t WHERE key >= %s RETURNING hits", [rng.randrange(KEYS)])
            hits.append(-sum(count for count, in session))
            session.execute("VACUUM (INDEX_CLEANUP on, TRUNCATE off) t")
            session.execute("SELECT pg_sleep(0.02)")

    counted = together(server, database, write, write, write, sweep)
    cursor.execute(IN_KEY_ORDER)
    for indexed in ("key >= 0", "k >= 0", "word > ''"):
        cursor.execute(f"SELECT coalesce(sum(hits), 0), count(*) - count(DISTINCT key) FROM t"
                       f" WHERE {indexed}")
        assert cursor.fetchone() == (sum(hits), 0)
    for leaf in ["t0", "t1000", "t2000"] if table == "partitions" else ["t"]:
        amcheck(cursor, leaf)
    assert counted["upsert_direct_rows"] and counted["write_set_entries"]
