"""A cancelled statement stops within a few rows, wherever its time goes.

Each generated table gets one expression that is costly for all but its first rows, by when batches
have their full size. Work is the backend's own CPU time, which other processes do not add to.
"""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from psycopg2 import errors

from crowd import counters
from load import INSERT, Load, by_insert_and_copy
from random_table import FIRST_ROW, MEMBER, PRELUDE, first_table

CHEAP_ROWS, COSTLY_ROWS = 4500, 2500
MOST_ROWS_AFTER_THE_SIGNAL = 100


def costly(n):
    """Neither function checks for interrupts."""
    return f"md5(lpad('', CASE WHEN {n} > {FIRST_ROW + CHEAP_ROWS} THEN 500000 ELSE 1 END)) <> ''"


IN_THE_TABLE = {
    "check": f"ALTER TABLE t ADD CHECK ({costly('n')})",
    "generated column": f"ALTER TABLE t ADD slow bool GENERATED ALWAYS AS ({costly('n')}) STORED",
    "index expression": f"CREATE INDEX ON t (({costly('n')}))",
    "index predicate": f"CREATE INDEX ON t (n) WHERE {costly('n')}",
    "unique index": f"CREATE UNIQUE INDEX ON t (n, grp, id, ({costly('n')}))",
    "trigger WHEN": f"CREATE TRIGGER slow AFTER INSERT ON t FOR EACH ROW"
                    f" WHEN (NOT {costly('new.n')}) EXECUTE FUNCTION log_row()",
}
CASES = {
    **by_insert_and_copy(IN_THE_TABLE),
    "source": ("SELECT", f"{INSERT} WHERE {costly('n')}"),
    "RETURNING": ("SELECT", f"{INSERT} RETURNING {costly('n')}"),
    "ON CONFLICT": (IN_THE_TABLE["index expression"], f"{INSERT} ON CONFLICT DO NOTHING"),
    "view": (f"CREATE OR REPLACE VIEW v AS SELECT * FROM t WHERE {costly('n')} WITH CHECK OPTION",
             INSERT.replace("INTO t", "INTO v")),
    "policy": (f"ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY everyone ON t USING (true);"
               f" CREATE POLICY slow ON t AS RESTRICTIVE USING ({costly('n')})",
               f"SET LOCAL ROLE {MEMBER}; {INSERT}"),
}


@pytest.fixture(scope="module", autouse=True)
def member(server):
    server.query(f"CREATE ROLE {MEMBER}")


def cpu_used(cursor):
    stat = Path(f"/proc/{cursor.connection.get_backend_pid()}/stat").read_text()
    user, system = stat.rpartition(")")[2].split()[11:13]
    return int(user) + int(system)


def cpu_for(cursor, sql):
    before = cpu_used(cursor)
    cursor.execute(sql)
    return cpu_used(cursor) - before


@pytest.mark.parametrize("case", CASES)
def test_work_after_the_signal(server, cursor, case):
    ddl, statement = CASES[case]

    def batched(table):
        if statement.startswith("COPY"):
            return table.copy_is_batched and not (table.partition_column and "TRIGGER" in ddl)
        return not table.deferrable_index

    table = first_table(case, server.installation.major, batched, triggers=False)
    for sql in (PRELUDE, *table.ddl, ddl):
        cursor.execute(sql)
    file = server.directory / "rows"
    statement = statement.format(names=Load.of(table, 1).names, file=file)

    allowed = cpu_for(cursor, f"SELECT count({costly(f'g + {FIRST_ROW + CHEAP_ROWS}')})"
                              f" FROM generate_series(1, {MOST_ROWS_AFTER_THE_SIGNAL}) g")
    cursor.execute(Load.of(table, CHEAP_ROWS).stored(file))
    cheap_part = cpu_for(cursor, f"BEGIN; {statement}; ROLLBACK")
    cursor.execute(Load.of(table, CHEAP_ROWS + COSTLY_ROWS).stored(file))
    counted = counters(cursor)

    signal_at = cpu_used(cursor) + cheap_part + allowed // 2
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(cursor.execute, statement)
        while cpu_used(cursor) < signal_at and not running.done():
            time.sleep(0.002)
        os.kill(cursor.connection.get_backend_pid(), signal.SIGINT)
        signalled = cpu_used(cursor)  # If this is read late, it only counts less.
        with pytest.raises(errors.QueryCanceled):
            running.result()
    rows_worth = (cpu_used(cursor) - signalled) / allowed * MOST_ROWS_AFTER_THE_SIGNAL
    moved = counters(cursor) - counted
    assert moved["insert_statements"] + moved["copy_statements"] == 1, moved
    assert rows_worth <= MOST_ROWS_AFTER_THE_SIGNAL
