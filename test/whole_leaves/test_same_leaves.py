"""Whole leaves are the very pages that stock makes, here and on a standby without the library.

SEQCACHE_SEED chooses other shapes, and SEQCACHE_SHAPES how many.
"""

import os
from dataclasses import dataclass, replace
from random import Random

import psycopg2.errors
import pytest

from leaves import FULL, KEPT, PAGES

SEED = os.environ.get("SEQCACHE_SEED", "1")
SHAPES = int(os.environ.get("SEQCACHE_SHAPES", "12"))
DIGITS = "to_char(g, 'FM000000')"
# The longest text that a btree takes, if it does not compress.
LONGEST = 2692


def padded(length):
    noise = "(SELECT string_agg(md5(g || '/' || n), '') FROM generate_series(1, 85) n)"
    return f"left({DIGITS} || {noise}, {length})"


@dataclass(frozen=True)
class Shape:
    """Rows are numbered by g, and rise in the index's order. Each part is one statement."""

    a: str = "g"
    b: str = "g"
    columns: str = "(a)"
    unique: str = "UNIQUE"
    fill_factor: int = 90
    deduplicates: bool = True
    parts: tuple[int, ...] = (3000, 1, 40, 700)
    persistence: str = ""

    def rows(self, first, last):
        return f"SELECT {self.a} a, {self.b} b, g n FROM generate_series({first}, {last}) g"

    def load(self, session):
        session(f"""
            DROP TABLE IF EXISTS t;
            CREATE {self.persistence} TABLE t AS {self.rows(1, 0)};
            CREATE {self.unique} INDEX i ON t {self.columns}
                WITH (fillfactor = {self.fill_factor}, deduplicate_items = {self.deduplicates})""")
        done = 0
        for count in self.parts:
            session(f"INSERT INTO t {self.rows(done + 1, done + count)}")
            done += count


KEYS = {
    "integer": Shape(),
    "descending": Shape("-g::bigint", columns="(a DESC) INCLUDE (b)"),
    "uuid": Shape("(lpad(to_hex(g), 12, '0') || left(md5(g::text), 20))::uuid"),
    "numeric": Shape("g / 7.0"),
    "text of any length": Shape(f"{DIGITS} || repeat('x', abs(hashint4(g)) % 200)",
                                parts=(600, 1, 9, 200)),
    "small groups": Shape("g / 7", columns="(a, b)"),
    "large groups": Shape("g / 500", DIGITS, "(a, b)"),
    "groups in groups": Shape("g / 100", "g / 9", "(a, b, n)"),
    "compressed": Shape(f"{DIGITS} || repeat('x', 2000)", parts=(1500, 1, 9, 200)),
    "longest": Shape(padded(LONGEST), parts=(60, 1, 5, 20)),
    "long and short": Shape(padded(f"CASE WHEN hashint4(g) % 3 = 0 THEN {LONGEST} ELSE 6 END"),
                            parts=(150, 1, 5, 40)),
}
REPEATED_KEYS = {
    "one key": Shape("1", deduplicates=False),
    "groups": Shape("g / 150", deduplicates=False),
    "longest key": Shape(padded(LONGEST).replace("(g", "(0"), deduplicates=False, parts=(60, 9)),
    "equal numbers that look different": Shape("round(g / 300, g % 3)"),
    "nulls last": Shape("CASE WHEN g < 1500 THEN g END", columns="(a, b)"),
    "a few pairs": Shape("g - g / 1500"),
}


@pytest.fixture(scope="module")
def standby(primary):
    with primary.standby({"shared_preload_libraries": ""}) as running:
        yield running


@pytest.fixture
def compare(primary, standby, session, open_session):
    """compare(work) does the work both ways, and returns how many leaves were added whole."""
    def both_ways(work):
        session("SET seqcache.enabled = off")
        work(session)
        stock = session.pages()
        session("RESET seqcache.enabled; SET wal_consistency_checking = btree")
        work(session)
        session("RESET wal_consistency_checking")
        assert session.pages() == stock
        session.check()
        if session.value("SELECT relpersistence = 'p' FROM pg_class WHERE oid = 't'::regclass"):
            standby.catch_up(primary)
            replayed = open_session(standby)
            assert replayed.pages() == stock
            replayed.check()
        return session.counted("index_whole_leaves")
    return both_ways


def leaves(session):
    return session.value(f"SELECT count(*) FROM {PAGES} WHERE type = 'l'")


