"""Monitoring and auditing extensions see the same statements in either load order."""

import io
import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from tools.system import ToolError, need

STATEMENTS = [
    "INSERT INTO child (parent) SELECT n % 5 + 1 FROM generate_series(1, 500) n",
    "INSERT INTO child (parent) VALUES (1), (2), (3), (4), (5) RETURNING id",
    "INSERT INTO child (parent) SELECT id FROM parent ON CONFLICT DO NOTHING",
    "INSERT INTO child (parent) VALUES (1)",
]
COPY = "COPY child (parent) FROM STDIN"


def advice_on(server, table, role="NONE"):
    return server.query(f"SET ROLE {role}; SELECT advice FROM seqcache.describe_table(%s)",
                        [table])[0][0]


def seen_by_pg_stat_statements(server):
    server.query("CREATE EXTENSION pg_stat_statements")
    seen = server.query("""SELECT calls, rows, wal_records > 0 FROM pg_stat_statements
                           WHERE query ~ '^(INSERT INTO|COPY) child' ORDER BY rows""")
    assert seen == [(1, rows, True) for rows in (1, 5, 5, 300, 500)]


def seen_by_auto_explain(server):
    plans = re.findall(r"Query Text: (.*)\n\s*Insert on child .*rows=(\d+)[.0]* loops=1\)\n"
                       r"(?:.*Conflict.*\n|.*Tuples.*\n)*.*rows=(\d+)[.0]* loops=1\)",
                       server.log())
    assert plans == list(zip(STATEMENTS, ["0", "5", "0", "0"], ["500", "5", "5", "1"]))


def seen_by_pgaudit(server):
    audited = re.findall(r'AUDIT: SESSION,\d+,1,WRITE,\w+,TABLE,public.child,"?(.*?)"?,<not log',
                         server.log())
    assert audited == [*STATEMENTS, COPY]


EXTENSIONS = {
    "pg_stat_statements": ({}, seen_by_pg_stat_statements),
    "auto_explain": ({"auto_explain.log_min_duration": 0, "auto_explain.log_analyze": "on"},
                     seen_by_auto_explain),
    "pgaudit": ({"pgaudit.log": "write", "pgaudit.log_relation": "on"}, seen_by_pgaudit),
}


@pytest.fixture(scope="module")
def pgaudit(installation):
    """Adds Debian's pgaudit to the private installation, unless that came with one."""
    library = installation.pkglibdir / "pgaudit.so"
    if not library.exists():
        if not installation.postgres.is_debians:
            pytest.skip("pgaudit is not installed for this server")
        need(f"postgresql-{installation.major}-pgaudit")
        shutil.copy(Path(installation.postgres.config["PKGLIBDIR"], library.name), library)


@pytest.mark.parametrize("seqcache_first", [True, False], ids=["seqcache_first", "seqcache_last"])
@pytest.mark.parametrize("other", EXTENSIONS)
def test_sees_every_statement(request, start_server, counters, other, seqcache_first):
    if other == "pgaudit":
        request.getfixturevalue("pgaudit")
    settings, check_seen = EXTENSIONS[other]
    order = f"seqcache, {other}" if seqcache_first else f"{other}, seqcache"
    server = start_server(shared_preload_libraries=order, **settings)
    server.query("""CREATE EXTENSION seqcache;
                    CREATE TABLE parent (id int PRIMARY KEY);
                    INSERT INTO parent SELECT generate_series(1, 5);
                    CREATE TABLE child (id bigserial PRIMARY KEY, parent int REFERENCES parent)""")
    server.query("SELECT seqcache.reset_stats()")
    with closing(server.connect()) as connection, connection.cursor() as cursor:
        for statement in STATEMENTS:
            cursor.execute(statement)
        cursor.copy_expert(COPY, io.StringIO("1\n" * 300))

    check_seen(server)
    counted = counters(server)
    assert counted["insert_rows"] == 510
    copy_batched = seqcache_first or other != "pgaudit"
    assert (counted["copy_rows"], counted["declined_earlier_hook"]) == (
        (300, 0) if copy_batched else (0, 1))
    assert advice_on(server, "child") == ([] if copy_batched else [
        "COPY: library pgaudit was loaded before seqcache and must see each COPY; list seqcache "
        "first in shared_preload_libraries, where both work"])


