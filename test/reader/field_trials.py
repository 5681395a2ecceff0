"""Loads values of one type, good and bad, and so compares its parsers with the server's."""

import io
import re
import struct
from collections.abc import Callable
from random import Random

from spellings import Type
from twin_loads import TwinLoads

BINARY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)


def table_for(type_name: str) -> str:
    """The second column gives a parser something to read by mistake."""
    return f"CREATE TEMP TABLE t (value {type_name}, next text)"


def csv_of(values: list[str], delimiter: str = ",") -> bytes:
    def field(value: str) -> str:
        is_plain = value and not re.search(f'["\r\n\\\\{re.escape(delimiter)}]', value)
        return value if is_plain else '"' + value.replace('"', '""') + '"'
    return "".join(["header\n", *(f"{field(value)}{delimiter}0012\n" for value in values)]).encode()


def binary_of(values: list[bytes]) -> bytes:
    rows = (struct.pack("!hi", 2, len(value)) + value + b"\0\0\0\x0212" for value in values)
    return b"".join([BINARY_HEADER, *rows, b"\xff\xff"])


def load_text(twins: TwinLoads, type_name: str, values: list[str], setup: str = ""):
    return twins.load("COPY t FROM STDIN (FORMAT csv, HEADER)", csv_of(values),
                      setup=f"{table_for(type_name)}; {setup}")


def sift(twins: TwinLoads, type_name: str, options: str, file_of: Callable[[list], bytes],
         good: list, doubtful: list) -> int:
    """Each value is refused alike by both servers, or stored alike. Returns how many are refused.

    The `good` ones begin each file, since the first row is the server's own to parse.
    """
    statement = f"COPY t FROM STDIN ({options})"
    table = table_for(type_name)
    accepted, rest = [], doubtful
    while rest:
        some = rest[:20]
        error = twins.load(statement, file_of(good + some), setup=table).error
        passed = len(some)
        if error:
            line = int(re.match(r"COPY t, line (\d+)", error[-1])[1])
            passed = next(count for count in range(len(some))
                          if lines_in(file_of, good + some[:count + 1]) >= line)
        accepted += some[:passed]
        rest = rest[passed + bool(error):]
    outcome = twins.load(statement, file_of(good + accepted), setup=table)
    assert outcome.tuples.total() == len(good + accepted), outcome.error
    return len(doubtful) - len(accepted)


def lines_in(file_of: Callable[[list], bytes], values: list) -> int:
    return len(values) if file_of is binary_of else file_of(values).count(b"\n")


def text_trial(twins: TwinLoads, kind: Type, random: Random, doubtful: list[str]) -> int:
    # These delimiters would pass for more of the value.
    delimiter = random.choice(",,5.-:eZn")
    return sift(twins, kind.name, f"FORMAT csv, HEADER, DELIMITER '{delimiter}'",
                lambda values: csv_of(values, delimiter),
                [kind.usual(random) for _ in range(3)], doubtful)


def sent_values(twins: TwinLoads, type_name: str, values: list[str]) -> list[bytes]:
    """The binary form of values of a type."""
    cursor, file = twins.stock.cursor, io.BytesIO()
    query = cursor.mogrify(f"SELECT unnest(%s::text[])::{type_name}", [values]).decode()
    cursor.copy_expert(f"COPY ({query}) TO STDOUT (FORMAT binary)", file)
    file.seek(len(BINARY_HEADER))
    return [file.read(struct.unpack("!hi", file.read(6))[1]) for _ in values]


def damaged(random: Random, value: bytes) -> bytes:
    at = random.randint(0, len(value))
    byte = bytes([random.choice([0, 1, 0x27, 0x40, 0x7F, 0x80, 0xFF, random.getrandbits(8)])])
    return random.choice([value[:at] + byte + value[at + 1:]] * 4 + [value[:-1], value + byte])


# Infinite dates and times, and the ends of their ranges.
BINARY_LIMITS = [
    *(struct.pack("!i", edge + step) for edge in (-2451545, 2145031949, 2 ** 31 - 2, 1 - 2 ** 31)
      for step in (-1, 0, 1)),
    *(struct.pack("!q", edge + step) for step in (-1, 0, 1)
      for edge in (-211813488000000000, 9223371331200000000, 2 ** 63 - 2, 1 - 2 ** 63)),
]


def binary_trial(twins: TwinLoads, kind: Type, random: Random, count: int) -> int:
    """Also sends values that are not yet rounded or padded for the column."""
    usual = [kind.usual(random) for _ in range(count)]
    good = sent_values(twins, kind.name, usual[:3])
    loose = sent_values(twins, re.sub(r"^char", "bpchar", kind.name).partition("(")[0], usual)
    limits = BINARY_LIMITS if kind.name.startswith(("date", "time")) else []
    return sift(twins, kind.name, "FORMAT binary", binary_of, good,
                [*loose, *(damaged(random, value) for value in loose), *limits])
