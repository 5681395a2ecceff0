"""The statements that applications send, into tables whose key is their only index."""

from dataclasses import replace

from bench.job import WITHIN_3_PERCENT, Job, Via, sql_file
from bench.jobs.forms import INSERTED, every_way, values

FORTY = [f"c{i}" for i in range(1, 40)]
SERIES = "FROM generate_series(1, :rows) g"
BASE = Job("", sql_file("schemas/shapes.sql"), "", counters=INSERTED, rows=100_000,
           variables={"forty_columns": ", ".join(f"{column} int" for column in FORTY)})


def shape(name: str, target: float, insert: str, rows: int = BASE.rows, repeat: int = 1) -> Job:
    return replace(BASE, name=name, target=target, statement=f"INSERT INTO {insert}", rows=rows,
                   repeat=repeat)


ARRAY = "{" + ",".join(map(str, range(1000))) + "}"

JOBS = [
    replace(shape("unnest-returning", 2, f"t (b) SELECT * FROM unnest('{ARRAY}'::bigint[]) "
                  "RETURNING a", 1000, 80), via=Via.PREPARED),
    *every_way(shape("values-128", 2, f"t (b) {values(128)}", 128, 400)),
    shape("explicit-ids", 2, f"t SELECT g, g {SERIES}"),
    shape("partitioned", 2, f"parted (b) SELECT g {SERIES}"),
    shape("sorted-returning", 1.8, f"t (b) SELECT g {SERIES} ORDER BY g DESC RETURNING a"),
    shape("text-key", 1.8, f"text_key SELECT (100000000 + g)::text, g {SERIES}"),
    shape("two-column-key", 1.8, f"pair_key SELECT g / 100, g % 100, g {SERIES}"),
    shape("uuid-column", 1.5, f"uuid_column (b) SELECT g {SERIES}", 50_000),
    shape("40-columns", 1.3, f"forty ({', '.join(FORTY)}) SELECT {', '.join('g' * 39)} {SERIES}",
          50_000),
    *every_way(replace(shape("values-3", WITHIN_3_PERCENT, f"t (b) {values(3)}", 3, 3000),
                       counters=("index_appends",))),
    replace(shape("random-uuid-key", WITHIN_3_PERCENT, f"uuid_key (b) SELECT g {SERIES}", 40_000),
            counters=()),
]
