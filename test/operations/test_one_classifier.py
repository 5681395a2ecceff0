"""The views and EXPLAIN say what the writer does, and asking them changes nothing."""

import pytest


@pytest.mark.parametrize("question", [
    "SELECT * FROM seqcache.tables",
    "EXPLAIN (SEQCACHE) INSERT INTO t SELECT generate_series(1, 100000)"])
def test_asking_changes_nothing(twins, question):
    if "EXPLAIN" in question and twins.version < 18:
        pytest.skip("extensions can add EXPLAIN options from PostgreSQL 18 on")
    twins.run("CREATE TABLE t (n int) PARTITION BY HASH (n);" + "".join(
        f"CREATE TABLE t_{n} PARTITION OF t FOR VALUES WITH (MODULUS 30, REMAINDER {n});"
        for n in range(30)))
    twins.ours.cursor().execute(question)
    twins.run("INSERT INTO t SELECT generate_series(1, 50)")
    assert twins.counted()["declined_partitions_unchecked"] == 1


@pytest.mark.parametrize("index, gets_runs", [
    ("INDEX ON t (n)", True), ("INDEX ON t ((n + 1)) WHERE n > 0", True),
    ("UNIQUE INDEX ON t (n)", True), ("UNIQUE INDEX ON t ((n + 1))", False),
    ("UNIQUE INDEX ON t (n) WHERE n > 0", False), ("INDEX ON t USING hash (n)", False)])
def test_fast_indexes_are_those_that_get_runs(twins, index, gets_runs):
    twins.run(f"CREATE TABLE t (n int); CREATE {index}")
    twins.run("INSERT INTO t SELECT generate_series(1, 10000)")
    assert (twins.counted()["index_whole_leaves"] > 0) == gets_runs
    with twins.ours.cursor() as cursor:
        cursor.execute("SELECT cardinality(fast_indexes) FROM seqcache.describe_table('t')")
        assert cursor.fetchone() == (gets_runs,)
