"""A GIN index that batches have written answers, fails and grows as stock's does."""

import psycopg2
import pytest

from searchable import KINDS

SHORT_LIST = "gin_pending_list_limit = 64"
NO_LIST = "fastupdate = off"
either_way = pytest.mark.parametrize("options", [SHORT_LIST, NO_LIST], ids=["list", "no list"])


def twins(session, options):
    """Yields a table for stock code, and then one for seqcache."""
    for table in ["stock", "ours"]:
        session(f"SET seqcache.gin_writes = {table == 'ours'}")
        session.create(table, options)
        yield table
        assert (session.entries() > 0) == (table == "ours")


@either_way
@pytest.mark.parametrize("kind", KINDS)
def test_answers(open_session, kind, options):
    session = open_session(kind)
    session.make_source(5000)
    for table in twins(session, options):
        for step, how in enumerate(["insert", "copy", "upsert", "with"]):
            before = session.entries()
            session.load(table, step * 900 + 1, step * 900 + 900, how)
            assert (session.entries() - before > 400) == (table == "ours"), how
        # Later rows fill the gaps, so they belong in the middle of the lists.
        session(f"DELETE FROM {table} WHERE n % 5 = 0 OR n BETWEEN 700 AND 1100")
        session(f"VACUUM {table}")
        session("SET work_mem = '64kB'")
        session.load(table, 3401, 5000, "upsert")
        session("RESET work_mem")
        before = session.entries()
        session(f"UPDATE {table} t SET v = s.v FROM source s WHERE s.n = t.n + 1 AND t.n % 7 = 3")
        assert (session.entries() - before > 300) == (table == "ours")
    session.assert_sound("ours")
    assert session.answers("ours", by_index=True) == session.answers("stock", by_index=True)
    assert session.pages("ours") <= session.pages("stock") * 1.1 + 2


@pytest.mark.parametrize("options, work_mem", [
    ("gin_pending_list_limit = 512", "4MB"), ("gin_pending_list_limit = 512", "400kB"),
    (NO_LIST, "4MB")])
@pytest.mark.parametrize("kind", ["uuids", "bigints", "jsonb paths", "texts"])
def test_size_after_each_statement(open_session, kind, options, work_mem):
    session = open_session(kind)
    session.make_source(24000)
    session(f"SET work_mem = '{work_mem}'")
    sizes = {}
    for table in twins(session, options):
        sizes[table] = []
        for first, last in [(1, 9000), *((n + 1, n + 1000) for n in range(9000, 24000, 1000))]:
            session.load(table, first, last)
            sizes[table].append((session.pages(table), session.pending_pages(table)))
    for (pages, pending), (stock_pages, stock_pending) in zip(sizes["ours"], sizes["stock"]):
        assert pages <= stock_pages * 1.1 + 2
        assert pending == stock_pending


@pytest.mark.parametrize("kind", ["uuids", "jsonb paths", "trigrams"])
def test_long_statement_skips_the_list(open_session, kind):
    session = open_session(kind)
    session.make_source(40000)
    for table in twins(session, SHORT_LIST):
        session.load(table, 1, 40000)
    skipping = session.entries()
    assert session.pages("ours") <= session.pages("stock") * 1.1
    assert session.answers("ours", by_index=True) == session.answers("stock", by_index=True)
    # An entry that passes through the list counts twice.
    session("TRUNCATE ours; SET work_mem = '200kB'; SELECT seqcache.reset_stats()")
    session.load("ours", 1, 40000)
    assert skipping < 0.8 * session.entries()


@either_way
def test_rows_far_apart(open_session, options):
    """A list stores the distance between two rows in one to four bytes here."""
    session = open_session("integers")
    session.make_source(3000)
    session.create("t", options)
    session("ALTER TABLE t SET (fillfactor = 10), ADD filler text DEFAULT repeat('x', 700)")
    session("UPDATE source SET v = v || ARRAY[n % 1100 + 5, n % 40 + 2000, n / 9 + 3000]")
    for first in range(1, 3000, 100):
        session.load("t", first, first + 99)
    assert session.value("SELECT pg_relation_size('t') / 8192") >= 3000
    assert session.entries() > 15000
    session.assert_sound("t")


