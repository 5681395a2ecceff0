"""Runs one COPY on a stock server and on one with the library, and compares all that it shows."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

import psycopg2

from tools.server import Server

PRELUDE = """
    CREATE EXTENSION pageinspect;
    CREATE DOMAIN positive AS int CHECK (VALUE > 0);
    CREATE DOMAIN required AS text NOT NULL"""

# Every byte of each tuple that does not depend on its transaction or on its place. A pointer to a
# toasted value does, so such a row is compared as text.
STORED = """
    SELECT t_infomask & 7, t_infomask2, t_hoff, t_bits,
           CASE WHEN t_infomask & 4 = 0 THEN encode(t_data, 'hex')
                ELSE (SELECT md5(t::text) FROM t WHERE ctid = t_ctid) END
    FROM generate_series(0, pg_relation_size('t') / 8192 - 1) page,
         heap_page_items(get_raw_page('t', page::int))"""

database_numbers = itertools.count()


@dataclass(frozen=True)
class Outcome:
    error: tuple[str | None, ...] | None  # SQLSTATE, message, detail, hint and context
    notices: list[str]
    tuples: Counter


class Messages:
    """A file that psycopg2 sends in messages of these sizes, over and over."""

    def __init__(self, data: bytes, sizes: Sequence[int]) -> None:
        self.data, self.sizes, self.position = data, itertools.cycle(sizes), 0

    def read(self, _: int) -> bytes:
        start = self.position
        self.position += next(self.sizes)
        return self.data[start:self.position]

    readline = read


class Session:
    def __init__(self, server: Server, connection) -> None:
        self.server, self.connection, self.cursor = server, connection, connection.cursor()
        connection.notices = self.notices = Notices()

    def load(self, setup: str, statement: str, data: bytes, source: str | Sequence[int]) -> Outcome:
        self.cursor.execute(f"BEGIN; {setup}")
        self.notices.lines = []
        try:
            if isinstance(source, str):
                path = self.server.write_file("input", data)
                self.cursor.execute(statement.replace("STDIN", source.format(path), 1))
            else:
                self.cursor.copy_expert(statement, Messages(data, source))
        except psycopg2.Error as error:
            if self.connection.closed:
                raise AssertionError(self.server.log()[-6000:]) from error
            report = error.diag
            outcome = Outcome((report.sqlstate, report.message_primary, report.message_detail,
                               report.message_hint, report.context), self.notices.lines, Counter())
        else:
            self.cursor.execute(STORED)
            outcome = Outcome(None, self.notices.lines, Counter(self.cursor))
        self.cursor.execute("ROLLBACK")
        return outcome


class Notices:
    """psycopg2 keeps only the last fifty in a list."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def append(self, line: str) -> None:
        self.lines.append(line)


FILE = "'{}'"
PROGRAM = "PROGRAM 'cat {}'"


class TwinLoads:
    def __init__(self, stock: Session, ours: Session, encoding: str) -> None:
        self.stock, self.ours, self.encoding = stock, ours, encoding
        self.major = stock.server.installation.major

    def execute(self, sql: str) -> None:
        for session in (self.stock, self.ours):
            session.cursor.execute(sql)

    def load(self, statement: str, data: bytes, source: str | Sequence[int] = (8192,),
             setup: str = "") -> Outcome:
        """Loads table t and rolls back. `source` is FILE, PROGRAM, or the sizes of messages."""
        stock, ours = (session.load(setup, statement, data, source)
                       for session in (self.stock, self.ours))
        what = f"{setup}; {statement} from {source}: {data[:400]!r}"
        assert ours.error == stock.error, f"{ours.error} for {stock.error} in {what}"
        assert ours.notices == stock.notices, what
        wrong, missing = ours.tuples - stock.tuples, stock.tuples - ours.tuples
        assert not wrong and not missing, f"{list(wrong)[:3]} for {list(missing)[:3]} in {what}"
        return stock

    @contextmanager
    def counting(self) -> Iterator[Counter]:
        """Yields what COPY's counters will have risen by at the end."""
        def read() -> dict[str, int]:
            self.ours.cursor.execute("SELECT substr(counter, 6), session_value FROM seqcache.stats"
                                     " WHERE starts_with(counter, 'copy_')")
            return {name: int(value) for name, value in self.ours.cursor}
        risen: Counter = Counter()
        risen.subtract(read())
        yield risen
        risen.update(read())


@contextmanager
def twin_loads(stock: Server, ours: Server, encoding: str = "UTF8") -> Iterator[TwinLoads]:
    name = f"reader_{next(database_numbers)}"
    for server in (stock, ours):
        server.query(f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
        server.query(f"ALTER DATABASE {name} SET jit = off")
        server.query(PRELUDE, dbname=name)
    ours.query("CREATE EXTENSION seqcache", dbname=name)
    with closing(stock.connect(name)) as first, closing(ours.connect(name)) as second:
        yield TwinLoads(Session(stock, first), Session(ours, second), encoding)
    for server in (stock, ours):
        server.query(f"DROP DATABASE {name} WITH (FORCE)")
