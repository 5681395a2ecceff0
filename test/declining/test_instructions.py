"""Work that gains nothing from seqcache costs at most 3% more instructions than in stock.

Each kind of statement runs on generated tables, in a session with the library and in one without,
each in its own copy of the database. Callgrind counts the backend's instructions.
"""

import re
from contextlib import ExitStack, closing

import pytest

from bench import callgrind
from bench.job import WITHIN_3_PERCENT
from load import INSERT, Load
from random_table import FIRST_ROW, MEMBER, PRELUDE, first_table
from tools.server import Server

SETTINGS = {"fsync": "off", "autovacuum": "off", "jit": "off", "checkpoint_timeout": "1d",
            "max_parallel_workers_per_gather": 0, "max_locks_per_transaction": 256,
            "search_path": "trial, public"}
HELD_ROWS, WARM_UP, TIMES = 1000, 10, 40

# Options for the generator. Its triggers are left out: their cost would hide the library's.
SHAPES = {"plain": {}, "wide": {"padding": 80}, "partitions": {"leaves": 60},
          "indexes": {}, "deferred key": {}}
# What else the table of a shape must have.
WANTED = {
    "plain": lambda table: len(table.columns) < 8 and not table.parents,
    "indexes": lambda table: "".join(table.ddl).count("INDEX") >= 8,
    "deferred key": lambda table: re.search("FOREIGN KEY.*DEFERRED", "\n".join(table.ddl)),
}

# The body of a loop over i, a number that no row has yet. `source` holds rows for all of them.
VALUES = "INSERT INTO t ({names}) VALUES "
FROM_SOURCE = INSERT + " WHERE n"
UPSERT = " ON CONFLICT ({key}) DO UPDATE SET touched = 1"
KINDS = {
    "one row": VALUES + "{rows[0]}",
    "two rows": VALUES + "{rows[0]}, {rows[1]}",
    "five rows": VALUES + "{rows[0]}, {rows[1]}, {rows[2]}, {rows[3]}, {rows[4]}",
    "a row that is rolled back": VALUES + "{rows[0]}; ROLLBACK",
    "no row from a query": FROM_SOURCE + " = -i",
    "one row from a query": FROM_SOURCE + " = i",
    "a volatile source": FROM_SOURCE + " IN (i, i + 1, i + 2) AND opaque(n)",
    "an insert inside WITH": f"WITH w AS ({FROM_SOURCE} = i RETURNING 1) SELECT 1 INTO x FROM w",
    "an upsert of no rows": FROM_SOURCE + " = -i" + UPSERT,
    "an upsert of one row": FROM_SOURCE + " = i" + UPSERT,
    "an update of no rows": "UPDATE t SET touched = 1 WHERE i < 0",
    "a merge of one row": "MERGE INTO t USING (SELECT * FROM source WHERE n = i) s ON false WHEN"
                          " NOT MATCHED THEN INSERT ({names}) VALUES ({names})",
    "a table of one row": "CREATE TABLE model AS SELECT i; DROP TABLE model",
    "a cursor": "IF i = low THEN DECLARE c CURSOR FOR SELECT n FROM t;"
                " BEGIN FOR r IN c LOOP END LOOP; END; END IF",
}
# The same for rows that the table holds. They are found through an index on n.
CHANGES = {
    "an update of one row": "UPDATE t SET touched = touched + 1 WHERE n = i",
    "an update of five rows": "UPDATE t SET touched = touched + 1 WHERE n BETWEEN i AND i + 4",
    "a merge that updates one row": "MERGE INTO t USING (SELECT) s ON n = i WHEN MATCHED THEN"
                                    " UPDATE SET touched = touched + 1",
    "an upsert that updates one row": "INSERT INTO t ({with_id}) OVERRIDING SYSTEM VALUE"
                                      " SELECT {with_id} FROM t WHERE n = i" + UPSERT,
    "a delete of one row": "DELETE FROM t WHERE n = i + 500",
}
STRIDE = 5  # numbers for each turn of a loop
SPAN = STRIDE * (WARM_UP + TIMES)  # and for each kind


def set_up(table):
    """The table, some rows, and a procedure for each kind of statement."""
    everything = Load.of(table, HELD_ROWS + SPAN * (len(KINDS) + 1))
    rows = [everything.row(f"(i + {k})") for k in range(STRIDE)]
    yield from (PRELUDE, *table.ddl)
    yield f"""
        CREATE FUNCTION opaque(int) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN true; END';
        CREATE TABLE source AS {everything.query()};
        CREATE UNIQUE INDEX ON source (n);
        INSERT INTO t ({everything.names}) {Load.of(table, HELD_ROWS).query()}"""
    parts = {"names": everything.names, "rows": rows, "key": table.conflict_target,
             "with_id": everything.names + ", id" * (not table.key.value)}
    for name, body in (KINDS | CHANGES).items():
        yield f"""
            CREATE PROCEDURE "{name}"(low int, times int) LANGUAGE plpgsql AS $$
            DECLARE x int;
            BEGIN FOR i IN low .. low + times * {STRIDE} - 1 BY {STRIDE} LOOP
                {body.format(**parts)};
            END LOOP; END $$"""
    yield "VACUUM ANALYZE"


