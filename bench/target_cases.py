"""Searches at a target recall, beside the best fixed ef for that recall."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bench.driver import Collection
from bench.timing import alternate, bracket, interpolate
from bench.truth import Neighbors, Vectors, recall

TARGETS = (0.90, 0.95, 0.98, 0.99)
TIMED_QUERIES = 300
ROUNDS = 5
EF_FACTOR = 1.4
MIN_EF = 4
MAX_EF = 20_000
# Each point has a random percentile in this field.
FIELD = "r"


def payloads(percentiles: Neighbors) -> list[dict[str, Any]]:
    return [{FIELD: value} for value in percentiles.tolist()]


@dataclass(frozen=True)
class Outcome:
    recall: float
    # Over the speed of the fixed ef that reaches the target.
    speed_ratio: float

    def __str__(self) -> str:
        return f"{self.recall:.3f} ({self.speed_ratio:.2f}x)"


@dataclass(frozen=True)
class Case:
    collection: Collection
    queries: Vectors
    k: int
    percent: int = 100  # Of the points, that pass the filter.

    def call(self, command: str, queries: Vectors, **options: Any) -> Any:
        text = json.dumps({FIELD: {"$lt": self.percent}}) if self.percent < 100 else ""
        options = {"filters": []} | options
        return self.collection.call(command, queries=queries, k=self.k, filter=text, **options)

    def distinct_filters(self) -> list[str]:
        """The same filter in other words for each timed query, so that none counts as repeated."""
        if self.percent == 100:
            return []
        bounds = self.percent - np.arange(1, TIMED_QUERIES + 1) / 1_000
        return [json.dumps({FIELD: {"$lt": round(bound, 3)}}) for bound in bounds.tolist()]

    def found(self, command: str = "search", **options: Any) -> Neighbors:
        rows = self.call(command, self.queries, **options)["rows"]
        return np.array(rows, np.int32).reshape(-1, self.k)

    def exact(self) -> Neighbors:
        return self.found("search_exact_batch")

    def seconds(self, **options: Any) -> float:
        return float(self.call("search_cpu_seconds", self.queries[:TIMED_QUERIES], **options))

    def calibrate(self, query: Vectors) -> None:
        """Makes the first search of this kind, and waits for what that starts."""
        self.call("search", query[None], diagnostics=True)
        self.collection.call("wait_indexed")

    def measure(self, truth: Neighbors) -> dict[float, Outcome]:
        recalls = {target: recall(self.found(target_recall=target), truth) for target in TARGETS}
        sweep = list(self._sweep(truth))
        last = (len(sweep) - 1,) * 2
        steps = {t: bracket([reached for _, reached in sweep], t) or last for t in TARGETS}
        jobs = {("target", t): partial(self.seconds, target_recall=t) for t in TARGETS} | {
            ("step", i): partial(self.seconds, ef=sweep[i][0]) for s in steps.values() for i in s
        }
        seconds = alternate(jobs, ROUNDS, turn_seconds=0)

        def outcome(target: float) -> Outcome:
            low, high = ((sweep[i][1], 1 / seconds["step", i]) for i in steps[target])
            speed = 1 / seconds["target", target]
            return Outcome(recalls[target], speed / interpolate(low, high, target))

        return {target: outcome(target) for target in TARGETS}

    def _sweep(self, truth: Neighbors) -> Iterator[tuple[int, float]]:
        ef, reached = max(self.k, MIN_EF), 0.0
        while reached < max(TARGETS) and ef <= MAX_EF:
            reached = recall(self.found(ef=ef), truth)
            yield ef, reached
            ef = round(ef * EF_FACTOR)
