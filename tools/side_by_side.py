"""Runs test commands, one for each core at a time, and ends with the sum of their totals."""

import argparse
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tools.suites import Tally
from tools.system import exit_with

TOTAL = re.compile(r"(\d+) passed, (\d+) failed\n")

running: set["subprocess.Popen[str]"] = set()


def say(command: str, line: str) -> None:
    sys.stdout.write(f"[{command}] {line.rstrip()}\n")
    sys.stdout.flush()


def tally_of(command: str) -> Tally:
    """Passes on a command's output, but for its total, which could be taken for the whole's."""
    started = time.monotonic()
    tally = Tally()
    with subprocess.Popen(shlex.split(command), stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, errors="replace", start_new_session=True) as child:
        running.add(child)
        for line in child.stdout or ():
            if total := TOTAL.fullmatch(line):
                tally = Tally(int(total[1]), int(total[2]))
            else:
                say(command, line)
    running.discard(child)
    tally = tally.checked(child.returncode)
    say(command, f"ok {tally.passed}, not ok {tally.failed} ({time.monotonic() - started:.0f} s)")
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools.side_by_side", description=__doc__)
    parser.add_argument("commands", nargs="+", help="started in this order: put the longest first")
    commands = parser.parse_args().commands
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        try:
            tallies = list(pool.map(tally_of, commands))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for child in list(running):
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGTERM)  # Each then removes its own servers.
    for command, tally in zip(commands, tallies):
        if tally.failed:
            print(f"FAILED: {command}")
    total = sum(tallies, Tally())
    print(f"{total.passed} passed, {total.failed} failed")
    return 1 if total.failed else 0


if __name__ == "__main__":
    exit_with(main)
