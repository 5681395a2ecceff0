"""Results as ranked tables for the terminal."""

from collections.abc import Mapping, Sequence
from statistics import median

from bench.jobs.apps import APPS, FORMS, MEDIAN_TARGET, App
from bench.result import Result

Row = list[str]
AppRatios = dict[App, dict[str, float]]  # by table, then by form

HEADINGS = ["job", "sent by", "stock", "seqcache", "ratio", "spread", "target", "verdict",
            "memory", "also"]


def amount(cost: float, instructions: bool) -> str:
    return f"{cost / 1e6:.2f} Mi" if instructions else f"{cost * 1000:.1f} ms"


def ranked(results: Sequence[Result], instructions: bool) -> list[Row]:
    """Missed targets first, and otherwise the lowest ratio first."""
    by_name = {result.job.name: result for result in results}
    rows = []
    for result in results:
        job, ratios, checks = result.job, result.ratios(), result.checks(by_name)
        met = result.ratio >= job.floor and all(check.met for check in checks)
        stock_kb, our_kb = result.medians("memory_kb")
        rows.append((met, result.ratio, [
            job.name, job.label, *(amount(cost, instructions) for cost in result.medians("cost")),
            f"{result.ratio:.{3 if instructions else 2}f}x",
            f"{min(ratios):.2f}-{max(ratios):.2f}", f"{job.floor:g}x", "met" if met else "MISSED",
            "" if instructions else f"{(our_kb - stock_kb) / 1024:+.1f} MB",
            "; ".join(check.text + " MISSED" * (not check.met) for check in checks)]))
    return [row for *_, row in sorted(rows)]


def tally(rows: Sequence[Row]) -> str:
    met = sum(row[HEADINGS.index("verdict")] == "met" for row in rows)
    return f"{met} of {len(rows)} jobs met their targets."


def aligned(rows: Sequence[Row]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def demo(results: Sequence[Result]) -> str:
    return aligned([["work", "stock", "seqcache", "speed-up"], *(
        [result.job.title, *(amount(cost, False) for cost in result.medians("cost")),
         f"{result.ratio:.1f}x"] for result in results)])


def app_ratios(results: Mapping[str, Result]) -> AppRatios:
    """The speed-ups that were measured at 1,000 rows a statement into filled tables."""
    ratios = {app: {form: result.ratio for form in FORMS
                    if (result := results.get(f"apps/{app.name}-{form}-1000-filled"))}
              for app in APPS}
    return {app: forms for app, forms in ratios.items() if forms}


def form_medians(ratios: AppRatios) -> dict[str, float]:
    return {form: median(found) for form in FORMS
            if (found := [forms[form] for forms in ratios.values() if form in forms])}


def apps(ratios: AppRatios) -> str:
    """The tables, ranked by the median of their forms."""
    def row(name: str, forms: Mapping[str, float], middle: float) -> Row:
        return [name, *(f"{forms[form]:.2f}x" if form in forms else "" for form in FORMS),
                f"{middle:.2f}x"]

    middles = {app: median(forms.values()) for app, forms in ratios.items()}
    overall = median(middles.values())
    table = aligned([["1,000 rows, filled", *FORMS.values(), "median"],
                     *(row(app.name, ratios[app], middles[app])
                       for app in sorted(middles, key=middles.__getitem__)),
                     row("median", form_medians(ratios), overall)])
    return f"{table}  target {MEDIAN_TARGET}x {'met' if overall >= MEDIAN_TARGET else 'MISSED'}"


def full(results: Mapping[str, Result], instructions: bool) -> str:
    rows = ranked(list(results.values()), instructions)
    ratios = app_ratios(results)
    return "\n\n".join([aligned([HEADINGS, *rows]), *([apps(ratios)] if ratios else []),
                        tally(rows)])
