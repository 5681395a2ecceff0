"""Results as a ranked table, for the terminal and for the manual."""

import re
from collections.abc import Sequence
from pathlib import Path

from bench.result import Result
from tools.system import ToolError

Row = list[str]

HEADINGS = ["job", "sent by", "stock", "seqcache", "ratio", "spread", "target", "verdict",
            "memory", "also"]
MARKED = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- /results -->)", re.DOTALL)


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


def write_markdown(page: Path, caption: str, rows: Sequence[Row]) -> None:
    """Replaces what stands between the page's markers."""
    table = "".join(f"| {' | '.join(row)} |\n"
                    for row in (HEADINGS, ["---"] * len(HEADINGS), *rows))
    text, found = MARKED.subn(lambda _: f"{caption} {tally(rows)}\n\n{table}", page.read_text())
    if not found:
        raise ToolError(f"{page} lacks the markers <!-- results --> and <!-- /results -->")
    page.write_text(text)
