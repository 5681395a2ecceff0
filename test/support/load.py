"""The rows that one statement adds to a random table."""

from dataclasses import dataclass, field

from random_table import FIRST_ROW, Column, RandomTable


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

    def _flawed(self, name: str | None, sql: str, type_: str) -> str:
        cases = "".join(f" WHEN {flaw.row} THEN ({flaw.sql})::{type_}"
                        for flaw in self.flaws if flaw.column == name)
        return f"CASE g{cases} ELSE ({sql})::{type_} END" if cases else f"({sql})::{type_}"

    def _value(self, column: Column) -> str:
        value = self._flawed(column.name, str(column.value), column.base_type)
        return value.format(n=f"({self._flawed(None, self.number, 'int')})", lo=self.lo, hi=self.hi)
