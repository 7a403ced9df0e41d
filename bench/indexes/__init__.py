"""The indexes that the engine suite compares: one module each, all behind `Index`."""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol

from bench.truth import Neighbors, Vectors

# Each module has a class `Peer(data, settings)`, and is imported only when it is used.
PEERS = {"hnswlib": "bench.indexes.hnswlib"}

# Pool sizes from 10 to about 4,000, in steps that are small enough to interpolate over.
EF_SWEEP = tuple(round(10 * 1.25**step) for step in range(28))


@dataclass(frozen=True)
class Build:
    seconds: float
    threads: int


class Index(Protocol):
    """A built index of one data set."""

    title: str
    build: Build
    # The settings of its search effort, in rising order.
    efforts: Sequence[int]

    def search(self, queries: Vectors, k: int, effort: int) -> tuple[Neighbors, float]:
        """Answers the queries on one thread. Returns the rows found and the seconds taken."""
        ...

    def close(self) -> None: ...


def build_once(folder: Path, rebuild: bool, build: Callable[[], Build]) -> Build:
    """Has `build` fill an empty `folder`, unless an earlier run finished doing so."""
    record = folder / "build.json"
    if rebuild or not record.exists():
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir()
        record.write_text(json.dumps(asdict(build())))
    return Build(**json.loads(record.read_text()))
