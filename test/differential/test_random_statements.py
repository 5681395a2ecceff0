"""Random tables and statements give the same answers with and without the library.

SEQCACHE_SEED is the first seed and SEQCACHE_TRIALS the number of seeds. A trial that fails leaves
a script that replays it in psql.
"""

import itertools
import os
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from origins import ORIGINS
from random_table import MEMBER, PRELUDE, SEED, RandomTable
from tools.server import PRELOAD, Server
from twins import Mismatch, Twins, execute
from workload import FAST_PATHS, Workload

HERE = Path(__file__).parent
USUAL_TRIALS = 30
SEEDS = range(SEED, SEED + int(os.environ.get("SEQCACHE_TRIALS", USUAL_TRIALS)))
STEPS = 40
ROWS_FOR_SIZES = 24_000

# The counters that some statement of each kind must move.
PATHS = {
    "upsert": "insert_rows upsert_direct_rows write_set_entries fkey_probes",
    "merge": "write_set_statements write_set_entries fkey_probes",
    "update": "write_set_statements write_set_entries fkey_probes",
    "WITH, read": "insert_rows",
    "WITH, read in part": "insert_rows",
    "WITH, unread": "insert_rows",
    "deleted_source": "write_set_entries",
    "json_source": "insert_rows",
    "create table as": "create_table_rows",
    "inlined function": "insert_rows",
    "dormant trigger": "insert_rows copy_rows",
}

# No background work: VACUUM changes sizes, and a checkpoint makes sequences log again.
QUIET = {"fsync": "off", "autovacuum": "off", "checkpoint_timeout": "1d", "max_wal_size": "64GB"}


def before_insert(body, each="STATEMENT"):
    return f"""
        CREATE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN {body}; RETURN new; END $$;
        CREATE TRIGGER fault BEFORE INSERT ON t FOR EACH {each} EXECUTE FUNCTION fault()"""


