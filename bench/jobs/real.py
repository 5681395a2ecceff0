"""A filled table with a key and two more indexes, with and without a foreign key."""

from dataclasses import replace

from bench.job import NO_SLOWER, Job, Via, sql_file
from bench.jobs.forms import Rows

RUNS = ("index_run_entries",)
INTEGERS = {"parent_id": "scatter(g, :parents)", "amount": "scatter(-g, 1000000)"}
TEXT_AND_TIME = {"email": "scatter(g, 100000000) || '@example.org'",
                 "seen": "to_timestamp(1700000000 + g + scatter(g, 600))"}
REFERENCES = "REFERENCES parent"
SKIP = "ON CONFLICT DO NOTHING"


def table(columns: dict[str, str], foreign_key: str, parents: int) -> tuple[Rows, Job]:
    rows = Rows("child", columns)
    first, second = columns
    probes = ("fkey_probes",) if foreign_key else ()
    return rows, Job("", sql_file("schemas/real.sql") + rows.fill(), "", counters=RUNS + probes,
                     rows=50_000, sizes={"held": 100_000}, wal_saving=1.0, index_growth=1.1,
                     variables={"index_1": first, "index_2": second, "foreign_key": foreign_key,
                                "parents": str(parents)})


TABLES = {
    "integers": table(INTEGERS, "", 10_000),
    "text-time": table(TEXT_AND_TIME, "", 1),
    "fk-repeated": table(INTEGERS, REFERENCES, 100),
    "fk-random": table(INTEGERS, REFERENCES, 50_000),
    "fk-deferred": table(INTEGERS, f"{REFERENCES} DEFERRABLE INITIALLY DEFERRED", 100),
}
DEMO = {"integers": "INSERT, key and two indexes", "fk-repeated": "the same with a foreign key"}
ROWS, REPEATED = TABLES["fk-repeated"]
RANDOM = TABLES["fk-random"][1]
THOUSANDS = {"repeated": (replace(REPEATED, rows=1000, repeat=30), 2),
             "random": (replace(RANDOM, rows=1000, repeat=30), 1.6)}


def insert_and_copy(rows: Rows, job: Job) -> list[Job]:
    return [rows.insert(replace(job, name=f"{job.name}-insert")),
            rows.copy(replace(job, name=f"{job.name}-copy", demo=""))]


JOBS = [
    *(job for (name, (rows, base)), target in zip(TABLES.items(), (2.5, 2, 3, 2.5, 2))
      for job in insert_and_copy(rows, replace(base, name=name, target=target,
                                               demo=DEMO.get(name, "")))),
    *(job for name, (base, target) in THOUSANDS.items()
      for job in (*insert_and_copy(ROWS, replace(base, name=f"1000-{name}", target=target)),
                  ROWS.insert(replace(base, name=f"1000-{name}-do-nothing", target=1.5), SKIP))),
    ROWS.insert(replace(REPEATED, name="do-nothing", target=1.5), SKIP),
    ROWS.insert(replace(RANDOM, name="single-rows", target=NO_SLOWER, rows=1, repeat=10_000,
                        via=Via.LOOP, counters=("fkey_probes",), wal_saving=None)),
    ROWS.insert(replace(REPEATED, name="four-writers", clients=4, rows=15_000, index_growth=None)),
    ROWS.insert(replace(RANDOM, name="beyond-shared-buffers", shared_buffers_mb=4)),
    *(job for name in ("integers", "fk-repeated", "fk-random")
      for job in insert_and_copy(ROWS, replace(TABLES[name][1], name=f"tenfold-{name}", large=True,
                                               rows=500_000, sizes={"held": 1_000_000}))),
]
