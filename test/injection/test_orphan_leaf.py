"""A split that fails leaves a page that looks like a leaf and is in no tree. Nothing may use it.

In each test a session remembers a leaf, which is then deleted and recycled as such an orphan. The
session forgets it if the index's row in pg_class changes, so VACUUM must find its counts right.
"""

import itertools

import psycopg2.errors
import pytest

from injector import Session

PER_LEAF = 366
KEYS = 10 * PER_LEAF
# The keys are multiples of 10. These are the first on three leaves in a row.
LOW, HEIR, SIBLING = (10 * (leaf * PER_LEAF + 1) for leaf in (3, 4, 5))
# The orphan has keys on both sides of this one.
ABSENT = LOW + 2401
COUNTS = "SELECT relpages, reltuples FROM pg_class WHERE oid = 't_pkey'::regclass"


class Index:
    """Works on t_pkey with stock code."""

    def __init__(self, session, persistence=""):
        self.session = session
        session(f"""
            SET seqcache.enabled = off;
            CREATE {persistence} TABLE t (id int PRIMARY KEY, v int);
            CREATE {persistence} TABLE child (id int REFERENCES t)""")

    def append(self, first, last):
        self.session("INSERT INTO t SELECT generate_series(%s, %s, 10), 1", first, last)

    def block_of(self, key):
        [(block,)] = self.session("""
            SELECT block FROM generate_series(1, pg_relation_size('t_pkey') / 8192 - 1) block,
                bt_page_items('t_pkey', block) item
            WHERE item.htid = (SELECT ctid FROM t WHERE id = %s)""", key)
        return block

    def about(self, block, what):
        return self.session(f"SELECT {what} FROM bt_page_stats('t_pkey', %s)", block)[0][0]

    def empty_a_leaf(self):
        self.block, self.heir, self.sibling = map(self.block_of, (LOW, HEIR, SIBLING))
        self.session("DELETE FROM t WHERE id >= %s AND id < %s", LOW, SIBLING - 10)

    def vacuum(self):
        counts = self.session(COUNTS)
        self.session("VACUUM (INDEX_CLEANUP on, TRUNCATE off) t")
        assert self.session(COUNTS) == counts

    def recycle_it_as_an_orphan(self):
        for _ in range(2):
            self.vacuum()
            self.session("SELECT pg_current_xact_id()")
        # The deleted leaf's keys now belong to the next one, which fills up with them.
        keys = itertools.count(LOW, 8)
        while self.about(self.heir, "free_size") >= 16:
            self.session("INSERT INTO t VALUES (%s, 1)", next(keys))
        [(file,)] = self.session("SELECT pg_relation_filenode('t_pkey')::bigint")
        assert self.session.fails([f"INSERT INTO t VALUES ({ABSENT + 1}, 0)"], "read",
                                  file << 32 | self.sibling, 1)
        assert self.about(self.block, "type = 'l' AND live_items > 100")
        assert self.about(self.block, "btpo_prev") == self.heir
        assert self.about(self.heir, "btpo_next") == self.sibling

    def assert_holds(self, key):
        with pytest.raises(psycopg2.errors.UniqueViolation):
            self.session("INSERT INTO t VALUES (%s, 0)", key)
        self.session("SELECT bt_index_check('t_pkey', heapallindexed => true)")


def loaded_index(session, persistence=""):
    index = Index(session, persistence)
    index.append(10, 10 * KEYS)
    index.empty_a_leaf()
    session("ANALYZE t")
    return index


def learn_all_leaves(session):
    before = session.counters()["lookup_hits"]
    session(f"SELECT count((SELECT v FROM t WHERE id = 10 * g)) FROM generate_series(1, {KEYS}) g")
    assert session.counters()["lookup_hits"] > before + KEYS / 2


@pytest.fixture(params=itertools.product(["logged", "unlogged"], ["committed", "in a transaction"]),
                ids=", ".join)
def orphan(request, open_session):
    """A session with a hint that names an orphan, and the index."""
    persistence, state = request.param
    hinted, index = open_session(), loaded_index(open_session(), persistence.removeprefix("logged"))
    hinted("BEGIN")
    learn_all_leaves(hinted)
    if state == "committed":
        hinted("COMMIT; BEGIN")
    index.recycle_it_as_an_orphan()
    return hinted, index


def test_read(orphan):
    hinted, index = orphan
    index.session("INSERT INTO t VALUES (%s, 7)", ABSENT)
    assert hinted("SELECT v FROM t WHERE id = %s", ABSENT) == [(7,)]
    learn_all_leaves(hinted)


def test_write(orphan):
    hinted, index = orphan
    # The first entry shows that the index does not grow at its right end.
    hinted("INSERT INTO t VALUES (15, 0); INSERT INTO t VALUES (%s, 7); COMMIT", ABSENT)
    assert hinted.counters()["index_run_entries"] > 0
    index.assert_holds(ABSENT)


def test_probe(orphan):
    hinted, index = orphan
    index.session("INSERT INTO t VALUES (%s, 7)", ABSENT)
    hinted("INSERT INTO child SELECT %s FROM generate_series(1, 5)", ABSENT)
    assert hinted.counters()["fkey_probes"] > 0


def test_write_to_a_former_rightmost_leaf(open_session):
    writer, index = open_session(), loaded_index(open_session())
    [counts] = index.session(COUNTS)
    index.session("TRUNCATE t CASCADE")
    index.append(10, LOW + 1000)
    index.session("UPDATE pg_class SET relpages = %s, reltuples = %s WHERE oid = %s::regclass",
                  *counts, "t_pkey")
    writer("INSERT INTO t SELECT generate_series(%s, %s, 10), 1", LOW + 1010, LOW + 1100)
    assert writer.counters()["index_appends"] > 0
    index.append(LOW + 1110, 10 * KEYS)
    index.empty_a_leaf()
    index.recycle_it_as_an_orphan()
    writer("INSERT INTO t VALUES (%s, 7)", ABSENT)
    index.assert_holds(ABSENT)


def test_read_on_a_standby(injected_server, open_session):
    """The orphan gets there, with an LSN, in the page image that VACUUM logs."""
    index = loaded_index(open_session())
    with injected_server.standby() as standby:
        standby.catch_up(injected_server)
        hinted = Session(standby)
        learn_all_leaves(hinted)
        index.recycle_it_as_an_orphan()
        [(added,)] = index.session("SELECT count(*) FROM t WHERE id >= %s AND id < %s", LOW, HEIR)
        index.session("DELETE FROM t WHERE id > %s AND id <= %s AND id %% 20 = 0",
                      SIBLING + 10, SIBLING + 10 + 20 * added)
        index.vacuum()
        index.session("INSERT INTO t VALUES (%s, 7)", ABSENT)
        standby.catch_up(injected_server)
        assert hinted("SELECT type FROM bt_page_stats('t_pkey', %s)", index.block) == [("l",)]
        assert hinted("SELECT v FROM t WHERE id = %s", ABSENT) == [(7,)]
        learn_all_leaves(hinted)
        hinted.close()