# Each fault is planted on seqcache's side alone, and named with the comparison that must find it.
# The fast paths are off meanwhile, so that the fault is the only difference.
FAULTS = {
    "a wrong value": ("table", "ALTER TABLE t ALTER touched SET DEFAULT 1"),
    "a value drawn too many": ("sequence state", before_insert("PERFORM nextval('wheel')")),
    "ids wasted": ("the number of ids used", before_insert("""
        PERFORM nextval('tickets') FROM generate_series(1, 33)
        WHERE current_query() LIKE '%unreturnable%'""")),
    "a needless transaction id": ("the number of transaction ids",
                                  before_insert("PERFORM pg_current_xact_id()")),
    "another SQLSTATE": ("error", "ALTER DOMAIN stars ADD CONSTRAINT a CHECK (9/(6 - VALUE) > 0)"),
    "another detail": ("error", "ALTER TABLE t ALTER touched SET DEFAULT 1"),
    "another context": ("error", before_insert("NULL", each="ROW")),
    "a loose table": ("size", "ALTER TABLE t SET (fillfactor = 80)"),
    "a loose index": ("size", "ALTER INDEX t_pkey SET (fillfactor = 70)"),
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
def sides(installation):
    with Server(installation, QUIET) as stock, Server(installation, {**QUIET, **PRELOAD}) as cached:
        for side, functions in ((stock, (HERE / "stand_in.sql").read_text()),
                                (cached, "CREATE EXTENSION seqcache")):
            side.query(f"CREATE ROLE {MEMBER}; CREATE EXTENSION amcheck; {functions}")
        yield stock, cached


@pytest.fixture(scope="module")
def trial(sides, tmp_path_factory):
    """trial(seed) runs one seed, and returns its tally and seqcache's counters."""
    stock_server, server = sides

    def run(seed, fault=None, work=lambda workload: workload.run(STEPS), leaves=0, suits=bool):
        rng = Random(seed)
        tables = (RandomTable(rng, server.installation.major, leaves=leaves)
                  for _ in itertools.count())
        table = next(filter(suits, tables))
        with (closing(stock_server.connect()) as stock,
              closing(server.connect()) as cached):
            twins = Twins(stock, cached)
            workload = Workload(rng, table, twins)
            try:
                for statement in [PRELUDE, *table.ddl]:
                    twins.must(statement)
                if fault:
                    execute(cached, f"SET seqcache.enabled = off; {fault}")
                work(workload)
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


def grow(workload):
    workload.grow(ROWS_FOR_SIZES)


@pytest.mark.parametrize("seed", SEEDS[:max(1, len(SEEDS) // 4)])
def test_same_sizes(trial, seed):
    trial(seed, work=grow, leaves=40 if seed % 3 == 0 else 0)


@pytest.mark.parametrize("seed", SEEDS[:max(1, len(SEEDS) // 8)])
def test_same_sizes_after_repeated_updates(trial, seed):
    trial(seed, work=lambda workload: workload.churn(rows=3000, rounds=8),
          suits=lambda table: not table.refers_to_itself)


def move_rows(workload):
    keys = [statement for statement in workload.equipment.ddl if "UNIQUE" in statement]
    workload.equipment.ddl = [workload.table.flattening, "CREATE INDEX ON t (touched, grp)", *keys]
    workload.set_up_session()
    workload.add_rows(size=600, may_fail=False)
    for _ in range(4):
        workload.update_rows(moves_all=True)
        workload.twins.compare_rows()
    workload.twins.compare_indexes()


@pytest.mark.parametrize("seed", SEEDS[:max(1, len(SEEDS) // 10)])
def test_same_answers_as_rows_change_partitions(trial, seed):
    """Few of the usual trials' tables allow a write set then."""
    tally = trial(seed, work=move_rows, suits=lambda table: (
        table.partition_column == "grp" and "EACH ROW" not in "".join(table.ddl)))
    assert tally["row movement: write_set_entries"]


def test_what_the_trials_reached(trial, totals, sides, capsys):
    if totals["trials"] < USUAL_TRIALS:
        totals = sum((trial(seed) for seed in range(1, USUAL_TRIALS + 1)), Counter())
    share = {name: totals[name] / totals["statements"] for name in ("fast", "batched", "failed")}
    with capsys.disabled():
        print(f"\nOf {totals['statements']} INSERT and COPY statements, {share['fast']:.0%} took a"
              f" fast path, {share['batched']:.0%} were batched and {share['failed']:.0%} failed."
              f" {totals['several_bad_rows']} had several bad rows; {totals['excused']} of COPY's"
              " errors were for another line than stock's.")
        if not sides[0].query("SELECT 1 FROM pg_collation WHERE collname = 'und-x-icu'"):
            print("This server lacks ICU, so every collation in the trials was bytewise.")
    wanted = (*ORIGINS, "several_bad_rows", "without_transaction_id",
              *FAST_PATHS, "sequence_values", "lookup_hits",
              *(f"{kind}: {counter}" for kind in PATHS for counter in PATHS[kind].split()))
    assert ", ".join(name for name in wanted if not totals[name]) == ""
    assert share["batched"] > 0.4


def load_children(workload):
    """Few statements fail by a foreign key alone, so this runs many small ones."""
    workload.set_up_session()
    for _ in range(STEPS):
        workload.add_rows(size=4)


@pytest.mark.parametrize("name", FAULTS)
def test_planted_fault_is_caught(trial, name):
    comparison, fault = FAULTS[name]
    work = {"size": {"work": grow},
            "result": {"work": load_children, "suits": lambda table: table.parents},
            }.get(comparison, {})
    for seed in range(1, USUAL_TRIALS + 1):
        try:
            trial(seed, fault, **work)
        except Mismatch as mismatch:
            if str(mismatch).startswith(f"{comparison} differs"):
                return
    pytest.fail(f"no trial noticed that the {comparison} differs")
