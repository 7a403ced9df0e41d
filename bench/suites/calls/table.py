"""From timings to the page's tables and checks."""

from collections.abc import Mapping, Sequence

from bench.report import Report
from bench.suites.calls.points import Points

MAX_RATIO = 3
# From one size to the next, a call's ratio to its floor may grow by this much.
MAX_RATIO_GROWTH = 2
UNITS = ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"))

# By table and row: the seconds, and those of the floor.
type Column = dict[str, dict[str, Sequence[float]]]


def digits(value: float) -> str:
    """Two significant ones, or three from 100 on."""
    return f"{value:.0f}" if value >= 10 else f"{float(f'{value:.2g}'):g}"


def cell(seconds: float, floor: float) -> str:
    scale, unit = next((pair for pair in UNITS if seconds >= pair[0]), UNITS[-1])
    text = f"{digits(seconds / scale)} / {digits(floor / scale)} {unit}"
    return f"{text} !" if seconds > MAX_RATIO * floor else text


def add_table(
    report: Report, name: str, titles: Sequence[str], columns: Mapping[Points, Column]
) -> None:
    timings = {points: column.get(name, {}) for points, column in columns.items()}
    titles = [title for title in titles if any(title in rows for rows in timings.values())]
    if not titles:
        return
    report.add_table(
        [name, *map(str, timings)],
        ([t, *(cell(*rows[t]) if t in rows else "" for rows in timings.values())] for t in titles),
    )

    ratios = {
        (title, points): seconds / floor
        for points, rows in timings.items()
        for title, (seconds, floor) in rows.items()
    }
    over = sum(ratio > MAX_RATIO for ratio in ratios.values())
    (title, points), worst = max(ratios.items(), key=lambda item: item[1])
    report.check(
        f"{name}: no time is over {MAX_RATIO}x its floor",
        f"{over} of {len(ratios)} are; the worst is {worst:.1f}x ({title}; {points})",
        not over,
    )
    sizes = sorted({points.count for points in timings})
    growth = {
        f"{title}; {points}": ratio / max(smaller, 1)
        for (title, points), ratio in ratios.items()
        if len(sizes) > 1
        and points.count == sizes[-1]
        and (smaller := ratios.get((title, Points(sizes[-2], points.payload))))
    }
    if growth:
        what = f"{name}: the growth of that ratio from {sizes[-2]:,} points"
        report.at_most(what, MAX_RATIO_GROWTH, growth)