@pytest.fixture(scope="module")
def tables(installation):
    def table_of(shape):
        def suits(table):
            return (table.conflict_target and not table.deferrable_index
                    and "seqcache." not in "".join(table.ddl)  # A call would load the library.
                    and not table.refers_to_itself and WANTED.get(shape, bool)(table)
                    and bool(table.partition_column) == (shape == "partitions"))

        return first_table(shape, installation.major, suits, triggers=False, **SHAPES[shape])

    return {shape: table_of(shape) for shape in SHAPES}


@pytest.fixture(scope="module")
def counting_server(installation, tables):
    with Server(installation, SETTINGS) as server:
        server.query(f"CREATE ROLE {MEMBER}")
        for shape, table in tables.items():
            server.query(f'CREATE DATABASE "stock {shape}"')
            with closing(server.connect(f"stock {shape}")) as connection:
                for statement in ("CREATE EXTENSION seqcache", *set_up(table)):
                    connection.cursor().execute(statement)
            server.query(f'CREATE DATABASE "seqcache {shape}" TEMPLATE "stock {shape}"')
        server.stop()
        callgrind.start(server)
        yield server


def connect(stack, server, shape):
    """Cursors of new sessions: stock's and seqcache's."""
    cursors = []
    for side, library in (("stock", ""), ("seqcache", "seqcache")):
        options = f"-c session_preload_libraries={library}"
        cursors.append(stack.enter_context(
            closing(server.connect(f"{side} {shape}", options=options))).cursor())
    return cursors


def speed(server, cursors, statement):
    """Stock's instructions for the statement, over seqcache's."""
    counts = []
    for cursor, enabled in zip(cursors, (None, "on")):
        # In one request: between two, a backend reports its statistics if the clock says so.
        cursor.execute(f"DO $$ BEGIN PERFORM pg_postmaster_start_time(); {statement}; COMMIT;"
                       " PERFORM pg_conf_load_time(); END $$")
        counts.append(callgrind.take_count(server))
        cursor.execute("SELECT current_setting('seqcache.enabled', true)")
        assert cursor.fetchone() == (enabled,)
    print(f"stock: {counts[0]} instructions, seqcache: {counts[1]}")
    return counts[0] / counts[1]


@pytest.fixture(scope="module", params=SHAPES)
def sessions(request, counting_server):
    with ExitStack() as stack:
        yield connect(stack, counting_server, request.param)


def speed_of_kind(server, cursors, kind, low):
    for cursor in cursors:
        cursor.execute(f'CALL "{kind}"({low}, {WARM_UP})')
    return speed(server, cursors, f'CALL "{kind}"({low + WARM_UP * STRIDE}, {TIMES})')


@pytest.mark.parametrize("kind", KINDS)
def test_statement(counting_server, sessions, kind):
    low = FIRST_ROW + HELD_ROWS + 1 + SPAN * list(KINDS).index(kind)
    assert speed_of_kind(counting_server, sessions, kind, low) >= WITHIN_3_PERCENT


@pytest.mark.parametrize("kind", CHANGES)
def test_change(counting_server, sessions, kind):
    for cursor in sessions:
        cursor.execute("CREATE INDEX IF NOT EXISTS by_number ON t (n); SET enable_seqscan = off")
    ratio = speed_of_kind(counting_server, sessions, kind, FIRST_ROW + 1)
    for cursor in sessions:
        cursor.execute("RESET enable_seqscan")
    assert ratio >= WITHIN_3_PERCENT


@pytest.mark.parametrize("shape", ["plain", "partitions"])
def test_small_copy_in_a_new_session(counting_server, tables, shape):
    load = Load.of(tables[shape], 10, lo=2 * FIRST_ROW)
    file = counting_server.directory / "rows"
    counting_server.query(f"COPY ({load.query()}) TO '{file}'", dbname=f"stock {shape}")
    with ExitStack() as stack:
        cursors = connect(stack, counting_server, shape)
        statement = f"COPY t ({load.names}) FROM '{file}'"
        assert speed(counting_server, cursors, statement) >= WITHIN_3_PERCENT


def test_planted_cost_is_caught(counting_server):
    """The second session is given 5% more to do."""
    with ExitStack() as stack:
        cursors = connect(stack, counting_server, "plain")
        statement = "PERFORM sum(g) FROM generate_series(1, current_setting('my.rows')::int) g"
        for cursor, rows in zip(cursors, (20_000, 21_000)):
            cursor.execute(f"SET my.rows = {rows}; DO $$ BEGIN {statement}; END $$")
        assert 0.94 < speed(counting_server, cursors, statement) < WITHIN_3_PERCENT
