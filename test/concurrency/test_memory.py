"""A backend's memory does not grow with the number or the size of a statement's rows."""

import re
from contextlib import closing
from pathlib import Path

import pytest

from crowd import counters
from tools.server import PRELOAD, Server

MB = 1024 * 1024


@pytest.fixture(scope="module")
def lean_server(installation):
    # Shared memory counts toward a backend's peak once touched, so even the small load fills it.
    settings = {"shared_buffers": "4MB", "wal_buffers": "256kB", "work_mem": "1MB", "jit": "off",
                "fsync": "off", "autovacuum": "off", **PRELOAD}
    with Server(installation, settings) as server:
        server.query("""
            CREATE EXTENSION seqcache;
            CREATE UNLOGGED TABLE parent (id int PRIMARY KEY);
            INSERT INTO parent SELECT generate_series(1, 600000)""")
        yield server


def peak(server, table, statement, counter):
    """The most bytes resident in a new backend that runs the statement on this counter's path."""
    server.query(f"DROP TABLE IF EXISTS t; CREATE UNLOGGED TABLE t {table}")
    with closing(server.connect()) as connection, connection.cursor() as cursor:
        cursor.execute(statement)
        status = Path(f"/proc/{connection.get_backend_pid()}/status").read_text()
        assert counters(cursor)[counter] > 0
    return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) * 1024


KEYED = "(id bigserial PRIMARY KEY, k int)"
INSERT = "INSERT INTO t (k) SELECT generate_series(1, {})"

# Half of the numbers up to {} are in it. Its rows are wide enough to fill the shared buffers.
HALF_FULL = """(id int PRIMARY KEY, k int, body text DEFAULT repeat('x', 100));
    INSERT INTO t SELECT i, i FROM generate_series(1, {}, 2) i;
    CREATE INDEX ON t (k); CREATE INDEX ON t (hashint4(k)); ANALYZE t"""
NUMBERS = "SELECT i, -i FROM generate_series(1, {}) i"

# A tenth of a backend is about 2 MB, so each case would show a leak of a few bytes a row.
GROWING = {
    "insert": (KEYED, INSERT, 400_000, "insert_rows"),
    "copy": (KEYED, "COPY t (k) FROM PROGRAM 'seq {}'", 200_000, "copy_rows"),
    "on conflict": (KEYED, INSERT + " ON CONFLICT DO NOTHING", 60_000, "insert_rows"),
    "pending entries": (f"{KEYED}; CREATE INDEX ON t (hashint4(k)); CREATE INDEX ON t ((k::text))",
                        INSERT, 60_000, "index_run_entries"),
    "distinct parents": ("(k int REFERENCES parent)", INSERT, 60_000, "fkey_probes"),
    "upsert": (HALF_FULL, f"INSERT INTO t {NUMBERS} ON CONFLICT (id) DO UPDATE SET k = excluded.k",
               25_000, "upsert_direct_rows"),
    "merge": (HALF_FULL, f"SET enable_hashjoin = off; MERGE INTO t USING ({NUMBERS}) s ON id = i"
              " WHEN MATCHED THEN UPDATE SET k = -i WHEN NOT MATCHED THEN INSERT VALUES (i, -i)",
              25_000, "write_set_entries"),
    "update": (HALF_FULL, "UPDATE t SET k = -k", 50_000, "write_set_entries"),
    "inside WITH": (KEYED, f"WITH added AS ({INSERT} RETURNING *) SELECT count(*) FROM added",
                    80_000, "insert_rows"),
    "create table as": ("()", f"DROP TABLE t; CREATE UNLOGGED TABLE t AS {NUMBERS}",
                        100_000, "create_table_rows"),
}


@pytest.mark.parametrize("case", GROWING)
def test_ten_times_the_rows(lean_server, case):
    table, statement, rows, counter = GROWING[case]

    def peaks(first, counter):
        return (peak(lean_server, table.format(count), first + statement.format(count), counter)
                for count in (rows, rows * 10))

    small, large = peaks("", counter)
    if large > small * 1.1:
        # Stock itself keeps some 30 bytes for each row that an upsert updates.
        stock_small, stock_large = peaks("SET seqcache.enabled = off;", "declined_switched_off")
        assert large - (stock_large - stock_small) <= small * 1.1


@pytest.mark.parametrize("statement, counter", [
    ("INSERT INTO t (body) SELECT repeat(i::text, {size} / 3) FROM generate_series(100, 299) i",
     "insert_rows"),
    ("COPY t (body) FROM PROGRAM 'seq -f %0{size}g 200'", "copy_rows"),
], ids=["insert", "copy"])
def test_rows_of_a_megabyte(lean_server, statement, counter):
    table = "(id bigserial PRIMARY KEY, body text); CREATE INDEX ON t (length(body))"
    narrow, wide = (peak(lean_server, table, statement.format(size=size), counter)
                    for size in (3, MB))
    assert wide - narrow < 32 * MB
