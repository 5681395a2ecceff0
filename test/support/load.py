"""The rows that one statement adds to a random table."""

from dataclasses import dataclass, field
from pathlib import Path

from random_table import FIRST_ROW, Column, RandomTable

# Statements that take a load's rows from where `Load.stored` has put them.
COPY = "COPY t ({names}) FROM '{file}'"
INSERT = "INSERT INTO t ({names}) SELECT {names} FROM source"


def by_insert_and_copy(cases: dict[str, str]) -> dict[str, tuple[str, str]]:
    return {f"{name}, {statement.split()[0]}": (case, statement)
            for name, case in cases.items() for statement in (INSERT, COPY)}


@dataclass(frozen=True)
class Flaw:
    """Makes one row bad, with SQL that takes the place of a column's value or of its number."""

    row: int
    sql: str
    column: str | None = None


@dataclass
class Load:
    """The rows lo to hi, and what is wrong with them."""

    lo: int
    hi: int
    columns: list[Column]
    order: str = ""
    number: str = "g"  # SQL for the row's number; a repeated number makes duplicates
    flaws: list[Flaw] = field(default_factory=list)

    @classmethod
    def of(cls, table: RandomTable, rows: int, lo: int = FIRST_ROW + 1) -> "Load":
        return cls(lo, lo + rows - 1, [column for column in table.columns if column.value])

    @property
    def names(self) -> str:
        return ", ".join(column.name for column in self.columns)

    def leave_out_draws(self) -> None:
        """For rows that are computed beforehand on one side, which must not move a sequence."""
        self.columns = [column for column in self.columns if "nextval" not in str(column.value)]

    def query(self, wrap: str = "{}") -> str:
        values = ", ".join(wrap.format(self._value(column)) + f" AS {column.name}"
                           for column in self.columns)
        return f"SELECT {values} FROM generate_series({self.lo}, {self.hi}) g {self.order}"

    def stored(self, file: Path) -> str:
        """SQL that puts the rows into the table `source` and into a file."""
        return f"""
            DROP TABLE IF EXISTS source;
            CREATE TABLE source AS {self.query()};
            GRANT SELECT ON source TO PUBLIC;
            COPY source TO '{file}'"""

    def row(self, n: str) -> str:
        """A good row for VALUES, whose number is the SQL expression `n`."""
        values = (f"({column.value})::{column.base_type}" for column in self.columns)
        return f"({', '.join(values)})".format(n=n, lo=n, hi=n)

    def _flawed(self, name: str | None, sql: str, type_: str) -> str:
        cases = "".join(f" WHEN {flaw.row} THEN ({flaw.sql})::{type_}"
                        for flaw in self.flaws if flaw.column == name)
        return f"CASE g{cases} ELSE ({sql})::{type_} END" if cases else f"({sql})::{type_}"

    def _value(self, column: Column) -> str:
        value = self._flawed(column.name, str(column.value), column.base_type)
        return value.format(n=f"({self._flawed(None, self.number, 'int')})", lo=self.lo, hi=self.hi)
