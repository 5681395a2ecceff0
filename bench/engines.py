"""Two jobs on other database engines, each in a scratch directory, for scale.

Each engine commits durably, and is timed by its own clock.
"""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.job import PeerWork
from tools.system import ToolError, attempt, need, run, scratch_directory, server_user

Engine = Callable[[PeerWork, int, Path], float]  # from the work, its rows and its file to seconds

# By work: the table's columns, and what loads it.
SQLITE = {
    PeerWork.KEYED: ("a INTEGER PRIMARY KEY, b INTEGER",
                     "INSERT INTO t (b) SELECT value FROM generate_series(1, {rows});"),
    PeerWork.CSV: ("""id INTEGER PRIMARY KEY, customer INTEGER, at TEXT, day TEXT, amount NUMERIC,
                      quantity INTEGER, paid TEXT, ref TEXT, status TEXT, note TEXT""",
                   ".import --csv {file} t"),
}
MARIADB = {
    PeerWork.KEYED: ("a bigint AUTO_INCREMENT PRIMARY KEY, b bigint",
                     "INSERT INTO t (b) SELECT seq FROM seq_1_to_{rows}"),
    # MariaDB reads neither a time's offset nor t and f, and its uuid type refuses some values.
    PeerWork.CSV: ("""id bigint PRIMARY KEY, customer int, at datetime(6), day date,
                      amount decimal(12,2), quantity int, paid bool, ref binary(16),
                      status varchar(20), note text""",
                   """LOAD DATA LOCAL INFILE '{file}' INTO TABLE t CHARACTER SET utf8mb4
                      FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' ESCAPED BY ''
                      (id, customer, @at, day, amount, quantity, @paid, @ref, status, @note)
                      SET at = substring_index(@at, '+', 1), paid = @paid = 't',
                          ref = unhex(replace(@ref, '-', '')), note = nullif(@note, '')"""),
}


def verified(engine: str, output: str, rows: int) -> float:
    """`output` must be the seconds and the table's row count, and hold no warning."""
    words = output.split()
    if words[1:] != [str(rows)]:
        raise ToolError(f"{engine} did not load {rows} rows cleanly:\n{output[:2000]}")
    return float(words[0])


@contextmanager
def sqlite() -> Iterator[Engine]:
    need("sqlite3")
    path = scratch_directory() / "bench.db"

    def load(work: PeerWork, rows: int, file: Path) -> float:
        columns, command = SQLITE[work]
        path.unlink(missing_ok=True)
        # The clock ticks in milliseconds.
        script = ["PRAGMA synchronous = FULL;", f"CREATE TABLE t ({columns});",
                  "CREATE TEMP TABLE clock AS SELECT julianday() AS started;",
                  command.format(rows=rows, file=file),
                  "SELECT max((julianday() - started) * 86400, 0.001) FROM clock;",
                  "SELECT count(*) FROM t;"]
        return verified("SQLite", run(["sqlite3", "-bail", "-init", "/dev/null", path],
                                      input="\n".join(script)), rows)

    yield load


@contextmanager
def mariadb() -> Iterator[Engine]:
    need("mariadb-server-core", "mariadb-client-core")
    directory = scratch_directory()
    socket = f"--socket={directory}/socket"
    client = ["mariadb", "--no-defaults", "--protocol=socket", socket, "--skip-column-names",
              "--local-infile", "--show-warnings", "-e"]
    log = directory / "server.log"

    def load(work: PeerWork, rows: int, file: Path) -> float:
        columns, command = MARIADB[work]
        return verified("MariaDB", run([*client, f"""
            USE bench;
            CREATE OR REPLACE TABLE t ({columns}) ENGINE = InnoDB CHARACTER SET utf8mb4;
            SET @started = now(6);
            {command.format(rows=rows, file=file)};
            SELECT timestampdiff(microsecond, @started, now(6)) / 1e6;
            SELECT count(*) FROM t"""]), rows)

    # Without grant tables it needs no system database. Only its owner can reach the socket.
    with subprocess.Popen(
            ["/usr/sbin/mariadbd", "--no-defaults", f"--datadir={directory}", socket,
             "--skip-networking", "--skip-grant-tables", "--innodb-flush-log-at-trx-commit=1",
             f"--log-error={log}"],
            stderr=subprocess.DEVNULL, cwd=directory, **server_user()) as server:
        try:
            deadline = time.monotonic() + 60
            while attempt([*client, "SELECT 1"]).returncode != 0:
                if server.poll() is not None or time.monotonic() > deadline:
                    raise ToolError(f"MariaDB did not start:\n{log.exists() and log.read_text()}")
                time.sleep(0.1)
            run([*client, "CREATE DATABASE bench"])
            yield load
        finally:
            server.kill()


ENGINES = {"MariaDB": mariadb, "SQLite": sqlite}
