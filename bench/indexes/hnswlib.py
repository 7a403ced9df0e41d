"""hnswlib, through its batch calls, so that Python costs it nothing."""

import time
from collections.abc import Sequence
from importlib.metadata import version

import hnswlib
import numpy as np

from bench.datasets import Dataset
from bench.indexes import EF_SWEEP, Build, build_once
from bench.settings import CORES, Settings
from bench.truth import Neighbors, Vectors

M = 16
EF_CONSTRUCTION = 200


class Peer:
    title = f"hnswlib {version('hnswlib')}"

    def __init__(self, data: Dataset, settings: Settings) -> None:
        self.efforts: Sequence[int] = EF_SWEEP
        folder = data.folder / "hnswlib"
        file = str(folder / "index.bin")

        def build() -> Build:
            index = hnswlib.Index("l2", data.dimension)
            start = time.perf_counter()
            index.init_index(len(data.base), M=M, ef_construction=EF_CONSTRUCTION)
            index.add_items(data.base, num_threads=CORES)
            seconds = time.perf_counter() - start
            index.save_index(file)
            return Build(seconds, CORES)

        self.build = build_once(folder, settings.rebuild_peers, build)
        self._index = hnswlib.Index("l2", data.dimension)
        self._index.load_index(file)

    def search(self, queries: Vectors, k: int, effort: int) -> tuple[Neighbors, float]:
        self._index.set_ef(effort)
        start = time.perf_counter()
        rows, _ = self._index.knn_query(queries, k, num_threads=1)
        seconds = time.perf_counter() - start
        return rows.astype(np.int32), seconds

    def close(self) -> None:
        del self._index
