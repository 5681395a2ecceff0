"""Two sessions, one with the library and one without, that must answer alike."""

import io
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import psycopg2
from psycopg2.extensions import TRANSACTION_STATUS_IDLE, TRANSACTION_STATUS_INERROR, connection

Rows = list[tuple[Any, ...]]

# A statement that fails may have used twice stock's ids, and so many more.
SPARE_IDS = 32
# A table or an index is within this share of stock's size, give or take a few pages.
SIZE_TOLERANCE, SPARE_PAGES = 0.1, 2
BULK_EXTENSION = 64

SEQUENCES = "SELECT * FROM sequences()"
PAGES = """
    WITH own AS (SELECT * FROM pg_class
                 WHERE relnamespace IN ('trial'::regnamespace, pg_my_temp_schema())
                     AND relkind IN ('r', 'i', 'm') AND relname LIKE '{}')
    SELECT name, pg_relation_size(oid) / current_setting('block_size')::int, is_table
    FROM (SELECT coalesce(pg_get_indexdef(oid), relname), oid, relkind <> 'i' FROM own
          UNION ALL SELECT 'the TOAST table of ' || relname, reltoastrelid, false FROM own
          WHERE reltoastrelid <> 0) relations (name, oid, is_table)
    ORDER BY name, oid"""
AMCHECK = """
    SELECT count(bt_index_parent_check(oid, heapallindexed => true))
    FROM pg_class WHERE relnamespace = 'trial'::regnamespace AND relkind = 'i'
        AND relam = (SELECT oid FROM pg_am WHERE amname = 'btree')"""


class Mismatch(AssertionError):
    """The two sessions disagree."""


@dataclass(frozen=True)
class Outcome:
    rows: Rows = field(default_factory=list)
    count: int = 0
    sqlstate: str | None = None
    message: tuple[str | None, ...] = ()
    context: str | None = None


def execute(session: connection, sql: str, copy_data: bytes | None = None) -> Outcome:
    with session.cursor() as cursor:
        try:
            if copy_data is None:
                cursor.execute(sql)
            else:
                cursor.copy_expert(sql, io.BytesIO(copy_data))
        except psycopg2.Error as error:
            if error.pgcode is None or session.closed:
                raise
            d = error.diag
            # Where in the heap a row lies is no part of the answer.
            detail = re.sub(r"tuple \(\d+,\d+\)", "tuple", d.message_detail or "")
            return Outcome(sqlstate=error.pgcode, context=d.context, message=(
                d.message_primary, detail, d.message_hint, d.schema_name,
                d.table_name, d.column_name, d.constraint_name))
        return Outcome(cursor.fetchall() if cursor.description else [], cursor.rowcount)


def describe(stock: Outcome, cached: Outcome) -> str:
    for ours, theirs in zip_longest(cached.rows, stock.rows):
        if ours != theirs and stock.sqlstate == cached.sqlstate:
            return f"first row that differs\n  stock:    {theirs}\n  seqcache: {ours}"
    return "outcome\n" + "\n".join(
        f"  {name} {side.count} rows, {side.sqlstate} {side.message}"[:500]
        + f" in {side.context}"[:200]
        for name, side in (("stock:   ", stock), ("seqcache:", cached)))


def moving_to(positions: Rows) -> str:
    """SQL that gives a session these positions, and a known lastval() and random()."""
    moves = "".join(f"setval('{name}', {value}), " for name, value, *_ in positions)
    return f"SELECT {moves}nextval('wheel'), setseed(0.5)"


