"""Keys that the rows bring with them, in rising order."""

from dataclasses import replace

from bench.job import Job
from bench.jobs.forms import Rows

SCHEMA = """
    CREATE TABLE events (at timestamptz, n bigint);
    CREATE INDEX ON events (at);
    CREATE TABLE lines (document bigint, line int, PRIMARY KEY (document, line));
    CREATE TABLE packed (k bigint, UNIQUE (k) WITH (fillfactor = 100));"""
BASE = Job("", SCHEMA, "", target=2, counters=("index_whole_leaves",), rows=100_000,
           index_growth=1.0)
EVENTS = Rows("events", {"at": "to_timestamp(g)", "n": "g"})

JOBS = [
    EVENTS.insert(replace(BASE, name="time")),
    Rows("lines", {"document": "g / 7", "line": "g % 7"}).insert(replace(BASE, name="two-columns")),
    Rows("packed", {"k": "g"}).insert(replace(BASE, name="fill-factor-100")),
    EVENTS.insert(replace(BASE, name="time-100-rows", rows=100, repeat=500, target=1.3,
                          counters=("index_appends",))),
]
