"""Runs several sessions at once, each with its own seeded random numbers."""

import os
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random
from threading import Barrier
from typing import Any

from tools.server import Server

SEED = os.environ.get("SEQCACHE_SEED", "1")

Job = Callable[[Any, Random], object]


def counters(cursor: Any) -> Counter[str]:
    cursor.execute("SELECT counter, session_value FROM seqcache.stats")
    return Counter({name: value for name, value in cursor})


def amcheck(cursor: Any, table: str) -> None:
    cursor.execute("CREATE EXTENSION IF NOT EXISTS amcheck")
    cursor.execute("SELECT bt_index_parent_check(indexrelid, heapallindexed => true)"
                   " FROM pg_index WHERE indrelid = %s::regclass", [table])
    assert cursor.rowcount > 0


def together(server: Server, database: str, *jobs: Job) -> Counter[str]:
    """Calls each job(cursor, rng) in a session of its own. Returns the sum of their counters."""
    start = Barrier(len(jobs), timeout=60)

    def run(number: int) -> Counter[str]:
        with closing(server.connect(database, options="-c statement_timeout=2min")) as connection:
            start.wait()
            jobs[number](connection.cursor(), Random(f"{SEED}/{number}"))
            return counters(connection.cursor())

    with ThreadPoolExecutor(len(jobs)) as pool:
        return sum(pool.map(run, range(len(jobs))), Counter())
