"""Speed at equal recall: find the settings around each recall, then time only those."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench.datasets import Dataset
from bench.indexes import Index
from bench.timing import alternate, bracket, interpolate
from bench.truth import K, Vectors, recall

ROUNDS = 3
TURN_SECONDS = 0.1
# With more than K hits, fewer queries give as exact a recall.
LONG_QUERY_COUNT = 500
# A sweep ends when three steps, which double the effort, have gained less than this.
MIN_RECALL_GAIN = 0.001
# A credit is an estimate, and must not swallow the time that it is taken from.
MAX_CREDIT_SHARE = 0.5


class Goal(NamedTuple):
    k: int
    recall: float

    def __str__(self) -> str:
        return f"recall {self.recall:.2f}" + ("" if self.k == K else f", k={self.k}")


HEADLINE = Goal(K, 0.95)

# An index's efforts in rising order, each with its recall.
Sweep = list[tuple[float, float]]


def queries_for(data: Dataset, k: int) -> Vectors:
    return data.queries if k == K else data.queries[:LONG_QUERY_COUNT]


def sweep(index: Index, data: Dataset, goal: Goal) -> Sweep:
    """Raises the effort until the goal is reached, or recall stops rising."""
    queries = queries_for(data, goal.k)
    steps: Sweep = []
    for effort in index.efforts(goal.k):
        reached = recall(index.search(queries, goal.k, effort)[0], data.neighbors[: len(queries)])
        steps.append((effort, reached))
        if reached >= goal.recall or (len(steps) > 3 and reached - steps[-4][1] < MIN_RECALL_GAIN):
            break
    return steps


def cached_sweeps(file: Path, stamp: str, make: Callable[[], dict[int, Sweep]]) -> dict[int, Sweep]:
    """The sweeps by k, from `file` if it was written under the same stamp."""
    if not file.exists() or json.loads(file.read_text())["stamp"] != stamp:
        file.write_text(json.dumps({"stamp": stamp, "sweeps": make()}))
    sweeps = json.loads(file.read_text())["sweeps"]
    return {int(k): [(effort, reached) for effort, reached in steps] for k, steps in sweeps.items()}


@dataclass(frozen=True)
class Contender:
    index: Index
    sweeps: dict[int, Sweep]
    # Times the calls for K hits without their searches. That much is taken off.
    call_seconds: Callable[[Vectors], float] | None = None

    def around(self, goal: Goal) -> Sweep:
        """The steps below and above a goal. None of them if it is not reached."""
        steps = self.sweeps[goal.k]
        return [steps[i] for i in bracket([reached for _, reached in steps], goal.recall) or ()]


@dataclass(frozen=True)
class Speeds:
    """Queries a second."""

    at_goal: dict[str, float]  # By the text of each goal that is reached.
    curve: list[tuple[float, float]]  # The recall and the speed of each timed setting for K hits.
    credit_seconds: float  # What was taken off each query.


def measure(
    contenders: Mapping[str, Contender], data: Dataset, goals: Sequence[Goal]
) -> dict[str, Speeds]:
    """Times the efforts on both sides of each goal, with the contenders taking turns."""

    def time_pass(index: Index, k: int, effort: float) -> float:
        return index.search(queries_for(data, k), k, effort)[1]

    jobs: dict[tuple[str, int, float], Callable[[], float]] = {
        (name, goal.k, effort): partial(time_pass, contender.index, goal.k, effort)
        for goal in goals
        for name, contender in contenders.items()
        for effort, _ in contender.around(goal)
    }
    for name, contender in contenders.items():
        if contender.call_seconds:
            jobs[name, 0, 0] = partial(contender.call_seconds, data.queries)
    seconds = alternate(jobs, ROUNDS, TURN_SECONDS)

    def speeds(name: str, contender: Contender) -> Speeds:
        credit = seconds.get((name, 0, 0), 0) / len(data.queries)

        def point(k: int, step: tuple[float, float]) -> tuple[float, float]:
            each = seconds[name, k, step[0]] / len(queries_for(data, k))
            return step[1], 1 / (each - min(credit, MAX_CREDIT_SHARE * each))

        points = {goal: [point(goal.k, step) for step in contender.around(goal)] for goal in goals}
        return Speeds(
            {str(goal): interpolate(p[0], p[1], goal.recall) for goal, p in points.items() if p},
            sorted({each for goal in goals if goal.k == K for each in points[goal]}),
            credit,
        )

    return {name: speeds(name, contender) for name, contender in contenders.items()}
