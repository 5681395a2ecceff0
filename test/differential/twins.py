"""Two sessions, one with the library and one without, that must answer alike."""

import io
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import psycopg2
from psycopg2.extensions import TRANSACTION_STATUS_INERROR, connection

Rows = list[tuple[Any, ...]]

# A statement that fails may have used one batch more or fewer values of a sequence.
BATCH_ROWS = 2048

SEQUENCES = "SELECT * FROM sequences()"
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
            return Outcome(sqlstate=error.pgcode, message=(
                d.message_primary, detail, d.message_hint, d.context,
                d.table_name, d.column_name, d.constraint_name))
        return Outcome(cursor.fetchall() if cursor.description else [], cursor.rowcount)


def describe(stock: Outcome, cached: Outcome) -> str:
    for ours, theirs in zip_longest(cached.rows, stock.rows):
        if ours != theirs and stock.sqlstate == cached.sqlstate:
            return f"first row that differs\n  stock:    {theirs}\n  seqcache: {ours}"
    return "outcome\n" + "\n".join(
        f"  {name} {side.count} rows, {side.sqlstate} {side.message}"
        for name, side in (("stock:   ", stock), ("seqcache:", cached)))


class Twins:
    """Sends each statement to both sessions. `transcript` replays them in psql."""

    def __init__(self, stock: connection, cached: connection) -> None:
        self.stock = stock
        self.cached = cached
        self.transcript: list[str] = []

    def run(self, sql: str, *, what: str = "result", copy_data: bytes | None = None,
            either_of: frozenset[str] = frozenset()) -> Outcome:
        """With several bad rows, each side may fail with any of the SQLSTATEs in `either_of`."""
        self.transcript.append(f"{sql};" if copy_data is None
                               else "\\" + sql.replace("STDIN", "'rows.dat'"))
        stock = execute(self.stock, sql, copy_data)
        cached = execute(self.cached, sql, copy_data)
        if stock != cached and not {stock.sqlstate, cached.sqlstate} <= either_of:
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

    def realign(self) -> None:
        """After a failed statement: bound the difference in values used, then remove it."""
        pairs = zip(self.ask_stock(SEQUENCES), execute(self.cached, SEQUENCES).rows, strict=True)
        for (name, value, _, step), (_, ours, _, _) in pairs:
            if abs(ours - value) > abs(step) * BATCH_ROWS * 2:  # a row may draw twice
                raise Mismatch(f"sequence {name} is at {ours}, over a batch from stock's {value}")
            self.must(f"SELECT setval('{name}', {value})")
        self.must("SELECT nextval('wheel'), setseed(0.5)")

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
