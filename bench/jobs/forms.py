"""The forms that one piece of work takes: kinds of statement, and ways to send them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from bench.job import Job, Via

INSERTED = ("insert_rows",)
COPIED = ("copy_rows",)
AUTOCOMMIT_STATEMENTS = 600
PGBENCH_PARAMETERS = 255


def values(rows: int) -> str:
    """A one-column VALUES list of literals, which pgbench sends as parameters when it prepares."""
    return "VALUES " + ", ".join("(:n)" if i < PGBENCH_PARAMETERS else f"({i})"
                                 for i in range(rows))


def every_way(job: Job) -> list[Job]:
    """A small statement inside the server and through pgbench.

    The job's own `repeat` is for pgbench. Its target does not hold for autocommit, where waiting
    for the commit's flush is most of the time.
    """
    return [
        replace(job, name=f"{job.name}-loop", via=Via.LOOP,
                repeat=job.repeat * (8 if job.rows <= 3 else 3 if job.rows <= 10 else 2)),
        replace(job, name=f"{job.name}-simple"),
        replace(job, name=f"{job.name}-prepared", via=Via.PREPARED),
        replace(job, name=f"{job.name}-autocommit", via=Via.PREPARED, autocommit=True, target=None,
                repeat=min(job.repeat, AUTOCOMMIT_STATEMENTS)),
    ]


@dataclass(frozen=True)
class Rows:
    """Made-up rows for a table: each column is an expression in the row's number `g`."""

    table: str
    columns: Mapping[str, str]

    @property
    def into(self) -> str:
        return f"{self.table} ({', '.join(self.columns)})"

    @property
    def row(self) -> str:
        return ", ".join(self.columns.values())

    def select(self, bounds: str = ":first::int, :last::int") -> str:
        return f"SELECT {self.row} FROM generate_series({bounds}) g"

    def fill(self) -> str:
        """Adds `:held` rows whose numbers no job uses."""
        return f"\nINSERT INTO {self.into} {self.select('-:held, -1')};"

    def insert(self, job: Job, clause: str = "") -> Job:
        """`job` as VALUES if it has a few rows, else as INSERT ... SELECT."""
        source = self.select()
        if job.rows <= 10:
            source = "VALUES " + ", ".join(
                "(" + re.sub(r"\bg\b", f"(:first + {i})", self.row) + ")" for i in range(job.rows))
        return replace(job, statement=f"INSERT INTO {self.into} {source} {clause}",
                       counters=job.counters + (INSERTED if job.rows > 2 else ()))

    def copy(self, job: Job, format: str = "text", stdin: bool = False) -> Job:
        """`job` as COPY from a file that the server reads, or that psql sends."""
        command = f"COPY {self.into} FROM ':file' (FORMAT {format})"
        return replace(job, statement="\\copy" + command.removeprefix("COPY") if stdin else command,
                       export=f"COPY ({self.select()}) TO ':file' (FORMAT {format})",
                       via=Via.PSQL if stdin else Via.SIMPLE,
                       counters=job.counters + (COPIED if job.rows > 2 else ()))
