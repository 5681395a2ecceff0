"""Text for a field of each type: its usual spellings, its limits, and near misses of both."""

import datetime
import struct
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from random import Random


def digits(random: Random, count: int) -> str:
    """Often only those that carry, round or vanish."""
    alphabet = random.choice(["0123456789", "0123456789", "09", "0", "9", "459"])
    return "".join(random.choices(alphabet, k=count))


def sign(random: Random) -> str:
    return random.choice(["", "", "-", "-", "+"])


def integer(bits: int) -> Callable[[Random], str]:
    return lambda random: sign(random) + str(random.getrandbits(random.randint(1, bits - 1)))


def integer_limits(bits: int) -> list[str]:
    edges = [2 ** (bits - 1), 2 ** bits, 2 ** 64, 10 ** 8, 10 ** 16, 10 ** 19]
    return [*(f"{minus}{edge + step}" for edge in edges for step in (-1, 0, 1)
              for minus in ("", "-")),
            "-0", "+0", "007", "0" * 25 + "1", "-", "+", "--1", "1_000", "0x1F", "1.0", "1e3"]


def decimal(whole: int, fraction: int) -> Callable[[Random], str]:
    def spell(random: Random) -> str:
        before = digits(random, random.randint(0, whole))
        after = digits(random, random.randint(0, fraction))
        return sign(random) + (f"{before}.{after}" if after else before or "0")
    return spell


NUMBER_LIMITS = [
    "0", "-0", "-0.000", ".", "-.", "1.", ".5", "-.5", "1..2", "NaN", "Infinity", "-inf", "1e",
    "e1", "1e5", "1E-5", "1e+5", "1.e2", "1e1.5", "1e 1", "0e99", "-0e-5", "1e99999", "0x10",
    "1_0.5",
    *(f"{minus}{'9' * whole}.{'9' * nines}{last}" for whole in (0, 1, 3, 4, 5, 10)
      for nines in (0, 1, 2, 4) for last in "45" for minus in ("", "-")),
    *(f"0.{'0' * zeros}5" for zeros in (1, 2, 3, 4, 5, 26, 27, 60, 61, 62, 63)),
    *("1" + "0" * zeros for zeros in (3, 4, 62, 63, 64, 260)), "." + "1" * 63, "." + "1" * 64,
]
FLOAT_LIMITS = [
    *NUMBER_LIMITS, "9007199254740993", "9007199254740992.999", "9007199254740995", "16777217",
    "16777217.00000000001", "16777219", "340282346638528859e21", "3402823567797336616e20",
    "3402823567797336617e20", "9999999999999999999e27", "1e-280", "1e-281", "1e281", "1e23",
    "9999999999999999999e280", "1.17549435e-38", "1.1754943e-38", "1e-40",
    "1e39", "1e-46", "1e309", "4.9e-324", "18446744073709551616", "0.00012345678901234567890",
]


def floating(most_exponent: int) -> Callable[[Random], str]:
    def spell(random: Random) -> str:
        most = random.choice([8, most_exponent])
        value = random.uniform(1, 10) * 10.0 ** random.randint(-most, most)
        return sign(random) + random.choice([repr(value), f"{value:.6g}", f"{value:.3E}"])
    return spell


def near_tie(random: Random, type_name: str) -> str:
    """A number at or near the middle between two neighbouring floats, of any size."""
    code, whole, infinity = {"float4": ("f", "I", 0xFF << 23),
                             "float8": ("d", "Q", 0x7FF << 52)}[type_name]
    bits = random.randrange(1, infinity - 1)
    low, high = (Decimal(*struct.unpack(code, struct.pack(whole, n))) for n in (bits, bits + 1))
    return f"{(low + high) / 2:.{random.choice([16, 17, 18, 18])}e}"


def text(longest: int) -> Callable[[Random], str]:
    alphabets = ["abc xyz", "abc xyz", "aéß ", "a,;|\t\"'\\.N\n\r", "aé東😀"]
    return lambda random: "".join(random.choices(random.choice(alphabets),
                                                 k=random.randint(0, longest)))


TEXT_LIMITS = [letter * count + spaces for letter in "aé😀" for count in (0, 1, 4, 5, 6, 20, 21)
               for spaces in ("", " ", "      ")] + ["x" * count for count in range(120, 132)]


def uuid(random: Random) -> str:
    plain = f"{random.getrandbits(128):032x}"
    usual = "-".join([plain[:8], plain[8:12], plain[12:16], plain[16:20], plain[20:]])
    return random.choice([usual, usual, usual.upper(), plain])


def date(random: Random) -> str:
    first, last = random.choice([(1, 3652059), (720000, 745000)])
    return datetime.date.fromordinal(random.randint(first, last)).isoformat()


DATE_LIMITS = [
    *(f"{year}-02-{day}" for year in (1900, 2000, 2023, 2024) for day in (28, 29, 30)),
    *(f"2024-{month:02}-{day:02}" for month in range(14) for day in (0, 31, 32)),
    "0000-01-01", "0001-01-01", "0012-11-10", "9999-12-31", "10000-01-01", "01-02-2003",
    "01/02/2003", "2024-13-01", "20240102", "2024-1-2", "2024-01-02 BC", "infinity", "epoch",
    "2024-01-02T",
]


