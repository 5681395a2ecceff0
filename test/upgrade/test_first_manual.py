"""What the manual of 0.1.0 names keeps working, whichever version a database's extension is at."""

import psycopg2
import pytest

from tools.package import META

COLUMNS = {
    "seqcache.stats": "counter text, value bigint, session_value bigint, description text",
    "seqcache.tables": "table_name regclass, insert_batched boolean, copy_batched boolean, "
                       "fast_indexes regclass[], probed_foreign_keys name[], advice text[]",
    "seqcache.sequences": "sequence regclass, table_name regclass, column_name name, "
                          "ids_left numeric, problem text, next_value bigint, "
                          "percent_used numeric, limited_by text, first_duplicate bigint, "
                          "furthest_id bigint, note text",
    "seqcache.repair()": "sequence regclass, old_next bigint, new_next bigint, moved boolean, "
                         "note text",
}
VERSION = "SELECT extversion FROM pg_extension WHERE extname = 'seqcache'"
SERIES = "SELECT generate_series(1, 1000)"
INSERT = f"INSERT INTO t (n) {SERIES}"
COPY = "COPY t (n) FROM PROGRAM 'seq 1000'"
LOOKUPS = "SELECT count((SELECT n FROM t WHERE id = i)) FROM generate_series(-100, 1000) i"
# Each setting, work that it speeds up, and the counters that show it.
PATHS = [
    ("enabled", INSERT, "insert_statements sequence_values index_appends fkey_probes"),
    ("batch_insert", INSERT, "insert_statements insert_rows"),
    ("batch_copy", COPY, "copy_statements copy_rows"),
    ("sequence_cache", f"{INSERT}; SELECT seqcache.currval('t_id_seq')",
     "sequence_values currval_hits"),
    ("btree_writes", INSERT, "index_appends index_run_entries"),
    ("btree_lookups", LOOKUPS, "lookup_hits lookup_misses"),
    ("foreign_keys", f"{INSERT}; BEGIN ISOLATION LEVEL SERIALIZABLE; {INSERT}; COMMIT",
     "fkey_probes fkey_memo_hits fkey_fallbacks"),
]
DECLINES = """switched_off few_rows partial_fetch on_conflict_update modifying_cte row_locks
    unusual_source volatile_expression before_row_trigger foreign_table table_kind
    partitions_unchecked partition_triggers copy_option copy_refused earlier_hook""".split()


@pytest.fixture(params=["0.1.0", "0.2.0", META["version"]])
def run(request, cursor):
    def run(script):
        for statement in script.split("; "):
            cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None

    run(f"""DROP EXTENSION seqcache; CREATE EXTENSION seqcache VERSION '{request.param}';
        CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
        CREATE TABLE t (id serial PRIMARY KEY, n int, parent int DEFAULT 1 REFERENCES parent);
        CREATE INDEX ON t (n); {INSERT}; ANALYZE t""")
    return run


def test_columns_keep_their_names_types_and_places(run):
    for source, columns in COLUMNS.items():
        found = run(f"""CREATE TEMP TABLE shape AS SELECT * FROM {source} WITH NO DATA;
            SELECT string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = 'shape'::regclass AND attnum > 0""")
        assert f"{found[0][0]},".startswith(f"{columns},")
        run("DROP TABLE shape")


def test_each_setting_switches_its_counters(run):
    for setting, work, counters in PATHS:
        for value, wanted in ("off", set()), ("DEFAULT", set(counters.split())):
            run(f"SET seqcache.{setting} = {value}; SELECT seqcache.reset_stats(); {work}")
            moved = {name for (name,) in run("SELECT counter FROM seqcache.stats "
                                             "WHERE session_value > 0")}
            assert moved & set(counters.split()) == wanted, setting


def test_the_reasons_are_still_counted(run):
    run("SELECT seqcache.reset_stats(); INSERT INTO t (n) VALUES (1), (2)")
    counters = dict(run("SELECT counter, session_value FROM seqcache.stats"))
    assert {f"declined_{reason}" for reason in DECLINES} <= set(counters)
    assert counters["declined_few_rows"] == 1


def test_the_other_settings(run, cursor):
    assert run("SELECT current_setting('seqcache.explain'), "
               "current_setting('seqcache.lookup_memory')") == [("off", "16MB")]
    run("GRANT ALL ON t, t_id_seq TO PUBLIC; SET ROLE pg_monitor")
    run(f"SET seqcache.lookup_memory = '2MB'; SET seqcache.explain = on; {INSERT}")
    assert cursor.connection.notices == ['NOTICE:  seqcache: INSERT into "t" is batched\n']
    with pytest.raises(psycopg2.errors.InvalidParameterValue):
        run("SET seqcache.lookup_memory = '1MB'")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        run("SELECT seqcache.reset_stats()")


def test_the_functions_that_draw(run):
    assert run("""SELECT seqcache.nextval('t_id_seq'), seqcache.currval('t_id_seq'),
                         ARRAY(SELECT seqcache.nextvals('t_id_seq', count => 2)), lastval()""") == [
        (1001, 1001, [1002, 1003], 1003)]


def test_the_description_of_a_table(run):
    columns = "insert_batched, copy_batched, fast_indexes::text, probed_foreign_keys, advice"
    for source in "tables WHERE table_name = 't'::regclass", "describe_table('t')":
        assert run(f"SELECT {columns} FROM seqcache.{source}") == [
            (True, True, "{t_pkey,t_n_idx}", ["t_parent_fkey"], [])]


def test_the_example_of_sequence_health(run):
    run("CREATE TABLE users (id serial PRIMARY KEY)")
    run("INSERT INTO users SELECT generate_series(1, 500)")
    # From 0.2.0 on, ids_left ends at the first row in the way.
    ids_left = 2147483647 if run(VERSION) == [("0.1.0",)] else 0
    assert run("""SELECT sequence, table_name, column_name, ids_left, problem, next_value,
                         first_duplicate, furthest_id, note
                  FROM seqcache.sequences WHERE problem IS NOT NULL""") == [
        ("users_id_seq", "users", "id", ids_left, "behind", 1, 1, 500, None)]
    assert run("SELECT * FROM seqcache.repair()") == [("users_id_seq", 1, 501, False, None)]
    assert run("SELECT * FROM seqcache.repair(dry_run => false)") == [
        ("users_id_seq", 1, 501, True, None)]
    run("SELECT setval('users_id_seq', 2000000000)")
    assert run("""SELECT problem, ids_left, round(percent_used), limited_by
                  FROM seqcache.sequences WHERE table_name = 'users'::regclass""") == [
        ("nearly exhausted", 147483647, 93, "the sequence")]
