"""With one writer, every btree is within 10% of the size that stock gives it.

SEQCACHE_SEED chooses other shapes, and SEQCACHE_SHAPES how many.
"""

import io
import os
from contextlib import closing
from dataclasses import dataclass
from random import Random

import pytest

SEED = os.environ.get("SEQCACHE_SEED", "1")
SHAPES = int(os.environ.get("SEQCACHE_SHAPES", "40"))
TOLERANCE = 0.1


@dataclass(frozen=True)
class Shape:
    """Rows are numbered by g, and go in in parts. `between` runs after the first part."""

    a: str
    b: str = "g"
    indexes: tuple[str, ...] = ("INDEX ON t (a, b)",)
    parts: tuple[int, ...] = (30_000,)
    between: str = ""
    work_mem: str = "4MB"
    form: str = "INSERT"


def random_number(rng):
    groups = rng.choice([2, 7, 40, 150, 300, 1000, 5000])
    return rng.choice([
        "g", "-g", f"g % {groups}", f"g / {groups}", f"abs(hashint4(g)) % {groups}", "hashint4(g)",
        f"g + hashint4(g) % {groups}", f"g % {groups} * 100000 + g / {groups}",
        f"g % {groups} * 100000 - g / {groups}", "g * (1 - g % 2 * 2)",
        f"{groups} / (1 + abs(hashint4(g)) % {groups})", f"nullif(g % {groups}, g % 3)"])


def random_column(rng):
    number = f"({random_number(rng)})"
    text = f"to_char({number}, 'S0000000000')"
    padding = "repeat(md5(g::text), 2)"
    return rng.choice([
        number, number, number, f"{number}::bigint", f"{number}::numeric", text,
        f"md5({text})::uuid", f"{text} || left({padding}, abs(hashint4(-g)) % 64)"])


def random_index(rng):
    columns = rng.choice(["(a)", "(b DESC)", "(a, b)", "(a, b)", "(a, b DESC)", "(a DESC, b)",
                          "(b NULLS FIRST, a)", "(a) INCLUDE (b)", "(a, id)", "(id)", "(id, a)"])
    unique = "UNIQUE " if "id" in columns and rng.random() < 0.7 else ""
    options = rng.choice(["", "", "", "WITH (deduplicate_items = off)",
                          f"WITH (fillfactor = {rng.choice([10, 50, 70, 100])})"])
    return f"{unique}INDEX ON t {columns} {options}"


def random_shape(rng):
    return Shape(
        random_column(rng), random_column(rng), tuple(random_index(rng) for _ in range(3)),
        rng.choice([(3000,), (20_000,), (10_000, 10_000), (15_000, 3000), (1000,) * 15]),
        rng.choice(["", "", "REINDEX TABLE t", "DELETE FROM t WHERE id % 3 = 0; VACUUM t",
                    "DELETE FROM t WHERE id % 2000 < 900; VACUUM t; REINDEX TABLE t"]),
        rng.choice(["64kB", "1MB", "4MB", "256MB"]),
        rng.choice(["INSERT", "INSERT", "COPY", "ON CONFLICT DO NOTHING"]))


def load(cursor, shape):
    """Returns the pages of each index."""
    def rows(low, high):
        return f"SELECT {shape.a} a, {shape.b} b FROM generate_series({low}, {high}) g"

    cursor.execute(f"""
        SET work_mem = '{shape.work_mem}';
        DROP TABLE IF EXISTS t;
        CREATE TABLE t WITH (autovacuum_enabled = off) AS {rows(1, 0)};
        ALTER TABLE t ADD id serial""")
    for index in shape.indexes:
        cursor.execute(f"CREATE {index}")
    done = 0
    for count in shape.parts:
        part = rows(done + 1, done + count)
        if shape.form == "COPY":
            lines = io.StringIO()
            cursor.copy_expert(f"COPY ({part}) TO STDOUT", lines)
            lines.seek(0)
            cursor.copy_expert("COPY t (a, b) FROM STDIN", lines)
        else:
            cursor.execute(f"INSERT INTO t (a, b) {part} {shape.form.removeprefix('INSERT')}")
        if done == 0:
            for statement in filter(None, shape.between.split(";")):
                cursor.execute(statement)
        done += count
    return pages(cursor)


