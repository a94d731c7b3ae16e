"""Draws results as SVG: a bar for each row's lead, and curves for the sweeps."""

from __future__ import annotations

import math
from dataclasses import dataclass
from html import escape

from libraries import OURS
from results import Result, Results, figure, verdict
from rows import size_name

WIDTH = 860
GRID = "#dddddd"
PEER_COLOURS = ["#e69f00", "#009e73", "#cc79a7", "#999999", "#56b4e9"]
OUR_COLOUR = "#0050a0"
VERDICT_COLOURS = {"met": OUR_COLOUR, "short": "#e69f00", "BEHIND": "#d53e00"}


@dataclass
class Axis:
    """Logarithmic, from `low` at pixel `start` to `high` at pixel `end`."""

    low: float
    high: float
    start: float
    end: float

    def at(self, value: float) -> float:
        share = math.log(value / self.low) / math.log(self.high / self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self) -> list[float]:
        steps = (1,) if self.high / self.low > 1e5 else (1, 2, 5)
        candidates = (step * 10.0**power for power in range(-4, 8) for step in steps)
        return [tick for tick in candidates if self.low <= tick <= self.high]


def axis_for(values: list[float], start: float, end: float) -> Axis:
    return Axis(min(values) / 1.5, max(values) * 1.5, start, end)


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = "black") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def line(points: list[tuple[float, float]], colour: str, width: float = 1) -> str:
    path = " ".join(f"{x},{y}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def picture(height: float, parts: list[str]) -> str:
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        'font-family="sans-serif" font-size="12">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>', *parts, "</svg>\n"])


def lead_bars(rows: list[tuple[Result, float]]) -> str:
    top, pitch = 56, 17
    bottom = top + pitch * len(rows)
    axis = axis_for([1, *(x for result, lead in rows for x in (lead, result.row.target))],
                    210, WIDTH - 20)
    parts = [text(20, 22, "Lead over the best peer (its time / ours). A stroke marks the target.")]
    for tick in axis.ticks():
        x = axis.at(tick)
        parts += [line([(x, top - 6), (x, bottom)], GRID), text(x, top - 12, f"{tick:g}", "middle")]
    for index, (result, lead) in enumerate(rows):
        y = top + pitch * index + pitch / 2
        goal = axis.at(result.row.target)
        colour = VERDICT_COLOURS[verdict(lead, result.row.target)]
        parts += [text(148, y + 4, result.row.name, "end"), text(200, y + 4, figure(lead), "end"),
                  line([(axis.at(1), y), (axis.at(lead), y)], colour, 11),
                  line([(goal, y - 7), (goal, y + 7)], "black", 2)]
    return picture(bottom + 14, parts)


def panel(title: str, top: float, curves: dict[str, dict[int, float]],
          colours: dict[str, str]) -> list[str]:
    """Curves over message size. Size 0 is drawn where half a byte would be."""
    sizes = {size: size or 0.5 for curve in curves.values() for size in curve}
    if not sizes:
        return []
    across = axis_for(list(sizes.values()), 70, WIDTH - 100)
    up = axis_for([y for curve in curves.values() for y in curve.values()], top + 280, top + 32)
    parts = [text(20, top + 20, title)]
    for tick in up.ticks():
        y = up.at(tick)
        parts += [line([(across.start, y), (across.end, y)], GRID),
                  text(across.start - 6, y + 4, f"{tick:g}", "end")]
    for size in sizes.keys() & {0, *(4**n for n in range(14))}:
        x = across.at(sizes[size])
        parts += [line([(x, up.start), (x, up.end)], GRID),
                  text(x, up.start + 16, size_name(size), "middle")]
    for index, (name, curve) in enumerate(curves.items()):
        points = [(across.at(sizes[size]), up.at(value)) for size, value in curve.items()]
        parts += [line(points, colours[name], 2.5 if name == OURS else 1.3),
                  text(across.end + 10, up.end + 12 + 18 * index, name, colour=colours[name])]
    return parts


def sweep_curves(results: list[Result], columns: list[str]) -> str:
    by_size = {int(result.row.argument): result for result in results}
    colours = {name: PEER_COLOURS[i % len(PEER_COLOURS)] for i, name in enumerate(columns, -1)}
    colours.update({OURS: OUR_COLOUR, "best peer": "black"})
    curves = {name: {size: time for size, result in by_size.items()
                     if (time := result.microseconds(name))} for name in columns}
    title = "Latency in microseconds"
    if results[0].row.case == "bandwidth":
        title = "Bandwidth in MB/s"
        curves = {name: {size: size / time for size, time in curve.items() if size}
                  for name, curve in curves.items()}
    leads = {size: lead for size, result in by_size.items() if (lead := result.lead)}
    return picture(620, [
        *panel(f"{title}, by message size in bytes", 0, curves, colours),
        *panel("Lead over the best peer", 310,
               {OURS: leads, "best peer": dict.fromkeys(leads, 1.0)}, colours)])


def draw(results: Results, columns: list[str]) -> dict[str, str]:
    """The pictures, by file name."""
    pictures = {f"{section.name}.svg": sweep_curves(rows, columns)
                for section, rows in results if section.sweep}
    bars = [(result, result.lead) for section, rows in results if not section.sweep
            for result in rows if result.lead]
    if bars:
        pictures["leads.svg"] = lead_bars(bars)
    return pictures
