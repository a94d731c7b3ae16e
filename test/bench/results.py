"""Turns the times of a row's rounds into a lead, and rows into tables."""

from __future__ import annotations

from dataclasses import dataclass, field
from statistics import geometric_mean, median

from libraries import OURS
from rows import Row, Section

TIE = 0.95


@dataclass
class Result:
    row: Row
    rounds: dict[str, list[float]] = field(default_factory=dict)  # seconds, by library

    def ratios(self, name: str, other: str) -> list[float]:
        """Round by round, since the machine's speed changes more slowly than a round lasts."""
        return [a / b for a, b in zip(self.rounds[name], self.rounds[other])]

    @property
    def best_peer(self) -> str | None:
        names = [name for name in self.rounds if name != OURS]
        if not names:
            return None
        yardstick = max(self.rounds, key=lambda name: (name == OURS, len(self.rounds[name])))
        return min(names, key=lambda name: median(self.ratios(name, yardstick)))

    @property
    def leads(self) -> list[float]:
        best = self.best_peer
        return sorted(self.ratios(best, OURS)) if best and OURS in self.rounds else []

    @property
    def lead(self) -> float | None:
        return median(self.leads) if self.leads else None

    def microseconds(self, peer: str) -> float | None:
        """The median on the peer's fastest transport, or on the one that `peer` names."""
        return min((median(times) * 1e6 for name, times in self.rounds.items()
                    if peer in (name, name.split("/")[0])), default=None)


Results = list[tuple[Section, list[Result]]]


def figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}".rstrip(".")


def verdict(lead: float | None, target: float) -> str:
    if lead is None:
        return ""
    if lead < TIE:
        return "BEHIND"
    return "met" if lead >= target or target == 1 else "short"


def heading(columns: list[str]) -> list[str]:
    return ["row", *columns, "best peer", "lead", "quartiles", "target", ""]


def cells(result: Result, columns: list[str]) -> list[str]:
    leads = result.leads
    quarter = len(leads) // 4
    spread = f"{figure(leads[quarter])}-{figure(leads[-1 - quarter])}" if leads else "-"
    return [result.row.name, *(figure(result.microseconds(name)) for name in columns),
            result.best_peer or "-", figure(result.lead), spread, f"{result.row.target:g}",
            verdict(result.lead, result.row.target)]


def terminal_line(texts: list[str]) -> str:
    name, *times, best, lead, spread, target, outcome = texts
    return (f"{name:<25}{''.join(f' {time:>9}' for time in times)}  {best:<12}{lead:>6}"
            f"{spread:>12}{target:>7}  {outcome}").rstrip()


def mean_line(title: str, results: list[Result], target: float | None) -> list[str]:
    leads = {result.row.name: result.lead for result in results if result.lead}
    if len(leads) < 2:
        return []
    mean = geometric_mean(leads.values())
    worst = min(leads, key=leads.__getitem__)
    goal = f" (target {target:g}: {verdict(mean, target)})" if target else ""
    return [f"{title}: geometric mean {figure(mean)} over {len(leads)} rows{goal}; "
            f"least {figure(leads[worst])} at {worst}"]


def summary(results: Results) -> list[str]:
    lines = [line for section, rows in results
             for line in mean_line(section.name, rows, section.mean_target)]
    headline = [result for section, rows in results if section.headline for result in rows]
    return lines + mean_line("headline", headline, 3)


def markdown(results: Results, columns: list[str], notes: list[str]) -> str:
    lines = ["# Benchmark results", "",
             "Median times in microseconds. The lead is the best peer's time over ours.", "",
             *(f"- {note}" for note in notes + summary(results))]
    for section, rows in results:
        rule = ["---", *["--:"] * len(columns), "---", "--:", "--:", "--:", "---"]
        table = [heading(columns), rule, *(cells(result, columns) for result in rows)]
        lines += ["", f"## {section.name}", "", *(f"| {' | '.join(line)} |" for line in table)]
    return "\n".join(lines) + "\n"
