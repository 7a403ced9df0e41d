"""What the measuring calls return. diagnostics.proto describes the fields."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class RecallMeasurement:
    """How the queries fared at one effort, which is a `target_recall` or an `ef`."""

    target_recall: float | None
    ef: int | None
    mean_recall: float
    p10_recall: float
    p1_recall: float
    min_recall: float
    mean_seconds: float
    p50_seconds: float
    p99_seconds: float
    mean_distance_count: float
    mean_exact_distance_count: float
    scan_share: float


@dataclass(frozen=True)
class RecallReport:
    """One measurement for each effort: the targets first, then the pools."""

    measurements: list[RecallMeasurement]
    query_count: int
    vector_count: int
    match_count: int


@dataclass(frozen=True)
class EmpiricalHardness:
    """The work of the cheapest search that gave a query the recall asked for."""

    share: float
    ef: int
    sketch_distance_count: int
    code_distance_count: int
    exact_distance_count: int


@dataclass(frozen=True)
class QueryHardness:
    """How hard one query is. A measure is None where it is undefined or was not taken."""

    id: str
    relative_contrast: float | None
    local_intrinsic_dimension: float | None
    expansion: float | None
    empirical: EmpiricalHardness | None
    empirical_with_lsh: EmpiricalHardness | None
    search_distance_count: int
    search_recall: float


@dataclass(frozen=True)
class HardnessReport:
    """The hardness of each query, in order."""

    queries: list[QueryHardness]
    vector_count: int
    match_count: int


@dataclass(frozen=True, eq=False)
class GeneratedQuery:
    """A synthetic query with its exact neighbours. Unless `reached`, it is the nearest miss."""

    vector: NDArray[np.float32]
    reached: bool
    hardness: QueryHardness
    neighbor_ids: list[str]
    neighbor_distances: NDArray[np.float32]


@dataclass(frozen=True)
class SmallWorld:
    """A small world has far more clustering than a random graph, and paths nearly as short."""

    clustering: float
    mean_path_length: float


@dataclass(frozen=True)
class GraphLayer:
    """One layer of the graph, beside a random graph with the same nodes and degrees."""

    node_count: int
    link_count: int
    min_degree: int
    max_degree: int
    max_in_degree: int
    unreachable_count: int
    measured: SmallWorld
    random: SmallWorld


@dataclass(frozen=True)
class PicturePoint:
    """A place in the plane of the two principal components."""

    x: float
    y: float


@dataclass(frozen=True)
class PictureLayer:
    """One layer in that plane. `links` holds two indexes into `nodes` for each link."""

    layer: int
    nodes: list[PicturePoint]
    links: list[int]


@dataclass(frozen=True)
class RouteStep:
    """A node on a query's greedy descent."""

    layer: int
    id: str
    distance: float
    point: PicturePoint


@dataclass(frozen=True)
class GraphPicture:
    """The upper layers, the top one first, and one query's route through them."""

    layers: list[PictureLayer]
    route: list[RouteStep]
    query: PicturePoint | None


@dataclass(frozen=True)
class GraphReport:
    """The graph's layers, the base first. There are none below `graph_threshold`."""

    layers: list[GraphLayer]
    vector_count: int
    pending_count: int
    copy_count: int
    picture: GraphPicture | None
