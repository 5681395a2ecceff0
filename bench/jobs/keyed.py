"""A table whose only index is its generated key."""

from dataclasses import replace

from bench.job import NO_SLOWER, Arm, Job, PeerWork, sql_file
from bench.jobs.forms import INSERTED, Rows, every_way, values

SCHEMA = sql_file("schemas/keyed.sql")
CACHE_1000 = Arm("CACHE 1000", prepare="ALTER SEQUENCE :table_sequence CACHE 1000")
APPENDED = ("index_appends",)
ROWS = Rows("t", {"b": "g::bigint"})

BASE = Job("", SCHEMA, sql_file("scripts/keyed_insert.sql"), rows=100_000,
           variables={"table": "t", "table_sequence": "t_a_seq"})
INSERT = replace(BASE, counters=INSERTED + APPENDED + ("sequence_values",))
ONE_WRITER = replace(INSERT, target=6.5, wal_saving=3.2, index_growth=1.0, more_arms=(CACHE_1000,))
COPY = replace(BASE, target=5, counters=APPENDED)

JOBS = [
    replace(ONE_WRITER, name="serial", peer_work=PeerWork.KEYED, demo="INSERT, key only"),
    replace(ONE_WRITER, name="identity",
            variables={"table": "t_identity", "table_sequence": "t_identity_a_seq"}),
    *(replace(INSERT, name=f"clients-{clients}", clients=clients, target=target)
      for clients, target in ((1, 3.5), (2, 3.5), (4, 3.5), (8, 5))),
    ROWS.copy(replace(COPY, name="copy-text", demo="COPY, key only")),
    *(ROWS.copy(replace(COPY, name=f"copy-{format}"), format) for format in ("csv", "binary")),
    ROWS.copy(replace(COPY, name="copy-stdin"), stdin=True),
    *(job for rows, repeat, target in ((1, 5000, NO_SLOWER), (10, 2000, 1.8), (100, 500, 3),
                                       (1000, 50, 3))
      for job in every_way(Job(f"values-{rows}", SCHEMA, f"INSERT INTO t (b) {values(rows)}",
                               target, APPENDED + (INSERTED if rows > 2 else ()), rows, repeat))),
    replace(INSERT, name="1mb-rows", rows=30, extra_memory_mb=32, statement="""
        INSERT INTO t_wide (b) SELECT repeat(g % 10 || '', 1048576)
        FROM generate_series(1, :rows) g""", counters=INSERTED),
    replace(INSERT, name="1m-rows", rows=1_000_000, target=6, large=True),
    replace(INSERT, name="10m-rows", rows=10_000_000, target=6, large=True,
            memory_like="keyed/1m-rows"),
]
