"""rabitqlib's SymphonyQG. The variant is the bits a dimension of the stored vectors."""

from rabitqlib import SymqgIndex

from bench.indexes import EF_CONSTRUCTION, Answers, M
from bench.libraries import Library
from bench.machine import CORES
from bench.timing import timed
from bench.truth import Vectors


class Adapter(Library):
    def build(self, base: Vectors) -> None:
        self._index = SymqgIndex(
            self.dimension,
            nbits=int(self.variant),
            max_degree=2 * M,
            ef_construction=EF_CONSTRUCTION,
            seed=0,
        )
        self._index.add(base, num_threads=CORES)

    def save(self) -> None:
        self._index.save(self.file)

    def load(self) -> None:
        self._index = SymqgIndex.load(self.file)

    def search(self, queries: Vectors, k: int, ef: int) -> Answers:
        return timed(lambda: self._index.search(queries, k, ef, num_threads=1)[0])
