"""On generated tables, a backend's private memory grows with the rows no faster than stock's."""

import re
from contextlib import closing
from pathlib import Path

import pytest

from crowd import counters
from load import COPY, INSERT, Load, by_insert_and_copy
from random_table import MEMBER, PRELUDE, first_table
from tools.server import PRELOAD, Server

KB, MB = 1024, 1024 * 1024
FEW_ROWS, MANY_ROWS = 10_000, 60_000
NOISE = 512 * KB  # So a leak of a dozen bytes a row shows.


@pytest.fixture(scope="module")
def lean_server(installation):
    # All that work_mem limits is at its limit after a few rows.
    settings = {"work_mem": "64kB", "jit": "off", "fsync": "off", "autovacuum": "off",
                "search_path": "trial, public", **PRELOAD}
    with Server(installation, settings) as server:
        server.query(f"CREATE EXTENSION seqcache; CREATE ROLE {MEMBER}")
        yield server


def peak(server, table, ddl, statement, rows, enabled=True):
    """The most private memory of a new backend that runs the statement."""
    load, file = Load.of(table, rows), server.directory / "rows"
    server.query(";".join([PRELUDE, *table.ddl, ddl, load.stored(file)]))
    with closing(server.connect()) as connection, connection.cursor() as cursor:
        cursor.execute(f"SET seqcache.enabled = {enabled}")
        cursor.execute(statement.format(names=load.names, file=file))
        status = Path(f"/proc/{connection.get_backend_pid()}/status").read_text()
        counted = counters(cursor)
    assert counted["insert_rows"] + counted["copy_rows"] >= rows * enabled / 2, +counted
    kb = {name: int(size) for name, size in re.findall(r"Vm(\w+):\s+(\d+) kB", status)}
    # Shared mappings never shrink, so what the address space has lost since its peak was private.
    return (kb["Peak"] - kb["Size"] + kb["Data"]) * KB


def growth(server, table, ddl, statement, enabled=True):
    few, many = (peak(server, table, ddl, statement, rows, enabled)
                 for rows in (FEW_ROWS, MANY_ROWS))
    return many - few


def table_for(server, name, statement, wanted=lambda table: True):
    def suits(table):
        batched = table.copy_is_batched if statement == COPY else not table.deferrable_index
        return batched and not table.refers_to_itself and wanted(table)

    return first_table(name, server.installation.major, suits, triggers=False)


def routed_by(type_):
    """A stored key of variable length may have to be unpacked before it can be hashed."""
    return lambda table: (table.partition_column == "id" and table.key.value
                          and table.key.base_type == type_ and not table.parents)


MANY = {
    "any table, INSERT": (INSERT, lambda table: True),
    "any table, COPY": (COPY, lambda table: True),
    "ON CONFLICT": (INSERT + " ON CONFLICT DO NOTHING", lambda table: table.unique_numbers),
    "foreign keys": (INSERT, lambda table: len(table.parents) == 2),
    "routed by a number": (INSERT, routed_by("numeric")),
    "routed by text": (COPY, routed_by("text")),
}


@pytest.mark.parametrize("case", MANY)
def test_six_times_the_rows(lean_server, case):
    statement, wanted = MANY[case]
    arguments = lean_server, table_for(lean_server, case, statement, wanted), "", statement
    ours = growth(*arguments)
    # Stock's own queue of AFTER triggers grows.
    assert ours <= NOISE or ours <= growth(*arguments, enabled=False) + NOISE


def test_planted_leak_is_caught(lean_server):
    """A row in the queue of AFTER triggers takes a dozen bytes, and so stands for a leak."""
    table = table_for(lean_server, "leak", INSERT, lambda table: not table.parents)
    leak = """
        CREATE FUNCTION idle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
        CREATE TRIGGER leak AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION idle()"""
    assert growth(lean_server, table, leak, INSERT) > NOISE


# Ways for a narrow row to bring 100 kB with it, after it has been read.
LARGE = "lpad('', 100000 + n % 2)"
BROUGHT = {
    "generated column": f"ALTER TABLE t ADD large text GENERATED ALWAYS AS ({LARGE}) STORED",
    "default": "ALTER TABLE t ADD large text DEFAULT lpad(random()::text, 100000)",
    "check": f"ALTER TABLE t ADD CHECK ({LARGE} <> '')",
    "index expression": f"CREATE INDEX ON t (length({LARGE}))",
    "unique index": f"CREATE UNIQUE INDEX ON t (n, grp, id, length({LARGE}))",
    "index predicate": f"CREATE INDEX ON t (n) WHERE {LARGE} <> ''",
}
LARGE_ROWS = {
    **by_insert_and_copy(BROUGHT),
    "RETURNING": ("", f"{INSERT} RETURNING length({LARGE})"),
    "source": ("", f"{INSERT} WHERE {LARGE} <> ''"),
}


@pytest.mark.parametrize("case", LARGE_ROWS)
def test_rows_that_bring_much_with_them(lean_server, case):
    ddl, statement = LARGE_ROWS[case]
    # So few rows do not pay for examining many partitions.
    table = table_for(lean_server, case, statement, lambda table: table.leaves == 2)
    assert peak(lean_server, table, ddl, statement, 800) < 24 * MB
