"""Random statements against a random table."""

from collections import Counter
from collections.abc import Callable
from random import Random

from copy_file import CopyFile
from load import Load
from origins import origins_of
from random_table import FIRST_ROW, MEMBER, Column, RandomTable
from sabotage import Sabotage
from twins import Outcome, Rows, Twins, moving_to

SIZES = [1, 1, 2, 3, 4, 10, 10, 33, 128, 128, 400, 400, 1000, 1025, 2500, 9000]
FAST_PATHS = ("insert_rows", "copy_rows", "index_appends", "index_run_entries", "fkey_probes",
              "fkey_memo_hits")
COPY_OPTIONS = ["FORMAT text", "FORMAT csv", "FORMAT binary", "FORMAT binary",
                "FORMAT csv, HEADER, DELIMITER ';', NULL 'none'"]


class Workload:
    """`tally` counts the statements that add rows, the paths that they took, and their errors."""

    def __init__(self, rng: Random, table: RandomTable, twins: Twins) -> None:
        self.rng = rng
        self.table = table
        self.twins = twins
        self.tally: Counter[str] = Counter()
        self.lowest = self.highest = FIRST_ROW
        self.in_transaction = False
        self.savepoints = 0
        self.prepared: dict[str, str] = {}

    def set_up_session(self) -> None:
        self.twins.must(f"SET work_mem = '{self.rng.choice(['64kB', '256kB', '4MB', '4MB'])}'")
        self.twins.must("SELECT setseed(0.5)")

    def grow(self, rows: int) -> None:
        """Loads good rows and compares sizes. What a failed statement leaves is not comparable."""
        self.set_up_session()
        for groups in self.rng.sample([3, 20, 100, 240], 2):
            self.twins.must(f"CREATE INDEX ON t ((n % {groups}), n)")
        while self.highest - self.lowest < rows:
            size = self.rng.choice([3, 100, rows // 10, rows // 3, rows // 2])
            self.add_rows(size, may_fail=False)
            assert not self.tally["failed"]
            self.twins.compare_sizes()
            if self.rng.random() < 0.2:
                self.change_rows()
                self.twins.must("VACUUM t")

    def run(self, steps: int) -> None:
        actions: dict[Callable[[], None], int] = {
            self.add_rows: 20, self.steer_transaction: 7, self.change_rows: 3, self.look_up: 3,
            self.use_sequences: 3, self.toggle_spare_parent: 2, self.maintain: 2,
            self.offer_known_rows: 2}
        self.set_up_session()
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

    def attempt(self, sql: str) -> Outcome:
        before = self.twins.positions()
        outcome = self.twins.run(sql)
        self.recover(outcome, before)
        return outcome

    def recover(self, outcome: Outcome, before: Rows) -> None:
        if outcome.sqlstate is None:
            return
        self.tally.update(origins_of(outcome))
        assert outcome.sqlstate == "42501" or not outcome.sqlstate.startswith("42"), (
            f"the workload wrote bad SQL: {outcome.message}")
        if self.twins.aborted and self.savepoints:
            self.twins.must("ROLLBACK TO point")
        elif self.twins.aborted:
            self.in_transaction = False
            self.twins.must("ROLLBACK")
        self.twins.must("RESET ROLE")
        self.twins.must(moving_to(self.twins.compare_ids_used(before)))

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

    def add_rows(self, size: int = 0, may_fail: bool = True) -> None:
        rng, twins = self.rng, self.twins
        load = self.new_load(size or rng.choice(SIZES))
        options = rng.choice(COPY_OPTIONS)
        form = "merge" if rng.random() < 0.04 else "insert"
        if not self.table.row_security and rng.random() < 0.3:
            form = "binary copy" if "binary" in options else "copy"
            load.leave_out_draws()
        sabotage = Sabotage(rng, self.table, twins, load)
        if may_fail and rng.random() < 0.4:
            sabotage.spoil(form, range(self.lowest, self.highest + 1))
        as_member = self.table.row_security or rng.random() < 0.1

        counted, original = twins.counters(), twins.positions()
        if sabotage.sequence_move:
            twins.must("SELECT setval('%s', %d)" % sabotage.sequence_move)
        if as_member:
            twins.must(f"SET ROLE {MEMBER}")
        if "copy" in form:
            outcome = self.copy(load, options, sabotage)
        elif form == "merge":
            outcome = self.attempt(
                f"MERGE INTO t USING ({load.query()}) s ON false WHEN NOT MATCHED THEN"
                f" INSERT ({load.names}) OVERRIDING SYSTEM VALUE VALUES ({load.names})")
        else:
            outcome = self.attempt(self.insert_statement(load, sabotage, may_fail))
        if as_member:
            twins.must("RESET ROLE")
        if sabotage.sequence_move:
            twins.must(moving_to([row for row in original if row[0] == sabotage.sequence_move[0]]))
        moved = twins.counters() - counted
        self.tally.update(
            statements=1, failed=outcome.sqlstate is not None,
            several_bad_rows=outcome.sqlstate is not None and len(set(sabotage.rows)) > 1,
            batched=bool(moved["insert_statements"] or moved["copy_statements"]),
            fast=any(moved[name] for name in FAST_PATHS))

    def new_load(self, size: int) -> Load:
        rng, key = self.rng, self.table.key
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

    def literals(self, load: Load) -> list[tuple[str, ...]]:
        load.leave_out_draws()
        return self.twins.ask_stock(load.query("quote_nullable(({})::text)"))

    def copy(self, load: Load, options: str, sabotage: Sabotage) -> Outcome:
        twins = self.twins
        filtered = not self.table.refers_to_itself and self.rng.random() < 0.05
        file = CopyFile(twins, load, options, "WHERE n % 3 > 0" * filtered, sabotage.damage)
        rewind = moving_to(twins.positions())
        if sabotage.rows:
            twins.must(rewind + "; SAVEPOINT loading" * self.in_transaction)

        def excuse(stock: Outcome, cached: Outcome) -> bool:
            if not sabotage.rows:
                return False
            if self.in_transaction:
                twins.must("ROLLBACK TO loading")
            self.tally["excused"] += 1
            return file.excuses(stock, cached, rewind)

        before = twins.positions()
        outcome = twins.run(file.statement, copy_data=file.data(), excuse=excuse)
        self.recover(outcome, before)
        return outcome

    def offer_known_rows(self) -> None:
        """Statements whose rows all conflict, and so need a transaction id only to log a draw."""
        table = self.table
        if self.in_transaction or table.deferrable_index:
            return
        columns = [column for column in table.columns if column.value]
        if not table.key.value and not table.unique_numbers:
            if not table.conflict_target:
                return
            columns.append(table.key)
        names = ", ".join(column.name for column in columns)
        known = f"SELECT {names} FROM t WHERE n % 5 > 0 AND grp <> 2 ORDER BY n, id LIMIT 3"
        self.twins.must(moving_to(self.twins.positions()))  # Neither side has logged ahead now.
        self.tally["without_transaction_id"] += self.twins.compare_transaction_ids(
            f"INSERT INTO t ({names}) OVERRIDING SYSTEM VALUE {known} ON CONFLICT DO NOTHING", 5)

    def insert_statement(self, load: Load, sabotage: Sabotage, may_repeat: bool) -> str:
        rng = self.rng
        conflict = self.conflict_clause(load, may_repeat)
        target = "v" if sabotage.through_view or rng.random() < 0.05 else "t"
        shapes = [self.select_source] * 3 + [self.joined_source]
        size = 1e9 if sabotage.in_source else load.hi - load.lo  # Only a query computes its rows.
        if size < 3000 and not any("[]" in column.type for column in load.columns):
            shapes.append(self.unnest_source)
        if size < 500:
            shapes += [self.values_source] * 2 + [self.sorted_values_source]
        source, arguments = rng.choice(shapes)(load)
        both = "old.id, new.id" if self.table.server_major >= 18 else "id"
        place = "tableoid::regclass::text" if target == "t" else "n"
        returning = sabotage.returning or rng.choice(
            ["", "", "", "RETURNING id", f"RETURNING {both}", f"RETURNING {place}, md5(t::text)"])
        sql = (f"INSERT INTO {target} AS t ({load.names}) OVERRIDING SYSTEM VALUE {source}"
               f" {conflict} {returning}")
        if returning and rng.random() < 0.1:
            sql = f"WITH added AS ({sql}) SELECT * FROM added"
        if not arguments:
            return sql
        if sql not in self.prepared:
            self.prepared[sql] = f"statement{len(self.prepared)}"
            self.twins.must(f"PREPARE {self.prepared[sql]} AS {sql}")
        return f"EXECUTE {self.prepared[sql]} ({', '.join(arguments)})"

    def conflict_clause(self, load: Load, may_repeat: bool) -> str:
        rng, target = self.rng, self.table.conflict_target
        if self.table.deferrable_index or rng.random() < 0.75:
            return ""
        if may_repeat and rng.random() < 0.6:
            # Never below the lowest number so far, where it would surprise a later statement.
            earlier = f"greatest(g - {rng.choice([1, 700])}, {self.lowest})"
            load.number = f"CASE g % 7 WHEN 0 THEN {earlier} ELSE {load.number} END"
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
        arrays = [f"ARRAY[{', '.join(values)}]::{column.base_type}[]"
                  for column, values in zip(load.columns, zip(*rows), strict=True)]
        parameters = ", ".join(f"${i}::{column.base_type}[]"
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
        casts = ", ".join(f"{column.name}::{column.base_type}" for column in load.columns)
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
            probes.append(("id", f"({key.value.format(n=f'({start} + g)')})::{key.base_type}"))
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
