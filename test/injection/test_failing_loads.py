"""Each read, file extension and allocation of a small load fails in turn, and no harm is done.

After each failure the same session and another one go on loading. The indexes must then be sound,
and hold exactly the rows that were committed.

A place in the code that allocates many times fails only the first two and the last two times.
SEQCACHE_INJECT=all fails them all.
"""

import os
from collections import Counter
from dataclasses import dataclass

import psycopg2.errors
import pytest

from injector import ANYWHERE

EVERY_TIME = os.environ.get("SEQCACHE_INJECT") == "all"
PARENTS = 100
# Ranges of n, the number from which all of a row's values are made.
HELD, BEFORE, FAILING, AFTER, ELSEWHERE = (range(1, 101), range(1001, 1004), range(2001, 2041),
                                           range(3001, 3041), range(4001, 4011))

# The padding puts some forty entries on a leaf, and full leaves soon split.
FULL = "WITH (fillfactor = 100)"
SCHEMA = f"""
    CREATE TABLE parent (id int, pad char(160) DEFAULT '', PRIMARY KEY (id) INCLUDE (pad));
    INSERT INTO parent SELECT generate_series(1, {PARENTS});
    CREATE TABLE t (
        id serial, n int, k int, parent int REFERENCES parent {{deferrable}},
        pad char(160) DEFAULT '',
        PRIMARY KEY (id {{key}}) INCLUDE (pad) {FULL}, UNIQUE (k) INCLUDE (pad) {FULL}
    ) {{partitioned}};
    CREATE INDEX ON t (parent) INCLUDE (pad) {FULL};
    CREATE INDEX ON t ((k % 2))"""
PLAIN = SCHEMA.format(key="", partitioned="", deferrable="")
DEFERRED = SCHEMA.format(key="", partitioned="", deferrable="INITIALLY DEFERRED")
PARTITIONED = SCHEMA.format(key=", k", partitioned="PARTITION BY RANGE (k)", deferrable="") + """;
    CREATE TABLE low PARTITION OF t FOR VALUES FROM (MINVALUE) TO (50000);
    CREATE TABLE high PARTITION OF t DEFAULT"""


def row(n):
    """Held rows come in the order of all their keys, and later ones are scattered among them."""
    place = n if n in HELD else n * 37 % 100
    return n, place * 1000 + n // 1000, 1 + place % PARENTS


def values(numbers):
    return "INSERT INTO t (n, k, parent) VALUES " + ", ".join(str(row(n)) for n in numbers)


def insert(_, numbers):
    return [values(numbers)]


def copy(server, numbers):
    lines = "".join("{}\t{}\t{}\n".format(*row(n)) for n in numbers)
    return [f"COPY t (n, k, parent) FROM '{server.write_file(str(numbers[0]), lines.encode())}'"]


def do_nothing(_, numbers):
    return [values([*numbers[:5], *HELD[:5], *numbers]) + " ON CONFLICT DO NOTHING"]


def single_rows(_, numbers):
    return [values([n]) for n in numbers[:20]] + [values(numbers[i:i + 2])
                                                  for i in range(20, len(numbers), 2)]


def deferred(_, numbers):
    return [values(numbers), "SET CONSTRAINTS ALL IMMEDIATE"]


def lookups(_, numbers):
    """Learns the leaves, splits them, and looks the keys up again."""
    search = """SELECT 1 / (count((SELECT n FROM t WHERE k = g * 1000)) = 100)::int
                FROM generate_series(1, 100) g"""
    return [search, values(numbers), search]


@dataclass(frozen=True)
class Load:
    schema: str
    statements: object
    counters: str


WRITES = "index_appends index_run_entries fkey_probes"
BATCHES = f"{WRITES} sequence_values lookup_hits"
LOADS = {
    "insert": Load(PLAIN, insert, f"{BATCHES} insert_rows"),
    "copy": Load(PLAIN, copy, f"{BATCHES} copy_rows"),
    "do nothing": Load(PLAIN, do_nothing, f"{WRITES} insert_rows"),
    "single rows": Load(PLAIN, single_rows, WRITES),
    "deferred key": Load(DEFERRED, deferred, f"{BATCHES} insert_rows"),
    "lookups": Load(PLAIN, lookups, "lookup_hits lookup_misses"),
    "insert, partitions": Load(PARTITIONED, insert, f"{BATCHES} insert_rows"),
    "copy, partitions": Load(PARTITIONED, copy, f"{BATCHES} copy_rows"),
}


