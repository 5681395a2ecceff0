"""Checks lock the partitions of a parent that stock locks, so DDL meets the same deadlocks."""

from contextlib import closing

import pytest

SCHEMA = """
    CREATE TABLE parent (id int PRIMARY KEY) PARTITION BY RANGE (id);
    CREATE TABLE parent_a PARTITION OF parent FOR VALUES FROM (0) TO (100);
    CREATE TABLE parent_b PARTITION OF parent FOR VALUES FROM (100) TO (200) PARTITION BY HASH (id);
    CREATE TABLE parent_b0 PARTITION OF parent_b FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE parent_b1 PARTITION OF parent_b FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    CREATE TABLE parent_rest PARTITION OF parent DEFAULT;
    INSERT INTO parent SELECT generate_series(0, 299);
    ANALYZE parent;
    CREATE TABLE child (k int REFERENCES parent)"""

# Filling the server's caches takes an AccessShareLock here and there, beside a stronger lock.
LOCKS = """
    SELECT relname, mode FROM pg_locks JOIN pg_class c ON c.oid = relation
    WHERE pid = pg_backend_pid() AND relname ~ '^parent' AND relkind IN ('r', 'p')
        AND mode <> 'AccessShareLock' ORDER BY 1, 2"""


def rows(keys, count):
    return f"INSERT INTO child SELECT {keys} FROM generate_series(1, {count}) i"


SESSIONS = {
    "few rows": ["INSERT INTO child VALUES (1), (2), (3)", "INSERT INTO child VALUES (150)"],
    "many keys": [rows("i", 50), rows("i", 3)],
    "one key": [rows("1", 50), rows("1", 1)],
    "queued": [f"WITH w AS ({rows('1', 50)}) SELECT", "INSERT INTO child VALUES (1)"],
    "single rows": [rows("i", 3), *["INSERT INTO child VALUES (1)"] * 8],
    "nulls": [rows("NULL", 50), rows("i", 3)],
    "after DDL": [rows("i", 50), "ALTER TABLE parent_a SET (fillfactor = 90)",
                  "INSERT INTO child VALUES (1), (2), (3)", rows("1", 50)],
}


def locks_taken(server, database, statements, options):
    """Each statement's locks, in a transaction of its own, and the checks that skipped a query."""
    with closing(server.connect(database, options=options)) as connection:
        cursor = connection.cursor()
        taken = []
        for statement in statements:
            cursor.execute(f"BEGIN; {statement}; {LOCKS}")
            taken.append(cursor.fetchall())
            cursor.execute("COMMIT")
        cursor.execute("""SELECT sum(session_value) FROM seqcache.stats
                          WHERE counter IN ('fkey_probes', 'fkey_memo_hits')""")
        return taken, cursor.fetchone()[0]


@pytest.mark.parametrize("setting", ["plan_cache_mode=auto", "plan_cache_mode=force_custom_plan",
                                     "plan_cache_mode=force_generic_plan",
                                     "enable_partition_pruning=off"])
@pytest.mark.parametrize("session", SESSIONS)
def test_same_locks(server, database, session, setting):
    server.query(SCHEMA, dbname=database)
    ours, skipped = locks_taken(server, database, SESSIONS[session], f"-c {setting}")
    stock = locks_taken(server, database, SESSIONS[session], f"-c {setting} -c seqcache.enabled=0")
    assert (ours, 0) == stock
    assert skipped > 0


def test_same_locks_where_no_probe_is_allowed(server, database):
    server.query(SCHEMA, dbname=database)
    options = r"-c default_transaction_isolation=repeatable\ read"
    ours, skipped = locks_taken(server, database, SESSIONS["one key"], options)
    stock = locks_taken(server, database, SESSIONS["one key"], f"{options} -c seqcache.enabled=0")
    assert (ours, 0) == stock
    assert skipped > 0
