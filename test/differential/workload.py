"""Random statements against a random table."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from random_table import FIRST_ROW, MEMBER, Column, RandomTable
from twins import Outcome, Twins

SIZES = [1, 1, 2, 3, 4, 10, 10, 33, 128, 128, 400, 400, 1000, 1025, 2500, 9000]
DUPLICATE = frozenset({"23505", "23P01"})
FAST_PATHS = ("insert_rows", "copy_rows", "index_appends", "index_run_entries", "fkey_probes",
              "fkey_memo_hits")
COPY_OPTIONS = ["FORMAT text", "FORMAT csv", "FORMAT binary", "FORMAT binary",
                "FORMAT csv, HEADER, DELIMITER ';', NULL 'none'"]


@dataclass
class Load:
    """The rows lo to hi of one statement, and what is wrong with them."""

    lo: int
    hi: int
    columns: list[Column]
    order: str
    number: str = "g"  # SQL for the row's number; a repeated number makes duplicates
    spoiled: dict[str, str] = field(default_factory=dict)  # column -> which rows get its bad value
    bad_rows: int = 0
    sqlstates: frozenset[str] = frozenset()

    @property
    def names(self) -> str:
        return ", ".join(column.name for column in self.columns)

    def expect(self, rows: int, sqlstates: frozenset[str]) -> None:
        self.bad_rows += rows
        self.sqlstates |= sqlstates

    def leave_out_draws(self) -> None:
        """For rows that are computed beforehand on one side, which must not move a sequence."""
        self.columns = [column for column in self.columns if "nextval" not in str(column.value)]

    def query(self, wrap: str = "{}") -> str:
        values = ", ".join(wrap.format(self._value(column)) + f" AS {column.name}"
                           for column in self.columns)
        return f"SELECT {values} FROM generate_series({self.lo}, {self.hi}) g {self.order}"

    def _value(self, column: Column) -> str:
        value = f"({column.value})::{base_type(column)}"
        if column.name in self.spoiled:
            value = (f"CASE WHEN {self.spoiled[column.name]}"
                     f" THEN ({column.bad})::{base_type(column)} ELSE {value} END")
        return value.format(n=f"({self.number})", lo=self.lo, hi=self.hi)


def base_type(column: Column) -> str:
    name = column.type.split()[0]
    return {"stars": "int", "serial": "int", "bigserial": "bigint"}.get(name, name)


class Workload:
    """`tally` counts the statements that add rows, and how many took a fast path."""

    def __init__(self, rng: Random, table: RandomTable, twins: Twins) -> None:
        self.rng = rng
        self.table = table
        self.twins = twins
        self.tally: Counter[str] = Counter()
        self.lowest = self.highest = FIRST_ROW
        self.in_transaction = False
        self.savepoints = 0
        self.prepared: dict[str, str] = {}

    def run(self, steps: int) -> None:
        actions: dict[Callable[[], None], int] = {
            self.add_rows: 20, self.steer_transaction: 7, self.change_rows: 3, self.look_up: 3,
            self.use_sequences: 3, self.toggle_spare_parent: 2, self.maintain: 2}
        self.twins.must(f"SET work_mem = '{self.rng.choice(['64kB', '256kB', '4MB', '4MB'])}'")
        self.twins.must("SELECT setseed(0.5)")
        for action in self.rng.choices(list(actions), list(actions.values()), k=steps):
            action()
            # Not after every step: looking starts subtransactions, which could hide stale state.
            if self.rng.random() < 0.25:
                self.twins.compare_sequences()
                self.twins.compare_rows()
        if self.in_transaction:
            self.end_transaction("COMMIT")
        self.twins.compare_sequences()
        self.twins.compare_rows()
        self.twins.compare_indexes()

    def attempt(self, sql: str) -> None:
        self.recover(self.twins.run(sql))

    def recover(self, outcome: Outcome) -> None:
        if outcome.sqlstate is None:
            return
        assert outcome.sqlstate == "42501" or not outcome.sqlstate.startswith("42"), (
            f"the workload wrote bad SQL: {outcome.message}")
        if self.twins.aborted and self.savepoints:
            self.twins.must("ROLLBACK TO point")
        elif self.twins.aborted:
            self.end_transaction("ROLLBACK")
        self.twins.must("RESET ROLE")
        self.twins.realign()

    def end_transaction(self, how: str) -> None:
        self.in_transaction, self.savepoints = False, 0
        self.attempt(how)

    def steer_transaction(self) -> None:
        rng = self.rng
        if not self.in_transaction:
            level = rng.choice(["READ COMMITTED"] * 3 + ["REPEATABLE READ", "SERIALIZABLE"])
            self.twins.must(f"BEGIN ISOLATION LEVEL {level}")
            self.in_transaction = True
        elif rng.random() < 0.3:
            self.end_transaction(rng.choice(["COMMIT"] * 4 + ["ROLLBACK"]))
        elif rng.random() < 0.25:
            self.attempt(f"SET CONSTRAINTS ALL {rng.choice(['DEFERRED', 'IMMEDIATE'])}")
        elif not self.savepoints:
            self.twins.must("SAVEPOINT point")
            self.savepoints += 1
        elif rng.random() < 0.6:
            self.twins.must("ROLLBACK TO point")
        else:
            self.twins.must("RELEASE point")
            self.savepoints -= 1

    def add_rows(self) -> None:
        rng, twins = self.rng, self.twins
        load = self.new_load()
        if rng.random() < 0.25:
            for _ in range(rng.choice([1, 1, 1, 3])):
                self.spoil(load)
        as_member = self.table.row_security or rng.random() < 0.1
        copy_data = None
        if not self.table.row_security and rng.random() < 0.25:
            sql, copy_data = self.copy_statement(load)
        elif rng.random() < 0.04:
            sql = (f"MERGE INTO t USING ({load.query()}) s ON false WHEN NOT MATCHED THEN"
                   f" INSERT ({load.names}) OVERRIDING SYSTEM VALUE VALUES ({load.names})")
        else:
            sql = self.insert_statement(load)
        if self.table.refers_to_itself and load.number != "g":
            load.expect(1, frozenset({"23503"}))  # the replaced row may be another's parent

        before = twins.counters()
        if as_member:
            twins.must(f"SET ROLE {MEMBER}")
        outcome = twins.run(sql, copy_data=copy_data,
                            either_of=load.sqlstates if load.bad_rows > 1 else frozenset())
        self.recover(outcome)
        if as_member:
            twins.must("RESET ROLE")
        moved = twins.counters() - before
        self.tally.update(
            statements=1, failed=outcome.sqlstate is not None,
            batched=bool(moved["insert_statements"] or moved["copy_statements"]),
            fast=any(moved[name] for name in FAST_PATHS))

    def new_load(self) -> Load:
        rng, key = self.rng, self.table.key
        size = rng.choice(SIZES)
        if rng.random() < 0.85:
            lo, self.highest = self.highest + 1, self.highest + size
        else:
            lo = self.lowest = self.lowest - size
        columns = [column for column in self.table.columns if column.value]
        if not key.value and rng.random() < 0.12:
            drawn = [f"{family}nextval('t_id_seq')" for family in ("", "seqcache.")]
            given = ["100000000 + {n}", "-100000000 - {n}"]
            columns.append(Column("id", key.type, rng.choice(given + drawn)))
        order = rng.choice([""] * 5 + ["ORDER BY g DESC", "ORDER BY md5(g::text)"])
        return Load(lo, lo + size - 1, columns, order)

    def spoil(self, load: Load) -> None:
        rng = self.rng
        row = rng.choice([load.lo, load.hi, rng.randint(load.lo, load.hi)])
        candidates = [column for column in load.columns if column.bad]
        if candidates and rng.random() < 0.65:
            column = rng.choice(candidates)
            load.spoiled[column.name] = f"{load.spoiled.get(column.name, 'false')} OR g = {row}"
            load.expect(1, frozenset({column.sqlstate}))
        else:
            twin = rng.choice([max(row - 1, self.lowest), load.lo,
                               rng.randint(self.lowest, self.highest)])
            load.number = f"CASE g WHEN {row} THEN {twin} ELSE {load.number} END"
            load.expect(1, DUPLICATE)

    def literals(self, load: Load) -> list[tuple[str, ...]]:
        load.leave_out_draws()
        return self.twins.ask_stock(load.query("quote_nullable(({})::text)"))

    def copy_statement(self, load: Load) -> tuple[str, bytes]:
        load.leave_out_draws()
        options = self.rng.choice(COPY_OPTIONS)
        data = self.twins.export(load.query(), options)
        if options == "FORMAT text" and self.rng.random() < 0.15:
            lines = data.splitlines(keepends=True)
            lines.insert(self.rng.randrange(len(lines) + 1), b"one field\n")
            data = b"".join(lines)
            load.expect(1, frozenset({"22P02", "22P04", "22007"}))
        where = ""
        if not self.table.refers_to_itself and self.rng.random() < 0.05:
            where = "WHERE n % 3 > 0"
        return f"COPY t ({load.names}) FROM STDIN ({options}) {where}", data

    def insert_statement(self, load: Load) -> str:
        rng = self.rng
        conflict = self.conflict_clause(load)
        shapes = [self.select_source] * 3 + [self.joined_source]
        if load.hi - load.lo < 3000 and not any("[]" in column.type for column in load.columns):
            shapes.append(self.unnest_source)
        if load.hi - load.lo < 500:
            shapes += [self.values_source] * 2 + [self.sorted_values_source]
        source, arguments = rng.choice(shapes)(load)
        both = "old.id, new.id" if self.table.server_major >= 18 else "id"
        returning = rng.choice(["", "", "", "RETURNING id", f"RETURNING {both}",
                                "RETURNING tableoid::regclass::text, md5(t::text)"])
        sql = (f"INSERT INTO t ({load.names}) OVERRIDING SYSTEM VALUE {source}"
               f" {conflict} {returning}")
        if returning and rng.random() < 0.1:
            sql = f"WITH added AS ({sql}) SELECT * FROM added"
        if not arguments:
            return sql
        if sql not in self.prepared:
            self.prepared[sql] = f"statement{len(self.prepared)}"
            self.twins.must(f"PREPARE {self.prepared[sql]} AS {sql}")
        return f"EXECUTE {self.prepared[sql]} ({', '.join(arguments)})"

    def conflict_clause(self, load: Load) -> str:
        rng, target = self.rng, self.table.conflict_target
        if self.table.deferrable_index or rng.random() < 0.75:
            return ""
        if rng.random() < 0.6:
            # Never below the lowest number so far, where it would surprise a later statement.
            earlier = f"greatest(g - {rng.choice([1, 700])}, {self.lowest})"
            load.number = f"CASE g % 7 WHEN 0 THEN {earlier} ELSE {load.number} END"
            load.expect(2, DUPLICATE | {"21000"})
        if not target or rng.random() < 0.7:
            return "ON CONFLICT DO NOTHING"
        action = rng.choice(["NOTHING", "UPDATE SET touched = t.touched + 1"])
        return f"ON CONFLICT ({target}) DO {action}"

    def select_source(self, load: Load) -> tuple[str, list[str]]:
        return load.query(), []

    def joined_source(self, load: Load) -> tuple[str, list[str]]:
        load.order = "JOIN generate_series(0, 9) digit ON digit = g % 10 ORDER BY g"
        return load.query(), []

    def unnest_source(self, load: Load) -> tuple[str, list[str]]:
        rows = self.literals(load)
        arrays = [f"ARRAY[{', '.join(values)}]::{base_type(column)}[]"
                  for column, values in zip(load.columns, zip(*rows), strict=True)]
        parameters = ", ".join(f"${i}::{base_type(column)}[]"
                               for i, column in enumerate(load.columns, 1))
        return f"SELECT * FROM unnest({parameters})", arrays

    def values_source(self, load: Load) -> tuple[str, list[str]]:
        rows = self.literals(load)
        arguments = []
        if self.rng.random() < 0.4:
            arguments = [value for row in rows for value in row]
            numbers = iter(range(1, len(arguments) + 1))
            rows = [tuple(f"${next(numbers)}" for _ in row) for row in rows]
        if all(column.name != "id" for column in load.columns) and self.rng.random() < 0.3:
            load.columns.append(self.table.key)
            rows = [(*row, "DEFAULT") for row in rows]
        return "VALUES " + ", ".join(f"({', '.join(row)})" for row in rows), arguments

    def sorted_values_source(self, load: Load) -> tuple[str, list[str]]:
        rows = self.literals(load)
        values = ", ".join(f"({', '.join(row)}, {i})" for i, row in enumerate(rows))
        casts = ", ".join(f"{column.name}::{base_type(column)}" for column in load.columns)
        return f"SELECT {casts} FROM (VALUES {values}) v ({load.names}, place) ORDER BY place", []

    def change_rows(self) -> None:
        lo = self.rng.randint(self.lowest, self.highest)
        which = f"n BETWEEN {lo} AND {lo + self.rng.choice(SIZES)}"
        which += self.rng.choice(["", " AND n % 3 = 0"])
        self.attempt(self.rng.choice([f"DELETE FROM t WHERE {which}",
                                      f"UPDATE t SET touched = touched + 1 WHERE {which}"]))

    def look_up(self) -> None:
        rng, key = self.rng, self.table.key
        start = rng.randint(self.lowest, self.highest) - 300
        probes = [("n", f"({start} + g)::{rng.choice(['int', 'bigint'])}")]
        if key.value:
            probes.append(("id", f"({key.value.format(n=f'({start} + g)')})::{base_type(key)}"))
        else:
            probes += [("id", f"((g - 200) * {rng.choice([1, 1, 7])})::{type_}")
                       for type_ in ("smallint", "int", "bigint")]
        column, probe = rng.choice(probes)
        indexed = self.twins.ask_stock(
            "SELECT 1 FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]"
            f" WHERE indrelid = 't'::regclass AND attname = '{column}' AND indpred IS NULL")
        self.twins.must("SET enable_seqscan = off; SET enable_bitmapscan = off")
        self.twins.must(
            f"SELECT g, ARRAY(SELECT {rng.choice([column, '(n + touched)'])}::text FROM t"
            f" WHERE {column} = {probe} ORDER BY 1)"
            f" FROM generate_series(1, {1200 if indexed else 3}) g", "lookup")
        self.twins.must("RESET enable_seqscan; RESET enable_bitmapscan")

    def use_sequences(self) -> None:
        rng = self.rng
        name = rng.choice(["tickets", "wheel"] + ([] if self.table.key.value else ["t_id_seq"] * 3))
        count = rng.choice([1, 2, 40, 500])
        first, second = (rng.choice(["", "seqcache.", "seqcache."]) for _ in range(2))
        self.attempt(rng.choice([
            f"SELECT {first}nextval('{name}'), {second}currval('{name}'), lastval()"
            f" FROM generate_series(1, {count})",
            f"SELECT {first}nextval('{name}'), {second}nextval('wheel'), lastval()"
            f" FROM generate_series(1, {count})",
            f"SELECT * FROM seqcache.nextvals('{name}', {count})",
            f"SELECT setval('{name}', {first}nextval('{name}'), {rng.random() < 0.5})",
            f"ALTER SEQUENCE tickets INCREMENT {rng.choice([1, 4])} CACHE {rng.choice([1, 1, 9])}",
            "DISCARD SEQUENCES"]))

    def toggle_spare_parent(self) -> None:
        if not self.table.parents:
            return
        parent = self.rng.choice(self.table.parents)
        spare = parent.key_of(parent.size)
        self.attempt(self.rng.choice([
            f"INSERT INTO {parent.name} VALUES ({spare}) ON CONFLICT DO NOTHING",
            f"DELETE FROM {parent.name} p WHERE ROW(p.*) = ROW({spare})"]))

    def maintain(self) -> None:
        commands = ["ANALYZE t", "DISCARD PLANS", "SET plan_cache_mode = force_generic_plan",
                    "TRUNCATE t"]
        if not self.in_transaction:
            commands += ["VACUUM t"] * 4 + ["REINDEX TABLE t"]
        self.attempt(self.rng.choice(commands))
