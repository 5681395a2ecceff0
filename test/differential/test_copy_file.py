"""The excuse for COPY's errors covers what it must, and nothing else. Only stock runs here."""

from contextlib import closing
from dataclasses import replace

import pytest

from copy_file import CopyFile
from load import Flaw, Load
from random_table import PRELUDE, Column
from twins import Twins, execute

COLUMNS = [Column("n", "int", "{n}"), Column("needed", "text", "'x'")]
BAD = {"duplicate": lambda line: Flaw(line, "1"),
       "null": lambda line: Flaw(line, "NULL", "needed"),
       "oversize": lambda line: Flaw(line, "repeat('x', 9000)", "needed")}


@pytest.fixture(scope="module")
def twins(stock_server):
    stock_server.query("CREATE DATABASE excuses")
    with closing(stock_server.connect("excuses")) as session:
        execute(session, f"""{PRELUDE};
            CREATE TABLE t (n int UNIQUE, needed text NOT NULL);
            ALTER TABLE t ALTER needed SET STORAGE PLAIN""")
        yield Twins(session, session)


def failure(twins, lines):
    """A file with these bad lines, and stock's error for it."""
    flaws = [BAD[kind](line) for line, kind in lines.items()]
    file = CopyFile(twins, Load(1, 20, COLUMNS, flaws=flaws), "FORMAT text")
    return file, execute(twins.stock, file.statement, file.data())


@pytest.mark.parametrize("lines, named, excused", [
    ({3: "duplicate", 6: "null"}, {3: "duplicate"}, True),
    ({3: "duplicate", 6: "duplicate"}, {6: "duplicate"}, True),
    ({3: "null", 6: "null"}, {6: "null"}, False),
    ({3: "duplicate", 6: "null", 9: "null"}, {9: "null"}, False),
    ({3: "duplicate", 6: "null"}, {4: "duplicate"}, False),
    ({3: "duplicate"}, {6: "null"}, False),
])
def test_another_line(twins, lines, named, excused):
    file, stock = failure(twins, lines)
    _, other = failure(twins, named)
    assert other != stock
    assert file.excuses(stock, other, "") == excused
    assert not file.excuses(stock, replace(other, sqlstate="23P01"), "")


@pytest.mark.parametrize("line, excused", [(5, True), (4, False), (6, False), (20, False)])
def test_oversize_row_that_stock_misnumbers(twins, line, excused):
    file, stock = failure(twins, {5: "oversize"})
    assert stock.context == "COPY t, line 21"
    assert file.excuses(stock, replace(stock, context=f"COPY t, line {line}"), "") == excused
