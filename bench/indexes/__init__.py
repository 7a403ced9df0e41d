"""The indexes that the suites compare, all behind `Index`."""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol

from bench.truth import Neighbors, Vectors

# Pool sizes in steps that are small enough to interpolate over. zvec takes none above 2,048.
EF_SWEEP = tuple(round(10 * 1.25**step) for step in range(24))

# The graph settings of every peer.
M = 16
EF_CONSTRUCTION = 200

# The rows found, and the seconds taken.
type Answers = tuple[Neighbors, float]


def ef_sweep(k: int) -> list[int]:
    """The pool sizes that hold k hits."""
    return [k, *(ef for ef in EF_SWEEP if ef > 1.1 * k)]


def refined_count(k: int, ef: int) -> int:
    """How many candidates to score exactly after a walk on 8-bit codes."""
    return min(ef, k + max(10, k // 2))


class Index(Protocol):
    """A built index of one data set."""

    def efforts(self, k: int) -> Sequence[float]:
        """The settings of its search effort, in rising order."""
        ...

    def search(self, queries: Vectors, k: int, effort: float) -> Answers:
        """Answers the queries on one thread."""
        ...


@dataclass(frozen=True)
class Build:
    seconds: float
    threads: int


def build_once(folder: Path, rebuild: bool, build: Callable[[], Build]) -> Build:
    """Has `build` fill an empty `folder`, unless an earlier run finished doing so."""
    record = folder / "build.json"
    if rebuild or not record.exists():
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir()
        record.write_text(json.dumps(asdict(build())))
    return Build(**json.loads(record.read_text()))
