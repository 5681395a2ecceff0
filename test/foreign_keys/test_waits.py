"""While a foreign-key check waits, its backend pins no more than stock's does."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from tools.server import PRELOAD

PARENTS = [f"parent_{number}" for number in range(10)]
ROWS = f"SELECT {', '.join('i' for _ in PARENTS)} FROM generate_series(1, 50) i"
LOADS = {
    "batch": f"INSERT INTO child {ROWS}",
    "copy": f"COPY child FROM PROGRAM 'seq 50 | sed \"s/.*/{','.join('&' * 10)}/\"' (FORMAT csv)",
    "queue": f"WITH w AS (INSERT INTO child {ROWS}) SELECT",
}
HOLDS = {
    "row": f"SELECT FROM {PARENTS[-1]} WHERE id = 40 FOR UPDATE",
    "table": f"LOCK {PARENTS[-1]} IN EXCLUSIVE MODE",
}


def create_tables(server, database):
    for parent in PARENTS:
        # A scan of an unlogged index keeps its leaf pinned.
        server.query(f"""CREATE UNLOGGED TABLE {parent} (id int PRIMARY KEY);
                         INSERT INTO {parent} SELECT generate_series(1, 50)""", dbname=database)
    columns = ", ".join(f"{parent} int REFERENCES {parent}" for parent in PARENTS)
    server.query(f"""CREATE UNLOGGED TABLE child ({columns}, id serial PRIMARY KEY);
                     CREATE INDEX ON child (parent_0)""", dbname=database)


def load(server, database, statement):
    """Returns the number of probes."""
    with closing(server.connect(database)) as connection, connection.cursor() as cursor:
        cursor.execute(statement.replace("child", f"child ({', '.join(PARENTS)})"))
        cursor.execute("SELECT session_value FROM seqcache.stats WHERE counter = 'fkey_probes'")
        return cursor.fetchone()[0]


def wait_for_waiters(server, number):
    server.wait_until("SELECT count(*) = %s FROM pg_locks WHERE NOT granted", [number])


@pytest.mark.parametrize("hold", HOLDS)
@pytest.mark.parametrize("form", LOADS)
def test_other_parents_can_be_frozen(server, database, cursor, form, hold):
    """VACUUM FREEZE waits for every pin, and deadlock detection cannot see that wait."""
    create_tables(server, database)
    cursor.execute(f"CREATE EXTENSION pg_buffercache; COMMIT; BEGIN; {HOLDS[hold]}")
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(load, server, database, LOADS[form])
        try:
            wait_for_waiters(server, 1)
            pinned = server.query("""
                SELECT relname FROM pg_buffercache b JOIN pg_class c USING (relfilenode)
                WHERE pinning_backends > 0 AND relname ~ '^(parent_[0-8]|child)'
                    AND relkind <> 'S'""",
                                  dbname=database)
            assert pinned == [("child",)]
            server.client("psql", "-Xc", f"VACUUM (FREEZE) {PARENTS[0]}", dbname=database)
        finally:
            cursor.execute("ROLLBACK")
        assert loading.result() >= 490


def test_sixteen_waiting_writers_in_a_megabyte_of_buffers(start_server):
    server = start_server(shared_buffers="1MB", autovacuum="off", **PRELOAD)
    server.query("CREATE EXTENSION seqcache")
    create_tables(server, "postgres")
    # Each writer's parents are on pages of their own, except in the last table.
    for parent in PARENTS:
        server.query(f"INSERT INTO {parent} SELECT generate_series(51, 17000)")
    with ExitStack() as stack:
        pool = stack.enter_context(ThreadPoolExecutor(16))
        holder = stack.enter_context(closing(server.connect()))
        holder.cursor().execute(f"BEGIN; {HOLDS['row']}")
        writers = []
        for number in range(1, 17):
            own_keys = f"i + {number * 1000}, " * 9
            statement = f"INSERT INTO child SELECT {own_keys} i FROM generate_series(1, 50) i"
            writers.append(pool.submit(load, server, "postgres", statement))
            server.wait_until("SELECT count(*) = %s OR %s FROM pg_locks WHERE NOT granted",
                              [number, any(writer.done() for writer in writers)])
        holder.cursor().execute("ROLLBACK")
        assert min(writer.result() for writer in writers) >= 490
