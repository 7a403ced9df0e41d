"""Recall and speed at a target recall, and the accuracy and cost of a search's diagnostics."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from bench.datasets import Dataset, load
from bench.driver import Collection, Driver
from bench.machine import CORES
from bench.report import Report
from bench.settings import Settings, progress, scratch_folder
from bench.target_cases import TARGETS, Case, Outcome, payloads
from bench.timing import alternate
from bench.truth import K, Vectors, recall

PAGE = "docs/recall.md"

# With more hits, fewer queries give as exact a recall.
QUERY_COUNTS = {1: 2_000, 10: 2_000, 100: 300}
PERCENTS = (100, 50, 10)
MAX_SHORTFALL = 0.005
MIN_SPEED_RATIO = 0.8

CONTRAST_QUERIES = 100
DIAGNOSTICS_ROUNDS = 9
MAX_CONTRAST_ERROR = 0.03
MAX_DIAGNOSTICS_RATIO = 1.15

HARD_DATASET = "fashion"
HARD_CONTRASTS = (1.5, 1.1)
# Half of them are the traffic, and the other half the test.
HARD_QUERIES = 1_000
TRAFFIC_SECONDS = 60
TRAFFIC_BATCHES = 10
TRAFFIC_PAUSE_SECONDS = 0.1
MAX_AUDIT_SHARE = 0.02
# So small a share that the audit ends with the first search.
NO_AUDIT = 1e-6


@contextmanager
def opened(settings: Settings, folder: Path, audit: bool) -> Iterator[Driver]:
    with Driver(settings.bin_dir) as driver:
        share = None if audit else NO_AUDIT
        driver.call("open", folder=str(folder), bulk_build=True, audit_cpu_share=share)
        yield driver
        driver.call("close")


def exact_contrasts(base: Vectors, queries: Vectors) -> Iterator[float]:
    squares = np.einsum("ij,ij->i", base, base, dtype=np.float64)
    for query, products in zip(queries, queries @ base.T, strict=True):
        distances = np.sqrt(np.maximum(squares - 2 * products + query @ query, 0))
        yield distances.mean() / np.partition(distances, K - 1)[K - 1]


class Run:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._rows: dict[str, list[list[str]]] = {"usual": [], "hard": [], "diagnostics": []}
        self._shortfalls: dict[str, float] = {}
        self._speed_ratios: dict[str, float] = {}
        self._contrast_errors: dict[str, float] = {}
        self._diagnostics_ratios: dict[str, float] = {}
        self._audit_shares: dict[str, float] = {}

    def add(self, data: Dataset) -> None:
        percentiles = np.random.default_rng(1).integers(100, size=data.rows, dtype=np.int32)
        with scratch_folder() as folder:
            with opened(self._settings, folder, audit=False) as driver:
                collection = Collection.create(driver, data.label, data.dimension)
                collection.upsert(data.base, payloads=payloads(percentiles))
                for percent in PERCENTS:
                    for k, count in QUERY_COUNTS.items():
                        case = Case(collection, data.queries[:count], k, percent)
                        self._add_usual(data, case)
                        if k == K:
                            self._add_diagnostics(data, case, data.base[percentiles < percent])
            if data.name == HARD_DATASET:
                for contrast in HARD_CONTRASTS:
                    self._add_hard(data, folder, contrast)

    def _note(self, label: str, outcomes: Mapping[float, Outcome]) -> list[str]:
        for target, outcome in outcomes.items():
            self._shortfalls[f"{label}, {target}"] = target - outcome.recall
            self._speed_ratios[f"{label}, {target}"] = outcome.speed_ratio
        cells = [str(outcome) for outcome in outcomes.values()]
        progress(f"  {label}: {' '.join(cells)}")
        return cells

    def _add_usual(self, data: Dataset, case: Case) -> None:
        case.calibrate((data.base[0] + data.base[1]) / 2)
        truth = data.neighbors[: len(case.queries)] if case.percent == 100 else case.exact()
        cells = self._note(f"{data.label}, {case.percent}%, k={case.k}", case.measure(truth))
        self._rows["usual"].append([data.title, f"{case.percent}%", str(case.k), *cells])

    def _add_diagnostics(self, data: Dataset, case: Case, matches: Vectors) -> None:
        queries = case.queries[:CONTRAST_QUERIES]
        exact = np.fromiter(exact_contrasts(matches, queries), np.float64)
        label = f"{data.label}, {case.percent}%"
        error = 0.0
        cells = []
        # Distinct filters go first, while nothing is kept for the repeated one.
        for use, filters in (("new", case.distinct_filters()), ("repeated", [])):
            jobs = {
                on: partial(case.seconds, diagnostics=on, filters=filters) for on in (False, True)
            }
            seconds = alternate(jobs, DIAGNOSTICS_ROUNDS, turn_seconds=0)
            ratio = self._diagnostics_ratios[f"{label}, {use}"] = seconds[True] / seconds[False]
            cells.append(f"{ratio:.2f}x")
            errors = np.abs(np.array(case.call("contrasts", queries)) / exact - 1)
            error = max(error, float(np.quantile(errors, 0.95)))
        self._contrast_errors[label] = error
        self._rows["diagnostics"].append([data.title, f"{case.percent}%", f"{error:.1%}", *cells])

    def _add_hard(self, data: Dataset, folder: Path, contrast: float) -> None:
        label = f"{data.label}, contrast {contrast}"
        with opened(self._settings, folder, audit=False) as driver:
            collection = Collection(driver, data.label)
            collection.call("wait_indexed")
            generated = collection.call("generate_queries", count=HARD_QUERIES, contrast=contrast)
            traffic, unseen = np.array_split(np.array(generated, np.float32), 2)
            case = Case(collection, unseen, K)
            case.calibrate(traffic[0])
            truth = case.exact()
            before = recall(case.found(), truth)
        with opened(self._settings, folder, audit=True) as driver:
            share = self._audit_shares[label] = self._serve(Collection(driver, data.label), traffic)
        with opened(self._settings, folder, audit=False) as driver:
            case = Case(Collection(driver, data.label), unseen, K)
            case.calibrate(traffic[0])
            cells = self._note(label, case.measure(truth))
        self._rows["hard"].append([str(contrast), f"{before:.3f}", *cells, f"{share:.1%}"])

    def _serve(self, collection: Collection, traffic: Vectors) -> float:
        """Returns the share of all cores that background work took meanwhile."""
        collection.call("wait_indexed")
        before = collection.driver.call("background_cpu_seconds")
        end = time.monotonic() + TRAFFIC_SECONDS
        rng = np.random.default_rng(1)
        while time.monotonic() < end:
            collection.search(rng.choice(traffic, len(traffic) // TRAFFIC_BATCHES, replace=False))
            time.sleep(TRAFFIC_PAUSE_SECONDS)
        used = collection.driver.call("background_cpu_seconds") - before
        return float(used / TRAFFIC_SECONDS / CORES)

    def report(self) -> Report:
        report = Report()
        targets = [f"Target {target:.2f}" for target in TARGETS]
        report.add_table(["Data", "Passes", "k", *targets], self._rows["usual"])
        if self._rows["hard"]:
            header = ["Contrast", "At first, target 0.98", *targets, "Audit's CPU"]
            report.add_table(header, self._rows["hard"])
            report.at_most("The audit's share of the CPU", MAX_AUDIT_SHARE, self._audit_shares)
        times = ["Time with diagnostics, new filters", "One filter, repeated"]
        header = ["Data", "Passes", "Error of contrast, 95th percentile", *times]
        report.add_table(header, self._rows["diagnostics"])
        report.at_most("The shortfall from a target", MAX_SHORTFALL, self._shortfalls)
        report.at_least("Speed over the best fixed ef", MIN_SPEED_RATIO, self._speed_ratios)
        report.at_most("The error of contrast", MAX_CONTRAST_ERROR, self._contrast_errors)
        report.at_most("Time with diagnostics", MAX_DIAGNOSTICS_RATIO, self._diagnostics_ratios)
        return report


def run(settings: Settings) -> Report:
    measured = Run(settings)
    for name in settings.datasets:
        measured.add(load(name, settings.rows))
    return measured.report()
