"""What a benchmark job is. SQL in a job may use `:name` variables, as in pgbench and psql."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

NO_SLOWER = 1.0
WITHIN_3_PERCENT = 0.97


class Via(Enum):
    """How statements reach the server; the value is the label in reports."""

    SIMPLE = "pgbench simple"
    PREPARED = "pgbench prepared"
    PIPELINE = "pgbench pipeline"
    LOOP = "PL/pgSQL loop"
    PSQL = "psql"

    @property
    def prepares(self) -> bool:
        return self in (Via.PREPARED, Via.PIPELINE)


class PeerWork(Enum):
    """What other database engines do in a job's place."""

    KEYED = auto()
    CSV = auto()


@dataclass(frozen=True)
class Arm:
    """One way to do a job's work on PostgreSQL."""

    name: str
    library: bool = False
    prepare: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)


STOCK = Arm("stock")
SEQCACHE = Arm("seqcache", library=True, variables={"nextval": "seqcache.nextval",
                                                    "currval": "seqcache.currval"})


@dataclass(frozen=True)
class Job:
    """One figure: the work, the state that it starts from, and what it must reach.

    Each client sends `statement` `repeat` times. There `:rows` is the size of one statement,
    `:n` numbers the statements of all clients from 0, and `:first` to `:last` are row numbers
    that no other statement gets. `:sent` is the last row number of all. `:supply` is that or the
    size `least_supply` if it is more, so that jobs can share a schema that stores their rows.
    """

    name: str
    schema: str
    statement: str
    target: float | None = None  # least speed-up; None is only the floor that holds for all work
    counters: tuple[str, ...] = ()  # of seqcache.stats; each must rise in the timed part
    rows: int = 1
    repeat: int = 1
    via: Via = Via.SIMPLE
    autocommit: bool = False  # otherwise a client's statements share one transaction
    clients: int = 1
    sessions: int = 1  # times to start afresh within one measurement
    warm: str = ""  # runs in each measured session before the clock starts
    export: str = ""  # COPY ... TO ':file', which writes the input of statement `:n`
    dump: tuple[str, ...] = ()  # or the arguments with which pg_dump writes `:file`
    variables: Mapping[str, str] = field(default_factory=dict)
    sizes: Mapping[str, int] = field(default_factory=dict)  # variables that --scale multiplies
    restore: bool = True  # False if the work leaves the tables as they were
    shared_buffers_mb: int = 256
    more_arms: tuple[Arm, ...] = ()
    peer_work: PeerWork | None = None
    wal_saving: float | None = None  # least stock / seqcache
    index_growth: float | None = None  # most seqcache / stock
    extra_memory_mb: int | None = None  # most above stock
    memory_like: str = ""  # a job whose backend memory this one may pass by 10%
    over_arm: tuple[str, float] | None = None  # least speed-up over one of more_arms
    large: bool = False
    extra: bool = False  # left out unless it is asked for
    usual_rounds: int | None = None  # None leaves the number to the clock
    demo: str = ""  # the job's label in the demo, if it is in it

    @property
    def arms(self) -> tuple[Arm, ...]:
        # Apart, so that stock does not warm the CPU's cache with the index that seqcache reads.
        return (STOCK, *self.more_arms[:1], SEQCACHE, *self.more_arms[1:])

    @property
    def floor(self) -> float:
        return self.target or WITHIN_3_PERCENT

    @property
    def title(self) -> str:
        return self.demo or self.name

    @property
    def label(self) -> str:
        return self.via.value + (", autocommit" if self.autocommit else "")


def sql_file(path: str) -> str:
    """The text of a file under bench/, without its comment lines."""
    lines = (Path(__file__).parent / path).read_text().splitlines()
    return "\n".join(line for line in lines if not line.startswith("--")).strip()
