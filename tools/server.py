"""Scratch servers, which listen only on a socket in their own private directory.

    with Server(settings=PRELOAD) as server:
        server.query("CREATE EXTENSION seqcache")
"""

import atexit
import os
import shlex
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from tools.installation import Installation, staged
from tools.system import ToolError, hand_over, missing, remove_scratch, run
from tools.system import scratch_directory, server_user

Settings = Mapping[str, str | int]

PRELOAD: Settings = {"shared_preload_libraries": "seqcache"}
SUPERUSER = "postgres"


def driver() -> Any:
    """psycopg2, imported late because the tasks load this module before they install it."""
    try:
        import psycopg2
    except ImportError:
        raise missing("python3-psycopg2") from None
    return psycopg2


class Server:
    """A cluster with PostgreSQL's default settings but for those given. `with` starts it."""

    port = 5432

    def __init__(
        self,
        installation: Installation | None = None,
        settings: Settings | None = None,
        *,
        primary: "Server | None" = None,
        initdb_options: Sequence[str] = (),
    ) -> None:
        self.installation = installation or staged()
        self.bindir = self.installation.bindir
        self.directory = scratch_directory()
        self.host = str(self.directory)
        self.data = self.directory / "data"
        self.log_file = self.directory / "server.log"
        atexit.register(self.remove)
        if primary:
            self.control("pg_basebackup", "-d", primary.dsn(), "-R", "--checkpoint=fast", "-N")
        else:
            self.control("initdb", "-U", SUPERUSER, "-A", "trust", "-E", "UTF8", "--no-locale",
                         "-N", *initdb_options)
        self.configure({"listen_addresses": "", "unix_socket_directories": self.host,
                        "port": self.port, **(settings or {})})

    def __enter__(self) -> "Server":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()

    def control(self, program: str, *arguments: str | Path) -> str:
        """Runs a program on the data directory, as its owner."""
        return run([self.bindir / program, "-D", self.data, *arguments], {"LC_ALL": "C"},
                   cwd=self.directory, **server_user())

    def configure(self, settings: Settings) -> None:
        """Changes settings as of the next start or reload."""
        with open(self.data / "postgresql.conf", "a") as file:
            for name, value in settings.items():
                quoted = str(value).replace("\\", "\\\\").replace("'", "''")
                file.write(f"{name} = '{quoted}'\n")

    def start(self, launcher: Sequence[str] = ()) -> None:
        """`launcher` is a command, such as valgrind, that takes the server's as its arguments."""
        options: list[str | Path] = []
        if launcher:
            command = shlex.join([*launcher, str(self.bindir / "postgres")])
            script = self.write_file("launcher", f'#!/bin/sh\nexec {command} "$@"\n'.encode())
            script.chmod(0o755)
            options = ["-p", script]
        try:
            self.control("pg_ctl", "start", "-t", "300", "-l", self.log_file, *options)
        except ToolError as error:
            raise ToolError(f"{error}\n{self.log()}") from None

    def stop(self, mode: str = "fast") -> None:
        self.control("pg_ctl", "stop", "-t", "300", "-m", mode)

    def crash(self) -> None:
        """Stops without a checkpoint, so that the next start replays WAL."""
        self.stop("immediate")

    def restart(self, settings: Settings | None = None) -> None:
        self.stop()
        self.configure(settings or {})
        self.start()

    def remove(self) -> None:
        if (self.data / "postmaster.pid").exists():
            with suppress(ToolError):  # It may have died and left its pid file.
                self.crash()
        remove_scratch(self.directory)

    def log(self) -> str:
        return self.log_file.read_text(errors="replace") if self.log_file.exists() else ""

    def write_file(self, name: str, content: bytes) -> Path:
        """Makes a file that the server can read, as COPY FROM needs."""
        path = self.directory / name
        path.write_bytes(content)
        hand_over(path)
        return path

    def dsn(self, dbname: str = "postgres", user: str = SUPERUSER) -> str:
        values = {"host": self.host, "port": str(self.port), "dbname": dbname, "user": user}
        escape = str.maketrans({"\\": "\\\\", "'": "\\'"})
        return " ".join(f"{name}='{value.translate(escape)}'" for name, value in values.items())

    def env(self, dbname: str = "postgres") -> dict[str, str]:
        """Variables that point a client program at this server; for `run` and `attempt`."""
        return {"PGHOST": self.host, "PGPORT": str(self.port), "PGUSER": SUPERUSER,
                "PGDATABASE": dbname}

    def client(self, program: str, *arguments: str | Path, dbname: str = "postgres",
               **options: Any) -> str:
        """Runs psql, pgbench, pg_dump or the like against this server."""
        return run([self.bindir / program, *arguments], self.env(dbname), **options)

    def connect(self, dbname: str = "postgres", user: str = SUPERUSER, **options: Any) -> Any:
        """A psycopg2 connection in autocommit mode."""
        # libpq fills in what the DSN leaves out from these, and PGHOSTADDR even overrides it.
        for name in [name for name in os.environ if name.startswith("PG") and name != "PG_CONFIG"]:
            os.environ.pop(name, None)
        connection = driver().connect(self.dsn(dbname, user), **options)
        connection.autocommit = True
        return connection

    def query(self, sql: str, parameters: Sequence[object] | None = None, *,
              dbname: str = "postgres") -> list[tuple[Any, ...]]:
        """Runs SQL in a new session and returns the last statement's rows, if any."""
        with closing(self.connect(dbname)) as connection, connection.cursor() as cursor:
            cursor.execute(sql, parameters)
            return list(cursor) if cursor.description else []

    def wait_until(self, sql: str, parameters: Sequence[object] | None = None, *,
                   dbname: str = "postgres") -> None:
        """Polls a query until it returns true."""
        deadline = time.monotonic() + 180
        while self.query(sql, parameters, dbname=dbname) != [(True,)]:
            if time.monotonic() > deadline:
                raise ToolError(f"gave up waiting for: {sql}\n{self.log()[-2000:]}")
            time.sleep(0.05)

    def standby(self, settings: Settings | None = None) -> "Server":
        """A streaming standby, not yet started, with this server's settings but for those given."""
        return Server(self.installation, settings, primary=self)

    def catch_up(self, primary: "Server") -> None:
        """Waits until this standby has replayed all that its primary has flushed."""
        [(lsn,)] = primary.query("SELECT pg_current_wal_flush_lsn()")
        self.wait_until("SELECT pg_last_wal_replay_lsn() >= %s", [lsn])

    def promote(self) -> None:
        self.control("pg_ctl", "promote")
