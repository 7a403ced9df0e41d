"""zvec's HNSW, through its low-latency call.

The variant is the bits a dimension, followed by " refined" if the originals have the last word.
"""

import numpy as np
import zvec

from bench.indexes import EF_CONSTRUCTION, Answers, M, refined_count
from bench.libraries import Library
from bench.machine import CORES
from bench.timing import timed
from bench.truth import Vectors, padded

FIELD = "vector"
MAX_BATCH_DOCUMENTS = 1_024

zvec.init(log_level=zvec.LogLevel.ERROR, query_threads=1, optimize_threads=CORES)


class Adapter(Library):
    def build(self, base: Vectors) -> None:
        graph = zvec.HnswIndexParam(
            zvec.MetricType.L2,
            M,
            EF_CONSTRUCTION,
            self._codes(base),
            use_contiguous_memory=True,
            use_flat_contiguous_memory=True,
        )
        field = zvec.VectorSchema(FIELD, zvec.DataType.VECTOR_FP32, self.dimension, graph)
        schema = zvec.CollectionSchema("vectors", vectors=field)
        self._collection = zvec.create_and_open(self.file, schema)
        for start in range(0, len(base), MAX_BATCH_DOCUMENTS):
            batch = enumerate(base[start : start + MAX_BATCH_DOCUMENTS].tolist(), start)
            self._collection.insert([zvec.Doc(str(row), vectors={FIELD: v}) for row, v in batch])
        # Until now it would scan.
        self._collection.optimize()

    def save(self) -> None:
        self._collection.close()

    def load(self) -> None:
        self._collection = zvec.open(self.file, zvec.CollectionOption(read_only=True))

    def search(self, queries: Vectors, k: int, ef: int) -> Answers:
        refined = ef if self.variant.startswith("4") else refined_count(k, ef)
        settings = zvec.HnswQueryParam(
            ef, is_using_refiner=self.variant.endswith("refined"), scale_factor=refined / k
        )
        requests = [zvec.Query(FIELD, vector=query, param=settings) for query in queries]
        search = self._collection.query_internal_ids
        # Internal ids count the documents in the order of their insertion.
        results, seconds = timed(lambda: [search(request, topk=k) for request in requests])
        return padded(results, k), seconds

    def _codes(self, base: Vectors) -> zvec.QuantizeType:
        if self.variant.startswith("4"):
            return zvec.QuantizeType.INT4
        # One range for all vectors is quicker, and loses nothing where the values are bytes.
        is_bytes = np.array_equal(base, base.astype(np.uint8))
        return zvec.QuantizeType.UNIFORM_UINT8 if is_bytes else zvec.QuantizeType.INT8
