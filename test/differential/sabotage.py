"""Gives one statement several bad rows, of different kinds and mostly close together."""

from collections.abc import Callable
from random import Random

from copy_file import DAMAGE
from load import Flaw, Load
from random_table import Column, RandomTable
from twins import Twins

SOURCE_ERRORS = ["1 / (g - g)", "'uncastable' || g"]


class Sabotage:
    """Bad values go into the load. What the statement must do besides is left in attributes."""

    def __init__(self, rng: Random, table: RandomTable, twins: Twins, load: Load) -> None:
        self.rng = rng
        self.table = table
        self.twins = twins
        self.load = load
        self.rows: list[int] = []
        self.through_view = False
        self.returning = ""
        self.damage: dict[int, int] = {}
        self.sequence_move: tuple[str, int] | None = None

    @property
    def in_source(self) -> bool:
        return any(flaw.sql in SOURCE_ERRORS for flaw in self.load.flaws)

    def spoil(self, form: str, numbers_in_use: range) -> None:
        """`form` is insert, upsert, merge, copy or binary copy."""
        rng, load = self.rng, self.load
        kinds: list[Callable[[int], None]] = [lambda row: self._repeat(row, numbers_in_use)] * 3
        kinds += [lambda row, c=column: load.flaws.append(Flaw(row, str(c.bad), c.name))
                  for column in load.columns if column.bad]
        kinds += [self._use_up_sequence] * 2 + {
            "insert": [self._break_source, self._leave_view, self._break_returning],
            "upsert": [self._break_source, self._leave_view, self._break_returning],
            "merge": [self._break_source],
            "copy": [self._damage_line] * 2,
            "binary copy": []}[form]
        if "copy" in form:
            load.order = ""
        centre = rng.choice([load.lo, load.hi, rng.randint(load.lo, load.hi)])
        for kind in rng.sample(kinds, rng.choice([1, 2, 3, 3, 4])):
            reach = rng.choice([3, 3, 40, 1500])
            row = rng.randint(max(load.lo, centre - reach), min(load.hi, centre + reach))
            self.rows.append(row)
            kind(row)

    def _repeat(self, row: int, numbers: range) -> None:
        rng = self.rng
        twin = rng.choice([max(row - 1, numbers.start), self.load.lo, rng.choice(numbers)])
        if row < twin <= self.load.hi:
            row, twin = twin, row  # The later of two equal rows is the bad one.
        self.load.flaws.append(Flaw(row, str(twin)))

    def _break_source(self, row: int) -> None:
        self.load.flaws.append(Flaw(row, self.rng.choice(SOURCE_ERRORS), "grp"))

    def _leave_view(self, row: int) -> None:
        self.through_view = True
        self.load.columns.append(Column("touched", "int", "0"))
        self.load.flaws.append(Flaw(row, "-1", "touched"))

    def _break_returning(self, row: int) -> None:
        self.returning = f"RETURNING (CASE n WHEN {row} THEN 'unreturnable' ELSE '' END || n)::int"

    def _damage_line(self, row: int) -> None:
        self.damage[row] = self.rng.randrange(len(DAMAGE))

    def _use_up_sequence(self, row: int) -> None:
        """Leaves a sequence just the ids for the earlier rows, within its range or its column's."""
        names = {column.name for column in self.table.columns}
        choices = [("stubs", 2**15)] * 2 * ("stub" in names)
        choices += [("tickets", 0)] * ("ticket" in names)
        if all(column.name != "id" for column in self.load.columns):
            choices.append(("t_id_seq", 2**31 if self.table.key.type == "int" else 0))
        if not choices:
            return
        name, column_limit = self.rng.choice(choices)
        [(step, least, most)] = self.twins.ask_stock(
            "SELECT seqincrement, seqmin, seqmax FROM pg_sequence"
            f" WHERE seqrelid = '{name}'::regclass")
        if column_limit:
            least, most = -column_limit, column_limit - 1
        self.sequence_move = name, (most if step > 0 else least) - step * (row - self.load.lo)
