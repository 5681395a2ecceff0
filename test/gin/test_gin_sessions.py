"""GIN indexes beside other sessions, on a standby and after a crash."""

import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg2.errors
import pytest

from searchable import SETUP, Session
from tools.server import PRELOAD
from tools.system import run

either_way = pytest.mark.parametrize(
    "options", ["gin_pending_list_limit = 64", "fastupdate = off"], ids=["list", "no list"])
NO_LIBRARY = {"shared_preload_libraries": ""}


@either_way
def test_writers_beside_vacuum_and_a_reader(open_session, options):
    session = open_session("lexemes")
    session.make_source(4000)
    session.create("t", options)
    session("UPDATE source SET v = v || '0 zz'")
    done = threading.Event()

    def write(first, is_ours):
        own = open_session("lexemes")
        own(f"SET seqcache.enabled = {is_ours}")
        for _ in range(6):
            own(f"DELETE FROM t WHERE n BETWEEN {first} AND {first + 999}")
            # Neighbours in the loop want some of the same keys.
            for start in range(first, first + 1000, 100):
                own(f"""INSERT INTO t SELECT * FROM source WHERE n BETWEEN {start} AND {start + 130}
                        ORDER BY n ON CONFLICT DO NOTHING""")
        return own.entries()

    def tidy():
        own = open_session()
        while not done.wait(0.02):
            own("VACUUM (INDEX_CLEANUP ON) t")
            own("SELECT gin_clean_pending_list('t_gin')")

    def read():
        own = open_session()
        own("SET enable_seqscan = off; SET enable_indexonlyscan = off")
        while not done.wait(0.005):
            [(found, rows)] = own(
                "SELECT (SELECT count(*) FROM t WHERE v @@ '0 & zz'), count(v) FROM t")
            assert found == rows

    with ThreadPoolExecutor(6) as pool:
        others = [pool.submit(tidy), pool.submit(read)]
        try:
            writers = [pool.submit(write, 1 + 1000 * i, i > 0) for i in range(4)]
            assert [writer.result() > 0 for writer in writers] == [False, True, True, True]
        finally:
            done.set()
        for other in others:
            other.result()
    session.assert_sound("t")


@either_way
@pytest.mark.parametrize("gin_first", [True, False])
def test_withdrawn_row_leaves_no_entry(server, database, open_session, options, gin_first):
    """Row 50 loses the race for its key. VACUUM then gives its address to another row."""
    session, loader, first_block, second_block = (open_session() for _ in range(4))
    indexes = ["CREATE UNIQUE INDEX ON t (gate); CREATE UNIQUE INDEX ON t (n)",
               f"CREATE INDEX ON t USING gin (v) WITH ({options})"]
    session("CREATE TABLE t (n int, gate int, v int[]);" + ";".join(indexes[::1 - 2 * gin_first]))
    first_block("BEGIN; INSERT INTO t VALUES (-1, 50)")
    second_block("BEGIN; INSERT INTO t VALUES (-2, 52)")

    def wait_for(blocker):
        pids = [[blocker.connection.get_backend_pid()], loader.connection.get_backend_pid()]
        server.wait_until("SELECT %s = pg_blocking_pids(%s)", pids, dbname=database)

    with ThreadPoolExecutor(1) as pool:
        try:
            load = pool.submit(loader, """
                INSERT INTO t SELECT n, n, ARRAY[n] FROM generate_series(1, 60) n
                ON CONFLICT (n) DO NOTHING""")
            wait_for(first_block)
            session("INSERT INTO t VALUES (50, -50)")
            first_block("ROLLBACK")
            wait_for(second_block)
            session("VACUUM (INDEX_CLEANUP ON) t")
            reused = session("INSERT INTO t VALUES (101), (102) RETURNING ctid")
        finally:
            first_block("ROLLBACK")
            second_block("ROLLBACK")
        load.result()
    assert ("(0,52)",) in reused
    assert loader.entries() > 50
    assert session("SET enable_seqscan = off; SELECT n FROM t WHERE v && '{49,50,51}'") == [
        (49,), (51,)]