def pages(cursor):
    cursor.execute("""
        SELECT pg_get_indexdef(indexrelid), pg_relation_size(indexrelid) / 8192
        FROM pg_index WHERE indrelid = 't'::regclass""")
    return dict(cursor.fetchall())


def counted(cursor, *counters):
    cursor.execute("SELECT sum(session_value) FROM seqcache.stats WHERE counter IN %s", [counters])
    return cursor.fetchone()[0]


def compare_with_stock(cursor, shape):
    cursor.execute("SET seqcache.enabled = off")
    stock = load(cursor, shape)
    cursor.execute("SET seqcache.enabled = on; SELECT seqcache.reset_stats()")
    ours = load(cursor, shape)
    assert ours == pytest.approx(stock, rel=TOLERANCE), shape
    assert counted(cursor, "insert_rows", "copy_rows") >= sum(shape.parts)
    cursor.execute("""
        CREATE EXTENSION IF NOT EXISTS amcheck;
        SELECT bt_index_parent_check(indexrelid, heapallindexed => true)
        FROM pg_index WHERE indrelid = 't'::regclass""")


@pytest.mark.parametrize("number", range(SHAPES))
def test_random_shapes(cursor, number):
    compare_with_stock(cursor, random_shape(Random(f"{SEED}/{number}")))


@pytest.mark.parametrize("shape", [
    pytest.param(Shape("g % 500", parts=(50_000,)), id="tenants with rising keys"),
    pytest.param(Shape("g % 90", indexes=("INDEX ON t (a)",), parts=(60_000,)), id="duplicates"),
    pytest.param(Shape("g", indexes=("UNIQUE INDEX ON t (id)",), parts=(1000, 30_000),
                       between="UPDATE t SET id = id + 1000000"), id="drawn keys below old ones"),
])
def test_chosen_shapes(cursor, shape):
    compare_with_stock(cursor, shape)
    assert counted(cursor, "index_appends", "index_run_entries") > sum(shape.parts) / 2


@pytest.mark.parametrize("width", [6, 12, 25, 60])
@pytest.mark.parametrize("lead", ["''", "g % 20 + 100 || to_char(g, '00000')"])
def test_wide_keys_have_stocks_inner_pages(cursor, width, lead):
    noise = f"(SELECT string_agg(md5(g || '/' || i), '') FROM generate_series(1, {width}) i)"
    compare_with_stock(cursor, Shape(f"{lead} || {noise}", indexes=("INDEX ON t (a)",),
                                     parts=(2000,)))


def test_drawn_keys_below_another_sessions_go_in_in_their_rows_order(server, database, cursor):
    """In any other order the leaves would split in other places than stock's."""
    def leaves(enabled):
        cursor.execute(f"""
            SET seqcache.enabled = {enabled};
            DROP TABLE IF EXISTS t;
            CREATE TABLE t (id serial PRIMARY KEY, a int)""")
        with closing(server.connect(database)) as other:
            other.cursor().execute("BEGIN; INSERT INTO t SELECT generate_series(100001, 101000)")
            cursor.execute("INSERT INTO t (a) SELECT generate_series(1, 40000)")
            other.cursor().execute("COMMIT")
        cursor.execute("""
            SELECT blkno, live_items, btpo_next
            FROM generate_series(1, pg_relation_size('t_pkey') / 8192 - 1) block,
                 bt_page_stats('t_pkey', block)""")
        return cursor.fetchall()

    cursor.execute("CREATE EXTENSION pageinspect")
    assert leaves("on") == leaves("off")
    assert counted(cursor, "index_run_entries") > 39_000
