"""COPY's input, and the one case in which a COPY may fail with another error than stock's.

Stock reports late what it finds while it writes its buffer. If a file has such a line and another
bad one, either may be named. Whichever is named, the error must be stock's own for that line.
"""

import re
from dataclasses import dataclass, field, replace

from load import Load
from twins import Outcome, Twins

# Duplicates, exclusions, size limits, and the random tables' index expression and trigger WHEN.
FOUND_WHILE_WRITING = {"23505", "23P01", "54000", "2201F", "2201E"}

# Ways to damage a line, given its delimiter.
DAMAGE = [
    lambda line, delimiter: b"one field\n",
    lambda line, delimiter: line.rpartition(delimiter)[0] + b"\n",
    lambda line, delimiter: line[:-1] + delimiter + b"extra\n",
    lambda line, delimiter: b"\xff" + line,
]


def line_of(outcome: Outcome) -> int | None:
    found = re.match(r"COPY t, line (\d+)", outcome.context or "")
    return int(found[1]) if found else None


def reported_late(outcome: Outcome) -> bool:
    """A buffered row has lost the text of its line, which an error otherwise quotes."""
    return (outcome.sqlstate in FOUND_WHILE_WRITING
            and bool(re.fullmatch(r"COPY t, line \d+", outcome.context or "")))


def oversize(outcome: Outcome) -> bool:
    return bool(outcome.message) and outcome.message[0].startswith("row is too big")


@dataclass
class CopyFile:
    """A load as a file. One that has bad lines holds its rows in the order of their numbers."""

    twins: Twins
    load: Load
    options: str
    where: str = ""
    damage: dict[int, int] = field(default_factory=dict)  # row -> index in DAMAGE

    @property
    def statement(self) -> str:
        return f"COPY t ({self.load.names}) FROM STDIN ({self.options}) {self.where}"

    def data(self) -> bytes:
        data = self.twins.export(self.load.query(), self.options)
        if not self.damage:
            return data
        lines = data.splitlines(keepends=True)
        delimiter = b";" if ";" in self.options else b"," if "csv" in self.options else b"\t"
        for row, how in self.damage.items():
            place = row - self._row_before_line_1 - 1
            lines[place] = DAMAGE[how](lines[place], delimiter)
        return b"".join(lines)

    @property
    def _row_before_line_1(self) -> int:
        return self.load.lo - 1 - ("HEADER" in self.options)

    def ending_at(self, line: int) -> "CopyFile":
        """The file up to this line, with every earlier line mended."""
        row = self._row_before_line_1 + line
        load = replace(self.load, order=f"WHERE g <= {row}",
                       flaws=[flaw for flaw in self.load.flaws if flaw.row == row])
        return replace(self, load=load,
                       damage={row: self.damage[row]} if row in self.damage else {})

    def excuses(self, stock: Outcome, cached: Outcome, rewind: str) -> bool:
        """`rewind` is SQL that brings sequences and random() back to where the COPY found them."""
        line = line_of(cached)
        if not line or not stock.sqlstate or not (reported_late(stock) or reported_late(cached)):
            return False
        # For an oversize row in its buffer, stock gives the line that its reader has reached.
        misnumbered = oversize(stock) and reported_late(stock)
        if line == line_of(stock) and not misnumbered:
            return False
        alone = self.twins.try_on_stock(rewind, self.statement, self.ending_at(line).data())
        if oversize(alone) and reported_late(alone):
            alone = replace(alone, context=f"COPY t, line {line}")
        return alone == cached
