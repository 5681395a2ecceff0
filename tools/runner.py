"""Runs test suites on one server or several, and ends with one total."""

import argparse
import signal
import sys
import time
from collections.abc import Sequence

from tools.installation import Postgres, staged
from tools.matrix import DEFAULT, SERVERS, named_postgres
from tools.needs import suite_needs
from tools.suites import Suite, Tally, all_suites
from tools.system import ToolError, declare, exit_with

# Suites that are run by default on some servers only. "default" is the one PG_CONFIG names.
ONLY_ON = {
    "bench": ["default"],
    "ci": ["default"],
    "mirrors": ["default"],  # It reads the source of 15 and 18, and needs no server.
    "packaging": ["default"],
    "clients": ["default", "18"],
    "declining": ["default", "18"],  # Assertions would drown the difference that it counts.
    "upstream": ["default", "cassert", "cassert18"],
    "sanitizer": ["cassert18"],
}

HUNG_AFTER_SECONDS = 1200


def give_up(*_: object) -> None:
    raise ToolError(f"the suite was still running after {HUNG_AFTER_SECONDS} s")


def run_suite(name: str, suite: Suite, postgres: Postgres) -> Tally:
    print(f"-- {name}", flush=True)
    declare(name, suite_needs(name))
    started = time.monotonic()
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(HUNG_AFTER_SECONDS)
    try:
        tally = suite(postgres)
    except ToolError as error:
        print(f"error: {error}")
        tally = Tally(failed=1)
    signal.alarm(0)
    skipped = f", SKIPPED {tally.skipped}" if tally.skipped else ""
    print(f"-- {name}: ok {tally.passed}, not ok {tally.failed}{skipped}"
          f" ({time.monotonic() - started:.0f} s)", flush=True)
    return tally


def run_on(server: str, suites: dict[str, Suite]) -> dict[str, Tally]:
    try:
        postgres = named_postgres(server)
        print(f"== {server} server: {postgres.config['VERSION']}", flush=True)
        staged(postgres)
    except ToolError as error:
        print(f"error: {error}", flush=True)
        return {f"set-up of the {server} server": Tally(failed=1)}
    return {f"{name} on the {server} server": run_suite(name, suite, postgres)
            for name, suite in suites.items()}


def chosen_suites(arguments: Sequence[str]) -> dict[str, list[str]]:
    """The suites that a command line asks for, by server."""
    suites = all_suites()
    parser = argparse.ArgumentParser(prog="tools.runner", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of: {' '.join(suites)}")
    parser.add_argument("--servers", nargs="+", choices=(DEFAULT, *SERVERS), default=[DEFAULT])
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.suites if name not in suites]:
        parser.error(f"no suite named {', '.join(unknown)}; choose from: {' '.join(suites)}")

    only_on: dict[str, list[str]] = {**ONLY_ON, "lint": []}
    return {server: options.suites
            or [name for name in suites if server in only_on.get(name, [server])]
            for server in options.servers}


def main() -> int:
    suites = all_suites()
    results: dict[str, Tally] = {}
    for server, names in chosen_suites(sys.argv[1:]).items():
        results |= run_on(server, {name: suites[name] for name in names})

    for name, tally in results.items():
        if tally.failed:
            print(f"FAILED: {name}")
        if tally.skipped:
            print(f"Skipped {tally.skipped} in {name}; the reasons are above")
    total = sum(results.values(), Tally())
    print(f"{total.passed} passed, {total.failed} failed")
    return 1 if total.failed else 0


if __name__ == "__main__":
    exit_with(main)
