"""Whole files give stock's tuples, or stock's error with its context and line number."""

import pytest

from file_trials import BUFFER, FileTrial
from twin_loads import FILE, PROGRAM, twin_loads

TABLE = "CREATE TEMP TABLE t (n int, note text CHECK (note <> 'bad'))"


def run_trials(twins, seeds, is_damaged):
    with twins.counting() as counts:
        errors = [FileTrial(twins, seed).run(is_damaged).error for seed in seeds]
    assert counts["lines_declined"] < counts["rows"] / 2
    return [error[0] for error in errors if error]


def test_good_files(twins, seed):
    assert len(run_trials(twins, range(seed * 1000, seed * 1000 + 80), False)) < 30


def test_damaged_files(twins, seed):
    states = run_trials(twins, range(seed * 1000, seed * 1000 + 250), True)
    assert {"22P04", "22P02", "22021"} <= set(states)


@pytest.mark.parametrize("encoding", ["LATIN1", "EUC_JP", "SQL_ASCII"])
def test_database_encoding(stock_server, server, seed, encoding):
    with twin_loads(stock_server, server, encoding) as twins:
        for is_damaged in (False, True):
            run_trials(twins, range(seed * 1000, seed * 1000 + 20), is_damaged)


@pytest.mark.parametrize("source", [FILE, [BUFFER]], ids=["file", "client"])
@pytest.mark.parametrize("options, line", [
    ("FORMAT csv", '1,"é""\r\n"\r\n'), ("FORMAT text, DELIMITER ','", "1,é\\\\\\n\n"),
    ("FORMAT csv", "1,é\r")], ids=["csv", "text", "cr"])
def test_buffer_ends_at_each_byte_of_a_line(twins, source, options, line):
    end = line[len(line.rstrip("\r\n")):]
    size = len(line.encode())
    for shift in range(size + 1):
        filler = ("1," + "x" * 1000 + end) * 65
        filler += "1," + "x" * (BUFFER - len(filler) - 2 - len(end) - size - shift) + end
        data = (filler + line * 4).encode()
        statement = f"COPY t FROM STDIN ({options})"
        with twins.counting() as counts:
            assert twins.load(statement, data, source, TABLE).error is None
        assert counts["rows"] == 70 and counts["lines_declined"] <= 4
        assert twins.load(statement, data + f"2,bad{end}".encode(), source, TABLE).error
        assert twins.load(statement, data[:BUFFER - 1] + b"\xff" + data, source, TABLE).error


@pytest.mark.parametrize("source", [FILE, PROGRAM, [6], [3], [100]], ids=str)
@pytest.mark.parametrize("encoding", ["UTF8", "LATIN1"])
def test_only_the_first_line_is_declined(twins, source, encoding):
    with twins.counting() as counts:
        twins.load(f"COPY t FROM STDIN (ENCODING '{encoding}')", b"1\tabc\n" * 500, source, TABLE)
    assert (counts["rows"], counts["lines_declined"], counts["fields_declined"]) == (500, 1, 0)


def test_reader_resumes_after_many_declined_lines(twins):
    with twins.counting() as counts:
        twins.load("COPY t FROM STDIN", b"1\t\\101\n" * 2000 + b"2\tplain\n" * 2000, FILE, TABLE)
    assert counts["rows"] == 4000 and 2000 <= counts["lines_declined"] <= 2064


@pytest.mark.parametrize("length", [90, 97, 98, 99, 100, 109, 110, 111, 300])
def test_failing_default_quotes_the_line(twins, length):
    table = """CREATE TEMP SEQUENCE few MAXVALUE 5;
               CREATE TEMP TABLE t (n int, note text, id int DEFAULT nextval('few') + 0)"""
    line = "1\t" + "x" * (length - 8) + "éééé\n"
    outcome = twins.load("COPY t (n, note) FROM STDIN", line.encode() * 9, FILE, table)
    assert outcome.error[-1].startswith('COPY t, line 6: "1\txxx')