@either_way
def test_serializable_conflict(open_session, options):
    """Each transaction adds rows that the other's search would have found."""
    first, second = open_session(), open_session()
    first.create("t", options)
    for session, word in [(first, "a"), (second, "b")]:
        session("SET enable_seqscan = off; BEGIN ISOLATION LEVEL SERIALIZABLE")
        assert session(f"SELECT n FROM t WHERE v @> '{{{word}}}'") == []
    first("INSERT INTO t SELECT n, '{b}' FROM generate_series(1, 100) n")
    second("INSERT INTO t SELECT n, '{a}' FROM generate_series(101, 200) n")
    first("COMMIT")
    with pytest.raises(psycopg2.errors.SerializationFailure):
        second("COMMIT")
    assert first.entries() == 0
    assert first.value("SELECT session_value FROM seqcache.stats WHERE counter = 'insert_rows'") > 0


@either_way
def test_index_that_is_being_built(server, database, open_session, options):
    session, builder, reader = open_session(), open_session(), open_session()
    session.make_source(3000)
    session("CREATE TABLE t (LIKE source)")
    session.load("t", 1, 1000)
    reader("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    with ThreadPoolExecutor(1) as pool:
        try:
            build = pool.submit(
                builder, f"CREATE INDEX CONCURRENTLY t_gin ON t USING gin (v) WITH ({options})")
            server.wait_until("""SELECT phase = 'waiting for old snapshots'
                                 FROM pg_stat_progress_create_index""", dbname=database)
            session.load("t", 1001, 3000)
        finally:
            reader("COMMIT")
        build.result()
    assert session.entries() > 2000
    session.assert_sound("t")


@either_way
def test_standby_and_crash(start_server, options):
    """Replay compares each page with the primary's."""
    primary = start_server(**PRELOAD, wal_consistency_checking="gin", wal_keep_size="1GB")
    primary.query(SETUP)
    session = Session(primary.connect(), "trigrams")
    session.make_source(3000)
    session.create("t", options)
    with primary.standby(NO_LIBRARY) as standby:
        [(start,)] = primary.query("SELECT pg_current_wal_insert_lsn()")
        for first in range(1, 2000, 400):
            session.load("t", first, first + 379)
            session.load("t", first + 380, first + 399)
        [(end,)] = primary.query("SELECT pg_current_wal_flush_lsn()")
        records = run([primary.bindir / "pg_waldump", "-p", primary.data / "pg_wal", "-s", start,
                       "-e", end])
        assert "desc: FPI " in records
        assert ("DELETE_LISTPAGE" in records) == ("limit" in options)
        assert session.entries() > 20000
        standby.catch_up(primary)
        Session(standby.connect(), "trigrams").assert_sound("t")
    session("BEGIN")
    session.load("t", 2001, 2500)
    primary.query("CREATE TABLE flushes_the_wal ()")
    primary.crash()
    primary.configure(NO_LIBRARY)
    primary.start()
    recovered = Session(primary.connect(), "trigrams")
    recovered.assert_sound("t")
    recovered("VACUUM t")
    recovered.load("t", 2001, 3000)
    recovered.assert_sound("t")


def test_wal_ends_in_a_clean_up(start_server):
    """Entries are then in both the tree and the list, and the next clean-up moves them again."""
    primary = start_server(**PRELOAD, wal_keep_size="1GB")
    primary.query(SETUP)
    session = Session(primary.connect())
    session.make_source(3000)
    session.create("t", "gin_pending_list_limit = 64")
    session.load("t", 1, 400)
    copy = primary.standby()
    [(start,)] = primary.query("SELECT pg_current_wal_insert_lsn()")
    session.load("t", 401, 3000)
    [(end,)] = primary.query("SELECT pg_current_wal_flush_lsn()")
    records = run([primary.bindir / "pg_waldump", "-p", primary.data / "pg_wal", "-r", "Gin",
                   "-s", start, "-e", end]).splitlines()
    removal = next(record for record in records if "DELETE_LISTPAGE" in record)
    copy.configure({"recovery_target_lsn": removal.split("lsn: ")[1].split(",")[0],
                    "recovery_target_inclusive": "off", "recovery_target_action": "promote"})
    with copy:
        copy.wait_until("SELECT NOT pg_is_in_recovery()")
        recovered = Session(copy.connect())
        assert recovered.pending_pages("t") > 1
        recovered.assert_sound("t")
        recovered.load("t", 401, 3000)
        assert recovered.entries() > 3000
        recovered.assert_sound("t")
