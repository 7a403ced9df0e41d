"""Search speed at equal recall, and build time, against other libraries in the same run."""

import importlib
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial

from bench import datasets
from bench.datasets import Dataset
from bench.indexes import PEERS, Index
from bench.indexes.sixhop import Sixhop
from bench.report import Report
from bench.settings import CORES, Settings, progress
from bench.timing import alternate, bracket, interpolate
from bench.truth import K, recall

RECALLS = (0.90, 0.95, 0.99)
TARGET_RECALL = 0.95
MIN_SPEEDUPS = {"hnswlib": 2.5}
ROUNDS = 5

# Queries a second at each of RECALLS that an index reaches.
Speeds = dict[float, float]


@dataclass(frozen=True)
class Sweep:
    """An index's recall at each of its efforts, up to the first that reaches all RECALLS."""

    index: Index
    recalls: list[float]

    def brackets(self) -> dict[float, tuple[int, int]]:
        return {target: steps for target in RECALLS if (steps := bracket(self.recalls, target))}


def sweep(index: Index, data: Dataset) -> Sweep:
    recalls: list[float] = []
    for effort in index.efforts:
        found, seconds = index.search(data.queries, K, effort)
        recalls.append(recall(found, data.neighbors))
        speed = len(found) / seconds
        progress(f"  {index.title}, effort {effort:4}: recall {recalls[-1]:.4f}, {speed:7,.0f}/s")
        if recalls[-1] >= max(RECALLS):
            break
    return Sweep(index, recalls)


def measure(sweeps: dict[str, Sweep], data: Dataset) -> dict[str, Speeds]:
    """Times the efforts on both sides of each recall, with the indexes taking turns."""

    def time_pass(index: Index, step: int) -> float:
        return index.search(data.queries, K, index.efforts[step])[1]

    jobs = {
        (name, step): partial(time_pass, swept.index, step)
        for target in RECALLS
        for name, swept in sweeps.items()
        for step in swept.brackets().get(target, ())
    }
    seconds = alternate(jobs, ROUNDS)

    def point(name: str, step: int) -> tuple[float, float]:
        return sweeps[name].recalls[step], len(data.queries) / seconds[name, step]

    return {
        name: {
            target: interpolate(point(name, low), point(name, high), target)
            for target, (low, high) in swept.brackets().items()
        }
        for name, swept in sweeps.items()
    }


def speed_row(index: Index, speeds: Speeds, ours: Speeds) -> list[str]:
    cells = [index.title]
    for target in RECALLS:
        if target not in speeds:
            cells.append("not reached")
        elif speeds is ours or target not in ours:
            cells.append(f"{speeds[target]:,.0f}")
        else:
            cells.append(f"{speeds[target]:,.0f} ({ours[target] / speeds[target]:.2f}x)")
    threads = "" if index.build.threads == CORES else f" (threads: {index.build.threads})"
    return [*cells, f"{index.build.seconds:.1f}{threads}"]


def default_effort_row(sixhop: Sixhop, data: Dataset) -> list[str]:
    search = partial(sixhop.collection.search, data.queries)
    first = search()
    seconds = alternate({"default": lambda: search().seconds}, ROUNDS)["default"]
    return [
        data.title,
        f"{recall(first.found, data.neighbors):.3f}",
        f"{len(data.queries) / seconds:,.0f}",
        f"{first.code_distances_per_query:,.0f}",
        f"{first.exact_distances_per_query:,.0f}",
    ]


def check_speedups(report: Report, data: Dataset, speeds: dict[str, Speeds]) -> None:
    for peer in MIN_SPEEDUPS.keys() & speeds.keys():
        target = f"{data.title}: at least {MIN_SPEEDUPS[peer]}x {peer} at recall {TARGET_RECALL}"
        ours, theirs = speeds["sixhop"].get(TARGET_RECALL), speeds[peer].get(TARGET_RECALL)
        if ours and theirs:
            report.check(target, f"{ours / theirs:.2f}x", ours / theirs >= MIN_SPEEDUPS[peer])
        else:
            report.check(target, "one of the two does not reach that recall", met=False)


def run(settings: Settings) -> Report:
    report = Report()
    speed_rows, default_rows = [], []
    for name in settings.datasets:
        data = datasets.load(name, settings.rows)
        progress(data.title)
        with ExitStack() as stack:
            sixhop = stack.enter_context(closing(Sixhop(data, settings)))
            indexes: dict[str, Index] = {"sixhop": sixhop}
            for peer in settings.peers:
                module = importlib.import_module(PEERS[peer])
                indexes[peer] = stack.enter_context(closing(module.Peer(data, settings)))
            sweeps = {key: sweep(index, data) for key, index in indexes.items()}
            with sixhop.profiled(settings.perf):
                speeds = measure(sweeps, data)
            default_rows.append(default_effort_row(sixhop, data))
        for key, index in indexes.items():
            speed_rows.append([data.title, *speed_row(index, speeds[key], speeds["sixhop"])])
        check_speedups(report, data, speeds)
        report.versions = [indexes[peer].title for peer in settings.peers]

    recalls = [f"Queries/s at {target:.2f}" for target in RECALLS]
    report.add_table(["Data", "Index", *recalls, "Build, s"], speed_rows)
    report.add_table(
        ["Default effort", "Recall", "Queries/s", "Code distances", "Exact distances"], default_rows
    )
    return report
