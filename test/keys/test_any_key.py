"""Each kind of key is written and found in the order of the server's own comparison function.

amcheck judges the indexes by that function, and the same statements with seqcache off give the
answers. SEQCACHE_SEED chooses other values and shapes.
"""

import os
from collections import Counter
from random import Random

import psycopg2.errors
import pytest

from key_values import COLUMNS

SEED = os.environ.get("SEQCACHE_SEED", "1")
ROWS = 3000
ORDERS = ["", "", "DESC", "NULLS FIRST", "DESC NULLS LAST"]
ONLY_INDEXES = """SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
                  SET enable_memoize = off; SET enable_sort = off"""


def fill_pool(cursor, rng, a, b, kinds_of_a=ROWS):
    """Rows to draw keys from, numbered by n. The empty table t has the same columns."""
    def values(column, kinds):
        made = [None if rng.random() < 0.02 else column.make(rng) for _ in range(kinds)]
        return rng.choices(made, k=ROWS)

    cursor.execute(f"""
        CREATE TABLE pool (n int, a {a.definition()}, b {b.definition()});
        CREATE TABLE t (LIKE pool) WITH (autovacuum_enabled = off);
        INSERT INTO pool SELECT n, a::{a.type}, b::{b.type}
        FROM unnest(%s::text[], %s::text[]) WITH ORDINALITY u (a, b, n)""",
                   [values(a, kinds_of_a), values(b, ROWS)])


def key(rng, name, column):
    return f"{name} {column.operator_class} {rng.choice(ORDERS)}"


def counted(cursor, action):
    """Returns the action's result, and the counters that it raised."""
    cursor.execute("SELECT seqcache.reset_stats()")
    result = action()
    cursor.execute("SELECT counter, session_value FROM seqcache.stats")
    return result, Counter(dict(cursor.fetchall()))


def same_as_stock(cursor, action):
    cursor.execute("SET seqcache.enabled = off")
    expected = action()
    cursor.execute("SET seqcache.enabled = on")
    result, counters = counted(cursor, action)
    assert result == expected
    return counters


def rows_of(cursor, query):
    cursor.execute(query)
    return cursor.fetchall()


def amcheck(cursor):
    assert rows_of(cursor, """SELECT bt_index_parent_check(indexrelid, heapallindexed => true)
                              FROM pg_index WHERE indrelid = 't'::regclass""")


def load_in_every_way(cursor, indexes):
    """A low fill factor spreads the first rows over many leaves. The others are scattered
    statements, single rows and one dense statement."""
    cursor.execute("INSERT INTO t SELECT * FROM pool WHERE n <= 1000")
    for index in indexes:
        name, _, predicate = index.partition(" WHERE ")
        cursor.execute(f"CREATE {name} WITH (fillfactor = 10)"
                       + (f" WHERE {predicate}" if predicate else ""))
    _, counters = counted(cursor, lambda: cursor.execute("""
        DO $$ DECLARE one pool; BEGIN
            FOR i IN 20..35 LOOP INSERT INTO t SELECT * FROM pool WHERE (n - 1) / 50 = i; END LOOP;
            FOR one IN SELECT * FROM pool WHERE n BETWEEN 1801 AND 2000 LOOP
                INSERT INTO t VALUES (one.*);
            END LOOP;
            INSERT INTO t SELECT * FROM pool WHERE n BETWEEN 2001 AND 2800;
        END $$"""))
    amcheck(cursor)
    return counters["index_run_entries"] + counters["index_appends"]


def look_up(cursor, condition):
    """Looks for the keys of the pool, some of which t lacks."""
    cursor.execute(f"{ONLY_INDEXES}; SET enable_bitmapscan = off")
    query = f"""SELECT ARRAY(SELECT n FROM t WHERE {condition} LIMIT 50)::text
                FROM pool p WHERE n > 1800"""
    return same_as_stock(cursor, lambda: rows_of(cursor, query))["lookup_hits"]


@pytest.mark.parametrize("name", COLUMNS)
def test_as_the_first_column(cursor, name):
    rng, column = Random(f"{SEED}/first/{name}"), COLUMNS[name]
    fill_pool(cursor, rng, column, COLUMNS["int"])
    assert load_in_every_way(cursor, [f"INDEX ON t ({key(rng, 'a', column)})"]) > 1500
    assert look_up(cursor, "a = p.a") > 500


