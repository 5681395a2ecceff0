"""Each read, file extension and allocation of a load into a GIN index fails in turn.

The load cleans up the pending list, splits leaves and makes a posting tree. Afterwards VACUUM hands
the addresses of its rows to others, so an entry too many shows as well as one too few.
"""

from collections import Counter

import pytest

from injector import ANYWHERE
from test_failing_loads import EVERY_TIME, allocations, fail_in_turn

SEARCHED = list(range(-2, 400))


def load(first, last):
    """Key -1 is in every row. Every 150th row has more keys than a page of the list holds."""
    return f"""INSERT INTO t SELECT n, ARRAY[-1, n % 400, n * 7 % 400] || CASE WHEN n % 150 = 0
                   THEN array(SELECT generate_series(n, n + 500)) END
               FROM generate_series({first}, {last}) n"""


class Trials:
    def __init__(self, server, session, options):
        self.server, self.session = server, session
        session(f"""CREATE TABLE t (n int, v int[]);
                    CREATE INDEX t_gin ON t USING gin (v) WITH ({options})""")
        self.failing = [load(2301, 2900)]

    def begin(self):
        self.session(f"TRUNCATE t; {load(1, 2300)}")
        self.session("BEGIN; SAVEPOINT s")

    def survey(self, kind):
        self.begin()
        before = self.session.counters()["gin_entries"]
        places = self.session.places(self.failing, kind)
        self.session("COMMIT")
        assert self.session.counters()["gin_entries"] - before > 3000
        return Counter(places)

    def run(self, kind, place, nth, savepoint):
        self.begin()
        failed = self.session.fails(self.failing, kind, place, nth)
        self.session("ROLLBACK TO s" if savepoint else "ROLLBACK; BEGIN")
        self.session(f"{load(3001, 3300)}; COMMIT")
        self.session("VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) t")
        self.session(load(4007, 4600))
        self.check()
        return failed

    def check(self):
        self.session("BEGIN; SET LOCAL enable_bitmapscan = on")
        found = self.session("""SELECT k, count(*), sum(n) FROM unnest(%s) k, t
                                WHERE v @> ARRAY[k] GROUP BY k ORDER BY k""", SEARCHED)
        assert self.session("SELECT pg_stat_get_xact_numscans('t_gin'::regclass)")[0][0] >= 400
        self.session("COMMIT")
        assert found == self.session("""
            SELECT k, count(*), sum(n) FROM (SELECT DISTINCT n, unnest(v) AS k FROM t) keys
            WHERE k < 400 GROUP BY k ORDER BY k""")
        if self.session.connection.server_version >= 180000:
            self.session("SELECT gin_index_check('t_gin')")


@pytest.mark.parametrize("kind", ["read", "extension", "allocation"])
@pytest.mark.parametrize("options", ["gin_pending_list_limit = 64", "fastupdate = off"],
                         ids=["list", "no list"])
def test_failure(injected_server, open_session, options, kind):
    trials = Trials(injected_server, open_session(), options)
    trials.survey(kind)
    places = trials.survey(kind)
    if kind == "allocation":
        # A recursion runs the same code at many depths of the stack.
        by_code = {place % 2**32: place for place in places}
        events = allocations(places if EVERY_TIME else dict.fromkeys(by_code.values(), 1), 1)
    else:
        events = [(ANYWHERE, nth, nth % 2 == 0) for nth in range(1, places.total() + 1)]
    fail_in_turn(trials, kind, events)
