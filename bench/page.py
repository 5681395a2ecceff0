"""Writes the tables of docs/benchmarks.md, each between its markers, and the chart beside it."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import median

from bench import chart, shown
from bench.engines import ENGINES
from bench.job import SEQCACHE
from bench.jobs.apps import APPS, FORMS
from bench.record import Record
from bench.report import Row, amount, app_ratios, form_medians
from bench.result import Result
from tools.system import ToolError

ABSENT = "–"


def decimals(ratio: float) -> int:
    """Two where one would hide whether there is a gain or a loss."""
    return 2 if round(ratio, 2) < 1.2 else 1


def times(ratio: float | None) -> str:
    return ABSENT if ratio is None else f"{ratio:.{decimals(ratio)}f}x"


def span(ratios: Sequence[float]) -> str:
    return "–".join(f"{end:.{decimals(min(ratios))}f}" for end in (min(ratios), max(ratios)))


def markdown(headings: Row, rows: Sequence[Row]) -> str:
    if not rows:
        return "Not measured in this run.\n"
    rule = ["---", *["--:"] * (len(headings) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (headings, rule, *rows))


def cells(table: str, result: Result) -> dict[str, str]:
    """What a row says of its job, by heading."""
    stock, ours = (amount(cost, instructions=False) for cost in result.medians("cost"))
    if table == "peers":
        return {"stock": stock, **{
            arm: times(median(result.ratios(arm)) if arm in result.samples else None)
            for arm in (SEQCACHE.name, *ENGINES)}}
    row = {"stock": stock, "seqcache": ours, "speed-up": f"**{times(result.ratio)}**",
           "range": span(result.ratios())}
    if table == "concurrent":
        row["index size"] = times(result.index_growth)
    return row


def work_table(table: str, results: Mapping[str, Result]) -> str:
    rows = [{"work": title, **cells(table, results[name])}
            for name, title in shown.TABLES[table].items() if name in results]
    return markdown(list(rows[0]) if rows else [], [list(row.values()) for row in rows])


def apps_table(records: Sequence[Record]) -> str:
    """Each table and kind of statement, with the servers side by side."""
    ratios = [(record, found) for record in records if (found := app_ratios(record.results))]
    rows = [[f"{app.title} ({app.width} columns, {app.indexes} indexes)",
             *(times(found.get(app, {}).get(form)) for form in FORMS for _, found in ratios)]
            for app in APPS if any(app in found for _, found in ratios)]
    medians = ["**median**", *(f"**{times(form_medians(found).get(form))}**"
                               for form in FORMS for _, found in ratios)]
    headings = [f"{title} on {record.version.partition('.')[0]}"
                for title in FORMS.values() for record, _ in ratios]
    return markdown(["table", *headings], rows and [*rows, medians])


def app_sizes_table(records: Sequence[Record]) -> str:
    def summary(record: Record, patterns: Sequence[str]) -> Row:
        ratios = [result.ratio for name, result in record.results.items()
                  if any(fnmatchcase(name, pattern) for pattern in patterns)]
        return ([f"**{times(median(ratios))}**", span(ratios), str(len(ratios))] if ratios
                else [ABSENT] * 3)

    rows = [[title, *(cell for record in records for cell in summary(record, patterns))]
            for title, patterns in shown.APP_SIZES.items()]
    headings = [heading for record in records
                for heading in (f"median on {record.version.partition('.')[0]}", "range", "jobs")]
    return markdown(["each statement has", *headings],
                    [row for row in rows if set(row[1:]) != {ABSENT}])


def origin(records: Sequence[Record]) -> str:
    return "".join(f"- {record.server} on {record.machine}: "
                   f"{', '.join(f'`{command}`' for command in record.commands)}\n"
                   for record in records)


def write(page: Path, records: Sequence[Record]) -> None:
    """The first record gives every table. The others add columns to those of applications."""
    if any(record.instructions for record in records):
        raise ToolError("the page shows times, not counts of instructions")
    results = records[0].results
    parts = {"origin": origin(records), "apps": apps_table(records),
             "app-sizes": app_sizes_table(records),
             **{table: work_table(table, results) for table in shown.TABLES}}
    text = page.read_text()
    for name, part in parts.items():
        opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
        text, found = re.subn(f"{opening}.*?{closing}", lambda _: f"{opening}\n{part}{closing}",
                              text, flags=re.DOTALL)
        if not found:
            raise ToolError(f"{page} lacks the markers {opening} and {closing}")
    page.write_text(text)
    bars = {title: results[name] for name, title in shown.CHART.items() if name in results}
    page.with_suffix(".svg").write_text(chart.draw(bars, records[0].server))
