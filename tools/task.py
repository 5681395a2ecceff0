"""Installs what one of the Makefile's tasks needs, and then runs it. Nothing else installs."""

import argparse
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from bench import run as bench
from tools import needs, runner
from tools.install.plan import Plan, install
from tools.matrix import DEFAULT, SERVERS
from tools.system import ROOT, ToolError, declare, exit_with


@dataclass(frozen=True)
class Task:
    program: Sequence[str]  # Python's arguments, which the user's follow
    plan: Callable[[Sequence[str]], Plan]
    # Suites run even if something could not be installed. Those that lack it fail, and are counted.
    has_suites: bool = False


def always(fixed: needs.Needs) -> Callable[[Sequence[str]], Plan]:
    return lambda _: {DEFAULT: fixed}


def for_bench(arguments: Sequence[str]) -> Plan:
    options = bench.parse(arguments)
    if options.list or options.show:
        return {}
    wanted = set(needs.DEMO)
    if options.pg_config:
        wanted.remove(needs.A_SERVER)
    if options.instructions:
        wanted |= needs.COUNTING
    if options.engines:
        wanted |= needs.OTHER_ENGINES
    return {DEFAULT: wanted}


def for_suites(chosen: Mapping[str, Sequence[str]]) -> Plan:
    return {server: set().union(*map(needs.suite_needs, chosen[server])) for server in chosen}


def for_ci(_commands: Sequence[str]) -> Plan:
    chosen = runner.chosen_suites(["--servers", DEFAULT, *SERVERS])
    chosen[DEFAULT].append("lint")
    return for_suites(chosen)


TASKS = {
    "demo": Task(["-m", "bench.run", "--demo"], always(needs.DEMO)),
    "bench": Task(["-m", "bench.run"], for_bench),
    "test": Task(["-m", "tools.runner"],
                 lambda arguments: for_suites(runner.chosen_suites(arguments)), has_suites=True),
    "ci": Task(["-m", "tools.side_by_side"], for_ci, has_suites=True),
    "fuzz": Task(["test/reader/fuzz.py"], always(needs.FUZZ)),
    "dist": Task(["-m", "tools.package", "dist"], always(needs.DIST)),
    "deb": Task(["-m", "tools.package", "deb"], always(needs.DEB)),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools.task", description=__doc__)
    parser.add_argument("task", choices=TASKS)
    name, arguments = parser.parse_args(sys.argv[1:2]).task, sys.argv[2:]
    task = TASKS[name]
    plan = task.plan(arguments)
    try:
        install(plan)
    except ToolError as error:
        if not task.has_suites:
            raise
        print(f"error: {error}", flush=True)
    declare(name, set().union(*plan.values()))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.getenv("PYTHONPATH")]))
    os.execv(sys.executable, [sys.executable, *task.program, *arguments])


if __name__ == "__main__":
    exit_with(main)
