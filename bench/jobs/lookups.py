"""Equality lookups of a key; the stock arm uses the unique btree."""

from dataclasses import replace

from bench.job import WITHIN_3_PERCENT, Arm, Job, Via, sql_file

HASH = Arm("hash index", variables={"key": "aid_hash"})
OTHER_INDEXES = (Arm("non-unique btree", variables={"key": "aid_btree"}), HASH)
HITS = ("lookup_hits",)
LOOPS_ONLY = "SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_memoize = off;"
JOIN_SQL = sql_file("scripts/lookup_join.sql")
# A pooled session has mapped its buffers and learnt its leaves: visit one row of each heap page.
VISIT_ALL = LOOPS_ONLY + """
    SELECT sum(a.abalance) FROM generate_series(1, :accounts, 61) g JOIN accounts a ON a.:key = g;
"""

BASE = Job("", sql_file("schemas/accounts.sql"), sql_file("scripts/lookup_function.sql"),
           sizes={"accounts": 4_000_000}, variables={"key": "aid"}, restore=False,
           shared_buffers_mb=1280)
FUNCTION = replace(BASE, counters=HITS, rows=1000, warm=VISIT_ALL, more_arms=OTHER_INDEXES)
NEUTRAL = replace(BASE, target=WITHIN_3_PERCENT)
WRITES = Job("", sql_file("schemas/neutral.sql"), "", counters=HITS, sizes={"held": 100_000},
             repeat=20_000, via=Via.LOOP)


def join(name: str, target: float | None, key: str, probe: str, output: str = "abalance") -> Job:
    return replace(BASE, name=name, statement=JOIN_SQL, target=target, counters=HITS, rows=100_000,
                   warm=LOOPS_ONLY + JOIN_SQL,
                   variables={"key": key, "probe": probe, "output": output})


JOBS = [
    *(replace(FUNCTION, name=f"function-cached-{clients}", clients=clients, repeat=repeat,
              target=1.4, over_arm=(HASH.name, 1.0))
      for clients, repeat in ((1, 30), (2, 30), (4, 15), (8, 8))),
    *(replace(FUNCTION, name=f"function-128mb-{clients}", clients=clients, repeat=repeat,
              shared_buffers_mb=128, warm="SELECT lookups_by_:key(15000);")
      for clients, repeat in ((1, 20), (2, 20), (4, 10), (8, 5))),
    replace(join("join", 1.7, "aid", "wanted"), more_arms=OTHER_INDEXES),
    replace(join("join-1m-rows", 1.7, "aid", "wanted"), sizes={"accounts": 1_000_000},
            shared_buffers_mb=256, demo="lookups in a nested loop"),
    join("join-uneven-int8", 1.3, "uneven", "wanted_uneven"),
    join("join-int2", None, "small", "wanted_small"),
    join("join-cross-type", None, "aid", "wanted::bigint"),
    join("join-index-only", None, "aid", "wanted", output="aid"),
    replace(WRITES, name="update", statement="UPDATE t SET b = 0 WHERE a = scatter(:n, :held)"),
    replace(WRITES, name="delete", statement="DELETE FROM t WHERE a = scatter(:n, :held)"),
    replace(NEUTRAL, name="range-scan", repeat=10_000, via=Via.LOOP, statement="""
        result := sum(abalance) FROM accounts
        WHERE aid BETWEEN scatter(:n, :accounts) AND scatter(:n, :accounts) + 20"""),
    *(replace(NEUTRAL, name=f"select-only-{via.name.lower()}", via=via, repeat=4000,
              statement=sql_file("scripts/select_only.sql"), autocommit=True)
      for via in (Via.SIMPLE, Via.PREPARED)),
    *(replace(NEUTRAL, name=f"first-{rows}", sessions=5, statement=f"SELECT lookups_by_aid({rows})")
      for rows in (20, 1000)),
]
