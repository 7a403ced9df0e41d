"""What RocksDB and the kernels alone take for a call's bytes and distances, on one thread."""

import itertools
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from bench.driver import BATCH_BYTES, Driver
from bench.serving import COLLECTION
from bench.settings import scratch_folder
from bench.suites.calls.points import Points, id_of
from sixhop import Client

ROWS, PAYLOADS, CACHES = "rows", "payloads", "caches"
SKETCH_BITS = 256
SAMPLE_SEARCHES = 20
MAX_REPEATS = 25
REPEAT_SECONDS = 0.05


def median_of(job: Callable[[], float], max_repeats: int = MAX_REPEATS) -> float:
    """Repeats a job, which returns its seconds, unless it is slow."""
    runs = [job()]
    while len(runs) < max_repeats and sum(runs) < REPEAT_SECONDS:
        runs.append(job())
    return statistics.median(runs)


class Floors:
    """Each method returns seconds. The server only counts the distances of searches."""

    def __init__(self, points: Points, driver: Driver, folder: Path, client: Client) -> None:
        self.points = points
        self.count = points.count
        self.collection = client.collection(COLLECTION)
        self.open_seconds: float = driver.call("store_open", database=str(folder / "rocksdb"))
        self._driver = driver
        self._turns = itertools.count()
        self._kept: dict[str, float] = {}

    @classmethod
    @contextmanager
    def open(cls, points: Points, bin_dir: Path, address: str) -> Iterator[Self]:
        with points.copy() as folder, Driver(bin_dir) as driver, Client(address) as client:
            yield cls(points, driver, folder, client)

    def _once(self, key: str, job: Callable[[], float]) -> float:
        if key not in self._kept:
            self._kept[key] = median_of(job)
        return self._kept[key]

    def _stored_ids(self, count: int) -> list[str]:
        return self.points.some_ids(next(self._turns), count)

    def _new_ids(self, count: int) -> list[str]:
        first = (next(self._turns) + 1) * self.count
        return [id_of(-number) for number in range(first, first + count)]

    def read(self, count: int) -> float:
        """Of payloads. Vectors are in memory."""
        call = self._driver.call
        return median_of(lambda: call("store_read", family=PAYLOADS, ids=self._stored_ids(count)))

    def scan(self, *families: str, count: int | None = None) -> float:
        def one(family: str) -> float:
            arguments = {"family": family, "start": "", "count": count or self.count}
            return self._once(str(arguments), lambda: self._driver.call("store_scan", **arguments))

        return sum(map(one, families))

    def write(self, count: int, families: Sequence[str] = (ROWS, PAYLOADS)) -> float:
        """One synced batch."""
        return self._commit(count, families, lambda: self._stored_ids(count))

    def delete(self, count: int) -> float:
        return self._commit(count, (ROWS, PAYLOADS), list)

    def _commit(self, count: int, families: Sequence[str], like: Callable[[], list[str]]) -> float:
        call = self._driver.call
        return median_of(
            lambda: call("store_write", families=families, ids=self._new_ids(count), like=like())
        )

    def sync(self) -> float:
        return self._commit(1, [ROWS], list)

    def load(self, *families: str) -> float:
        """Writes all that the families hold into a new database."""

        def one(family: str) -> float:
            with scratch_folder() as folder:
                target = {"database": str(folder), "batch_bytes": BATCH_BYTES}
                return float(self._driver.call("store_copy", families=[family], **target))

        return sum(self._once(f"load {family}", partial(one, family)) for family in families)

    @cached_property
    def kernel(self) -> dict[str, float]:
        """The fields of KernelSeconds, in bench/driver/raw_kernels.h."""
        arguments = {"sample": self.points.queries, "rows": self.count, "sketch_bits": SKETCH_BITS}
        return dict(self._driver.call("kernels", **arguments))

    def encode(self, count: int) -> float:
        return count * self.kernel["encode"]

    def search(self, **options: Any) -> float:
        """The distances that such a search reports."""
        seconds = []
        for query in self.points.queries[:SAMPLE_SEARCHES]:
            found = self.collection.search(query, diagnostics=True, with_payload=False, **options)
            work = found.diagnostics
            assert work
            in_order = work.plan == "scan" and work.match_count == self.count
            seconds.append(
                work.code_distance_count * self.kernel["code" if in_order else "scattered_code"]
                + work.exact_distance_count * self.kernel["scattered_exact"]
            )
        return self.encode(1) + statistics.fmean(seconds)

    def truth(self, queries: int) -> float:
        """Compares the queries with every code: in tiles, but no faster than one pass."""
        return self.count * max(self.kernel["code"], queries * self.kernel["tiled_code"])

    def mean_distances(self, queries: int) -> float:
        """Compares the queries with every original, in one pass."""
        return self.count * max(self.kernel["exact"], queries * self.kernel["cached_exact"])
