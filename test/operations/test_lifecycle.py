"""Setting up, dumping, failing over and leaving, in the order that docs/operations.md gives."""

from contextlib import closing

import psycopg2
import pytest

from tools.installation import Installation
from tools.server import PRELOAD, Server
from tools.system import ToolError

SCHEMA = """
    CREATE TABLE parent (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text);
    CREATE TABLE child (id bigserial PRIMARY KEY,
                        parent int REFERENCES parent DEFERRABLE INITIALLY DEFERRED);
    CREATE INDEX ON child (parent);
    INSERT INTO parent (name) SELECT md5(n::text) FROM generate_series(1, 100) n"""
LOAD = "INSERT INTO child (parent) SELECT n % 100 + 1 FROM generate_series(1, 5000) n"
OWN_DEFAULT = "ALTER TABLE child ALTER id SET DEFAULT seqcache.nextval('child_id_seq')"
CONTENTS = "SELECT * FROM child JOIN parent ON parent.id = child.parent ORDER BY child.id"


@pytest.fixture(scope="module")
def bare(installation):
    """The same PostgreSQL without any of seqcache's files."""
    return Installation(installation.postgres)


def assert_carries_on(server, rows, dbname="postgres"):
    """The indexes are sound, the next id follows the last, and the foreign key holds."""
    server.query("""CREATE EXTENSION amcheck;
                    SELECT bt_index_parent_check(indexrelid, true) FROM pg_index
                    WHERE indrelid IN ('parent'::regclass, 'child'::regclass)""", dbname=dbname)
    [(count, last)] = server.query("SELECT count(*), max(id) FROM child", dbname=dbname)
    [(new,)] = server.query("INSERT INTO child (parent) VALUES (1) RETURNING id", dbname=dbname)
    assert count == rows and new > last
    with pytest.raises(psycopg2.errors.ForeignKeyViolation):
        server.query("INSERT INTO child (parent) VALUES (0)", dbname=dbname)


@pytest.mark.parametrize("setting", [None, "shared_preload_libraries", "session_preload_libraries"])
def test_create_extension_says_how_to_preload(start_server, setting):
    server = start_server(**{setting: "seqcache"} if setting else {})
    with closing(server.connect()) as connection:
        connection.cursor().execute("CREATE EXTENSION seqcache")
        assert len(connection.notices) == (0 if setting else 1)
        assert all("shared_preload_libraries" in notice for notice in connection.notices)


@pytest.mark.parametrize("format", ["plain", "custom"])
def test_dump_and_restore(server, database, cursor, start_server, counters, tmp_path, format):
    cursor.execute(f"{SCHEMA}; {OWN_DEFAULT}; {LOAD}")
    dump = tmp_path / "dump"
    server.client("pg_dump", "--format", format, "--file", dump, dbname=database)
    target = start_server(**PRELOAD)
    if format == "plain":
        target.client("psql", "-X", "-v", "ON_ERROR_STOP=1", "--file", dump)
    else:
        target.client("pg_restore", "--exit-on-error", "--jobs", "2", "--dbname", "postgres", dump)
    assert counters(target)["copy_rows"] == 5100
    assert target.query(CONTENTS) == server.query(CONTENTS, dbname=database)
    assert target.query("SELECT count(*), count(problem) FROM seqcache.sequences") == [(2, 0)]
    assert_carries_on(target, 5000)


def test_restore_where_seqcache_is_not_installed(server, database, cursor, bare, tmp_path):
    cursor.execute(f"{SCHEMA}; {LOAD}")
    dump, contents = tmp_path / "dump", tmp_path / "contents"
    server.client("pg_dump", "--format", "custom", "--file", dump, dbname=database)
    entries = server.client("pg_restore", "--list", dump).splitlines(keepends=True)
    contents.write_text("".join(entry for entry in entries if "seqcache" not in entry))
    with Server(bare) as target:
        target.client("pg_restore", "--exit-on-error", "-L", contents, "-d", "postgres", dump)
        assert target.query(CONTENTS) == server.query(CONTENTS, dbname=database)
        assert_carries_on(target, 5000)


def test_drop_extension_under_a_working_session(server, database, cursor):
    cursor.execute(f"{SCHEMA}; {LOAD}")
    cursor.execute(f"BEGIN; {LOAD}")  # Its deferred checks are still to run.
    with pytest.raises(psycopg2.errors.LockNotAvailable):
        server.query("SET lock_timeout = '100ms'; DROP EXTENSION seqcache", dbname=database)
    cursor.execute("COMMIT")
    server.query("DROP EXTENSION seqcache", dbname=database)
    cursor.execute(LOAD)
    with pytest.raises(psycopg2.errors.ForeignKeyViolation):
        cursor.execute("INSERT INTO child (parent) VALUES (0)")
    cursor.execute("DROP SCHEMA IF EXISTS seqcache")  # Fails unless it is empty.
    assert_carries_on(server, 15000, database)


def test_a_default_that_calls_seqcache_blocks_the_drop(cursor):
    cursor.execute(f"{SCHEMA}; {OWN_DEFAULT}")
    with pytest.raises(psycopg2.errors.DependentObjectsStillExist, match="id of table child"):
        cursor.execute("DROP EXTENSION seqcache")
    cursor.execute("ALTER TABLE child ALTER id SET DEFAULT nextval('child_id_seq')")
    cursor.execute("DROP EXTENSION seqcache")


def test_removal(installation, counters):
    own = Installation(installation.postgres)
    own.install_extension()
    with Server(own, PRELOAD) as server:
        server.query(f"CREATE EXTENSION seqcache; {SCHEMA}; {LOAD}")
        assert counters(server)["insert_rows"] == 5100
        server.query("DROP EXTENSION seqcache; DROP SCHEMA seqcache")
        server.restart({"shared_preload_libraries": ""})
        own.postgres.make("uninstall", f"DESTDIR={own.root}")
        assert not list(own.root.rglob("seqcache*"))
        server.restart()
        assert_carries_on(server, 5000)


def test_failover_to_a_standby_without_the_files(start_server, bare):
    primary = start_server(**PRELOAD)
    primary.query(f"CREATE EXTENSION seqcache; {SCHEMA}")
    standby = Server(bare, primary=primary)
    with pytest.raises(ToolError, match='could not access file "seqcache"'):
        standby.start()
    standby.configure({"shared_preload_libraries": ""})
    with standby:
        primary.query(LOAD)
        standby.catch_up(primary)
        standby.promote()
        assert_carries_on(standby, 5000)
        standby.query("DROP EXTENSION seqcache")


def test_getting_back_in_when_a_setting_names_the_missing_library(bare):
    with Server(bare) as server:
        server.query("ALTER ROLE postgres SET session_preload_libraries = seqcache")
        with pytest.raises(psycopg2.OperationalError, match='could not access file "seqcache"'):
            server.connect()
        with closing(server.connect(options="-c session_preload_libraries=")) as connection:
            connection.cursor().execute("ALTER ROLE postgres RESET session_preload_libraries")
        assert server.query("SHOW session_preload_libraries") == [("",)]
