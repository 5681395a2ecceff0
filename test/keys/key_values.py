"""Kinds of key column, with values that lie close together and at the ends of their ranges."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

Maker = Callable[[Random], str]


def integer(bits: int) -> Maker:
    def make(rng: Random) -> str:
        edge = 1 << rng.choice([bits - 1, bits - 1, 0, 8, min(32, bits - 2)])
        number = rng.choice([-edge, edge]) + rng.randint(-3, 3) * rng.choice([1, 40])
        if rng.random() < 0.7:
            number = rng.randrange(-1 << bits - 1, 1 << bits - 1)
        return str(max(-1 << bits - 1, min(number, (1 << bits - 1) - 1)))
    return make


def moment(form: str) -> Maker:
    def make(rng: Random) -> str:
        if "{year" in form and rng.random() < 0.01:
            return rng.choice(["infinity", "-infinity"])
        return form.format(year=rng.randint(1990, 2010), month=rng.randint(1, 12),
                           day=rng.randint(1, 28), hour=rng.randrange(24),
                           micro=rng.randrange(1000))
    return make


def edgy_bytes(rng: Random, count: int) -> str:
    return bytes(rng.choice([0, 0x20, 0x7f, 0x80, 0xff]) for _ in range(count)).hex()


def uuid(rng: Random) -> str:
    first_half = rng.choice([edgy_bytes(rng, 1) * 8, rng.randbytes(8).hex()])
    return first_half + edgy_bytes(rng, 8)


def bytea(rng: Random) -> str:
    return "\\x" + rng.choice(["", "00" * 7, "ff" * 130]) + edgy_bytes(rng, rng.randrange(7))


def text(rng: Random) -> str:
    """Short and long headers, compressed values, and what collations treat specially."""
    start = rng.choices(["", "https://example.org/", "x" * 122, "long" * 200], [20, 10, 2, 1])[0]
    pieces = ["a", "A", "b", "B", "c", "h", "ch", "z", "0", "9", "10", " ", "-", "_", "\x01",
              "é", "e\u0301", "ß", "ss", "я", "中"]
    return start + "".join(rng.choices(pieces, k=rng.randrange(6)))


@dataclass(frozen=True)
class Column:
    type: str
    make: Maker
    collation: str = ""
    operator_class: str = ""

    def definition(self) -> str:
        return self.type + (f' COLLATE "{self.collation}"' if self.collation else "")


# The collations that the tests create.
ICU = {
    "english": "locale = 'en'",
    "czech": "locale = 'cs'",
    "numbers": "locale = 'en-u-kn-true-ka-shifted'",
    "caseless": "locale = 'und-u-ks-level1-kn-true', deterministic = false",
}

COLUMNS = {
    "smallint": Column("smallint", integer(16)),
    "int": Column("int", integer(32)),
    "bigint": Column("bigint", integer(64)),
    "date": Column("date", moment("{year}-{month}-{day}")),
    "time": Column("time", moment("{hour}:00:00.{micro:06}")),
    "timestamp": Column("timestamp", moment("{year}-01-01 00:00:00.{micro:06}")),
    "timestamptz": Column("timestamptz", moment("{year}-{month}-01 {hour}:00+00")),
    "uuid": Column("uuid", uuid),
    "bytea": Column("bytea", bytea),
    "text": Column("text", text),
    "varchar in C": Column("varchar", text, "C"),
    "char in C": Column("char(26)", text, "C"),
    "text_pattern_ops": Column("text", text, "libc", "text_pattern_ops"),
    "bpchar_pattern_ops": Column("char(26)", text, "libc", "bpchar_pattern_ops"),
    "text in libc": Column("text", text, "libc"),
    "char in english": Column("char(26)", text, "english"),
    **{f"text in {name}": Column("text", text, name) for name in ICU},
    "numeric": Column("numeric", lambda rng: str(rng.randint(-999, 999)) + rng.choice(
        ["", ".0", ".5", ".25"])),
    "float8": Column("float8", lambda rng: rng.choices(
        ["NaN", "-0", "0", str(rng.random())], [1, 1, 1, 97])[0]),
}
