"""Random statements against a random table."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from random import Random
from typing import Any

from changes import Changes
from copy_file import CopyFile
from equipment import Equipment
from load import Flaw, Load
from origins import origins_of
from random_table import FIRST_ROW, MEMBER, Column, RandomTable
from sabotage import Sabotage
from twins import Outcome, Rows, Twins, moving_to
from with_clauses import inside_with

SIZES = [1, 1, 2, 3, 4, 10, 10, 33, 128, 128, 400, 400, 1000, 1025, 2500, 9000]
FAST_PATHS = ("insert_rows", "copy_rows", "index_appends", "index_run_entries", "fkey_probes",
              "fkey_memo_hits")
COPY_OPTIONS = ["FORMAT text", "FORMAT csv", "FORMAT binary", "FORMAT binary",
                "FORMAT csv, HEADER, DELIMITER ';', NULL 'none'"]


class Workload:
    """`tally` counts INSERT and COPY statements, the paths that they took, and their errors.

    Under "KIND: COUNTER" it also counts the statements of each kind that moved each counter.
    """

    def __init__(self, rng: Random, table: RandomTable, twins: Twins) -> None:
        self.rng = rng
        self.table = table
        self.twins = twins
        self.tally: Counter[str] = Counter()
        self.lowest = self.highest = FIRST_ROW
        self.in_transaction = False
        self.savepoints = 0
        self.prepared: dict[str, str] = {}
        self.changes = Changes(rng, table)
        self.equipment = Equipment(rng, table)
        self.kinds: list[str] = []

    def set_up_session(self) -> None:
        self.twins.must(f"SET work_mem = '{self.rng.choice(['64kB', '256kB', '4MB', '4MB'])}'")
        self.twins.must("SELECT setseed(0.5)")
        for statement in self.equipment.ddl:
            self.twins.must(statement)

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
                self.delete_rows()
                self.twins.must("VACUUM t")

    def churn(self, rows: int, rounds: int) -> None:
        """Changes the same rows again and again, and compares sizes."""
        self.set_up_session()
        self.twins.must("CREATE INDEX ON t (n); CREATE INDEX ON t (touched, grp)")
        load = Load.of(self.table, rows)
        insert = f"INSERT INTO t ({load.names}) OVERRIDING SYSTEM VALUE {{}}"
        self.twins.must(insert.format(load.query()))
        # Only these arbiters make every row conflict.
        arbiter = [key for key in self.table.natural_keys if self.table.unique_numbers
                   and not self.table.deferrable_index and re.fullmatch(r"\(n(, grp)?\)", key)][:1]
        for turn in range(rounds):
            # New rows lie among the old ones, so one index gets entries of both.
            load.number = f"g + {rows} * {turn + 1} * (g % 5 = 0)::int"
            statements = {"update": f"UPDATE t SET {self.changes.assignments()}",
                          "merge": self.changes.merge(load, "n", None, may_fail=False)}
            if arbiter:
                statements["upsert"] = insert.format(
                    f"{load.query()} {self.changes.do_update(*arbiter, None, False)}")
            kind = self.rng.choice(list(statements))
            with self.counting(kind):
                outcome = self.in_source_order(statements[kind])
            assert outcome.sqlstate is None, outcome.message
            self.twins.compare_sizes()
            if self.rng.random() < 0.15:
                self.twins.must("VACUUM t")
        self.twins.compare_indexes()

    def run(self, steps: int) -> None:
        actions: dict[Callable[[], None], int] = {
            self.add_rows: 22, self.steer_transaction: 7, self.update_rows: 4, self.delete_rows: 1,
            self.look_up: 3, self.use_sequences: 3, self.toggle_spare_parent: 2, self.maintain: 2,
            self.offer_known_rows: 2, self.put_rows_back: 1, self.create_table_as: 1,
            self.switch_triggers: 1}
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

    def attempt(self, sql: str, **options: Any) -> Outcome:
        before = self.twins.positions()
        outcome = self.twins.run(sql, **options)
        self.recover(outcome, before)
        return outcome

    def in_source_order(self, sql: str) -> Outcome:
        """Other joins, and so the order of the changes, would depend on the tables' layout."""
        self.twins.must("SET enable_hashjoin = off; SET enable_mergejoin = off")
        outcome = self.attempt(sql)
        self.twins.must("RESET enable_hashjoin; RESET enable_mergejoin")
        return outcome

    @contextmanager
    def counting(self, *kinds: str) -> Iterator[Counter[str]]:
        """Afterwards the result holds the counters that moved. `self.kinds` may grow meanwhile."""
        self.kinds = [*kinds, *self.equipment.features]
        before, moved = self.twins.counters(), Counter[str]()
        yield moved
        moved.update(self.twins.counters() - before)
        self.tally.update(f"{kind}: {name}" for kind in self.kinds for name in moved)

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
        options = rng.choice(COPY_OPTIONS)
        form = rng.choice(["insert"] * 6 + ["upsert"] * 3 + ["merge"])
        arbiter = None if self.table.deferrable_index else self.changes.arbiter()
        if form == "upsert" and not arbiter:
            form = "insert"
        size = size or rng.choice(SIZES)
        if form == "merge" and not self.merge_column():
            size = min(size, 33)
        load = self.new_load(size, form in ("upsert", "merge") and may_fail)
        if form == "insert" and not self.table.row_security and rng.random() < 0.4:
            form = "binary copy" if "binary" in options else "copy"
            load.leave_out_draws()
        sabotage = Sabotage(rng, self.table, twins, load)
        if may_fail and rng.random() < 0.4:
            sabotage.spoil(form, range(self.lowest, self.highest + 1))
        as_member = self.table.row_security or rng.random() < 0.1

        original = twins.positions()
        bad_row = rng.randint(load.lo, load.hi) if may_fail and rng.random() < 0.2 else None
        with self.counting(form) as moved:
            if form == "merge":
                sql = self.changes.merge(load, self.merge_column() or "n", bad_row, may_fail)
            elif form == "upsert":
                conflict = self.changes.do_update(arbiter, bad_row, may_fail)
                sql = self.insert_statement(load, sabotage, conflict, bad_row)
            elif form == "insert":
                sql = self.insert_statement(load, sabotage, self.do_nothing(load, may_fail),
                                            bad_row)
            if sabotage.sequence_move:
                twins.must("SELECT setval('%s', %d)" % sabotage.sequence_move)
            if as_member:
                twins.must(f"SET ROLE {MEMBER}")
            if "copy" in form:
                outcome = self.copy(load, options, sabotage)
            else:
                outcome = self.in_source_order(sql) if form == "merge" else self.attempt(sql)
            if as_member:
                twins.must("RESET ROLE")
        if sabotage.sequence_move:
            twins.must(moving_to([row for row in original if row[0] == sabotage.sequence_move[0]]))
        if form == "merge":
            return
        self.tally.update(
            statements=1, failed=outcome.sqlstate is not None,
            several_bad_rows=outcome.sqlstate is not None and len(set(sabotage.rows)) > 1,
            batched=bool(moved["insert_statements"] or moved["copy_statements"]),
            fast=any(moved[name] for name in FAST_PATHS))

    def new_load(self, size: int, overlaps: bool) -> Load:
        rng, key = self.rng, self.table.key
        if overlaps:
            known = int(size * rng.choice([0, 0.02, 0.5, 0.5, 1]))
            lo = max(self.highest + 1 - known, self.lowest)
            self.highest = max(self.highest, lo + size - 1)
        elif rng.random() < 0.85:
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

    def is_indexed(self, column: str) -> bool:
        return bool(self.twins.ask_stock(
            "SELECT 1 FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]"
            f" WHERE indrelid = 't'::regclass AND attname = '{column}' AND indpred IS NULL"))

    def merge_column(self) -> str | None:
        """One by which a nested loop finds its rows quickly."""
        return next(filter(self.is_indexed, ["n", "id"] if self.table.key.value else ["n"]), None)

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

    def insert_statement(self, load: Load, sabotage: Sabotage, conflict: str,
                         bad_row: int | None) -> str:
        rng = self.rng
        target = "v" if sabotage.through_view or rng.random() < 0.05 else "t"
        shapes = [self.select_source] * 3 + [self.joined_source]
        size = 1e9 if sabotage.in_source else load.hi - load.lo  # Only a query computes its rows.
        if size < 3000:
            shapes += [self.json_source, self.deleted_source]
        if size < 3000 and not any("[]" in column.type for column in load.columns):
            shapes.append(self.unnest_source)
        if size < 500:
            shapes += [self.values_source] * 2 + [self.sorted_values_source]
        shape = rng.choice(shapes)
        source, arguments = shape(load)
        earlier = "moved AS (DELETE FROM staging RETURNING *)" * (shape == self.deleted_source)
        both = "old.id, new.id" if self.table.server_major >= 18 else "id"
        place = "tableoid::regclass::text" if target == "t" else "n"
        lists = ["id", both, f"{place}, md5(t::text)"]
        if conflict and target == "t" and not self.table.partition_column:
            lists += ["id, xmax = 0"] * 2
        returning = sabotage.returning or rng.choice(["", f"RETURNING {rng.choice(lists)}"])
        sql = (f"INSERT INTO {target} AS t ({load.names}) OVERRIDING SYSTEM VALUE {source}"
               f" {conflict}")
        if rng.random() < 0.25:
            returning = f"{sabotage.returning + ' AS x,' if sabotage.returning else 'RETURNING'}"
            kind, sql = inside_with(rng, earlier, f"{sql} {returning} id, n", bad_row)
            self.kinds.append(f"WITH, {kind}")
        else:
            sql = f"{'WITH ' * bool(earlier)}{earlier} {sql} {returning}"
        self.kinds.append(shape.__name__)
        if not arguments:
            return sql
        if sql not in self.prepared:
            self.prepared[sql] = f"statement{len(self.prepared)}"
            self.twins.must(f"PREPARE {self.prepared[sql]} AS {sql}")
        return f"EXECUTE {self.prepared[sql]} ({', '.join(arguments)})"

    def do_nothing(self, load: Load, may_repeat: bool) -> str:
        rng = self.rng
        if self.table.deferrable_index or rng.random() < 0.75:
            return ""
        if may_repeat and rng.random() < 0.6:
            # Never below the lowest number so far, where it would surprise a later statement.
            earlier = f"greatest(g - {rng.choice([1, 700])}, {self.lowest})"
            load.number = f"CASE g % 7 WHEN 0 THEN {earlier} ELSE {load.number} END"
        arbiter = self.changes.arbiter() if rng.random() < 0.3 else None
        return f"ON CONFLICT {arbiter or ''} DO NOTHING"

    def select_source(self, load: Load) -> tuple[str, list[str]]:
        return load.query(), []

    def joined_source(self, load: Load) -> tuple[str, list[str]]:
        load.order = "JOIN generate_series(0, 9) digit ON digit = g % 10 ORDER BY g"
        return load.query(), []

    def json_source(self, load: Load) -> tuple[str, list[str]]:
        load.leave_out_draws()
        [(rows,)] = self.twins.ask_stock(
            f"SELECT quote_literal(json_agg(s)) FROM ({load.query()}) s")
        columns = ", ".join(f"{column.name} {column.base_type}" for column in load.columns)
        return f"SELECT * FROM json_to_recordset($1) AS ({columns})", [rows]

    def deleted_source(self, load: Load) -> tuple[str, list[str]]:
        load.leave_out_draws()
        self.twins.must(f"DROP TABLE IF EXISTS staging; CREATE TABLE staging AS {load.query()};"
                        " GRANT ALL ON staging TO PUBLIC")
        return f"SELECT {load.names} FROM moved", []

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

    def some_rows(self) -> tuple[range, str]:
        size = self.rng.choice(SIZES + [1000] * 4)
        lo = self.rng.randint(self.lowest, max(self.lowest, self.highest - size))
        numbers = range(lo, lo + size)
        which = f"n BETWEEN {lo} AND {numbers[-1]}"
        return numbers, which + self.rng.choice(["", " AND n % 3 = 0"])

    def delete_rows(self) -> None:
        self.attempt(f"DELETE FROM t WHERE {self.some_rows()[1]}")

    def update_rows(self, moves_all: bool = False) -> None:
        """The rows come in the order of their layout, so nothing here may depend on the order."""
        rng = self.rng
        numbers, which = self.some_rows()
        sets = self.changes.assignments(rng.choice(numbers[:50]) if rng.random() < 0.3 else None)
        # A moved row fires the triggers of an insert.
        logs_rows = self.table.partition_column and "EACH ROW" in "".join(self.table.ddl)
        move = self.changes.move() if (moves_all or rng.random() < 0.4) and not logs_rows else None
        which = "true" if moves_all else which
        sql = f"UPDATE t SET {sets}{f', {move}' if move else ''} WHERE {which}"
        sql = rng.choice([sql] * 3 + [
            f"WITH changed AS ({sql} RETURNING t::text) SELECT * FROM changed ORDER BY 1",
            f"WITH changed AS ({sql}) SELECT 1"])

        def names_another_row(stock: Outcome, cached: Outcome) -> bool:
            several_may_fail = move or not self.table.unique_numbers or stock.sqlstate == "23503"
            return bool(several_may_fail and stock.sqlstate and stock.sqlstate == cached.sqlstate)

        with self.counting("row movement" if move and self.table.partition_column else "update"):
            self.attempt(sql, excuse=names_another_row)

    def put_rows_back(self) -> None:
        """One statement deletes rows and inserts them again."""
        if self.table.refers_to_itself:
            return
        names = Load.of(self.table, 0).names + ", id" * (not self.table.key.value)
        with self.counting("put back"):
            self.attempt(f"WITH moved AS (DELETE FROM t WHERE {self.some_rows()[1]} RETURNING *)"
                         f" INSERT INTO t ({names}) OVERRIDING SYSTEM VALUE"
                         f" SELECT {names} FROM moved ORDER BY n, id, moved::text")

    def create_table_as(self) -> None:
        rng = self.rng
        load = Load.of(self.table, rng.choice(SIZES))
        if rng.random() < 0.2:
            load.flaws.append(Flaw(rng.randint(load.lo, load.hi), "1 / (g - g)", "grp"))
        rows = rng.choice([f"({load.query()}) s"] * 2 + [
            f"(SELECT * FROM t WHERE {self.some_rows()[1]} ORDER BY t::text) s"])
        columns = rng.choice(["*", "*", "*, nextval('tickets') AS drawn"])
        query = f"SELECT {columns} FROM {rows}"
        kind, sql = rng.choice([
            ("TABLE", f"CREATE TABLE model AS {query}"),
            ("TABLE", f"CREATE UNLOGGED TABLE model WITH (fillfactor = 60) AS {query}"),
            ("TABLE", f"CREATE TEMPORARY TABLE model AS {query}"),
            ("TABLE", f"SELECT {columns} INTO model FROM {rows}"),
            ("MATERIALIZED VIEW", f"CREATE MATERIALIZED VIEW model AS {query}")])
        with self.counting("create table as"):
            outcome = self.attempt(sql)
        if outcome.sqlstate is None:
            self.twins.must("SELECT md5(model::text) FROM model", "table")
            self.twins.compare_sizes("model")
            self.twins.must(f"DROP {kind} model")

    def switch_triggers(self) -> None:
        there, back = self.rng.choice(self.equipment.switches)
        self.attempt(there)
        self.rng.choice([self.add_rows, self.add_rows, self.update_rows])()
        self.attempt(back)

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
        indexed = self.is_indexed(column)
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
        command = self.rng.choice(commands)
        if command.startswith(("TRUNCATE", "REINDEX")):
            self.twins.compare_indexes()  # while a lost entry still shows
        self.attempt(command)