class Twins:
    """Sends each statement to both sessions. `transcript` replays them in psql."""

    def __init__(self, stock: connection, cached: connection) -> None:
        self.stock = stock
        self.cached = cached
        self.transcript: list[str] = []

    def both(self, sql: str, copy_data: bytes | None = None) -> tuple[Outcome, Outcome]:
        self.transcript.append(f"{sql};" if copy_data is None
                               else "\\" + sql.replace("STDIN", "'rows.dat'"))
        return execute(self.stock, sql, copy_data), execute(self.cached, sql, copy_data)

    def run(self, sql: str, *, what: str = "result", copy_data: bytes | None = None,
            excuse: Callable[[Outcome, Outcome], bool] = lambda *_: False) -> Outcome:
        stock, cached = self.both(sql, copy_data)
        if stock != cached and not excuse(stock, cached):
            what = "error" if stock.sqlstate and cached.sqlstate else what
            raise Mismatch(f"{what} differs after {sql[:600]}\n{describe(stock, cached)}")
        return stock

    def must(self, sql: str, what: str = "result") -> Rows:
        outcome = self.run(sql, what=what)
        assert outcome.sqlstate is None, f"{sql[:600]} failed on stock: {outcome.message}"
        return outcome.rows

    def ask_stock(self, query: str) -> Rows:
        outcome = execute(self.stock, query)
        assert outcome.sqlstate is None, f"{query} failed on stock: {outcome.message}"
        return outcome.rows

    def try_on_stock(self, first: str, sql: str, copy_data: bytes) -> Outcome:
        """Runs `first` and a COPY on one side only, and undoes both."""
        idle = self.stock.get_transaction_status() == TRANSACTION_STATUS_IDLE
        positions = self.positions()
        self.ask_stock(f"{'BEGIN' if idle else 'SAVEPOINT alone'}; {first}")
        outcome = execute(self.stock, sql, copy_data)
        self.ask_stock("ROLLBACK" if idle else "ROLLBACK TO alone; RELEASE alone")
        self.ask_stock(moving_to(positions))
        return outcome

    def export(self, query: str, options: str) -> bytes:
        self.transcript.append(f"\\copy ({query}) TO 'rows.dat' ({options})")
        data = io.BytesIO()
        with self.stock.cursor() as cursor:
            cursor.copy_expert(f"COPY ({query}) TO STDOUT ({options})", data)
        return data.getvalue()

    @property
    def aborted(self) -> bool:
        return self.stock.get_transaction_status() == TRANSACTION_STATUS_INERROR

    def counters(self) -> Counter[str]:
        rows = execute(self.cached, "SELECT counter, session_value FROM seqcache.stats").rows
        return Counter({name: value for name, value in rows})

    def positions(self) -> Rows:
        """Where stock's sequences stand."""
        return self.ask_stock(SEQUENCES)

    def compare_ids_used(self, before: Rows) -> Rows:
        """After a failed statement. Returns stock's positions, for `moving_to`."""
        stock, cached = (side.rows for side in self.both(SEQUENCES))
        for start, theirs, ours in zip(before, stock, cached, strict=True):
            name, first, first_called, step, cache = start
            used, we_used = (max(0, (value - first) // step + called - first_called)
                             for _, value, called, *_ in (theirs, ours))
            unseen = cache - 1  # values that a session holds, but the sequence counts as used
            if we_used > 2 * (used + unseen) + SPARE_IDS + unseen:
                raise Mismatch(f"the number of ids used differs: stock took {used} from {name},"
                               f" and seqcache {we_used}")
        return stock

    def compare_transaction_ids(self, sql: str, times: int) -> int:
        """Runs a statement in transactions of its own. Returns how many took no id in stock."""
        asked = f"{sql}; SELECT pg_current_xact_id_if_assigned() IS NULL"
        pairs = [self.both(asked) for _ in range(times)]
        for pair in pairs:
            if pair[0].sqlstate or pair[1].sqlstate:
                raise Mismatch(f"a statement failed that must not: {sql[:600]}\n{describe(*pair)}")
        stock, cached = (sum(outcome.rows == [(True,)] for outcome in side) for side in zip(*pairs))
        if cached != stock:
            raise Mismatch(f"the number of transaction ids differs: stock took {times - stock} and"
                           f" seqcache {times - cached} in {times} runs of {sql[:600]}")
        return stock

    def compare_sizes(self, pattern: str = "%") -> None:
        stock, cached = (side.rows for side in self.both(PAGES.format(pattern)))
        for (name, theirs, is_table), (_, ours, _) in zip(stock, cached, strict=True):
            # From 16 on, stock's COPY adds up to 64 pages at a time, and may leave them empty.
            empty = BULK_EXTENSION * (is_table and self.stock.server_version >= 160000)
            if max(ours - theirs, theirs - empty - ours) > theirs * SIZE_TOLERANCE + SPARE_PAGES:
                raise Mismatch(f"size differs: {theirs} pages in stock, {ours} with seqcache,"
                               f" of {name}")

    def compare_sequences(self) -> None:
        self.must("SELECT *, if_defined(format('currval(%L)', name)), if_defined('lastval()')"
                  " FROM sequences()", "sequence state")

    def compare_rows(self) -> None:
        for table in ("t", "log"):
            rows = f"SELECT tableoid::regclass::text || {table}::text AS r FROM {table}"
            try:
                self.must(f"SELECT count(*), sum(hashtextextended(r, 0)) FROM ({rows}) s", "table")
            except Mismatch:
                self.must(f"{rows} ORDER BY 1", "table")
                raise

    def compare_indexes(self) -> None:
        self.must(AMCHECK, "amcheck")
