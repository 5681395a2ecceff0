"""Fuzzes COPY's line reader and field parsers under ASan and UBSan, with stock as the oracle."""

import argparse
import itertools
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from random import Random

from field_trials import binary_trial, load_text, text_trial
from file_trials import FILE_ENCODINGS, FileTrial
from spellings import DIRECT_TYPES, NUMBER_LIMITS, ODD_NUMERICS, Type, decimal, near_tie
from tools.sanitizer import asserting_postgres, first_finding, sanitized_installation
from tools.sanitizer import sanitized_server
from tools.server import PRELOAD, Server
from tools.system import exit_with
from twin_loads import twin_loads

# Each refused file would otherwise be logged.
SETTINGS = {"fsync": "off", "log_min_messages": "fatal", "log_min_error_statement": "panic"}


def choose_type(random: Random) -> Type:
    if random.random() < 0.85:
        return random.choice(DIRECT_TYPES + ODD_NUMERICS)
    whole, scale = random.randint(1, 30), random.randint(0, 30)
    return Type(f"numeric({whole + scale},{scale})", decimal(whole - 1, scale + 2), NUMBER_LIMITS)


def run_trial(databases: dict, zones: list[str], seed: int) -> str:
    """Returns what kind of trial the seed chose."""
    random = Random(seed)
    if random.random() < 0.9:
        twins = databases[random.choice(["UTF8", "UTF8", *databases])]
        outcome = FileTrial(twins, seed).run(is_damaged=random.random() < 0.75)
        return "files refused" if outcome.error else "files loaded"
    twins, kind = databases["UTF8"], choose_type(random)
    twins.execute(f"SET TimeZone = '{random.choice(zones)}'")
    load_text(twins, kind.name, [kind.usual(random) for _ in range(1000)])
    if kind.name.startswith("float"):
        load_text(twins, kind.name, [near_tie(random, kind.name) for _ in range(5000)])
    text_trial(twins, kind, random, [kind.unusual(random) for _ in range(20)])
    binary_trial(twins, kind, random, 10)
    twins.execute("RESET TimeZone")
    return "rounds of one type's values"


def cpu_seconds(databases: dict) -> float:
    backends = [session.connection.get_backend_pid()
                for twins in databases.values() for session in (twins.stock, twins.ours)]
    return time.process_time() + sum(
        int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9 for pid in backends)


def fuzz(stock: Server, ours: Server, first_seed: int, seconds: float) -> Counter:
    zones = [name for name, in stock.query("SELECT name FROM pg_timezone_names ORDER BY 1")]
    totals: Counter = Counter()
    with ExitStack() as stack:
        databases = {encoding: stack.enter_context(twin_loads(stock, ours, encoding))
                     for encoding in FILE_ENCODINGS}
        with ExitStack() as counting:
            counts = [counting.enter_context(twins.counting()) for twins in databases.values()]
            for seed in itertools.count(first_seed):
                try:
                    totals[run_trial(databases, zones, seed)] += 1
                except BaseException:
                    print(f'To repeat this trial: make fuzz ARGS="--seed {seed} --seconds 0"')
                    raise
                if cpu_seconds(databases) >= seconds:
                    break
    return sum(counts, totals)


def main() -> int:
    parser = argparse.ArgumentParser(prog="make fuzz", description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of CPU time, servers included")
    parser.add_argument("--seed", type=int, default=int(time.time()), help="of the first trial")
    options = parser.parse_args()
    installation = sanitized_installation(asserting_postgres())
    print(f"PostgreSQL {installation.postgres.version}, from seed {options.seed}", flush=True)
    with (Server(installation, SETTINGS) as stock,
          sanitized_server(installation, {**SETTINGS, **PRELOAD}) as ours):
        totals = fuzz(stock, ours, options.seed, options.seconds)
        finding = first_finding(ours)
    for name, count in totals.items():
        print(f"{count:12,} {name.replace('_', ' ')}")
    print(finding or "No difference from stock, and no finding")
    return 1 if finding else 0


if __name__ == "__main__":
    exit_with(main)
