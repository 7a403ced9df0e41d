"""Search speed at equal recall, against other libraries in the same run."""

from contextlib import ExitStack
from dataclasses import asdict
from functools import partial

from bench import contenders, speed_report
from bench.datasets import Dataset
from bench.indexes import sixhop
from bench.indexes.sixhop import Sixhop
from bench.libraries import PEERS
from bench.report import Report
from bench.results import Result, chosen, collect, noting_failure
from bench.settings import Settings
from bench.sweeps import ROUNDS, measure
from bench.timing import alternate
from bench.truth import recall


def prepare_one(data: Dataset, settings: Settings) -> tuple[list[str], dict[str, str]]:
    """Returns the names of the indexes that run, and why the others do not."""
    names = [sixhop.DEFAULT, sixhop.LSH]
    for name in names:
        contenders.prepare(name, data, settings)
    failures: dict[str, str] = {}
    for name in (sixhop.AVX2, *(name for name in PEERS if name in settings.peers)):
        with noting_failure(failures, contenders.TITLES[name]):
            contenders.prepare(name, data, settings)
            names.append(name)
    return names, failures


def prepare(settings: Settings) -> None:
    for data in chosen(settings):
        prepare_one(data, settings)


def at_default_effort(index: Sixhop, data: Dataset) -> Result:
    index.collection.calibrate(data.queries)
    search = partial(index.collection.search, data.queries)
    first = search()
    seconds = alternate({"default": lambda: search().seconds}, ROUNDS)["default"]
    return {
        "recall": recall(first.found, data.neighbors),
        "speed": len(data.queries) / seconds,
        "code_distances": first.code_distances_per_query,
        "exact_distances": first.exact_distances_per_query,
    }


def measure_one(data: Dataset, settings: Settings) -> Result:
    names, failures = prepare_one(data, settings)
    with ExitStack() as stack:
        loaded = contenders.load(names, data, settings, stack)
        default = loaded[sixhop.DEFAULT].index
        assert isinstance(default, Sixhop)
        with default.profiled(settings.perf):
            speeds = measure(loaded, data, contenders.GOALS)
        return {
            "speeds": {name: asdict(each) for name, each in speeds.items()},
            "default": at_default_effort(default, data),
            "failures": failures,
            "versions": [PEERS[name].version for name in names if name in PEERS],
        }


def run(settings: Settings) -> Report:
    return speed_report.report(collect("engine", settings, measure_one))
