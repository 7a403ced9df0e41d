"""Faiss HNSW. The variant "sq8" walks the same graph on 8-bit codes, and refines."""

import faiss

from bench.indexes import EF_CONSTRUCTION, Answers, M, refined_count
from bench.libraries import Library
from bench.machine import CORES
from bench.timing import timed
from bench.truth import Vectors


class Adapter(Library):
    def build(self, base: Vectors) -> None:
        faiss.omp_set_num_threads(CORES)
        self._flat = faiss.IndexHNSWFlat(self.dimension, M)
        self._flat.hnsw.efConstruction = EF_CONSTRUCTION
        self._flat.add(base)

    def save(self) -> None:
        faiss.write_index(self._flat, self.file)

    def load(self) -> None:
        self._flat = self._walked = self._index = faiss.read_index(self.file)
        if self.variant == "sq8":
            base = self._flat.reconstruct_n(0, self._flat.ntotal)
            self._walked = faiss.IndexHNSWSQ(self.dimension, faiss.ScalarQuantizer.QT_8bit, M)
            self._walked.train(base)
            self._walked.storage.add(base)
            self._walked.hnsw = self._flat.hnsw
            self._walked.ntotal = len(base)
            self._index = faiss.IndexRefine(self._walked, self._flat.storage)
        faiss.omp_set_num_threads(1)

    def search(self, queries: Vectors, k: int, ef: int) -> Answers:
        self._walked.hnsw.efSearch = ef
        if self.variant == "sq8":
            self._index.k_factor = refined_count(k, ef) / k
        return timed(lambda: self._index.search(queries, k)[1])
