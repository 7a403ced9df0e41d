"""Talks to sixhop-bench, the child process that runs the timed loops (main.cc)."""

import json
import subprocess
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from bench.truth import K, Neighbors, Vectors

# What the clients put into one request.
BATCH_BYTES = 4 << 20


def batch_points(vectors: Vectors) -> int:
    return int(BATCH_BYTES // vectors[0].nbytes)


class Driver:
    """One child process. With a `folder`, it runs an engine on the data there."""

    def __init__(self, bin_dir: Path, folder: Path | None = None, bulk_build: bool = True) -> None:
        self._process = subprocess.Popen(
            [bin_dir / "sixhop-bench"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.pid = self._process.pid
        if folder:
            self.open(folder, bulk_build)

    def open(self, folder: Path, bulk_build: bool = True) -> None:
        self.call("open", folder=str(folder), bulk_build=bulk_build)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def end(self) -> None:
        """Ends the process without a snapshot, for which there is the command "close"."""
        self._process.kill()
        self._process.communicate()

    def call(self, command: str, **arguments: Any) -> Any:
        """Runs a command and returns its reply. Arrays travel as float32 matrices."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        matrices = {n: a for n, a in sorted(arguments.items()) if isinstance(a, np.ndarray)}
        header = {n: a for n, a in arguments.items() if n not in matrices}
        header |= {"command": command, "shapes": {n: a.shape for n, a in matrices.items()}}
        requests.write(json.dumps(header).encode() + b"\n")
        for matrix in matrices.values():
            requests.write(np.ascontiguousarray(matrix, np.float32).data)
        requests.flush()
        if not (reply := replies.readline()):
            raise RuntimeError(f"sixhop-bench ended with {self._process.wait()} in {command}")
        return json.loads(reply)


@dataclass(frozen=True)
class Pass:
    """Each query answered once."""

    found: Neighbors
    seconds: float
    code_distances_per_query: float
    exact_distances_per_query: float
    plans: Counter[str]


@dataclass(frozen=True)
class Collection:
    """A collection under the l2 metric in a driver's engine. Its ids are numbers."""

    driver: Driver
    name: str

    @classmethod
    def create(cls, driver: Driver, name: str, dimension: int, scan_only: bool = False) -> Self:
        """With default options, unless `scan_only` keeps it from having a graph."""
        driver.call("create", collection=name, dimension=dimension, scan_only=scan_only)
        return cls(driver, name)

    def call(self, command: str, **arguments: Any) -> Any:
        return self.driver.call(command, collection=self.name, **arguments)

    def upsert(
        self,
        vectors: Vectors,
        ids: Iterable[int] | None = None,
        payloads: Iterable[dict[str, Any]] = (),
    ) -> float:
        """Returns the seconds until the points are durable and indexed. Ids count from 0."""
        return float(
            self.call(
                "upsert",
                ids=list(map(str, range(len(vectors)) if ids is None else ids)),
                vectors=vectors,
                payloads=list(map(json.dumps, payloads)),
                batch_points=batch_points(vectors),
            )
        )

    def index_fields(self, query: Vectors, filter_text: str) -> None:
        """Names fields in a filter, which has them indexed, and waits for that."""
        self.calibrate(query[None], filters=[filter_text])

    def calibrate(self, queries: Vectors, k: int = K, filters: Sequence[str] = ()) -> None:
        """Searches, and waits for the calibration that a new k or kind of filter starts."""
        self.search(queries, k, filters=filters)
        self.call("wait_indexed")

    def search(
        self,
        queries: Vectors,
        k: int = K,
        ef: int | None = None,
        filters: Sequence[str] = (),
        target_recall: float | None = None,
    ) -> Pass:
        """One search after the other, without payloads. `filters` has one a query, or none."""
        assert len(filters) in (0, len(queries))
        reply = self.call(
            "search", queries=queries, k=k, ef=ef, target_recall=target_recall, filters=filters
        )
        return Pass(
            np.array(reply["rows"], np.int32).reshape(-1, k),
            reply["timing"]["seconds"],
            reply["code_distance_count"] / len(queries),
            reply["exact_distance_count"] / len(queries),
            Counter(dict(reply["plan_counts"])),
        )
