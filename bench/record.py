"""A run's measurements and where they came from, kept as JSON."""

import json
import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bench.jobs import JOBS
from bench.result import Result, Sample
from tools.system import ToolError


@dataclass
class Record:
    version: str  # of PostgreSQL
    machine: str
    commands: list[str]
    instructions: bool = False  # otherwise costs are seconds
    results: dict[str, Result] = field(default_factory=dict)  # by job

    @property
    def server(self) -> str:
        return f"PostgreSQL {self.version}"

    def save(self, path: Path) -> None:
        results = {name: {arm: [asdict(sample) for sample in samples]
                          for arm, samples in result.samples.items()}
                   for name, result in self.results.items()}
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps({**vars(self), "results": results}))
        except OSError as error:
            raise ToolError(f"cannot write {path}: {error.strerror}") from error


def load(path: Path) -> Record:
    jobs = {job.name: job for job in JOBS}
    try:
        saved = json.loads(path.read_text())
        results = saved.pop("results")
        record = Record(**saved)
        for name, arms in results.items():
            if name not in jobs:
                print(f"{path}: leaving out {name}, which is no longer a job", file=sys.stderr)
                continue
            record.results[name] = Result(jobs[name], {
                arm: [Sample(**sample) for sample in samples] for arm, samples in arms.items()})
    except OSError as error:
        raise ToolError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise ToolError(f"{path} does not hold a run's results") from error
    return record


def merged(records: Iterable[Record]) -> list[Record]:
    """Joins runs of one server on one machine. A job that was run twice counts as last run."""
    joined: dict[tuple[str, str, bool], Record] = {}
    for record in records:
        origin = (record.version, record.machine, record.instructions)
        whole = joined.setdefault(origin, Record(record.version, record.machine, [],
                                                 record.instructions))
        whole.commands += record.commands
        whole.results |= record.results
    return list(joined.values())
