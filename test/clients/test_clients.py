"""Real client libraries get the right id for each object, directly and through PgBouncer.

Each script in apps/ creates a schema, stores a book for each title that it reads, with the call
that it is given, and prints the ids that its library reported.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psycopg2
import pytest

from books import NUMBERED, TITLES
from tools.system import need, run, scratch_directory, server_user

APPS = Path(__file__).parent / "apps"

# CLIENT_PYTHON names an interpreter that has other releases of the Python clients.
PYTHON = os.environ.get("CLIENT_PYTHON", sys.executable)

BATCHED = [
    ("psycopg", "unnest", "insert_rows"),
    ("psycopg", "copy", "copy_rows"),
    ("psycopg", "copy_binary", "copy_rows"),
    ("psycopg", "copy_reserved", "copy_rows"),
    ("django", "bulk_create", "insert_rows"),
    ("django", "ignore_conflicts", "insert_rows"),
    ("sqlalchemy", "add_all", "insert_rows"),
    ("sqlalchemy", "core_values", "insert_rows"),
    ("active_record", "insert_all", "insert_rows"),
    ("active_record", "insert_all!", "insert_rows"),
]
ROW_BY_ROW = [("psycopg", "executemany"), ("django", "save"), ("active_record", "create!")]
POOLED = [
    ("psycopg", "copy", "copy_rows"),
    ("django", "bulk_create", "insert_rows"),
    ("sqlalchemy", "add_all", "insert_rows"),
    ("active_record", "insert_all", "insert_rows"),
]


@pytest.fixture(scope="module", autouse=True)
def packages():
    need("python3-psycopg", "python3-django", "python3-sqlalchemy", "ruby-activerecord", "ruby-pg",
         "pgbouncer")


@pytest.fixture
def store_books(server, database):
    """Runs an app, checks its ids against the table, and returns the counters."""

    def store(client, call, host=server.host):
        server.query("SELECT seqcache.reset_stats()", dbname=database)
        [app] = APPS.glob(f"with_{client}.*")
        output = run(["/usr/bin/ruby" if app.suffix == ".rb" else PYTHON, app, call],
                     {**server.env(database), "PGHOST": host}, input=json.dumps(TITLES))
        ids = json.loads(output.splitlines()[-1])
        stored = server.query("SELECT id, title FROM book ORDER BY id", dbname=database)
        assert list(zip(ids, TITLES)) == stored == NUMBERED
        return dict(server.query("SELECT counter, value FROM seqcache.stats", dbname=database))

    return store


@pytest.fixture
def pgbouncer(server):
    """The socket directory of a pooler that passes one server connection between all clients."""
    directory = scratch_directory()
    (directory / "pgbouncer.ini").write_text(f"""
[databases]
* = host={server.host} port={server.port} user=postgres
[pgbouncer]
unix_socket_dir = {directory}
listen_port = {server.port}
auth_type = any
pool_mode = transaction
default_pool_size = 1
""")
    with subprocess.Popen(["/usr/sbin/pgbouncer", "--quiet", directory / "pgbouncer.ini"],
                          **server_user()) as process:
        try:
            while not (directory / f".s.PGSQL.{server.port}").exists():
                assert process.poll() is None
                time.sleep(0.05)
            yield str(directory)
        finally:
            process.kill()


@pytest.mark.parametrize("client, call, counter", BATCHED)
def test_bulk_calls_are_batched(store_books, client, call, counter):
    counters = store_books(client, call)
    assert counters[counter] == len(TITLES)
    assert counters["fkey_probes"] + counters["fkey_memo_hits"] == len(TITLES)


@pytest.mark.parametrize("client, call", ROW_BY_ROW)
def test_single_rows_get_appends_and_probes(store_books, client, call):
    counters = store_books(client, call)
    assert counters["insert_rows"] == 0
    assert counters["declined_few_rows"] >= len(TITLES)
    assert counters["index_appends"] > len(TITLES) / 2
    assert counters["fkey_probes"] + counters["fkey_memo_hits"] == len(TITLES)


def test_single_rows_get_appends_from_a_session_s_second_statement(books):
    books.query("INSERT INTO book (title) VALUES ('a')")
    assert "index_appends" not in books.counted()
    books.query("INSERT INTO book (title) VALUES ('b'); INSERT INTO book (title) VALUES ('c')")
    assert books.counted()["index_appends"] == len(["id", "author_id", "title"])


@pytest.mark.parametrize("client, call, counter", POOLED)
def test_through_pgbouncer(store_books, pgbouncer, client, call, counter):
    assert store_books(client, call, host=pgbouncer)[counter] == len(TITLES)


def test_pooled_clients_share_a_backend_but_not_ids_or_rights(server, database, cursor, pgbouncer):
    cursor.execute("CREATE TABLE t (id bigserial PRIMARY KEY, n int)")
    dsn = server.dsn(database)
    with closing(psycopg2.connect(dsn, host=pgbouncer)) as first, \
            closing(psycopg2.connect(dsn, host=pgbouncer)) as second:
        ids, backends = [], set()
        for connection in [first, second] * 5:
            with connection, connection.cursor() as pooled:
                pooled.execute("INSERT INTO t (n) SELECT generate_series(1, 50) RETURNING id")
                ids += [id for (id,) in pooled]
                pooled.execute("SELECT seqcache.currval('t_id_seq'), pg_backend_pid()")
                current, backend = pooled.fetchone()
                assert current == ids[-1]
                backends.add(backend)
                pooled.execute("SELECT seqcache.nextval('t_id_seq')")
                ids += pooled.fetchone()
        assert ids == list(range(1, 511))
        assert len(backends) == 1

        with pytest.raises(psycopg2.errors.InsufficientPrivilege, match="t_id_seq"), second:
            second.cursor().execute("SET LOCAL ROLE pg_monitor")
            second.cursor().execute("SELECT seqcache.nextval('t_id_seq')")
