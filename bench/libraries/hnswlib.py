"""hnswlib, through its batch calls."""

import hnswlib

from bench.indexes import EF_CONSTRUCTION, Answers, M
from bench.libraries import Library
from bench.machine import CORES
from bench.timing import timed
from bench.truth import Vectors


class Adapter(Library):
    def build(self, base: Vectors) -> None:
        self._index = hnswlib.Index("l2", self.dimension)
        self._index.init_index(len(base), M=M, ef_construction=EF_CONSTRUCTION)
        self._index.add_items(base, num_threads=CORES)

    def save(self) -> None:
        self._index.save_index(self.file)

    def load(self) -> None:
        self._index = hnswlib.Index("l2", self.dimension)
        self._index.load_index(self.file)

    def search(self, queries: Vectors, k: int, ef: int) -> Answers:
        self._index.set_ef(ef)
        return timed(lambda: self._index.knn_query(queries, k, num_threads=1)[0])
