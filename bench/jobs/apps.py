"""Ten tables in the style of real applications, through each kind of statement.

A job is named TABLE-FORM-ROWS-STATE.
Each schema file has a view `made` of seeded rows: those numbered up to 0 fill the table, and the
others are stored in `source` for the timed statements.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from bench.job import NO_SLOWER, Job, Via, sql_file
from bench.jobs.forms import COPIED, INSERTED

MEDIAN_TARGET = 1.8  # over the tables, at 1,000 rows a statement
HELD = {"filled": 30_000, "empty": 0}
WANTED = "row_no BETWEEN :first AND :last"
BASE = Job("", "", "", NO_SLOWER, usual_rounds=3)
SIZES = {
    "1": replace(BASE, repeat=1000, via=Via.PREPARED),
    "100": replace(BASE, rows=100, repeat=40),
    "1000": replace(BASE, rows=1000, repeat=6, autocommit=True),
    "1m": replace(BASE, rows=1_000_000, large=True, usual_rounds=1),
}
FORMS = {"insert": "INSERT", "upsert": "upsert", "with": "WITH", "copy": "COPY"}
# What clients would send as JSON, stored uncompressed. A million rows come in a thousand parts.
BODIES = """
    CREATE UNLOGGED TABLE bodies (row_no int PRIMARY KEY, body json);
    ALTER TABLE bodies ALTER body SET STORAGE EXTERNAL;
    INSERT INTO bodies SELECT min(row_no), json_agg(source) FROM source WHERE row_no <= :sent
    GROUP BY (row_no - 1) / least(:rows, 1000) ORDER BY 1"""


@dataclass(frozen=True)
class App:
    name: str
    title: str
    width: int
    indexes: int
    table: str
    key: str  # an upsert's conflict target
    updated: str  # the column that an upsert would set

    @cached_property
    def columns(self) -> str:
        """Those that statements supply; the rest take their defaults."""
        view = sql_file(f"schemas/apps/{self.name}.sql").partition("AS row_no")[2]
        return ", ".join(re.findall(r"\bAS (\w+)", view))

    @property
    def into(self) -> str:
        return f"{self.table} ({self.columns})"

    def insert(self, source: str) -> str:
        return f"INSERT INTO {self.into} SELECT {self.columns} FROM {source}"

    @cached_property
    def schema(self) -> str:
        return f"""{sql_file(f"schemas/apps/{self.name}.sql")}
            SELECT setseed(0.5);
            CREATE TABLE source AS SELECT * FROM made WHERE row_no > 0;
            CREATE UNIQUE INDEX ON source (row_no);
            {self.insert("made WHERE row_no <= 0")};"""

    def forms(self, job: Job) -> dict[str, Job]:
        insert = self.insert(f"source WHERE {WANTED}")
        from_json = self.insert(
            f"(SELECT body AS payload FROM bodies WHERE {WANTED}) request,"
            " json_populate_recordset(NULL::source, payload)")
        batched = job.rows > 1
        return {
            "insert": replace(job, statement=insert, counters=INSERTED * batched),
            "upsert": replace(job, counters=("write_set_entries",) * batched, statement=(
                f"{insert} ON CONFLICT ({self.key})"
                f" DO UPDATE SET {self.updated} = excluded.{self.updated}")),
            "with": replace(job, warm=BODIES, counters=INSERTED * batched, statement=(
                f"WITH written AS ({from_json} RETURNING 1) SELECT count(*) FROM written")),
            "copy": replace(
                job, statement=f"COPY {self.into} FROM ':file' (FORMAT csv)", via=Via.SIMPLE,
                counters=COPIED * batched,
                export=f"COPY (SELECT {self.columns} FROM source WHERE {WANTED})"
                       " TO ':file' (FORMAT csv)"),
        }

    def single_rows(self) -> dict[str, Job]:
        fields = re.sub(r"\w+", r"r.\g<0>", self.columns)
        return {
            "loop-1": replace(BASE, via=Via.LOOP, rows=4000, statement=f"""
                DECLARE r source; BEGIN FOR r IN SELECT * FROM source WHERE {WANTED} LOOP
                    INSERT INTO {self.into} VALUES ({fields});
                END LOOP; END"""),
            "pipeline-1": replace(BASE, via=Via.PIPELINE, repeat=2000,
                                  statement=self.insert("source WHERE row_no = :first")),
        }


SHOP = App("shop", "order lines", 18, 5, "purchase_lines", "purchase_id, line", "quantity")
APPS = [
    App("forum", "forum posts, trigram GIN", 22, 6, "posts", "thread_id, place", "markup"),
    App("chat", "chat messages", 14, 7, "messages", "id", "body"),
    App("builds", "CI builds", 36, 10, "builds", "token", "state"),
    App("queue", "job queue", 15, 5, "tasks", "once_key", "due_at"),
    App("sessions", "login sessions", 13, 5, "sessions", "token", "expires_at"),
    App("tickets", "tracker tickets, array GIN", 22, 7, "tickets", "id", "title"),
    SHOP,
    App("audit", "audit events", 12, 5, "audit_events", "event_id", "changes"),
    App("storage", "stored files", 13, 6, "objects", "bucket, path", "bytes"),
    App("feed", "feed statuses", 18, 8, "statuses", "uri", "body"),
]
# What a default run adds to 1,000 rows into each filled table. Each table takes the next entry.
TURNS = [
    ("insert-100-filled", "pipeline-1-filled", "copy-1000-empty"),
    ("insert-1-filled", "loop-1-filled"),
    ("upsert-100-filled", "pipeline-1-filled", "with-1000-empty"),
    ("upsert-1-filled", "loop-1-filled", "with-1m-filled"),
    ("with-100-filled", "pipeline-1-filled", "insert-1000-empty"),
    ("with-1-filled", "loop-1-filled", "insert-1m-filled"),
    ("copy-100-filled", "pipeline-1-filled", "copy-1m-filled"),
    ("copy-1-filled", "loop-1-filled", "upsert-1m-filled"),
    ("insert-100-filled", "pipeline-1-filled", "upsert-1000-empty"),
    ("insert-1-filled", "loop-1-filled"),
]


def jobs(app: App, turn: tuple[str, ...]) -> Iterator[Job]:
    work = {f"{form}-{size}": job for size, base in SIZES.items()
            for form, job in app.forms(base).items()}
    work |= app.single_rows()
    usual = {*turn, *(f"{form}-1000-filled" for form in FORMS)}
    for state, held in HELD.items():
        for name, job in work.items():
            yield replace(job, name=f"{app.name}-{name}-{state}", schema=app.schema,
                          sizes={"held": held, "parents": 20_000, "least_supply": 7000},
                          extra=f"{name}-{state}" not in usual)


JOBS = [job for app, turn in zip(APPS, TURNS, strict=True) for job in jobs(app, turn)]
