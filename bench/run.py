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

from bench import page, record, report, shown
from bench.engines import ENGINES
from bench.job import NO_SLOWER, SEQCACHE, Job
from bench.jobs import GROUPS, JOBS
from bench.lab import SETTINGS, Lab
from bench.record import Record
from bench.rounds import compare
from bench.script import Script, scaled
from tools.installation import Postgres, chosen_postgres, staged
from tools.server import Server
from tools.system import BUILD, ROOT, ToolError

DEMO_ROUNDS = 5
COUNTED_SHARE = 0.2  # of a job's work, since callgrind is some fifty times slower


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.run", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", metavar="NAME",
        help=f"jobs by name, shell pattern or group ({', '.join(GROUPS)})")
    add("--page", action="store_true", help="only jobs that docs/benchmarks.md shows, with engines")
    add("--large", action="store_true", help="add the jobs of millions of rows")
    add("--all", action="store_true", help="the whole matrix of apps, not a selection from it")
    add("--engines", action="store_true", help="add MariaDB and SQLite arms where a job has them")
    add("--rounds", type=int, help="rounds per job (default: 3, and up to 9 for a quick job)")
    add("--scale", type=float, default=1, help="multiply table sizes and work (default: 1)")
    add("--pg-config", metavar="PATH", help="the server to use (default: $PG_CONFIG, then PATH)")
    source = parser.add_mutually_exclusive_group().add_argument
    source("--save", type=Path, metavar="FILE",
           help="where the results go, as JSON (default: a new file in build/bench/)")
    source("--from", dest="saved", nargs="+", type=Path, metavar="FILE",
           help="report saved results instead of measuring")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--list", action="store_true", help="list the jobs and their targets")
    mode("--show", action="store_true", help="print the jobs' schemas and scripts")
    mode("--demo", action="store_true", help="a few main jobs, in about a minute")
    mode("--instructions", action="store_true",
         help="count instructions, by default of the jobs that must only be no slower")
    mode("--write", nargs="?", type=Path, const=ROOT / "docs/benchmarks.md", metavar="PAGE",
         help="put the tables into docs/benchmarks.md, or PAGE, and the chart beside it")
    options = parser.parse_args(arguments)
    options.engines |= options.page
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
    if options.page:
        jobs = [job for job in jobs if shown.shows(job.name)]
        if not jobs:
            raise ToolError("the page shows none of these jobs")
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
                      *([f"-- and make its input with pg_dump {shlex.join(job.dump)}"]
                        if job.dump else []),
                      f"-- and run with {shlex.join(script.command())} -f FILE", script.text()])


def machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{os.cpu_count()} cores of {models[0] if models else platform.machine()}"


def command(options: argparse.Namespace) -> str:
    """What repeats the run, less the options that name places on this machine."""
    words = [f"--{flag}" for flag in ("page", "large", "all", "engines", "demo", "instructions")
             if getattr(options, flag)]
    if options.page:
        words.remove("--engines")
    words += [f"--rounds={options.rounds}"] * bool(options.rounds)
    words += [f"--scale={options.scale:g}"] * (options.scale != 1)
    words += ["--only", *options.only] if options.only else []
    return shlex.join(["python3", "-m", "bench.run", *words])


def measure(jobs: Sequence[Job], options: argparse.Namespace) -> Record:
    """Runs the jobs, showing progress and saving as it goes. One that fails is left out."""
    postgres = Postgres(options.pg_config) if options.pg_config else chosen_postgres()
    run = Record(postgres.version, machine(), [command(options)], options.instructions)
    path = options.save or BUILD / "bench" / f"{run.version}-{time.strftime('%Y%m%d-%H%M%S')}.json"
    usual_rounds = DEMO_ROUNDS if options.demo else 1 if options.instructions else None
    with_engines = options.engines and any(job.peer_work for job in jobs)
    began = time.monotonic()
    print(f"Building seqcache and a scratch {run.server}; results go to {path}", file=sys.stderr)
    with ExitStack() as stack:
        server = stack.enter_context(Server(staged(postgres), SETTINGS))
        lab = Lab(server, options.scale, options.instructions)
        engines = {name: stack.enter_context(start()) for name, start in ENGINES.items()
                   if with_engines}
        # Each change of shared_buffers takes a restart, and large jobs leave the disk busy.
        in_order = sorted(jobs, key=lambda job: (job.large, job.shared_buffers_mb))
        for number, job in enumerate(in_order, 1):
            print(f"[{number}/{len(jobs)} {time.monotonic() - began:3.0f} s] {job.name} ",
                  end="", file=sys.stderr, flush=True)
            try:
                run.results[job.name] = compare(lab, job, options.rounds or usual_rounds, engines)
                print(f"{run.results[job.name].ratio:.2f}x", file=sys.stderr)
            except ToolError as error:
                print(f"FAILED\n{error}", file=sys.stderr)
            run.save(path)
    return run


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
    if options.saved:
        runs, unsound = record.merged(map(record.load, options.saved)), []
    else:
        runs = [measure(jobs, options)]
        unsound = [job.name for job in jobs if job.name not in runs[0].results]
    for run in runs:
        print(f"\n{run.server}\n" + (report.demo(list(run.results.values())) if options.demo
                                     else report.full(run.results, run.instructions)))
        unsound += [name for name, result in run.results.items() if result.idle_counters()]
    if unsound:
        raise ToolError(f"these jobs failed or did not take their path: {' '.join(unsound)}")
    if options.write:
        page.write(options.write, runs)
        if lacking := shown.lacking(runs[0].results):
            print(f"\nNot measured, so not on the page: {' '.join(lacking)}")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except ToolError as failure:
        sys.exit(f"bench: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)
