"""Each field parser gives the bytes, or the error, of its type's input or receive function."""

from datetime import datetime, timedelta
from random import Random

import pytest

from field_trials import binary_of, binary_trial, load_text, sent_values, table_for, text_trial
from spellings import DIRECT_TYPES, ODD_NUMERICS, date, near_tie, timestamp

each_type = pytest.mark.parametrize("kind", DIRECT_TYPES, ids=lambda kind: kind.name)
each_limit = pytest.mark.parametrize("kind", DIRECT_TYPES + ODD_NUMERICS,
                                     ids=lambda kind: kind.name)


def load_directly(twins, type_name, values, setup=""):
    with twins.counting() as counts:
        assert load_text(twins, type_name, values, setup).error is None
    assert counts["rows"] == len(values)
    assert counts["fields_declined"] <= (len(values) / 100 if type_name.startswith("float") else 0)
    assert counts["lines_declined"] <= 1 + len(values) // 100


@each_type
def test_usual_text(twins, seed, kind):
    random = Random(seed)
    count = 5000 if kind.name.startswith("float") else 600
    load_directly(twins, kind.name, [kind.usual(random) for _ in range(count)])


@pytest.mark.parametrize("type_name", ["float4", "float8"])
def test_floats_near_a_tie(twins, seed, type_name):
    random = Random(seed)
    values = [near_tie(random, type_name) for _ in range(10_000)]
    with twins.counting() as counts:
        assert load_text(twins, type_name, values).error is None
    assert 1000 < counts["fields_declined"] < 8000


@each_type
def test_usual_binary(twins, seed, kind):
    random = Random(seed)
    values = sent_values(twins, kind.name, [kind.usual(random) for _ in range(200)])
    with twins.counting() as counts:
        twins.load("COPY t FROM STDIN (FORMAT binary)", binary_of(values),
                   setup=table_for(kind.name))
    assert (counts["rows"], counts["lines_declined"], counts["fields_declined"]) == (200, 0, 0)


@each_limit
def test_unusual_text(twins, seed, kind):
    random = Random(seed)
    values = kind.limits + [kind.unusual(random) for _ in range(60)]
    with twins.counting() as counts:
        refused = text_trial(twins, kind, random, values)
    assert counts["fields_declined"] >= refused
    assert refused > 0 or kind.name in ("text", "varchar", "bpchar")


@each_limit
def test_unusual_binary(twins, seed, kind):
    with twins.counting() as counts:
        refused = binary_trial(twins, kind, Random(seed), 40)
    assert counts["fields_declined"] >= refused > 0


def test_binary_text_in_the_clients_encoding(twins):
    with twins.counting() as counts:
        twins.load("COPY t FROM STDIN (FORMAT binary)", binary_of(["é".encode()] * 9),
                   setup=f"{table_for('text')}; SET LOCAL client_encoding = 'LATIN1'")
    assert counts["fields_declined"] == 18


@pytest.mark.parametrize("order", ["DMY", "MDY", "YMD"])
@pytest.mark.parametrize("style", ["ISO", "SQL", "Postgres", "German"])
def test_date_style(twins, seed, style, order):
    random = Random(seed)
    for type_name, spell in (("date", date), ("timestamptz", timestamp)):
        load_directly(twins, type_name, [spell(random) for _ in range(100)] + ["0012-11-10"],
                      f"SET LOCAL DateStyle = '{style}, {order}'")


CHANGES = {
    "America/New_York": ["1883-11-18", "2024-03-10", "2024-11-03", "2500-03-14"],
    "Europe/Dublin": ["1916-10-01", "2024-03-31", "2024-10-27"],  # Winter is its daylight saving.
    "Europe/Moscow": ["2011-03-27", "2014-10-26"],
    "Australia/Lord_Howe": ["2024-04-07", "2024-10-06"],  # by half an hour
    "Asia/Kathmandu": ["1986-01-01"],
    "Africa/Monrovia": ["1972-01-07"],  # from -00:44:30
    "Africa/Casablanca": ["2024-03-10", "2024-04-14"],
    "Pacific/Apia": ["1892-07-04", "2011-12-30"],  # a day repeated, and a day left out
    "America/Juneau": ["1867-10-19"],
    "AAA-100BBB,M3.2.0,M11.1.0": ["2024-03-10", "2024-11-03"],
    "AAA+100BBB,M3.2.0,M11.1.0": ["2024-03-10", "2024-11-03"],
    "UTC": ["2000-01-01"],
}


@pytest.mark.parametrize("zone", CHANGES)
def test_local_times(twins, seed, zone):
    random = Random(seed)
    times = [datetime.fromisoformat(day) + timedelta(minutes=30 * step, seconds=second)
             for day in CHANGES[zone] for step in range(-100, 150) for second in (-1, 0)]
    times += [datetime(1850, 1, 1) + timedelta(days=random.uniform(0, 80_000)) for _ in range(300)]
    times.sort()
    values = [*times, *reversed(times), *random.sample(times, len(times))]
    load_directly(twins, "timestamptz", [time.isoformat(" ", "seconds") for time in values],
                  f"SET LOCAL TimeZone = '{zone}'")


def test_a_day_after_each_change(twins):
    """The server finds no later change from the last one that a zone lists, whichever that is."""
    def sunday_from(day):
        return day + timedelta(days=6 - day.weekday())
    changes = [sunday_from(day) for year in range(2007, 3000)
               for day in (datetime(year, 3, 8, 7), datetime(year, 11, 1, 6))]
    values = [str(change + timedelta(days=days)) for change in changes for days in (1, 300)]
    load_directly(twins, "timestamptz", values, "SET LOCAL TimeZone = 'America/New_York'")


@pytest.fixture(scope="module")
def abbreviations(installation):
    files = {"Zed": "Z 3600\n", "Tee": "T 3600\nZ 0\n", "Bare": "UTC 0\n"}
    for name, content in files.items():
        path = installation.sharedir / "timezonesets" / name
        path.write_text(content)
        path.chmod(0o644)


@pytest.mark.parametrize("setting", [
    "timezone_abbreviations = 'Zed'", "timezone_abbreviations = 'Tee'",
    "timezone_abbreviations = 'Bare'", "TimeZone = '<Z>-3'", "TimeZone = '<T>-3'"])
@pytest.mark.parametrize("value", ["2024-01-02T03:04:05", "2024-01-02 03:04:05Z"])
def test_letters_with_another_meaning(twins, abbreviations, setting, value):
    with twins.counting() as counts:
        load_text(twins, "timestamptz", ["2024-01-01"] * 3 + [value], f"SET LOCAL {setting}")
    assert counts["lines_declined"] == 1
    assert counts["fields_declined"] == 1 or setting.startswith("TimeZone")
