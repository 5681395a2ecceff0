"""A statement's list of checks does not grow with its rows, however their keys are spread."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

SCHEMA = """
    CREATE TABLE parent (id int PRIMARY KEY);
    INSERT INTO parent SELECT generate_series(0, 4000);
    CREATE TABLE child (k int REFERENCES parent)"""

KEYS = {
    "distinct": "i",
    "scattered": "abs(hashint4(i)) % 4000",
    "between nulls": "CASE WHEN i % 2 = 0 THEN i END",
    "between repeats": "i % 2 * i",
}


def bytes_before_checks(server, database, holder, keys, rows):
    """What the executor holds once all rows are in, and the first check waits for the parent."""
    statement = f"INSERT INTO child SELECT {keys} FROM (SELECT generate_series(1, {rows}) i) s"
    with closing(server.connect(database, options="-c work_mem=64kB")) as connection:
        pid = connection.get_backend_pid()
        holder.execute("BEGIN; LOCK parent")
        with ThreadPoolExecutor(1) as pool:
            pool.submit(connection.cursor().execute, statement)
            try:
                server.wait_until("SELECT count(*) = 1 FROM pg_locks WHERE NOT granted")
                server.query(f"SELECT pg_log_backend_memory_contexts({pid})")
                server.wait_until("SELECT pg_read_file(%s) ~ %s",
                                  [str(server.log_file), rf"\[{pid}\] LOG:  Grand total"])
            finally:
                connection.cancel()
        holder.execute("ROLLBACK")
    [used] = re.findall(rf"\[{pid}\] .* ExecutorState: .* (\d+) used", server.log())
    return int(used)


@pytest.mark.parametrize("keys", KEYS)
def test_ten_times_the_rows(server, database, cursor, keys):
    cursor.execute(SCHEMA)
    few, many = (bytes_before_checks(server, database, cursor, KEYS[keys], rows)
                 for rows in (30_000, 300_000))
    assert many - few < 20_000
