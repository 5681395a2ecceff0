"""Scans, VACUUM, serializable transactions and other writers, while whole leaves are added."""

from concurrent.futures import ThreadPoolExecutor

import psycopg2.errors
import pytest

from leaves import FULL, KEPT, PAGES

# With so many keys, the last of two leaves is full.
LOADED = KEPT + FULL


@pytest.mark.parametrize("order", ["ASC", "DESC"])
@pytest.mark.parametrize("fetched", [5, LOADED - 5])
def test_a_scan_in_progress(session, open_session, order, fetched):
    session.create()
    session.load(1, LOADED)
    reader = open_session()
    reader(f"BEGIN; DECLARE keys SCROLL CURSOR FOR SELECT k FROM t ORDER BY k {order}")
    rows = reader(f"FETCH {fetched} keys")
    with session.adding_leaves(5):
        session.load(LOADED + 1, 3000)
    rows += reader("FETCH ALL keys")
    assert rows == sorted([(k,) for k in range(1, LOADED + 1)], reverse=order == "DESC")
    assert reader("FETCH BACKWARD ALL keys") == rows[::-1]


def test_vacuum_follows_items_to_a_block_that_it_has_passed(primary, session, open_session):
    last = 8 * KEPT + FULL
    session.create()
    session.load(1, last)
    session("DELETE FROM t WHERE k <= %s", 4 * KEPT)
    for _ in range(2):
        session("VACUUM t")
        session("SELECT pg_current_xact_id()")
    session("DELETE FROM t WHERE k > %s", last - 20)

    # An index-only scan keeps its leaf pinned, and VACUUM waits there.
    reader, janitor = open_session(), open_session()
    reader(f"BEGIN; DECLARE keys CURSOR FOR SELECT k FROM t WHERE k > {6 * KEPT + 9}; FETCH keys")
    with ThreadPoolExecutor() as pool:
        vacuum = pool.submit(janitor, "VACUUM (INDEX_CLEANUP on, TRUNCATE off) t")
        try:
            primary.wait_until("SELECT count(*) = 1 FROM pg_stat_activity "
                               "WHERE wait_event = 'BufferPin'")
            with session.adding_leaves():
                session.load(last + 1, last + 20)
            added = session.value(f"SELECT blkno FROM {PAGES} WHERE type = 'l' AND btpo_next = 0")
            assert added < 6
        finally:
            reader("COMMIT")
        vacuum.result()
    # Each leaf but the last has a high key.
    entries = session.value(f"SELECT sum(live_items - 1) + 1 FROM {PAGES} WHERE type = 'l'")
    assert entries == last - 4 * KEPT
    session.assert_keys([*range(4 * KEPT + 1, last - 19), *range(last + 1, last + 21)])


class Skew:
    """Two serializable transactions. The reader has seen no key above 5000, and has written a row
    that the writer has missed. So the writer fails if it adds such a key."""

    def __init__(self, open_session, unique):
        self.reader, self.writer = open_session(), open_session()
        self.reader.create(unique)
        self.reader.load(1, LOADED)
        self.reader("DROP TABLE IF EXISTS other; CREATE TABLE other (v int)")
        self.reader("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT v FROM t WHERE k > 5000")
        self.writer("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT FROM other")
        self.reader("INSERT INTO other VALUES (1)")


@pytest.fixture(params=["UNIQUE", ""], ids=["unique", "plain"])
def skew(request, open_session):
    return Skew(open_session, request.param)


def test_a_split_conflicts_with_a_reader(skew):
    with skew.writer.adding_leaves():
        skew.writer.load(5001, 5020)
    assert skew.writer.counted("index_appends") == 20
    skew.reader("COMMIT")
    with pytest.raises(psycopg2.errors.SerializationFailure):
        skew.writer("COMMIT")


def test_a_conflict_leaves_no_page_behind(skew):
    pages = skew.reader.pages()
    skew.reader("COMMIT")
    with pytest.raises(psycopg2.errors.SerializationFailure):
        skew.writer.load(5001, 5020)
    assert skew.reader.pages() == pages


@pytest.mark.parametrize("key", [5001, 0])
def test_new_leaves_inherit_predicate_locks(skew, session, key):
    with session.adding_leaves(5):
        session.load(LOADED + 1, 3000)
    skew.writer.load(key, key)
    skew.reader("COMMIT")
    if key > 5000:
        with pytest.raises(psycopg2.errors.SerializationFailure):
            skew.writer("COMMIT")
    else:
        skew.writer("COMMIT")


def test_writers_beside_vacuum_and_scans(session, open_session):
    """Wide entries make splits frequent, also of inner pages. VACUUM removes rolled-back rows."""
    rounds, rows = 24, 300
    session("""
        DROP TABLE IF EXISTS t;
        CREATE TABLE t (k serial, v int, pad char(200) DEFAULT '');
        CREATE UNIQUE INDEX i ON t (k, pad);
        CREATE INDEX plain ON t (k) INCLUDE (pad)""")

    def write(writer):
        for i in range(rounds):
            writer(f"BEGIN; INSERT INTO t (v) SELECT generate_series(1, {rows})")
            writer("COMMIT" if i % 2 else "ROLLBACK")
        return writer.counted("index_whole_leaves")

    def scan(reader):
        [(backward, forward, count)] = reader("""
            SELECT array(SELECT k FROM t ORDER BY k DESC, pad DESC),
                array(SELECT k FROM t ORDER BY k),
                (SELECT count(*) FROM t WHERE ctid > '(0,0)')""")
        assert backward[::-1] == forward == sorted(set(forward))
        assert len(forward) == count and count % rows == 0
        return count

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, open_session()) for _ in range(2)]

        def meanwhile(work, other):
            while not all(writer.done() for writer in writers):
                work(other)

        others = [pool.submit(meanwhile, work, open_session())
                  for work in (scan, lambda janitor: janitor("VACUUM (INDEX_CLEANUP on) t"))]
        assert sum(writer.result() for writer in writers) > rounds
        for other in others:
            other.result()
    assert scan(session) == rounds * rows
    session.check()
    session("SELECT bt_index_parent_check('plain', true, true)")
