"""The reader's memory, and what it reports of its progress."""

import re
from contextlib import closing
from pathlib import Path

import pytest

from tools.server import PRELOAD, Server
from twin_loads import FILE

# Shared memory counts toward a backend's peak once touched, so even the small load fills it.
LEAN = {"shared_buffers": "2MB", "wal_buffers": "256kB", "jit": "off", "fsync": "off", **PRELOAD}


@pytest.fixture(scope="module")
def lean_server(installation):
    with Server(installation, LEAN) as server:
        server.query("""
            CREATE EXTENSION seqcache;
            CREATE UNLOGGED TABLE t (n int, amount numeric, note text, extra jsonb)""")
        yield server


def peak(server, data, clause="", enabled="on"):
    """The most kB resident in a new backend that loads the data, and its declined lines."""
    path = server.write_file("input", data)
    with closing(server.connect()) as connection, connection.cursor() as cursor:
        cursor.execute(f"SET seqcache.enabled = {enabled}")
        cursor.execute(f"COPY t FROM '{path}' (FORMAT csv) {clause}")
        status = Path(f"/proc/{connection.get_backend_pid()}/status").read_text()
        cursor.execute("SELECT session_value FROM seqcache.stats"
                       " WHERE counter = 'copy_lines_declined'")
        return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]), cursor.fetchone()[0]


@pytest.mark.parametrize("clause", ["", "WHERE n = 0"], ids=["kept", "dropped"])
def test_memory_is_flat(lean_server, clause):
    line = b'1,2.50,"a ""quoted"" note of some length","{""a"": 1}"\n'
    (small, _), (large, declined) = (peak(lean_server, line * rows, clause)
                                     for rows in (30_000, 300_000))
    assert 0 < declined < 1000
    assert large < small * 1.05


def test_long_line_takes_no_more_memory_than_in_stock(lean_server):
    data = b"1,2,short,\n" * 5 + b"1,2," + b"x" * 30_000_000 + b",\n"
    ours, declined = peak(lean_server, data)
    stock, _ = peak(lean_server, data, enabled="off")
    assert declined == 2
    assert ours < stock * 1.02


@pytest.mark.parametrize("source", [FILE, [7], [8192]], ids=str)
def test_progress(twins, source):
    table = """
        CREATE TEMP TABLE t (n int, note text);
        CREATE FUNCTION pg_temp.tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            RAISE NOTICE '%', (SELECT (bytes_processed, tuples_processed)
                               FROM pg_stat_progress_copy);
            RETURN NULL;
        END $$;
        CREATE TRIGGER tell AFTER INSERT ON t EXECUTE FUNCTION pg_temp.tell()"""
    with twins.counting() as counts:
        outcome = twins.load("COPY t FROM STDIN", b"1\tnote\n" * 20_000, source, table)
    assert outcome.notices == ["NOTICE:  (140000,20000)\n"]
    assert counts["rows"] == 20_000 and counts["lines_declined"] <= 3
