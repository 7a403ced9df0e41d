"""The tables, checks and plot of the engine suite."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from bench.contenders import GOALS, TITLES
from bench.datasets import TEXT_SETS
from bench.indexes.sixhop import AVX2, DEFAULT, LSH
from bench.libraries import PEERS
from bench.plot import recall_against_speed
from bench.report import Report
from bench.results import Result, Results, failure_notes
from bench.sweeps import HEADLINE, Goal

PLOT = "benchmarks.svg"

BEST = (DEFAULT, LSH)
UPDATABLE = [name for name, peer in PEERS.items() if peer.updatable]
FIXED = [name for name, peer in PEERS.items() if not peer.updatable]
SYMPHONY = [name for name, peer in PEERS.items() if peer.module == "symphonyqg"]


@dataclass(frozen=True)
class Target:
    """The fastest of `ours` over the fastest of `theirs`, as a geometric mean over data sets."""

    title: str
    ours: Sequence[str]
    theirs: Sequence[str]
    at_least: float
    goal: Goal = HEADLINE
    only_text: bool = False


TARGETS = (
    Target("Default settings over hnswlib", [DEFAULT], ["hnswlib"], 4),
    Target("Best over the fastest updatable peer", BEST, UPDATABLE, 2),
    Target("LSH over SymphonyQG", [LSH], SYMPHONY, 1.5),
    Target("LSH on over off, on text", [LSH], [DEFAULT], 1.25, only_text=True),
    Target("AVX2 over hnswlib", [AVX2], ["hnswlib"], 2.5),
    *(
        Target(f"Best over the fastest peer, {goal}", BEST, list(PEERS), 1, goal)
        for goal in GOALS
        if goal != HEADLINE
    ),
)


def fastest(result: Result, names: Sequence[str], goal: Goal) -> tuple[float, str] | None:
    """The speed and the name. None if none of the indexes ran and reached the goal."""
    reached = (
        (speed, name)
        for name, speeds in result["speeds"].items()
        if name in names and (speed := speeds["at_goal"].get(str(goal)))
    )
    return max(reached, default=None)


def cell(result: Result, names: Sequence[str], goal: Goal) -> str:
    if best := fastest(result, names, goal):
        return f"{best[0]:,.0f}" + (f" ({TITLES[best[1]]})" if len(names) > 1 else "")
    return "not reached" if result["speeds"].keys() & names else "not run"


def add_targets(report: Report, results: Results) -> None:
    rows = []
    for target in TARGETS:
        ratios = {}
        for data, result in results:
            if target.only_text and data.name not in TEXT_SETS:
                continue
            ours, theirs = (fastest(result, n, target.goal) for n in (target.ours, target.theirs))
            if ours and theirs:
                ratios[data.name] = ours[0] / theirs[0]
            elif theirs and result["speeds"].keys() & target.ours:
                report.check(f"{target.title}, on {data.title}", "recall not reached", met=False)
        if ratios:
            report.mean_at_least(target.title, target.at_least, ratios.values())
            cells = (f"{ratios[d.name]:.2f}x" if d.name in ratios else "" for d, _ in results)
            mean = statistics.geometric_mean(ratios.values())
            rows.append([target.title, *cells, f"{mean:.2f}x", f"{target.at_least:g}x"])
    if rows:
        report.add_table(["Speed", *(data.label for data, _ in results), "Mean", "Target"], rows)


def add_speeds(report: Report, results: Results) -> None:
    report.add_table(
        [f"Queries/s at {HEADLINE}", *(data.label for data, _ in results)],
        (
            [title, *(cell(result, [name], HEADLINE) for _, result in results)]
            for name, title in TITLES.items()
            if any(name in result["speeds"] for _, result in results)
        ),
    )
    columns = {
        "Sixhop": [DEFAULT],
        "With LSH": [LSH],
        "hnswlib": ["hnswlib"],
        "Fastest updatable peer": UPDATABLE,
        "Fastest other peer": FIXED,
    }
    report.add_table(
        ["Queries/s at", "Data", *columns],
        (
            [str(goal), data.label, *(cell(result, names, goal) for names in columns.values())]
            for goal in GOALS
            if goal != HEADLINE
            for data, result in results
        ),
    )


def add_default_effort(report: Report, results: Results) -> None:
    formats = {"recall": ".3f", "speed": ",.0f", "code_distances": ",.0f", "exact_distances": ".0f"}
    report.add_table(
        ["Default effort", "Recall", "Queries/s", "Code distances", "Exact distances"],
        (
            [data.label, *(format(result["default"][key], spec) for key, spec in formats.items())]
            for data, result in results
        ),
    )


def credit_note(results: Results) -> list[str]:
    credits: dict[str, list[float]] = {}
    for _, result in results:
        for name, speeds in result["speeds"].items():
            if speeds["credit_seconds"]:
                credits.setdefault(PEERS[name].package, []).append(speeds["credit_seconds"] * 1e6)
    most = (f"{name} {max(each):.0f} µs" for name, each in credits.items())
    return [f"The most taken off a query for its call: {', '.join(most)}."] if credits else []


def report(results: Results) -> Report:
    report = Report(versions=[version for _, result in results for version in result["versions"]])
    if not results:
        return report
    add_targets(report, results)
    report.pictures[PLOT] = recall_against_speed(results)
    report.tables.append(f"![Queries a second against recall, for each data set]({PLOT})")
    add_speeds(report, results)
    add_default_effort(report, results)
    report.tables += [*credit_note(results), *failure_notes(results)]
    return report
