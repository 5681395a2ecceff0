"""Every way of loading, at several sizes, on schemas that nothing was tuned to."""

from dataclasses import replace

from bench.job import Job, Via, sql_file
from bench.jobs.forms import Rows

TABLES = {
    "orders": Rows("lineitem", {
        "l_orderkey": "(abs(g) / 4 % :parents + 1)::bigint",
        "l_partkey": "scatter(g, :parents)",
        "l_quantity": "scatter(g, 50)::numeric",
        "l_shipdate": "date '2020-01-01' + scatter(-g, 2000)",
        "l_comment": "'deliver to door ' || g"}),
    "django": Rows("blog_post", {
        "title": "'A post numbered ' || g",
        "slug": "'post-' || scatter(g, 100000000)",
        "published": "g % 3 = 0",
        "author_id": "scatter(g, :parents)"}),
    "log": Rows("log", {
        "level": "scatter(g, 5)::smallint",
        "payload": "jsonb_build_object('request', scatter(g, 100000000), 'path', '/items/' || g)"}),
}
REPEATS = {1: 1500, 10: 400, 1000: 20, 10_000_000: 1}


def forms(name: str, table: Rows, rows: int) -> list[Job]:
    base = Job("", sql_file(f"schemas/{name}.sql") + table.fill(), "", rows=rows,
               repeat=REPEATS[rows], sizes={"held": 10_000, "parents": 10_000}, large=rows > 1000)
    jobs = {"insert": table.insert(base),
            "prepared": table.insert(replace(base, via=Via.PREPARED))}
    for format in ("text", "csv", "binary"):
        jobs[f"copy-{format}"] = table.copy(base, format)
        jobs[f"stdin-{format}"] = table.copy(base, format, stdin=True)
    return [replace(job, name=f"{name}-{rows}-{form}") for form, job in jobs.items()]


JOBS = [job for name, table in TABLES.items() for rows in REPEATS
        for job in forms(name, table, rows)]