def timestamp(random: Random) -> str:
    hour, minute, second = (random.choice([0, top, random.randint(0, top)]) for top in (23, 59, 59))
    halfway = f".{random.randrange(999_999):06}{random.choice(['5', '500', '499'])}"
    fraction = random.choice(["", "." + digits(random, random.randint(1, 6)), halfway])
    hours = f"{random.choice('+-')}{random.randint(0, 15):02}"
    minutes = f"{random.randint(0, 59):02}"
    zone = random.choice(["", "", "Z", hours, f"{hours}:{minutes}", f" {hours}{minutes}",
                          f"{hours}:{minutes}:{second:02}"])
    time = f"{random.choice(' T')}{hour:02}:{minute:02}:{second:02}{fraction}{zone}"
    return date(random) + (time if random.random() < 0.95 else "")


TIMESTAMP_LIMITS = [
    *DATE_LIMITS[:12], "infinity", "0001-01-01 00:00:00+15:59:59", "9999-12-31 23:59:59.9999-15:59",
    *(f"{day} 23:59:59.{fraction}" for day in ("1999-12-31", "1969-12-31", "2000-01-01")
      for fraction in ("5", "49", "9995", "9999995", "999999499", "0000005", "1234567891", "")),
    *(f"2024-03-31T{time}" for time in ("24:00:00", "24:00:01", "23:59:60", "23:60:00", "12:30",
                                        "12:30.5", "1:02:03", "12:00:00 PM", "12:00:00 ")),
    *(f"2024-03-31 12:00:00{zone}" for zone in (
        "+16", "-16:00", "+15:60", "+15:59:60", "+1", "+130", "+013000", "+01:", "+01:3", "-00",
        "z", " Z", "ZZ", "Z+01", " UTC", " EST", "  +01", "+ 1", "+01 BC", " Europe/Paris")),
]


@dataclass(frozen=True)
class Type:
    name: str
    usual: Callable[[Random], str]  # is valid, and needs no input function if `is_direct`
    limits: list[str]
    is_direct: bool = True

    def unusual(self, random: Random) -> str:
        """May be valid or not."""
        if random.random() < 0.3:
            return random.choice(self.limits)
        letters = list(self.usual(random))
        at = random.randint(0, len(letters))
        letters[at:at + random.randint(0, 1)] = random.choices("0123456789/:.-+ eETZ@`gGé",
                                                               k=random.choice([0, 1, 1, 1, 3]))
        return "".join(letters)


BOOLEANS = ["t", "f", "true", "false", "TRUE", "False", "1", "0", "yes", "no", "on", "off"]

DIRECT_TYPES = [
    *(Type(f"int{bits // 8}", integer(bits), integer_limits(bits)) for bits in (16, 32, 64)),
    Type("bool", lambda random: random.choice(BOOLEANS),
         ["o", "of", "T", "y", "tr", "10", " t", ""]),
    Type("text", text(40), TEXT_LIMITS),
    Type("varchar", text(40), TEXT_LIMITS),
    Type("bpchar", text(40), TEXT_LIMITS),
    *(Type(f"{name}({size})", text(size), TEXT_LIMITS)
      for name in ("varchar", "char") for size in (1, 5, 20)),
    Type("numeric", decimal(30, 30), NUMBER_LIMITS),
    *(Type(f"numeric({precision},{scale})",
           decimal(precision - scale - 1, scale + 3), NUMBER_LIMITS)
      for precision, scale in ((12, 2), (4, 0), (5, 4), (10, 5), (38, 19), (9, 8))),
    Type("float4", floating(36), FLOAT_LIMITS),
    Type("float8", floating(260), FLOAT_LIMITS),
    Type("uuid", uuid,
         ["{" + "a" * 32 + "}", "a" * 31, "a" * 33, "a" * 36, "-" * 36, "abcd-" * 7 + "abcd"]),
    Type("date", date, DATE_LIMITS),
    *(Type(name + precision, timestamp, TIMESTAMP_LIMITS)
      for name in ("timestamp", "timestamptz") for precision in ("", "(0)", "(3)")),
]

# Little or nothing fits these, or they are rounded before the point.
ODD_NUMERICS = [
    Type(f"numeric({limits})", lambda random: f"0.00000{digits(random, 4)}", NUMBER_LIMITS, False)
    for limits in ("3,3", "2,5", "3,-2", "70,63", "70,64")]

# These are defined in twin_loads.py, but for the built-in ones.
OTHER_TYPES = [
    Type("jsonb", lambda random: f'{{"a": [{random.randint(0, 99)}, "b\\n"]}}', ["{"], False),
    Type("int[]", lambda random: f"{{{random.randint(0, 99)},NULL}}", ["{1"], False),
    Type("bytea", lambda random: "\\x" + random.randbytes(3).hex(), ["\\x1"], False),
    Type("interval", lambda random: f"{random.randint(0, 99)} days", ["soon"], False),
    Type("name", text(8), ["n" * 70], False),
    Type("macaddr", lambda random: random.randbytes(6).hex(":"), ["1:2"], False),
    Type("positive", lambda random: str(random.randint(1, 99)), ["0"], False),
    Type("required", lambda random: "here", [""], False),
]
