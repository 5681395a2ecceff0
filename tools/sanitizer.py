"""Servers whose library is built for ASan and UBSan.

The sanitizers see the stack, globals and whole blocks of the server's allocator. Writes past a
small chunk inside a block are found by the server itself, which must be one with assertions.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools.installation import Installation, Postgres, chosen_postgres
from tools.matrix import FOR_SANITIZERS, matrix_postgres
from tools.needs import ASSERTING_SERVER
from tools.server import Server, Settings
from tools.system import BUILD, check_declared, hand_over, run

COMPILER = "CXX=g++ -g1 -fsanitize=address,undefined -fno-sanitize-recover=all"
# The server frees nothing at exit, and measures its stack's depth by the addresses of locals.
OPTIONS = "ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return=0"
FINDING = re.compile(r"AddressSanitizer: \S+|runtime error: .*|detected write past chunk end|TRAP")


def asserting_postgres() -> Postgres:
    check_declared(ASSERTING_SERVER)
    chosen = chosen_postgres()
    return chosen if chosen.has_assertions else matrix_postgres(FOR_SANITIZERS)


def sanitized_build_dir(postgres: Postgres) -> Path:
    return BUILD / f"{postgres.build_dir.name}-sanitized"


def sanitized_installation(postgres: Postgres, *more_targets: str) -> Installation:
    installation = Installation(postgres)
    postgres.make(COMPILER, "install", *more_targets, f"DESTDIR={installation.root}",
                  build_dir=sanitized_build_dir(postgres))
    hand_over(installation.root)
    return installation


@contextmanager
def sanitized_server(installation: Installation, settings: Settings) -> Iterator[Server]:
    runtimes = [run(["g++", f"-print-file-name={name}"]).strip()
                for name in ("libasan.so", "libubsan.so")]
    server = Server(installation, settings)
    try:
        server.start(launcher=["env", f"LD_PRELOAD={':'.join(runtimes)}", OPTIONS])
        yield server
    finally:
        server.remove()


def first_finding(server: Server) -> str | None:
    """The part of the log around it."""
    log = server.log()
    finding = FINDING.search(log)
    return log[max(0, finding.start() - 500):][:6000] if finding else None
