"""Sixhop's engine with default options, on RocksDB, called in-process by the driver."""

import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bench.datasets import Dataset
from bench.driver import Collection, Driver
from bench.indexes import EF_SWEEP, Build, build_once
from bench.settings import CORES, Settings
from bench.truth import Neighbors, Vectors


class Sixhop:
    title = "Sixhop"

    def __init__(self, data: Dataset, settings: Settings) -> None:
        self.efforts: Sequence[int] = EF_SWEEP
        folder = data.folder / "sixhop"

        def build() -> Build:
            with Driver(settings.bin_dir, folder / "data") as driver:
                seconds = Collection.create(driver, data.name, data.dimension).upsert(data.base)
                driver.call("close")
            return Build(seconds, CORES)

        self.build = build_once(folder, not settings.reuse, build)
        self.collection = Collection(Driver(settings.bin_dir, folder / "data"), data.name)
        self.collection.call("wait_indexed")

    def search(self, queries: Vectors, k: int, effort: int) -> tuple[Neighbors, float]:
        result = self.collection.search(queries, k, ef=effort)
        return result.found, result.seconds

    def close(self) -> None:
        self.collection.driver.end()

    @contextmanager
    def profiled(self, output: Path | None) -> Iterator[None]:
        """Has perf record the engine meanwhile, if there is a file for it."""
        if output is None:
            yield
            return
        pid = str(self.collection.driver.pid)
        with subprocess.Popen(["perf", "record", "--output", output, "--pid", pid]) as perf:
            try:
                yield
            finally:
                perf.send_signal(signal.SIGINT)
