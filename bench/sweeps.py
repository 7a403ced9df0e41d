"""Speed at equal recall: find the settings around each recall, then time only those."""

import json
import statistics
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
# A sweep ends when twice the effort has gained less than this.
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
type Sweep = list[tuple[float, float]]
# A contender's name, k, and an effort.
type Setting = tuple[str, int, float]


def queries_for(data: Dataset, k: int) -> Vectors:
    return data.queries if k == K else data.queries[:LONG_QUERY_COUNT]


def run_pass(index: Index, data: Dataset, k: int, effort: float) -> tuple[float, float]:
    """The recall and the seconds."""
    found, seconds = index.search(queries_for(data, k), k, effort)
    return recall(found, data.neighbors[: len(found)]), seconds


def sweep(index: Index, data: Dataset, goal: Goal) -> Sweep:
    """Raises the effort until the goal is reached, or recall stops rising."""
    steps: Sweep = []
    for effort in index.efforts(goal.k):
        reached = run_pass(index, data, goal.k, effort)[0]
        steps.append((effort, reached))
        at_half = max((earlier for less, earlier in steps if less <= effort / 2), default=-1)
        if reached >= goal.recall or reached - at_half < MIN_RECALL_GAIN:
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
    # Further steps to time on each side of a goal, if recall may have moved since the sweep.
    spare_steps: int = 0

    def efforts_around(self, goal: Goal) -> list[float]:
        steps = self.sweeps[goal.k]
        if not (ends := bracket([reached for _, reached in steps], goal.recall)):
            return []
        first, last = max(0, ends[0] - self.spare_steps), ends[1] + self.spare_steps
        return list(self.index.efforts(goal.k)[first : last + 1])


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
    recalls: dict[Setting, list[float]] = {
        (name, goal.k, effort): []
        for goal in goals
        for name, contender in contenders.items()
        for effort in contender.efforts_around(goal)
    }

    def time_pass(name: str, k: int, effort: float) -> float:
        reached, seconds = run_pass(contenders[name].index, data, k, effort)
        recalls[name, k, effort].append(reached)
        return seconds

    jobs: dict[Setting | str, Callable[[], float]]
    jobs = {setting: partial(time_pass, *setting) for setting in recalls}
    for name, contender in contenders.items():
        if contender.call_seconds:
            jobs[name] = partial(contender.call_seconds, data.queries)
    seconds = alternate(jobs, ROUNDS, TURN_SECONDS)

    def speeds(name: str) -> Speeds:
        credit = seconds.get(name, 0) / len(data.queries)

        def point(setting: Setting) -> tuple[float, float]:
            each = seconds[setting] / len(queries_for(data, setting[1]))
            credited = each - min(credit, MAX_CREDIT_SHARE * each)
            return statistics.median(recalls[setting]), 1 / credited

        def curve(k: int) -> list[tuple[float, float]]:
            return [point(setting) for setting in sorted(recalls) if setting[:2] == (name, k)]

        at_goal = {}
        for goal in goals:
            points = curve(goal.k)
            if ends := bracket([reached for reached, _ in points], goal.recall):
                at_goal[str(goal)] = interpolate(points[ends[0]], points[ends[1]], goal.recall)
        return Speeds(at_goal, curve(K), credit)

    return {name: speeds(name) for name in contenders}
