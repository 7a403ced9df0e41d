"""Sixhop's engine on RocksDB, called in-process by the driver."""

import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from bench.datasets import Dataset
from bench.driver import Collection, Driver
from bench.indexes import Answers, Build, build_once
from bench.machine import CORES
from bench.serving import COLLECTION
from bench.settings import Settings
from bench.timing import seconds_of
from bench.truth import Vectors

DEFAULT, LSH, AVX2 = "sixhop", "sixhop-lsh", "sixhop-avx2"
TITLES = {DEFAULT: "Sixhop", LSH: "Sixhop with LSH", AVX2: "Sixhop on AVX2"}

# At equal recall, a target is faster than a fixed ef, since it gives easy queries less work.
TARGET_RECALLS = (0.6, 0.8, 0.86, 0.89, 0.92, 0.94, 0.955, 0.97, 0.98, 0.987, 0.992, 0.996, 0.999)
# The engine goes on calibrating, which moves the recall at a target a little.
SPARE_STEPS = 1


def data_dir(name: str, data: Dataset, settings: Settings) -> Path:
    """The folder of a variant, built if need be. Its collection is COLLECTION."""
    return _data_dir(name, data.base_file, settings.bin_dir, settings.reuse)


@cache
def _data_dir(name: str, base_file: Path, bin_dir: Path, reuse: bool) -> Path:
    folder = base_file.parent / name / "data"

    def fill() -> None:
        if name != DEFAULT:
            # All variants search the same graph.
            shutil.copytree(_data_dir(DEFAULT, base_file, bin_dir, reuse), folder)
        if name == AVX2:
            return
        with Driver(bin_dir, folder) as driver:
            if name == DEFAULT:
                base = np.load(base_file)
                Collection.create(driver, COLLECTION, base.shape[1]).upsert(base)
            else:
                collection = Collection(driver, COLLECTION)
                collection.call("wait_indexed")
                collection.call("enable_lsh")
                collection.call("wait_indexed")
            driver.call("close")

    build_once(folder.parent, not reuse, lambda: Build(seconds_of(fill), CORES))
    return folder


def stamp(settings: Settings) -> str:
    """Changes whenever the engine may have."""
    return str((settings.bin_dir / "sixhop-bench").stat().st_mtime_ns)


class Sixhop:
    """It starts loading at once."""

    def __init__(self, name: str, data: Dataset, settings: Settings) -> None:
        folder = data_dir(name, data, settings)
        driver = Driver(settings.bin_dir)
        if name == AVX2 and (target := driver.call("disable_avx512")) != "AVX2":
            driver.end()
            raise RuntimeError(f"this processor runs the {target} kernels")
        driver.open(folder)
        self.collection = Collection(driver, COLLECTION)

    def close(self) -> None:
        self.collection.driver.end()

    def wait(self) -> None:
        self.collection.call("wait_indexed")

    def efforts(self, k: int) -> Sequence[float]:
        return TARGET_RECALLS

    def search(self, queries: Vectors, k: int, effort: float) -> Answers:
        self.collection.calibrate(queries[:1], k)
        result = self.collection.search(queries, k, target_recall=effort)
        # A calibration that this pass started must not run in another index's turn.
        self.wait()
        return result.found, result.seconds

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
