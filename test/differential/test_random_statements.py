"""Random tables and statements give the same answers with and without the library.

SEQCACHE_SEED is the first seed and SEQCACHE_TRIALS the number of seeds. A trial that fails leaves
a script that replays it in psql.
"""

import os
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from random_table import MEMBER, RandomTable
from twins import Mismatch, Twins
from workload import FAST_PATHS, Workload

HERE = Path(__file__).parent
FIRST_SEED = int(os.environ.get("SEQCACHE_SEED", "1"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("SEQCACHE_TRIALS", "30")))
STEPS = 36

# Each fault is planted on seqcache's side alone, and named with the comparison that must find it.
FAULTS = {
    "a wrong value": ("table", "ALTER TABLE t ALTER touched SET DEFAULT 1"),
    "a value drawn too many": ("sequence state", """
        CREATE FUNCTION waste() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM nextval(''wheel''); RETURN NULL; END';
        CREATE TRIGGER waste AFTER INSERT ON t EXECUTE FUNCTION waste()"""),
    "an unchecked foreign key": ("result", """
        UPDATE pg_trigger SET tgenabled = 'D' WHERE tgfoid = '"RI_FKey_check_ins"'::regproc;
        GRANT ALL ON t TO PUBLIC"""),
    "a missing index entry": ("amcheck", """
        CREATE INDEX lossy ON t (touched) WHERE n % 1000 > 0;
        CREATE FUNCTION bt_index_parent_check(index regclass, heapallindexed boolean)
        RETURNS void LANGUAGE sql AS $$
            UPDATE pg_index SET indpred = NULL WHERE indexrelid = 'lossy'::regclass;
            SELECT public.bt_index_parent_check(index, heapallindexed) $$"""),
}


@pytest.fixture(scope="module")
def trial(stock_server, server, tmp_path_factory):
    """trial(seed) runs one seed, and returns its tally and seqcache's counters."""
    sides = {stock_server: (HERE / "stand_in.sql").read_text(), server: "CREATE EXTENSION seqcache"}
    for side, functions in sides.items():
        side.query("CREATE DATABASE trials")
        side.query(f"CREATE ROLE {MEMBER}; CREATE EXTENSION amcheck; {functions}", dbname="trials")

    def run(seed, fault=None):
        rng = Random(seed)
        table = RandomTable(rng, server.installation.major)
        with (closing(stock_server.connect("trials")) as stock,
              closing(server.connect("trials")) as cached):
            twins = Twins(stock, cached)
            workload = Workload(rng, table, twins)
            try:
                for statement in [(HERE / "trial.sql").read_text(), *table.ddl]:
                    twins.must(statement)
                if fault:
                    cached.cursor().execute(fault)
                workload.run(STEPS)
            except Exception as error:
                script = tmp_path_factory.mktemp("trial") / f"seed{seed}.sql"
                script.write_text("\n".join(twins.transcript) + "\n")
                error.add_note(f"SEQCACHE_SEED={seed} SEQCACHE_TRIALS=1; to replay: {script}")
                raise
            return workload.tally + twins.counters()

    return run


@pytest.fixture(scope="module")
def totals():
    return Counter()


@pytest.mark.parametrize("seed", SEEDS)
def test_same_answers(trial, totals, seed):
    totals.update(trial(seed), trials=1)


def test_share_on_fast_paths(trial, totals, server, capsys):
    if totals["trials"] < 20:
        totals = sum((trial(seed) for seed in range(1, 21)), Counter())
    share = {name: totals[name] / totals["statements"] for name in ("fast", "batched", "failed")}
    with capsys.disabled():
        print(f"\nOf {totals['statements']} INSERT and COPY statements, {share['fast']:.0%} took a"
              f" fast path, {share['batched']:.0%} were batched and {share['failed']:.0%} failed.")
        if not server.query("SELECT 1 FROM pg_collation WHERE collname = 'und-x-icu'"):
            print("This server lacks ICU, so every collation in the trials was bytewise.")
    assert share["batched"] > 0.4
    assert [name for name in (*FAST_PATHS, "sequence_values", "lookup_hits")
            if not totals[name]] == []


@pytest.mark.parametrize("name", FAULTS)
def test_planted_fault_is_caught(trial, name):
    comparison, fault = FAULTS[name]
    with pytest.raises(Mismatch, match=f"^{comparison} differs"):
        for seed in range(1, 30):
            trial(seed, fault)
