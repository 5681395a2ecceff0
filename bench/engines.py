"""The keyed insert on other database engines, each in a scratch directory, for scale."""

import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tools.system import ToolError, attempt, need, run, scratch_directory, server_user

Engine = Callable[[int], float]  # rows to seconds


@contextmanager
def sqlite() -> Iterator[Engine]:
    need("sqlite3")
    path = scratch_directory() / "bench.db"

    def insert(rows: int) -> float:
        path.unlink(missing_ok=True)
        output = run(["sqlite3", "-bail", "-init", "/dev/null", path], input=f"""
            CREATE TABLE t (a INTEGER PRIMARY KEY, b INTEGER);\n.timer on
            INSERT INTO t (b) SELECT value FROM generate_series(1, {rows});""")
        # The shell's clock ticks in milliseconds.
        return max(float(re.findall(r"real ([\d.]+)", output)[0]), 0.001)

    yield insert


@contextmanager
def mariadb() -> Iterator[Engine]:
    need("mariadb-server-core", "mariadb-client-core")
    directory = scratch_directory()
    socket = f"--socket={directory}/socket"
    client = ["mariadb", "--no-defaults", "--protocol=socket", socket, "--skip-column-names", "-e"]
    log = directory / "server.log"

    def insert(rows: int) -> float:
        return float(run([*client, f"""
            CREATE OR REPLACE DATABASE bench; USE bench;
            CREATE TABLE t (a bigint AUTO_INCREMENT PRIMARY KEY, b bigint) ENGINE = InnoDB;
            SET @started = now(6);
            INSERT INTO t (b) SELECT seq FROM seq_1_to_{rows};
            SELECT timestampdiff(microsecond, @started, now(6))"""])) / 1e6

    # Without grant tables it needs no system database. Only its owner can reach the socket.
    with subprocess.Popen(
            ["/usr/sbin/mariadbd", "--no-defaults", f"--datadir={directory}", socket,
             "--skip-networking", "--skip-grant-tables", f"--log-error={log}"],
            stderr=subprocess.DEVNULL, cwd=directory, **server_user()) as server:
        try:
            deadline = time.monotonic() + 60
            while attempt([*client, "SELECT 1"]).returncode != 0:
                if server.poll() is not None or time.monotonic() > deadline:
                    raise ToolError(f"MariaDB did not start:\n{log.exists() and log.read_text()}")
                time.sleep(0.1)
            yield insert
        finally:
            server.kill()


ENGINES = {"MariaDB": mariadb, "SQLite": sqlite}
