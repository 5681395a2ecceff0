"""Work that seqcache declines or has no part in, and so must not slow down."""

from dataclasses import replace

from bench.job import WITHIN_3_PERCENT, Job, Via, sql_file
from bench.jobs.forms import Rows

BASE = Job("", sql_file("schemas/neutral.sql"), "", WITHIN_3_PERCENT, sizes={"held": 20_000})
SERIES = "FROM generate_series(1, :rows) g"
ONE_ROW = "WHERE a = scatter(:n, :held)"
DECLINED = {
    "before_row_trigger": f"INSERT INTO triggered (b) SELECT g {SERIES}",
    "volatile_expression": f"INSERT INTO t (b) SELECT opaque(g) {SERIES}",
    "modifying_cte": f"WITH w AS (INSERT INTO t (b) SELECT g {SERIES} RETURNING b)"
                     " INSERT INTO t (b) TABLE w",
    "row_locks": "INSERT INTO t (b) SELECT b FROM t LIMIT :rows FOR SHARE",
    "on_conflict_update":
        f"INSERT INTO t SELECT :first + g, g {SERIES}"
        " ON CONFLICT (a) DO UPDATE SET b = nextval('t_a_seq')",
}
LOOP = replace(BASE, via=Via.LOOP)
MANY_INDEXES = ("CREATE TABLE indexed (a bigint PRIMARY KEY, b bigint);"
                + "CREATE INDEX ON indexed (b);" * 12)
WIDE = f"CREATE TABLE wide (id bigserial PRIMARY KEY{''.join(f', c{i} int' for i in range(60))});"
DEFERRED = "CREATE TABLE child (id serial PRIMARY KEY, a bigint REFERENCES t INITIALLY DEFERRED);"


def partitioned(name: str, branches: int, leaves: int = 0, held: int = 0) -> Job:
    return replace(LOOP, name=name, schema=sql_file("schemas/partitions.sql"), sizes={"held": held},
                   variables={"branches": str(branches), "leaves": str(leaves)})


FIRST_COPY = Rows("readings", {"sensor": "g * 7 % 100"}).copy(
    replace(partitioned("first-copy-into-partitions", 100), rows=10, sessions=20))

JOBS = [
    *(replace(BASE, name=f"declined-{reason.replace('_', '-')}-{size}", statement=statement,
              counters=(f"declined_{reason}",), rows=rows, repeat=repeat, via=via)
      for reason, statement in DECLINED.items()
      for size, rows, repeat, via in (("large", 40_000, 1, Via.SIMPLE),
                                      ("small", 3, 12_000, Via.LOOP))),
    replace(BASE, name="upsert-all-old", rows=50_000, sizes={"held": 50_000},
            statement=f"INSERT INTO t SELECT g, g {SERIES} ON CONFLICT (a) DO UPDATE SET b = 0"),
    replace(BASE, name="update-all", statement="UPDATE t SET b = b + 1 WHERE a <= :rows",
            rows=50_000, sizes={"held": 50_000}),
    replace(BASE, name="update-one", statement=f"UPDATE t SET b = b + 1 {ONE_ROW}", repeat=5000,
            via=Via.PREPARED),
    replace(BASE, name="select-all", statement="SELECT sum(b) FROM t", repeat=100),
    replace(BASE, name="select-one", statement=f"SELECT b FROM t {ONE_ROW}", repeat=4000),
    replace(BASE, name="select-constant", statement="SELECT 1", repeat=9000, via=Via.PREPARED,
            autocommit=True),
    replace(partitioned("cursor-over-partitions", 200, held=300_000), statement=(
        "DECLARE each_row CURSOR FOR SELECT sensor FROM readings;"
        " BEGIN FOR reading IN each_row LOOP result := 0; END LOOP; END")),
    replace(partitioned("values-into-subpartitions", 20, leaves=30), rows=5, repeat=5000,
            statement=f"INSERT INTO readings (sensor) VALUES {', '.join(['(7)'] * 5)}"),
    replace(FIRST_COPY, counters=()),
    replace(LOOP, name="upsert-nothing", schema=BASE.schema + MANY_INDEXES, repeat=50_000,
            statement="INSERT INTO indexed SELECT * FROM t WHERE a = -:n"
                      " ON CONFLICT (a) DO UPDATE SET b = 0"),
    replace(LOOP, name="one-row-into-wide-table", schema=BASE.schema + WIDE, repeat=20_000,
            statement="INSERT INTO wide (c0) SELECT b FROM t WHERE a = 1 + :n % 1000"),
    replace(LOOP, name="rollback-deferred-key", schema=BASE.schema + DEFERRED, repeat=10_000,
            statement="INSERT INTO child (a) VALUES (1); ROLLBACK"),
]
