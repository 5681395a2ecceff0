"""A server whose reads, file extensions and allocations can be made to fail; see injector.c."""

from pathlib import Path

import psycopg2

from tools.server import PRELOAD, Server

ANYWHERE = 0  # as the place of a file's event
SQLSTATES = {"read": "58030", "extension": "53100", "allocation": "53200"}


class InjectedServer(Server):
    def __init__(self, installation):
        # From 18 on, other processes would do some of the reading.
        reads = {"io_method": "sync"} if installation.major >= 18 else {}
        super().__init__(installation, {**PRELOAD, **reads, "fsync": "off", "autovacuum": "off",
                                        "shared_buffers": "8MB", "jit": "off",
                                        "log_min_error_statement": "panic"})
        self.library = self.directory / "injector.so"
        installation.postgres.build_library(Path(__file__).with_suffix(".c"), self.library)

    def start(self):
        super().start(["env", f"LD_PRELOAD={self.library}"])

    def create_functions(self):
        self.query("""
            CREATE EXTENSION seqcache;
            CREATE EXTENSION amcheck;
            CREATE EXTENSION pageinspect;
            CREATE FUNCTION run_failing(text[], text, bigint, int) RETURNS bigint[]
                LANGUAGE c STRICT AS %s;
            CREATE FUNCTION failure_was_injected() RETURNS bool LANGUAGE c AS %s""",
                   [str(self.library)] * 2)


class Session:
    """It finds its tables in the schema "trial", and prefers index scans."""

    def __init__(self, server):
        self.connection = server.connect(
            options="-c search_path=trial,public -c enable_seqscan=off -c enable_bitmapscan=off")
        self.cursor = self.connection.cursor()

    def __call__(self, statement, *parameters):
        self.cursor.execute(statement, parameters or None)
        # Such as those about pins or snapshots that were left behind.
        assert not [notice for notice in self.connection.notices if notice.startswith("WARNING")]
        return self.cursor.fetchall() if self.cursor.description else None

    def close(self):
        self.connection.close()

    def counters(self):
        return dict(self("SELECT counter, session_value FROM seqcache.stats"))

    def places(self, statements, kind):
        """Runs the statements, and returns where each event of this kind took place."""
        return self("SELECT run_failing(%s, %s, 0, 0)", statements, kind)[0][0]

    def fails(self, statements, kind, place, nth):
        """Runs the statements, and returns whether they met the failure. They must report it."""
        try:
            self("SELECT run_failing(%s, %s, %s, %s)", statements, kind, place, nth)
        except psycopg2.Error as error:
            if error.pgcode != SQLSTATES[kind]:
                raise
            return True
        return False