@pytest.mark.parametrize("unique", ["UNIQUE", ""], ids=["unique", "plain"])
@pytest.mark.parametrize("shape", KEYS.values(), ids=KEYS)
def test_keys(compare, session, shape, unique):
    assert compare(replace(shape, unique=unique).load) >= 0.7 * leaves(session)


@pytest.mark.parametrize("shape", REPEATED_KEYS.values(), ids=REPEATED_KEYS)
def test_repeated_keys(compare, shape):
    assert compare(replace(shape, unique="").load) > 0


@pytest.mark.parametrize("fill_factor", [10, 100])
@pytest.mark.parametrize("key", ["integer", "small groups", "longest"])
def test_fill_factors(compare, session, key, fill_factor):
    assert compare(replace(KEYS[key], fill_factor=fill_factor).load) >= 0.7 * leaves(session)


@pytest.mark.parametrize("persistence", ["UNLOGGED", "TEMPORARY"])
def test_tables_without_wal(compare, session, persistence):
    assert compare(Shape(persistence=persistence).load) >= 0.7 * leaves(session)


@pytest.mark.parametrize("number", range(SHAPES))
def test_random_shapes(compare, number):
    rng = Random(f"{SEED}/{number}")
    shape = rng.choice([*KEYS.values(), *REPEATED_KEYS.values()])
    most = shape.parts[0]
    parts = [rng.randint(1, rng.choice([5, most // 10, most // 3])) for _ in range(6)]
    unique = rng.choice(["UNIQUE", ""]) if shape in KEYS.values() else ""
    assert compare(replace(shape, unique=unique, fill_factor=rng.randint(10, 100),
                           parts=(*parts, most)).load) > 0


def test_entries_are_counted_once(compare, session):
    assert compare(Shape(parts=(FULL + 9 * KEPT,)).load) == 8
    # Stock splits the root.
    assert session.counted("index_appends") == FULL + 9 * KEPT - 1


def test_deduplication_is_stocks(compare):
    assert compare(Shape("g / 5", unique="").load) == 0


def test_dead_items_make_room_first(compare, session):
    def work(session):
        session.create()
        session.load(1, KEPT + 300)
        session("BEGIN")
        session.load(KEPT + 301, KEPT + 400)
        session("ROLLBACK")
        assert session("SELECT v FROM t WHERE k > %s", KEPT + 300) == []
        assert session.value(f"SELECT sum(dead_items) FROM {PAGES}") == 100
        session.load(1001, 1050)
    assert compare(work) == 0
    assert leaves(session) == 2


def test_emptied_and_recycled_leaves(compare):
    def work(session):
        session.create()
        session.load(1, 3000)
        session("DELETE FROM t WHERE k > 500")
        for _ in range(2):
            session("VACUUM t")
            session("SELECT pg_current_xact_id()")
        size = len(session.pages())
        session.load(3001, 5000)
        assert len(session.pages()) == size
    assert compare(work) >= 10


@pytest.mark.parametrize("unique", ["UNIQUE", ""], ids=["unique", "plain"])
def test_an_oversize_key_in_a_run(session, unique):
    replace(KEYS["longest"], unique=unique).load(session)
    for bad in range(120, 124):
        rows = Shape(padded(f"{LONGEST} + (g = {bad})::int")).rows(101, 130)
        with pytest.raises(psycopg2.errors.ProgramLimitExceeded, match="index row size 2712"):
            session(f"INSERT INTO t {rows}")
        session("VACUUM t")
    session.check()
    assert session.counted("index_whole_leaves") > 0


@pytest.mark.parametrize("key", [KEPT + FULL, KEPT + FULL - 1])
def test_a_run_that_starts_with_a_duplicate(session, key):
    session.create()
    session.load(1, KEPT + FULL)
    with pytest.raises(psycopg2.errors.UniqueViolation, match=rf"\(k\)=\({key}\)"):
        session.load(key, key + 1000)
    with session.adding_leaves():
        session.load(KEPT + FULL + 1, 2000)
    session.assert_keys(range(1, 2001))


def test_switched_off(compare, session):
    session("SET seqcache.btree_writes = off")
    assert compare(Shape().load) == 0
    assert session.counted("insert_rows") > 0


def test_no_debugging_message_that_stock_lacks(session):
    session.create()
    session("SET client_min_messages = debug1")
    session.load(1, 3000)
    assert [notice for notice in session.connection.notices if "split" in notice] == []
    assert session.counted("index_appends") > 0
