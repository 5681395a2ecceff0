"""The parts of statements that change a random table's rows: upserts, MERGE and UPDATE."""

from itertools import groupby
from random import Random

from load import Load
from random_table import Column, RandomTable

# Above every number and id that a load uses.
FAR = 500_000_000


class Changes:
    """A changed row takes the values of another number, and so stays valid. `t` is the target."""

    def __init__(self, rng: Random, table: RandomTable) -> None:
        self.rng = rng
        self.table = table

    def assignments(self, bad_row: int | None = None, excluded: bool = False) -> str:
        """Some columns get new values, some the ones that they had, and the rest none."""
        rng = self.rng
        groups = self._groups()
        items = ["touched = t.touched + 1"] * (rng.random() < 0.6)
        for group in rng.sample(groups, rng.randint(not items, len(groups)) if groups else 0):
            number = rng.choice(["t.n"] + [f"(t.n + {rng.randint(1, 500)})"] * 4)
            from_load = excluded and rng.random() < 0.4
            for column in group:
                value = f"({column.value})::{column.base_type}".format(n=number)
                value = f"excluded.{column.name}" if from_load else value
                if bad_row is not None and column.bad:
                    value = (f"CASE t.n WHEN {bad_row} THEN ({column.bad})::{column.base_type}"
                             f" ELSE {value} END").format(n=number)
                items.append(f"{column.name} = {value}")
        return ", ".join(items) or "touched = t.touched + 1"

    def move(self) -> str | None:
        """An assignment that changes a key, and so may move the row to another partition."""
        key = self.table.key
        moves = {"grp": "grp = (t.grp + 1) % 6", "n": f"n = t.n + {FAR}"}
        if key.base_type in ("int", "bigint", "numeric") and "ALWAYS" not in key.options:
            moves["id"] = f"id = t.id + {FAR}"
        return moves.get(self.table.partition_column or self.rng.choice(list(moves)))

    def arbiter(self) -> str | None:
        """Mostly one on which rows with the same number conflict."""
        table = self.table
        own = [f"({table.conflict_target})"] if table.conflict_target else []
        choices = table.natural_keys * 4 + own * (4 if table.key.value else 1)
        return self.rng.choice(choices) if choices else None

    def do_update(self, arbiter: str, bad_row: int | None, may_fail: bool = True) -> str:
        rng = self.rng
        sets = self.assignments(bad_row, excluded=True)
        if may_fail and rng.random() < 0.1 and (move := self.move()):
            sets += f", {move}"  # An upsert may not move a row to another partition.
        where = rng.choice(["", "", "", "WHERE t.n % 3 > 0", "WHERE t.touched < excluded.grp",
                            "WHERE false"])
        return f"ON CONFLICT {arbiter} DO UPDATE SET {sets} {where}"

    def merge(self, load: Load, column: str, bad_row: int | None, may_fail: bool = True) -> str:
        """It can always insert, so a nested loop must take the source's rows in their order."""
        rng = self.rng
        values = ", ".join(f"s.{column.name}" for column in load.columns)
        clauses = [f"WHEN MATCHED AND t.n % {rng.choice([2, 9])} = 0 THEN {action}"
                   for action in ("DELETE", "DO NOTHING") if may_fail and rng.random() < 0.2]
        if may_fail and rng.random() < 0.3 and (move := self.move()):
            clauses.append(f"WHEN MATCHED AND t.n % 5 < 2 THEN UPDATE SET {move}")
        clauses += [f"WHEN MATCHED THEN UPDATE SET {self.assignments(bad_row)}",
                    f"WHEN NOT MATCHED THEN INSERT ({load.names})"
                    f" OVERRIDING SYSTEM VALUE VALUES ({values})"]
        if self.table.server_major >= 17 and rng.random() < 0.4:
            clauses.append("RETURNING merge_action(), t.id")
        return (f"MERGE INTO t USING ({load.query()} OFFSET 0) s ON t.{column} = s.{column} "
                + " ".join(clauses))

    def _groups(self) -> list[list[Column]]:
        """The columns of one foreign key change together."""
        columns = sorted((column for column in self.table.columns
                          if column.value and column.name not in ("n", "grp", "id", "boss")),
                         key=lambda column: column.name)
        return [list(group) for _, group in groupby(columns, lambda c: c.name.split("_")[0])]