@either_way
@pytest.mark.parametrize("bad_rows", [
    {300: "ARRAY[noise(3100), 'a' || noise(2900)]"},
    {300: "ARRAY[noise(9000)]"},
    {300: "ARRAY[noise(3000)]", 301: "ARRAY['refused']"},
    {299: "ARRAY['refused']", 300: "ARRAY[noise(3000)]"},
], ids=["two long keys", "longer than a page", "long key first", "check first"])
def test_errors(open_session, options, bad_rows):
    session = open_session()
    session.make_source(600)
    for n, value in bad_rows.items():
        session(f"UPDATE source SET v = {value} WHERE n = {n}")
    errors = {}
    for table in twins(session, options):
        session(f"ALTER TABLE {table} ADD CHECK (v <> ARRAY['refused'])")
        session(f"SET seqcache.enabled = {table == 'ours'}")
        session.load(table, 1, 100)
        with pytest.raises(psycopg2.Error) as raised:
            session.load(table, 101, 600)
        errors[table] = (raised.value.pgcode, str(raised.value).replace(table, ""))
        session.load(table, 302, 600)
    assert errors["ours"] == errors["stock"]
    session.assert_sound("ours")


def test_nondeterministic_collation_is_left_to_stock(open_session):
    session = open_session()
    if not session("SELECT 1 FROM pg_collation WHERE collname = 'und-x-icu'"):
        pytest.skip("this server lacks ICU")
    session("""
        CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = off);
        CREATE TABLE t (v text[] COLLATE caseless);
        CREATE INDEX ON t USING gin (v) WITH (fastupdate = off);
        INSERT INTO t SELECT ARRAY[chr(65 + n % 2 * 32)] FROM generate_series(1, 100) n;
        SET enable_seqscan = off""")
    assert session.value("SELECT count(*) FROM t WHERE v @> '{a}'") == 100
    assert session.entries() == 0
    assert "collation is nondeterministic" in str(session("SELECT advice FROM seqcache.tables"))


def test_expression_is_evaluated_once(open_session):
    session = open_session()
    session("CREATE TABLE t (v text); CREATE INDEX ON t USING gin (to_tsvector('simple', v))")
    session.connection.notices.clear()
    session("""INSERT INTO t SELECT CASE n WHEN 50 THEN repeat('a', 900) || ' ' || repeat('b', 3000)
                                    ELSE 'c' END FROM generate_series(1, 100) n""")
    assert len(session.connection.notices) == 1
    assert session.entries() == 99


@either_way
@pytest.mark.parametrize("persistence", ["TEMPORARY", "UNLOGGED"])
def test_tables_without_wal(open_session, options, persistence):
    session = open_session()
    session.make_source(3000)
    session.create("t", options, persistence)
    session.load("t", 1, 3000)
    assert session.entries() > 3000
    session.assert_sound("t")


@either_way
def test_trigger_finds_every_row(open_session, options):
    session = open_session()
    session.create("t", options)
    session("""
        CREATE FUNCTION look() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$BEGIN
            ASSERT (SELECT count(*) FROM t WHERE v @> '{a}') = 500;
            RETURN NULL;
        END$$;
        CREATE TRIGGER look AFTER INSERT ON t FOR EACH ROW WHEN (new.n = 1) EXECUTE FUNCTION look();
        INSERT INTO t SELECT n, '{a}' FROM generate_series(1, 500) n""")
    assert session.entries() == 500


def test_memory_stays_near_work_mem(open_session):
    """The entries would take about 60 MB if they all waited."""
    session = open_session()
    session(f"""CREATE TABLE t (n int);
                CREATE INDEX ON t USING gin (string_to_array(repeat(n % 9 || ' ', 20000), ' '))
                    WITH ({NO_LIST});
                SET work_mem = '1MB'; INSERT INTO t SELECT generate_series(1, 20)""")

    def peak_kb():
        status = session.value("SELECT pg_read_file('/proc/self/status')")
        return int(status.split("VmHWM:")[1].split()[0])

    before = peak_kb()
    session("INSERT INTO t SELECT generate_series(1, 400)")
    assert session.entries() > 400 * 20000
    assert peak_kb() - before < 8000


@pytest.mark.parametrize("options, work_mem", [
    (SHORT_LIST, "4MB"), (SHORT_LIST, "256kB"), (NO_LIST, "4MB"),
], ids=["list skipped", "little memory", "no list"])
@pytest.mark.parametrize("keys", [
    "n / 20 + hashint4(n) % 200, n / 20 + hashint4(-n) % 200",
    "hashint4(n) % 100 - n / 30, hashint4(-n) % 100 - n / 30",
    "n / 5 + hashint4(n) % 900, n / 5 + hashint4(-n) % 90",
    "hashint4(n) % 901 - n / 5, hashint4(-n) % 90 - n / 5",
], ids=["rising", "falling", "rising fast", "falling fast"])
def test_size_when_keys_stay_in_use_for_a_while(open_session, options, work_mem, keys):
    """Stock splits a leaf while its keys are still gaining rows, and those fill its halves."""
    session = open_session("integers")
    session(f"SET work_mem = '{work_mem}'")
    for table in twins(session, options):
        session(f"INSERT INTO {table} SELECT n, ARRAY[{keys}] FROM generate_series(1, 200000) n")
    assert session.pages("ours") <= session.pages("stock") * 1.1
