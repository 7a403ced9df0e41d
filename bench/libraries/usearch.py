"""USearch, on the storage type that it picks for the processor, through its batch calls."""

import numpy as np
from usearch.index import Index

from bench.indexes import EF_CONSTRUCTION, Answers, M
from bench.libraries import Library
from bench.machine import CORES
from bench.timing import timed
from bench.truth import Vectors


class Adapter(Library):
    def build(self, base: Vectors) -> None:
        self._index = self._new()
        self._index.add(np.arange(len(base)), base, threads=CORES)

    def save(self) -> None:
        self._index.save(self.file)

    def load(self) -> None:
        self._index = self._new()
        self._index.load(self.file)

    def search(self, queries: Vectors, k: int, ef: int) -> Answers:
        self._index.expansion_search = ef
        return timed(lambda: self._index.search(queries, k, threads=1).keys)

    def _new(self) -> Index:
        return Index(
            ndim=self.dimension, metric="l2sq", connectivity=M, expansion_add=EF_CONSTRUCTION
        )