class Trials:
    """With `cold`, each failing load is the first statement of a new session."""

    def __init__(self, server, open_session, load, cold=False):
        self.server, self.open_session, self.cold = server, open_session, cold
        self.session, self.other = open_session(), open_session()
        self.other(load.schema)
        self.failing, self.after, self.elsewhere = (
            load.statements(server, numbers) for numbers in (FAILING, AFTER, ELSEWHERE))

    def begin(self, savepoint):
        """Returns the rows that the new transaction has added."""
        self.other(f"TRUNCATE t; {values(HELD)}")
        if self.cold:
            self.session.close()
            self.session = self.open_session()
        self.session("BEGIN" if self.cold else f"BEGIN; {values(BEFORE)}")
        if savepoint:
            self.session("SAVEPOINT s")
        return [] if self.cold else [*BEFORE]

    def survey(self, kind):
        """Returns the events of a load that does not fail, and what it adds to the counters."""
        self.begin(savepoint=False)
        before = Counter() if self.cold else Counter(self.session.counters())
        places = self.session.places(self.failing, kind)
        self.session("COMMIT")
        return Counter(places), Counter(self.session.counters()) - before

    def run(self, kind, place, nth, savepoint):
        """Returns whether the failure was met."""
        added = self.begin(savepoint)
        failed = self.session.fails(self.failing, kind, place, nth)
        if not failed:
            added += FAILING
        elif savepoint:
            self.session("ROLLBACK TO s")
        else:
            self.session("ROLLBACK; BEGIN")
            added = []
        self.session(";".join([*self.after, "COMMIT"]))
        self.other(";".join(self.elsewhere))
        self.check({*HELD, *added, *AFTER, *ELSEWHERE})
        return failed

    def check(self, committed):
        self.other("""
            SELECT bt_index_parent_check(indexrelid, heapallindexed => true)
            FROM pg_index JOIN pg_class c ON c.oid = indexrelid
            WHERE relnamespace = 'trial'::regnamespace AND relkind = 'i'""")
        stored = self.other("SELECT n, k, parent, id FROM t ORDER BY n")
        assert [found[:3] for found in stored] == [row(n) for n in sorted(committed)]
        ids = {found[3] for found in stored}
        assert len(ids) == len(stored)
        assert self.other("SELECT last_value >= %s FROM t_id_seq", max(ids)) == [(True,)]
        assert self.session("SELECT (SELECT n FROM t WHERE k = key) FROM unnest(%s) key",
                            [row(n)[1] for n in FAILING]) == [
            (n if n in committed else None,) for n in FAILING]
        with pytest.raises(psycopg2.errors.ForeignKeyViolation):
            self.session("INSERT INTO t (k, parent) VALUES (-1, 1), (-2, 2), (-3, 0)")


def fail_in_turn(trials, kind, events):
    met = 0
    for place, nth, savepoint in events:
        try:
            met += trials.run(kind, place, nth, savepoint)
        except Exception as error:
            log = trials.server.log()[-3000:]
            raise AssertionError(f"after an injected failure; the log ends:\n{log}") from error
    print(f"{met} of {len(events)} failures were met")
    # Caches and hints make one load differ a little from the next.
    assert met >= max(1, 0.8 * len(events))


def settled_survey(trials, load, kind):
    """The first loads of a session fill its caches."""
    for _ in range(3):
        places, counted = trials.survey(kind)
    assert [name for name in load.counters.split() if not counted[name]] == []
    return places


def allocations(places, times):
    """The first and the last few at each place; a savepoint catches every other failure."""
    chosen = [(place, nth) for place, count in places.items() for nth in range(1, count + 1)
              if EVERY_TIME or nth <= times or nth > count - times]
    return [(place, nth, i % 2 == 0) for i, (place, nth) in enumerate(chosen)]


@pytest.mark.parametrize("kind", ["read", "extension"])
@pytest.mark.parametrize("load", LOADS.values(), ids=LOADS)
def test_files(injected_server, open_session, load, kind):
    trials = Trials(injected_server, open_session, load)
    count = settled_survey(trials, load, kind).total()
    fail_in_turn(trials, kind, [(ANYWHERE, nth, savepoint) for nth in range(1, count + 1)
                                for savepoint in (False, True)])


@pytest.mark.parametrize("load", LOADS.values(), ids=LOADS)
def test_allocations(injected_server, open_session, load):
    trials = Trials(injected_server, open_session, load)
    fail_in_turn(trials, "allocation", allocations(settled_survey(trials, load, "allocation"), 2))


def test_allocations_of_a_new_session(injected_server, open_session):
    load = Load(PLAIN, insert, f"{WRITES} insert_rows")
    trials = Trials(injected_server, open_session, load, cold=True)
    places = settled_survey(trials, load, "allocation")
    # Most of these fill the server's caches, with the same code at many depths of the stack.
    by_code = {place % 2**32: place for place in places}
    chosen = places if EVERY_TIME else dict.fromkeys(by_code.values(), 1)
    fail_in_turn(trials, "allocation", allocations(chosen, 1))
