"""VSAG's HGraph, which walks on the variant's codes and reorders on the originals."""

import json

import numpy as np
import pyvsag

from bench.indexes import EF_CONSTRUCTION, Answers, M
from bench.libraries import Library
from bench.machine import CORES
from bench.timing import timed
from bench.truth import Vectors, padded

pyvsag.set_logger_off()


class Adapter(Library):
    def build(self, base: Vectors) -> None:
        self._index = self._new()
        self._index.build(base.ravel(), np.arange(len(base)), len(base), self.dimension)

    def save(self) -> None:
        self._index.save(self.file)

    def load(self) -> None:
        self._index = self._new()
        self._index.load(self.file)

    def search(self, queries: Vectors, k: int, ef: int) -> Answers:
        search, settings = self._index.knn_search, json.dumps({"hgraph": {"ef_search": ef}})
        rows = list(queries)
        results, seconds = timed(lambda: [search(query, k, settings) for query in rows])
        return padded((ids for ids, _ in results), k), seconds

    def _new(self) -> pyvsag.Index:
        graph = {
            "base_quantization_type": self.variant,
            "use_reorder": True,
            "precise_quantization_type": "fp32",
            "max_degree": 2 * M,
            "ef_construction": EF_CONSTRUCTION,
            "build_thread_count": CORES,
        }
        vectors = {"dtype": "float32", "metric_type": "l2", "dim": self.dimension}
        return pyvsag.Index("hgraph", json.dumps(vectors | {"index_param": graph}))
