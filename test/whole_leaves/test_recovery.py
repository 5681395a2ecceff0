"""A server without the library recovers whole leaves, wherever the WAL ends."""

import re

import psycopg2.errors
import pytest

from leaves import EXTENSIONS, FULL, KEPT
from tools.server import PRELOAD
from tools.system import run

NO_LIBRARY = {"shared_preload_libraries": ""}


def splits_of_leaves(server, start):
    """The LSN of each one since then."""
    [(end,)] = server.query("SELECT pg_current_wal_flush_lsn()")
    records = run([server.bindir / "pg_waldump", "-p", server.data / "pg_wal", "-r", "Btree",
                   "-s", start, "-e", end])
    return re.findall(r"lsn: (\S+), .* SPLIT_R level:? 0", records)


@pytest.mark.parametrize("nth", [0, 2], ids=["old items moved", "no item moved"])
def test_wal_ends_before_the_downlink(primary, session, open_session, nth):
    committed = KEPT + FULL
    session.create()
    session.load(1, committed)
    copy = primary.standby(NO_LIBRARY)
    start = session.value("SELECT pg_current_wal_insert_lsn()")
    with session.adding_leaves(6):
        session.load(committed + 1, committed + 6 * KEPT)
    splits = splits_of_leaves(primary, start)
    assert len(splits) == 6
    copy.configure({"recovery_target_lsn": splits[nth], "recovery_target_action": "promote"})
    with copy:
        copy.wait_until("SELECT NOT pg_is_in_recovery()")
        recovered = open_session(copy)
        assert recovered.incomplete_splits() == 1
        recovered.assert_keys(range(1, committed + 1))
        with pytest.raises(psycopg2.errors.UniqueViolation):
            recovered.load(committed, committed)
        recovered.load(committed + 1, 4000)
        assert recovered.incomplete_splits() == 0
        recovered.assert_keys(range(1, 4001))


@pytest.mark.parametrize("settings", [
    pytest.param({}, id="page images"),
    pytest.param({"full_page_writes": "off"}, id="no page images"),
    pytest.param({"wal_level": "minimal", "max_wal_senders": 0, "wal_skip_threshold": 0},
                 id="minimal"),
])
def test_crash(start_server, open_session, settings):
    """With minimal WAL, the transaction that makes the table logs none of its pages."""
    server = start_server(**PRELOAD, **settings)
    server.query(EXTENSIONS)
    session = open_session(server)
    session("BEGIN")
    session.create()
    with session.adding_leaves(3):
        session.load(1, 4 * KEPT + FULL)
    unlogged = session.value("SELECT lsn = '0/0' FROM page_header(get_raw_page('i', 5))")
    assert unlogged == ("wal_level" in settings)
    session("COMMIT")
    # The next change to the last leaf is its split.
    session("CHECKPOINT")
    with session.adding_leaves(5):
        session.load(4 * KEPT + FULL + 1, 4000)
    pages = session.pages()
    server.crash()
    server.configure(NO_LIBRARY)
    server.start()
    recovered = open_session(server)
    assert recovered.pages() == pages
    recovered.assert_keys(range(1, 4001))
