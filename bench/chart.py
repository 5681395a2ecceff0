"""A bar chart of speed-ups, as SVG."""

import math
from collections.abc import Mapping
from html import escape

from bench.result import Result

WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 760, 230, 60, 62, 34, 20
INK, FAINT, GRID, BLUE = "#1f2328", "#59636e", "#d8dee4", "#4a90c8"


def text(x: float, y: float, words: str, anchor: str = "start", fill: str = INK,
         size: int = 13) -> str:
    return (f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{fill}" '
            f'font-size="{size}">{escape(words)}</text>')


def line(x1: float, y1: float, x2: float, y2: float, stroke: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{stroke}"/>'


def draw(results: Mapping[str, Result], server: str) -> str:
    """One bar for each label."""
    most = math.ceil(max((max(result.ratios()) for result in results.values()), default=1))
    bottom = TOP + ROW * len(results)
    title = f"Speed-up with seqcache over stock {server}"

    def x(ratio: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * ratio / most

    parts = [f"<title>{escape(title)}</title>", '<rect width="100%" height="100%" fill="#fff"/>',
             text(16, 26, title, size=16),
             text(16, 46, "Bars are medians; lines span the rounds.", fill=FAINT, size=12)]
    for tick in range(1, most + 1, math.ceil(most / 10)):
        parts += [line(x(tick), TOP, x(tick), bottom, GRID),
                  text(x(tick), bottom + 18, "stock" if tick == 1 else f"{tick}x", "middle", FAINT)]
    for number, (label, result) in enumerate(results.items()):
        y, ratios = TOP + ROW * (number + 0.5), result.ratios()
        parts += [text(LEFT - 10, y + 4, label, "end"),
                  f'<rect x="{LEFT}" y="{y - BAR / 2}" width="{x(result.ratio) - LEFT:.1f}" '
                  f'height="{BAR}" fill="{BLUE}"/>',
                  line(x(min(ratios)), y, x(max(ratios)), y, INK),
                  text(x(max(ratios)) + 8, y + 4, f"{result.ratio:.1f}x")]
    parts.append(line(x(1), TOP, x(1), bottom, FAINT))
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" '
                      f'height="{bottom + 32}" font-family="sans-serif" role="img">',
                      *parts, "</svg>\n"])
