"""Counts the instructions that backends run between bench.start() and bench.finish()."""

import re

from tools.server import Server
from tools.system import ToolError, need


def start(server: Server) -> None:
    """Starts a stopped server under callgrind, which follows it into each backend."""
    need("valgrind")
    server.start(launcher=[
        "valgrind", "--quiet", "--tool=callgrind", "--vgdb=no", "--dump-line=no",
        "--zero-before=pg_postmaster_start_time", "--dump-before=pg_conf_load_time",
        f"--callgrind-out-file={server.directory}/callgrind.%p"])


def take_count(server: Server) -> int:
    """Sums and removes the dumps. Those without a part number were made at a process's exit."""
    total = 0
    for dump in server.directory.glob("callgrind.*"):
        if len(dump.suffixes) == 2:
            total += sum(map(int, re.findall(r"^totals: (\d+)", dump.read_text(), re.MULTILINE)))
        dump.unlink()
    if not total:
        raise ToolError("callgrind counted nothing; does the server have its symbols?")
    return total
