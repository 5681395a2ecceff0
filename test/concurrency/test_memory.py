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

# A tenth of a backend is about 2 MB, so each case would show a leak of a few bytes a row.
GROWING = {
    "insert": (KEYED, INSERT, 400_000, "insert_rows"),
    "copy": (KEYED, "COPY t (k) FROM PROGRAM 'seq {}'", 200_000, "copy_rows"),
    "on conflict": (KEYED, INSERT + " ON CONFLICT DO NOTHING", 60_000, "insert_rows"),
    "pending entries": (f"{KEYED}; CREATE INDEX ON t (hashint4(k)); CREATE INDEX ON t ((k::text))",
                        INSERT, 60_000, "index_run_entries"),
    "distinct parents": ("(k int REFERENCES parent)", INSERT, 60_000, "fkey_probes"),
}


@pytest.mark.parametrize("case", GROWING)
def test_ten_times_the_rows(lean_server, case):
    table, statement, rows, counter = GROWING[case]
    small, large = (peak(lean_server, table, statement.format(count), counter)
                    for count in (rows, rows * 10))
    assert large <= small * 1.1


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
