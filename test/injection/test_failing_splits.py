"""Each read, file extension and allocation fails in turn while whole leaves are added.

Some of the failures fall between a split and its downlink. None may leave a rightmost page that has
items and is in no tree, since hints trust such a page.
"""

import psycopg2.errors
import pytest

from injector import ANYWHERE

# Five of these keys fill a page, so the failing load splits inner pages and the root too.
KEY = "to_char(g, '000') || repeat('x', 1400)"
HELD, FAILING, AFTER = range(1, 15), range(15, 45), range(101, 121)
PAGES = "generate_series(1, pg_relation_size('i') / 8192 - 1) block"
LEAF, INCOMPLETE_SPLIT = 1, 128


def insert(numbers):
    return f"INSERT INTO t SELECT {KEY}, g FROM generate_series({numbers[0]}, {numbers[-1]}) g"


def create(session, unique):
    session(f"""
        CREATE TABLE t (k text, n int);
        ALTER TABLE t ALTER k SET STORAGE plain;
        CREATE {unique} INDEX i ON t (k)""")


def pages(session):
    """(flags, right link) of each page that has items. A failed extension can leave a new page."""
    return session(f"""
        WITH used AS MATERIALIZED (
            SELECT block FROM {PAGES}, page_header(get_raw_page('i', block)) WHERE lower > 24)
        SELECT btpo_flags, btpo_next FROM used, bt_page_stats('i', block)""")


def lacks_a_downlink(session):
    return any(flags & LEAF and flags & INCOMPLETE_SPLIT for flags, _ in pages(session))


def check(session, numbers):
    assert sum(flags & LEAF and right == 0 for flags, right in pages(session)) == 1
    session("SELECT bt_index_parent_check('i', heapallindexed => true, rootdescend => true)")
    assert session("SELECT n FROM t ORDER BY k DESC") == [(n,) for n in reversed(numbers)]


def events(session, kind):
    """For allocations, the first and the last at each place."""
    for _ in range(2):
        session(f"TRUNCATE t; {insert(HELD)}")
        before = session.counters()["index_whole_leaves"]
        places = session.places([insert(FAILING)], kind)
    assert session.counters()["index_whole_leaves"] >= before + 6
    if kind != "allocation":
        return [(ANYWHERE, nth + 1) for nth in range(len(places))]
    return sorted({(place, nth) for place in places for nth in (1, places.count(place))})


def failures(session, kind):
    """Yields after each failure."""
    for place, nth in events(session, kind):
        session(f"TRUNCATE t; {insert(HELD)}")
        if session.fails([insert(FAILING)], kind, place, nth):
            yield


@pytest.mark.parametrize("kind, unique", [("read", "UNIQUE"), ("extension", "UNIQUE"),
                                          ("extension", ""), ("allocation", "UNIQUE")])
def test_loading_goes_on(open_session, kind, unique):
    session, other = open_session(), open_session()
    create(session, unique)
    interrupted = []
    for _ in failures(session, kind):
        check(other, HELD)
        interrupted.append(lacks_a_downlink(other))
        session(insert(AFTER[:10]))
        other(insert(AFTER[10:]))
        assert not lacks_a_downlink(other)
        check(other, [*HELD, *AFTER])
    # The descent has already read the pages that the downlink needs.
    assert interrupted and any(interrupted) == (kind != "read")


def test_crash_before_the_downlink(injected_server, open_session):
    session = open_session()
    create(session, "UNIQUE")
    next(True for _ in failures(session, "extension") if lacks_a_downlink(session))
    # The commit flushes the WAL.
    session("CREATE TABLE flushed ()")
    injected_server.crash()
    injected_server.start()

    session = open_session()
    assert lacks_a_downlink(session)
    check(session, HELD)
    with pytest.raises(psycopg2.errors.UniqueViolation):
        session(insert(HELD[-1:]))
    session("VACUUM t")
    session(insert(AFTER))
    assert session.counters()["index_whole_leaves"] > 0 and not lacks_a_downlink(session)
    check(session, [*HELD, *AFTER])
