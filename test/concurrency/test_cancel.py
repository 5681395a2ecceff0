"""A statement that is cancelled in mid-flight leaves no row, and a session that still works."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg2 import errors

from crowd import amcheck, counters

ENDLESS = {
    "insert": "INSERT INTO t (k) SELECT generate_series(1, 2000000000)",
    "on conflict": "INSERT INTO t (k) SELECT generate_series(1, 2000000000) ON CONFLICT DO NOTHING",
    "copy": "COPY t (k) FROM PROGRAM 'seq 2000000000'",
}


@pytest.mark.parametrize("statement", ENDLESS)
def test_cancel(server, database, cursor, statement):
    cursor.execute("""
        CREATE TABLE parent (id int PRIMARY KEY);
        INSERT INTO parent VALUES (1);
        CREATE TABLE t (id bigserial PRIMARY KEY, k int, parent int DEFAULT 1 REFERENCES parent);
        CREATE INDEX ON t (hashint4(k))""")
    cursor.execute("BEGIN; INSERT INTO t (k) SELECT generate_series(-100, -1); SAVEPOINT s")
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(cursor.execute, ENDLESS[statement])
        try:
            server.wait_until("SELECT pg_relation_size('t') > 2e6", dbname=database)
        finally:
            cursor.connection.cancel()
        with pytest.raises(errors.QueryCanceled):
            running.result()
    cursor.execute("ROLLBACK TO s; INSERT INTO t (k) SELECT generate_series(-200, -101); COMMIT")

    cursor.execute("SELECT count(*), max(k), max(id) = currval('t_id_seq') FROM t")
    assert cursor.fetchone() == (200, -1, True)
    counted = counters(cursor)
    assert counted["insert_statements"] + counted["copy_statements"] == 3
    assert cursor.connection.notices == []  # such as a warning about a leaked pin
    cursor.execute("VACUUM t")
    amcheck(cursor, "t")