def test_statistics_are_the_same_in_either_order(start_server, counters):
    server = start_server()
    server.query("""CREATE EXTENSION pg_stat_statements; CREATE EXTENSION seqcache;
                    CREATE TABLE t (n int CHECK (n > 0))""")
    seen = []
    for libraries in ["", "seqcache, {}", "{}, seqcache", "auto_explain, {}, seqcache"]:
        order = (libraries or "{}").format("pg_stat_statements")
        server.restart({"shared_preload_libraries": order,
                        "pg_stat_statements.track": "all", "pg_stat_statements.save": "off"})
        server.query("""SELECT 1; COPY t FROM PROGRAM 'seq 500'; SELECT 2;
                        COPY t FROM PROGRAM 'seq 20' WHERE tableoid > 0;
                        CREATE TEMP TABLE made AS SELECT generate_series(1, 700);
                        DO $$ BEGIN FOR i IN 1..3 LOOP COPY t FROM PROGRAM 'seq 30'; END LOOP;
                        END $$""")
        with pytest.raises(Exception, match="check constraint"):
            server.query("COPY t FROM PROGRAM 'seq 0 9'")
        seen.append(server.query("""SELECT query, toplevel, calls, rows, wal_records > 0
                                    FROM pg_stat_statements ORDER BY 1, 2"""))
        if libraries:
            counted = counters(server)
            assert counted["copy_rows"] >= 590 and counted["create_table_rows"] == 700
    assert ("COPY t FROM PROGRAM 'seq 500'", True, 1, 500, True) in seen[0]
    assert seen[1:] == [seen[0]] * 3


def test_beside_a_library_that_must_be_loaded_first(installation, start_server, counters):
    installation.postgres.build_library(Path(__file__).with_name("goes_first.c"),
                                        installation.pkglibdir / "goes_first.so")
    server = start_server()
    server.query("CREATE EXTENSION seqcache; CREATE TABLE sharded (n int); CREATE TABLE t (n int)")
    for libraries in ["seqcache, goes_first", "goes_first, seqcache",
                      '"$libdir/seqcache", goes_first, pg_stat_statements',
                      "goes_first, pg_stat_statements, seqcache"]:
        server.restart({"shared_preload_libraries": libraries})
        with closing(server.connect()) as connection, connection.cursor() as cursor:
            cursor.execute("COPY sharded FROM PROGRAM 'seq 100'")
            assert cursor.rowcount == 42
            cursor.execute("INSERT INTO t SELECT generate_series(1, 100)")
        assert server.query("TABLE sharded") == []
        counted = counters(server)
        assert (counted["insert_rows"], counted["declined_earlier_hook"]) == (100, 1)
        # No order is asked for, and the name is only for roles that may read the list.
        for role, name in [("NONE", "library goes_first"),
                           ("pg_write_all_data", "another library")]:
            assert advice_on(server, "t", role) == [
                f"COPY: {name} was loaded before seqcache and must see each COPY; INSERT is not "
                "affected"]

    with pytest.raises(ToolError, match='could not access file "missing"'):
        server.restart({"shared_preload_libraries": "seqcache, missing"})


def test_a_library_that_fails_still_stops_the_server(installation, start_server):
    installation.postgres.build_library(Path(__file__).with_name("fails_once.c"),
                                        installation.pkglibdir / "fails_once.so")
    with pytest.raises(ToolError, match="fails_once is badly configured"):
        start_server(shared_preload_libraries="seqcache, fails_once")
