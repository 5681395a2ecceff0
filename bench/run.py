"""Times seqcache against stock PostgreSQL on a scratch server. See docs/benchmarks.md."""

import argparse
import math
import os
import platform
import re
import shlex
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from fnmatch import fnmatchcase
from pathlib import Path

from bench import chart, report
from bench.engines import ENGINES
from bench.job import NO_SLOWER, SEQCACHE, Job
from bench.jobs import GROUPS, JOBS
from bench.lab import SETTINGS, Lab
from bench.result import Result
from bench.rounds import compare
from bench.script import Script, scaled
from tools.installation import Postgres, chosen_postgres, staged
from tools.server import Server
from tools.system import ROOT, ToolError

DEMO_ROUNDS = 5
COUNTED_SHARE = 0.2  # of a job's work, since callgrind is some fifty times slower


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.run", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", metavar="NAME",
        help=f"jobs by name, shell pattern or group ({', '.join(GROUPS)})")
    add("--large", action="store_true", help="add the jobs of millions of rows")
    add("--all", action="store_true", help="the whole matrix of apps, not a selection from it")
    add("--engines", action="store_true", help="add MariaDB and SQLite arms to keyed/serial")
    add("--rounds", type=int, help="rounds per job (default: 3, and up to 9 for a quick job)")
    add("--scale", type=float, default=1, help="multiply table sizes and work (default: 1)")
    add("--pg-config", metavar="PATH", help="the server to use (default: $PG_CONFIG, then PATH)")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--list", action="store_true", help="list the jobs and their targets")
    mode("--show", action="store_true", help="print the jobs' schemas and scripts")
    mode("--demo", action="store_true", help="a few main jobs, in about a minute")
    mode("--instructions", action="store_true",
         help="count instructions, by default of the jobs that must only be no slower")
    mode("--write", nargs="?", type=Path, const=ROOT / "docs/benchmarks.md", metavar="PAGE",
         help="put the table into docs/benchmarks.md, or PAGE, and the chart beside it")
    options = parser.parse_args(arguments)
    if not 0 < options.scale < math.inf or (options.rounds is not None and options.rounds < 1):
        parser.error("--scale and --rounds must be positive")
    if options.instructions and options.engines:
        parser.error("--instructions cannot count other engines")
    if options.write and not options.write.is_file():
        parser.error(f"there is no page {options.write}")
    return options


def select(options: argparse.Namespace) -> list[Job]:
    """The chosen jobs, at the chosen scale. Any job can be had by its exact name."""
    def matches(job: Job, pattern: str) -> bool:
        allowed = (options.large or not job.large) and (options.all or not job.extra)
        return job.name == pattern or allowed and (
            fnmatchcase(job.name, pattern) or job.name.startswith(pattern + "/"))

    patterns = options.only or ["*"]
    for pattern in patterns:
        if not any(matches(job, pattern) for job in JOBS):
            raise ToolError(f"no job matches {pattern}; --list --large --all names them all")
    jobs = [job for job in JOBS if any(matches(job, pattern) for pattern in patterns)]
    if options.demo and not options.only:
        jobs = [job for job in jobs if job.demo]
    if options.instructions and not options.only:
        jobs = [job for job in jobs if job.target and job.target <= NO_SLOWER
                and not job.name.startswith("apps/")]
    share = COUNTED_SHARE if options.instructions else 1
    return [scaled(job, options.scale, options.scale * share) for job in jobs]


def show(job: Job) -> str:
    script = Script(job, SEQCACHE)
    return "\n".join([f"-- {job.name}: after bench/harness.sql, set up with",
                      script.fill(job.schema), script.exports(),
                      f"-- and run with {shlex.join(script.command())} -f FILE", script.text()])


def machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{os.cpu_count()} cores of {models[0] if models else platform.machine()}"


def measure(jobs: Sequence[Job], postgres: Postgres, options: argparse.Namespace) -> list[Result]:
    """Runs the jobs, showing progress. One that fails is reported and left out."""
    usual_rounds = DEMO_ROUNDS if options.demo else 1 if options.instructions else None
    began = time.monotonic()
    results = []
    print(f"Building seqcache and a scratch PostgreSQL {postgres.version}", file=sys.stderr)
    with ExitStack() as stack:
        server = stack.enter_context(Server(staged(postgres), SETTINGS))
        lab = Lab(server, options.scale, options.instructions)
        engines = {name: stack.enter_context(start()) for name, start in ENGINES.items()
                   if options.engines}
        # Each change of shared_buffers takes a restart.
        for number, job in enumerate(sorted(jobs, key=lambda job: job.shared_buffers_mb), 1):
            print(f"[{number}/{len(jobs)} {time.monotonic() - began:3.0f} s] {job.name} ",
                  end="", file=sys.stderr, flush=True)
            try:
                results.append(compare(lab, job, options.rounds or usual_rounds, engines))
                print(f"{results[-1].ratio:.2f}x", file=sys.stderr)
            except ToolError as error:
                print(f"FAILED\n{error}", file=sys.stderr)
    return results


def main(arguments: Sequence[str]) -> None:
    options = parse(arguments)
    jobs = select(options)
    if options.list:
        print(report.aligned([[job.name, job.label, f"{job.floor:g}x", "large" * job.large]
                              for job in jobs]))
        return
    if options.show:
        print("\n".join(map(show, jobs)))
        return
    postgres = Postgres(options.pg_config) if options.pg_config else chosen_postgres()
    results = measure(jobs, postgres, options)
    rows = report.ranked(results, options.instructions)
    print("\n" + (report.demo(results) if options.demo
                  else f"{report.aligned([report.HEADINGS, *rows])}\n\n{report.tally(rows)}"))
    sound = {result.job.name for result in results if not result.idle_counters()}
    if unsound := [job.name for job in jobs if job.name not in sound]:
        raise ToolError(f"these jobs failed or did not take their path: {' '.join(unsound)}")
    if options.write:
        server = f"PostgreSQL {postgres.version}"
        command = shlex.join(["python3", "-m", "bench.run", *arguments])
        caption = f"From `{command}` with {server} on {machine()}."
        report.write_markdown(options.write, caption, rows)
        charted = [result for result in results if result.job.demo] or results
        options.write.with_suffix(".svg").write_text(chart.draw(charted, server))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except ToolError as failure:
        sys.exit(f"bench: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)
