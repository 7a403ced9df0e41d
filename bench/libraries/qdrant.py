"""Qdrant's engine: one segment, 8-bit codes with rescoring, through its batch call."""

import qdrant_edge as qdrant

from bench.indexes import EF_CONSTRUCTION, Answers, M, refined_count
from bench.libraries import Library
from bench.machine import CORES
from bench.timing import timed
from bench.truth import Vectors, padded

BATCH_POINTS = 1_000
# Thresholds in KB that keep all points in one segment, and that segment in a graph.
MAX_SEGMENT_KB = 1 << 30
MIN_GRAPH_KB = 10


class Adapter(Library):
    def build(self, base: Vectors) -> None:
        config = qdrant.EdgeConfig(
            qdrant.EdgeVectorParams(self.dimension, qdrant.Distance.Euclid, on_disk=False),
            hnsw_config=qdrant.HnswIndexConfig(M, EF_CONSTRUCTION, MIN_GRAPH_KB, CORES),
            quantization_config=qdrant.ScalarQuantizationConfig(
                qdrant.ScalarType.Int8, always_ram=True
            ),
            optimizers=qdrant.EdgeOptimizersConfig(
                default_segment_number=1,
                max_segment_size=MAX_SEGMENT_KB,
                indexing_threshold=MIN_GRAPH_KB,
            ),
            max_search_threads=1,
            wal_enabled=False,
        )
        self._shard = qdrant.EdgeShard.create(str(self.folder), config)
        for start in range(0, len(base), BATCH_POINTS):
            batch = enumerate(base[start : start + BATCH_POINTS].tolist(), start)
            points = [qdrant.Point(row, vector) for row, vector in batch]
            self._shard.update(qdrant.UpdateOperation.upsert_points(points))
        # Until now it would scan.
        self._shard.optimize()

    def save(self) -> None:
        self._shard.flush()
        self._shard.close()

    def load(self) -> None:
        self._shard = qdrant.EdgeShard.load(str(self.folder))

    def search(self, queries: Vectors, k: int, ef: int) -> Answers:
        rescoring = qdrant.QuantizationSearchParams(
            rescore=True, oversampling=refined_count(k, ef) / k
        )
        settings = qdrant.SearchParams(hnsw_ef=ef, quantization=rescoring)
        batch = qdrant.QueryBatchRequest(
            [
                qdrant.QueryRequest(k, query=qdrant.Query.Nearest(query), params=settings)
                for query in queries.tolist()
            ]
        )
        results, seconds = timed(lambda: self._shard.query_batch(batch))
        return padded(([hit.id for hit in hits] for hits in results), k), seconds