@pytest.mark.parametrize("name", COLUMNS)
def test_as_a_later_column(cursor, name):
    rng, column = Random(f"{SEED}/later/{name}"), COLUMNS[name]
    first = rng.choice(list(COLUMNS.values()))
    fill_pool(cursor, rng, first, column, kinds_of_a=rng.choice([12, 200]))
    keys = f"{key(rng, 'a', first)}, {key(rng, 'b', column)}"
    index = rng.choice([f"INDEX ON t ({keys})", f"UNIQUE INDEX ON t ({keys}, n)",
                        f"INDEX ON t ({keys}) INCLUDE (n)"])
    assert load_in_every_way(cursor, [index]) > 1500
    assert look_up(cursor, "a = p.a AND b = p.b") > 500
    look_up(cursor, "a = p.a")


@pytest.mark.parametrize("name", ["bigint", "uuid", "char in C", "text in caseless", "numeric"])
@pytest.mark.parametrize("nulls", ["", "NULLS NOT DISTINCT"])
def test_duplicates_are_found(cursor, name, nulls):
    rng, column = Random(f"{SEED}/unique/{name}/{nulls}"), COLUMNS[name]
    fill_pool(cursor, rng, column, COLUMNS["int"])

    def load():
        cursor.execute(f"""
            CREATE UNIQUE INDEX u ON t ({keys}) INCLUDE (b) {nulls} WITH (fillfactor = 10);
            INSERT INTO t SELECT * FROM pool WHERE n <= 1000 ON CONFLICT DO NOTHING;
            REINDEX TABLE t;
            INSERT INTO t SELECT * FROM pool WHERE n <= 2600 ON CONFLICT DO NOTHING""")
        errors = []
        for first in range(2600, ROWS, 8):
            try:
                cursor.execute(f"INSERT INTO t SELECT * FROM pool OFFSET {first} LIMIT 8")
            except psycopg2.errors.UniqueViolation as error:
                errors.append(error.diag.message_detail)
        amcheck(cursor)
        rows = rows_of(cursor, "SELECT n FROM t ORDER BY n")
        cursor.execute("TRUNCATE t; DROP INDEX u")
        assert errors
        return rows, errors

    keys = key(rng, "a", column)
    counters = same_as_stock(cursor, load)
    assert counters["index_run_entries"] > 500 and counters["lookup_hits"] > 500


@pytest.mark.parametrize("stored, other", [("straße", "strasse"), ("ĳ", "ij"), ("a01", "a1")])
def test_a_key_is_found_by_another_spelling(cursor, stored, other):
    """The collation equates these, although their letters differ."""
    if not rows_of(cursor, f"SELECT '{stored}' = '{other}' COLLATE caseless")[0][0]:
        pytest.skip("this server lacks ICU")
    keys = "SELECT translate(md5(g::text), '0123456789', 'ghklmnopqr') || '%s' AS k"
    keys += " FROM generate_series(1, 3000) g"
    cursor.execute(f"""
        {ONLY_INDEXES};
        CREATE TABLE t (k text COLLATE caseless, EXCLUDE USING btree (k WITH =))""")
    cursor.execute(f"INSERT INTO t {keys % stored}")
    query = f"SELECT count((SELECT 1 FROM t WHERE k = o.k)) FROM ({keys % other} OFFSET 0) o"
    found, counters = counted(cursor, lambda: rows_of(cursor, query))
    assert found == [(3000,)] and counters["lookup_hits"] > 2000
    with pytest.raises(psycopg2.errors.ExclusionViolation):
        cursor.execute(f"INSERT INTO t {keys % other} LIMIT 1")
    cursor.execute(f"INSERT INTO t {keys % other} ON CONFLICT DO NOTHING")
    assert cursor.rowcount == 0


def test_compressed_keys_are_not_sorted(cursor):
    """Sorted, the entries of an empty index's first leaf would all be appends."""
    cursor.execute("CREATE TABLE t (k text); CREATE INDEX ON t (k)")
    _, counters = counted(cursor, lambda: cursor.execute(
        "INSERT INTO t SELECT md5(g::text) || repeat('x', 2500) FROM generate_series(1, 1000) g"))
    assert counters["index_appends"] < 30 and counters["index_run_entries"] > 900
    amcheck(cursor)


def test_partial_and_expression_indexes(cursor):
    fill_pool(cursor, Random(SEED), COLUMNS["text in english"], COLUMNS["uuid"])
    written = load_in_every_way(cursor, [
        "UNIQUE INDEX ON t (lower(a || n || '.' || n))", "UNIQUE INDEX ON t (b, n) WHERE n % 2 = 0",
        "INDEX ON t (upper(a))", "INDEX ON t (a) WHERE n % 2 = 1"])
    assert written > 0.9 * 3 * 1800
    assert look_up(cursor, "upper(a) = upper(p.a)") > 500
    assert look_up(cursor, "b = p.b AND n % 2 = 0") > 500


