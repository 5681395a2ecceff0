"""COPY of files as they are exported: several ordinary columns, in each format and spelling."""

from dataclasses import replace

from bench.job import NO_SLOWER, Job, PeerWork, Via
from bench.jobs.apps import SHOP
from bench.jobs.forms import COPIED, Rows

# Each column's type, and its value in row g.
Columns = dict[str, tuple[str, str]]

MOMENT = "timestamptz '2024-01-01+00' + g * interval '1.337 s'"
SALES: Columns = {
    "id": ("bigint", "g::bigint"),
    "customer": ("int", "scatter(g, 50000)::int"),
    "at": ("timestamptz", MOMENT),
    "day": ("date", "date '2020-01-01' + g % 2000"),
    "amount": ("numeric(12,2)", "round(scatter(g, 100000) / 100.0, 2)"),
    "quantity": ("int", "g % 50"),
    "paid": ("bool", "scatter(g, 2) = 0"),
    "ref": ("uuid", "md5(g::text)::uuid"),
    "status": ("varchar(20)", "(ARRAY['new', 'paid', 'shipped'])[1 + scatter(g, 3)]"),
    "note": ("text", "CASE WHEN g % 5 > 0 THEN 'note ' || md5(g::text) END"),
}
ESCAPED = """CASE WHEN g % 3 = 0 THEN E'said "yes, please"\\nand left' ELSE md5(g::text) END"""
FLOATS: Columns = {
    "id": ("int", "g"), "x": ("float8", "sin(g)"), "y": ("float8", "sqrt(g) * 1000"),
    "z": ("float4", "cos(g)::float4"), "price": ("float8", "scatter(g, 100000) / 100.0::float8")}
ISO = f"""to_char(({MOMENT}) AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24":"MI":"SS.MS"Z"')"""
LOCAL = "timestamp '2010-01-01' + scatter(g, 400000000) * interval '1 s'"
DOCUMENT = "jsonb_build_object('n', g, 'hash', md5(g::text), 'tags', ARRAY['a', 'b'])"


def load(name: str, target: float, columns: Columns, options: str = "FORMAT csv", *,
         written: str = "", key: str = "", rows: int = 50_000) -> Job:
    """psql sends the file. `written` holds the options of the export, if they differ."""
    source = Rows("t", {column: value for column, (_, value) in columns.items()})
    types = ", ".join(f"{column} {kind}" for column, (kind, _) in columns.items())
    return Job(name, f"CREATE TABLE t ({types}{key});", f"\\copy t FROM ':file' ({options})",
               target, COPIED, rows, via=Via.PSQL,
               export=f"COPY ({source.select()}) TO ':file' ({written or options})")


def restore(name: str, target: float, clear: str, *options: str) -> Job:
    """psql runs a plain dump of order lines and their parents, once `clear` has made room."""
    tables = (SHOP.table, "purchases", "articles", "tax_classes")
    return Job(name, SHOP.schema, "\\i :file", target, COPIED, via=Via.PSQL,
               sizes={"held": 50_000, "parents": 10_000}, warm=f"{clear} {', '.join(tables)}",
               dump=(*options, *(f"--table={table}" for table in tables)))


QUOTED = load("quoted-crlf", 2.5, SALES, written="FORMAT csv, FORCE_QUOTE *")

JOBS = [
    load("csv", 3.2, SALES),
    replace(load("csv-key", 3.7, SALES, key=", PRIMARY KEY (id)"), peer_work=PeerWork.CSV),
    load("text", 3.2, SALES, "FORMAT text"),
    load("binary", 1.5, SALES, "FORMAT binary"),
    replace(QUOTED, export=QUOTED.export.replace("':file'", "PROGRAM 'sed s/$/\\\\r/ > :file'")),
    load("semicolons-escapes", 2.5, {**SALES, "note": ("text", ESCAPED)},
         "FORMAT csv, DELIMITER ';'"),
    load("non-ascii", 2.5, {**SALES, "note": ("text", "'Größe 東京 ' || g")}),
    load("floats", 2.5, FLOATS),
    load("iso-times", 2.5, {**SALES, "at": ("timestamptz", ISO)}),
    replace(load("local-times", 2.5, {**SALES, "at": ("timestamptz", LOCAL)}),
            warm="SET TimeZone = 'Europe/Berlin'"),
    load("jsonb-arrays", NO_SLOWER, {"doc": ("jsonb", DOCUMENT), "list": ("int[]", "ARRAY[g, 1]")},
         rows=20_000),
    load("long-text", NO_SLOWER, {"body": ("text", "repeat(md5(g::text), 1 + scatter(g, 3000))")},
         rows=300),
    # A quote inside a field leaves the line to the server.
    load("declined-lines", NO_SLOWER, {**SALES, "note": ("text", """'a "b" c'""")},
         written="DELIMITER ',', NULL ''"),
    restore("restore", NO_SLOWER, "DROP TABLE"),
    restore("restore-data", 1.8, "TRUNCATE", "--data-only"),
]
