"""What calls return."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal, override

import msgspec
import numpy as np
from numpy.typing import NDArray

from sixhop._decode import decode
from sixhop._vectors import decode_vector
from sixhop.v1 import collection_pb2, point_pb2, search_pb2

type Metric = Literal["cosine", "l2", "dot"]
type Memory = Literal["resident", "compact"]

_parse = msgspec.json.Decoder().decode


@dataclass(frozen=True, slots=True, eq=False)
class Point:
    """A stored point. `vector` and `payload` are None if it has none or they were left out."""

    id: str
    vector: NDArray[np.float32] | None
    payload: dict[str, Any] | None

    @override
    def __eq__(self, other: object) -> bool:
        # The generated method would ask an array of comparisons for one truth value.
        return isinstance(other, Point) and self._values() == other._values()

    def _values(self) -> list[object]:
        values = (getattr(self, field.name) for field in fields(self))
        return [value.tolist() if isinstance(value, np.ndarray) else value for value in values]


@dataclass(frozen=True, slots=True, eq=False)
class Hit(Point):
    """A point that a search found. Smaller distances are nearer under every metric."""

    distance: float


@dataclass(frozen=True)
class Diagnostics:
    """What a search did. The message Diagnostics in search.proto describes the fields."""

    plan: str  # "exact", "scan", "walk", "filtered_walk" or "walk_then_scan".
    distance_count: int
    sketch_distance_count: int
    code_distance_count: int
    exact_distance_count: int
    distance_share: float
    hops: list[int]
    match_count: int
    vector_count: int
    seconds: float
    relative_contrast: float | None
    local_intrinsic_dimension: float | None


@dataclass(frozen=True)
class Histogram:
    """Each bound belongs to its bucket. `counts` has one more item, for the values above all."""

    upper_bounds: list[float]
    counts: list[int]
    sum: float


@dataclass(frozen=True)
class CollectionInfo:
    """Settings, size and searches so far. collection.proto describes the fields."""

    name: str
    dimension: int
    metric: Metric
    target_recall: float
    lsh: bool
    memory: Memory
    m: int
    ef_construction: int
    graph_threshold: int
    shards: int
    replicas: int
    aliases: list[str]
    state: str  # "loading", "ready" or "failed".
    error: str
    point_count: int
    vector_count: int
    pending_count: int
    indexed: bool
    memory_bytes: int
    indexed_fields: list[str]
    simd_target: str
    measured_recall: float | None
    audited_target_recall: float | None
    audited_count: int
    plan_counts: dict[str, int]
    distance_counts: Histogram
    relative_contrast: Histogram


class SearchResult:
    """The hits of one query, ordered by (distance, id). Each view is decoded on first use."""

    def __init__(self, reply: search_pb2.SearchResponse) -> None:
        self._reply = reply

    @cached_property
    def ids(self) -> list[str]:
        return [hit.id for hit in self._reply.hits]

    @cached_property
    def distances(self) -> NDArray[np.float32]:
        return np.array([hit.distance for hit in self._reply.hits], np.float32)

    @cached_property
    def hits(self) -> list[Hit]:
        return [
            Hit(
                hit.id,
                decode_vector(hit.vector) if hit.HasField("vector") else None,
                _parse(text) if (text := hit.payload) else None,
                hit.distance,
            )
            for hit in self._reply.hits
        ]

    @property
    def truncated(self) -> bool:
        """Whether more than k points lie within `max_distance`."""
        return self._reply.truncated

    @property
    def missing_shards(self) -> list[int]:
        """The shards that `allow_partial` left out."""
        return list(self._reply.missing_shards)

    @cached_property
    def diagnostics(self) -> Diagnostics | None:
        """What the search did, if it was asked with `diagnostics=True`."""
        if not self._reply.HasField("diagnostics"):
            return None
        return decode(Diagnostics, self._reply.diagnostics)

    def __len__(self) -> int:
        return len(self._reply.hits)

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __getitem__(self, rank: int) -> Hit:
        return self.hits[rank]

    @override
    def __eq__(self, other: object) -> bool:
        """Compares the answers, and not the diagnostics."""
        if not isinstance(other, SearchResult):
            return NotImplemented
        return (self.hits, self.truncated) == (other.hits, other.truncated)

    @override
    def __repr__(self) -> str:
        return f"SearchResult(ids={self.ids}, distances={self.distances})"


def decode_points(points: Iterable[point_pb2.Point]) -> Iterator[Point]:
    for point in points:
        yield Point(
            point.id,
            decode_vector(point.vector) if point.HasField("vector") else None,
            _parse(text) if (text := point.payload) else None,
        )


def decode_collection(collection: collection_pb2.Collection) -> CollectionInfo:
    return decode(CollectionInfo, collection, collection.options, collection.searches)
