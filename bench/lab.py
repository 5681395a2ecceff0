"""The scratch server that jobs run on, and the states that their arms start from."""

import json
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager

from bench import callgrind
from bench.job import Arm, Job, Via, sql_file
from bench.result import Sample
from bench.script import Script
from tools.server import Server, Settings
from tools.system import ToolError, hand_over, run

# Durability is the default. These only keep background work and planner surprises out of timings.
SETTINGS: Settings = {
    "autovacuum": "off", "checkpoint_timeout": "1d", "max_wal_size": "64GB", "min_wal_size": "1GB",
    "jit": "off", "max_parallel_workers_per_gather": 0, "max_locks_per_transaction": 256,
    "timezone": "UTC",
}
WARM_WAL_SEGMENTS = 16
PAGES_PER_MB = 128
SMALL_STATEMENT_ROWS = 128
COPY_DATABASE = "work"
PREWARM = "SELECT sum(pg_prewarm(oid)) FROM bench.relations"


class Lab:
    """Measures arms in seconds or, with `instructions`, under callgrind."""

    def __init__(self, server: Server, scale: float, instructions: bool = False) -> None:
        self.server = server
        self.warmth = 0 if instructions else min(scale, 1)
        self.instructions = instructions
        self.inputs = server.directory / "inputs"
        self.first_input = self.inputs / "input_0"
        self.cores = os.sched_getaffinity(0)
        self.databases: dict[str, str] = {}
        self.booted: tuple[int, bool] | None = None
        server.query("CREATE ROLE ordinary; CREATE EXTENSION seqcache;" + sql_file("harness.sql"),
                     dbname="template1")
        # Later segments are recycled from these, so no timed statement has to create one.
        for _ in range(math.ceil(WARM_WAL_SEGMENTS * self.warmth)):
            server.query("SELECT pg_logical_emit_message(false, '', ''), pg_switch_wal()")

    def set_up(self, job: Job) -> None:
        """Does what all measurements of a job share."""
        database = self._database(job)
        self._boot(job.shared_buffers_mb, self.instructions)
        shutil.rmtree(self.inputs, ignore_errors=True)
        self.inputs.mkdir()
        hand_over(self.inputs)
        if exports := Script(job, inputs=self.inputs).exports():
            self.server.query(exports, dbname=database)
        if job.dump:
            self.server.client("pg_dump", *job.dump, "-f", self.first_input, dbname=database)
        if not job.restore and self.warmth:
            self.server.query(PREWARM, dbname=database)

    def measure(self, job: Job, arm: Arm) -> Sample:
        script = Script(job, arm, self.inputs)
        database = self._restore(job) if job.restore else self._database(job)
        path = self.server.write_file("script.sql", script.text().encode())
        options = ["-c session_preload_libraries=seqcache"] * arm.library
        # A long-lived prepared statement settles on its generic plan; these are too short-lived.
        options += ["-c plan_cache_mode=force_generic_plan"] * job.via.prepares
        program, *arguments = script.command()
        samples = []
        with closing(self.server.connect(database)) as connection, self._placed(job):
            cursor = connection.cursor()
            if job.restore:
                cursor.execute(script.fill(arm.prepare) + PREWARM)
            for _ in range(job.sessions):
                run([self.server.bindir / program, *arguments, "-f", path],
                    {**self.server.env(database), "PGOPTIONS": " ".join(options)})
                cursor.execute("SELECT bench.collect()::text")
                samples.append(Sample(**json.loads(cursor.fetchone()[0])))
        sample = samples[-1]
        if bool(sample.counters) != arm.library:
            raise ToolError(f"the library is {'not ' * arm.library}loaded in the arm {arm.name}")
        sample.cost = sum(each.cost for each in samples)
        if self.instructions:
            sample.cost = callgrind.take_count(self.server)
        return sample

    @contextmanager
    def _placed(self, job: Job) -> Iterator[None]:
        """Keeps a lone client of small statements on its backend's core.

        The two only take turns, and a round trip can take twice as long if the kernel parts them.
        """
        takes_turns = (job.clients == 1 and job.repeat > 1 and job.rows <= SMALL_STATEMENT_ROWS
                       and job.via not in (Via.LOOP, Via.PIPELINE))
        postmaster = int((self.server.data / "postmaster.pid").read_text().split()[0])

        def place(cores: set[int]) -> None:
            for parent in (os.getpid(), postmaster):
                os.sched_setaffinity(parent, cores)

        place({max(self.cores)} if takes_turns else self.cores)
        try:
            yield
        finally:
            place(self.cores)

    def _database(self, job: Job) -> str:
        """The database that holds a job's schema, which is built once."""
        schema = Script(job).fill(job.schema)
        if schema not in self.databases:
            self._boot(job.shared_buffers_mb, counting=False)
            name = f"schema_{len(self.databases)}"
            self.server.query(f"DROP DATABASE IF EXISTS {name}")
            self.server.query(f"CREATE DATABASE {name}")
            for sql in ("SET maintenance_work_mem = '512MB';" + schema,
                        "VACUUM (FREEZE, ANALYZE)", "CHECKPOINT"):
                self.server.query(sql, dbname=name)
            self.databases[schema] = name
        return self.databases[schema]

    def _restore(self, job: Job) -> str:
        """A page-for-page copy of the job's database.

        DROP DATABASE checkpoints, so the copy's pages are newer than the last checkpoint and the
        timed work owes no page images for them.
        """
        self.server.query(f"DROP DATABASE IF EXISTS {COPY_DATABASE} WITH (FORCE)")
        self.server.query(f"CREATE DATABASE {COPY_DATABASE} TEMPLATE {self._database(job)}")
        return COPY_DATABASE

    def _boot(self, shared_buffers_mb: int, counting: bool) -> None:
        if self.booted == (shared_buffers_mb, counting):
            return
        self.server.stop()
        self.server.configure({"shared_buffers": f"{shared_buffers_mb}MB"})
        if counting:
            callgrind.start(self.server)
        else:
            self.server.start()
        self.booted = (shared_buffers_mb, counting)
        # The kernel backs a buffer with memory at its first use. One row fills one page here.
        self.server.query("""
            CREATE UNLOGGED TABLE filler (page char(900)) WITH (fillfactor = 10);
            INSERT INTO filler SELECT '' FROM generate_series(1, %s);
            DROP TABLE filler""", [int(shared_buffers_mb * PAGES_PER_MB * self.warmth)])