@pytest.mark.parametrize("name", ["uuid", "text in english"])
def test_foreign_keys_are_probed_at_hints(cursor, name):
    column = COLUMNS[name]
    fill_pool(cursor, Random(SEED), COLUMNS["int"], column, kinds_of_a=5)
    cursor.execute("""
        INSERT INTO t SELECT DISTINCT ON (a, b) * FROM pool;
        ALTER TABLE t ADD UNIQUE (a, b);
        CREATE TABLE child (LIKE t, FOREIGN KEY (a, b) REFERENCES t (a, b))""")
    _, counters = counted(cursor, lambda: cursor.execute("INSERT INTO child TABLE pool"))
    assert counters["fkey_probes"] > counters["lookup_hits"] > 800
    cursor.execute("TRUNCATE child; DELETE FROM t WHERE n % 100 = 0")
    with pytest.raises(psycopg2.errors.ForeignKeyViolation):
        cursor.execute("INSERT INTO child TABLE pool")


ARRAY_SHAPES = [("int", "(b)"), ("bigint", "(b DESC)"), ("uuid", "(a, b)"), ("text", "(b, a)"),
                ("text in czech", "(a DESC, b)")]


@pytest.fixture(params=ARRAY_SHAPES, ids=str)
def arrays(request, cursor):
    """Conditions with = ANY, scattered and dense, on an index that has repeated and dead keys."""
    name, columns = request.param
    rng, column = Random(f"{SEED}/arrays/{name}"), COLUMNS[name]
    fill_pool(cursor, rng, COLUMNS["smallint"], column, kinds_of_a=3)
    cursor.execute(f"""
        UPDATE pool SET a = coalesce(a, 0);
        INSERT INTO t SELECT * FROM pool WHERE n % 5 > 0;
        INSERT INTO t SELECT pool.* FROM pool, generate_series(1, 300) WHERE n % 700 = 0;
        CREATE INDEX i ON t {columns} WITH (fillfactor = 10);
        DELETE FROM t WHERE n % 7 = 0 AND n % 700 > 0;
        ANALYZE t; {ONLY_INDEXES}""")
    [(a,)] = rows_of(cursor, "SELECT min(a) FROM pool")
    prefix = f"a = {a} AND " if columns.startswith("(a") else ""
    conditions = []
    for _ in range(30):
        rows = rng.choice([f"WHERE n % {rng.choice([20, 100, 700, 2999])} = {rng.randrange(3)}",
                           f"ORDER BY b OFFSET {rng.randrange(ROWS + 100)} LIMIT 60"])
        conditions.append(f"{prefix}b = ANY (ARRAY(SELECT b FROM pool {rows}))")
    return conditions, "b DESC" if "b DESC" in columns else "b"


@pytest.mark.parametrize("off", ["bitmapscan", "indexscan"])
def test_arrays(cursor, arrays, off):
    """The rows come in stock's order, after as many searches."""
    def read():
        scans = "SELECT pg_stat_get_xact_numscans('i'::regclass)"
        [(before,)] = rows_of(cursor, scans)
        rows = [rows_of(cursor, f"SELECT n FROM t WHERE {condition}") for condition in arrays[0]]
        return rows, rows_of(cursor, scans)[0][0] - before

    cursor.execute(f"SET enable_{off} = off; BEGIN")
    assert same_as_stock(cursor, read)["lookup_hits"] > 30


def test_arrays_in_scans_that_turn_round_or_go_back_to_a_mark(cursor, arrays):
    conditions, order = arrays

    def read():
        rng, rows = Random(SEED), []
        for condition in conditions:
            cursor.execute(f"DECLARE c SCROLL CURSOR FOR SELECT n FROM t WHERE {condition}")
            rows += [rows_of(cursor, f"FETCH {rng.choice([1, 1, 2, 5, 30, -1, -1, -3, -20])} c")
                     for _ in range(15)]
            cursor.execute("CLOSE c; SET enable_mergejoin = on; SET enable_nestloop = off")
            rows += rows_of(cursor, f"""
                SELECT count(*), sum(t.n)
                FROM (SELECT b FROM t WHERE {condition} ORDER BY {order}) twice (k)
                    LEFT JOIN t ON k = b AND {condition}""")
            cursor.execute("SET enable_mergejoin = off; SET enable_nestloop = on")
        return rows

    cursor.execute("SET enable_bitmapscan = off; SET enable_material = off; BEGIN")
    assert same_as_stock(cursor, read)["lookup_hits"] > 30
