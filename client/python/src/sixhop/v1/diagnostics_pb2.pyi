from sixhop.v1 import vector_pb2 as _vector_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DescribeGraphRequest(_message.Message):
    __slots__ = ["collection", "id", "picture_nodes", "seed", "vector"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    PICTURE_NODES_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    collection: str
    id: str
    picture_nodes: int
    seed: int
    vector: _vector_pb2.Vector
    def __init__(self, collection: _Optional[str] = ..., seed: _Optional[int] = ..., picture_nodes: _Optional[int] = ..., vector: _Optional[_Union[_vector_pb2.Vector, _Mapping]] = ..., id: _Optional[str] = ...) -> None: ...

class DescribeGraphResponse(_message.Message):
    __slots__ = ["copy_count", "layers", "pending_count", "picture", "vector_count"]
    COPY_COUNT_FIELD_NUMBER: _ClassVar[int]
    LAYERS_FIELD_NUMBER: _ClassVar[int]
    PENDING_COUNT_FIELD_NUMBER: _ClassVar[int]
    PICTURE_FIELD_NUMBER: _ClassVar[int]
    VECTOR_COUNT_FIELD_NUMBER: _ClassVar[int]
    copy_count: int
    layers: _containers.RepeatedCompositeFieldContainer[GraphLayer]
    pending_count: int
    picture: GraphPicture
    vector_count: int
    def __init__(self, layers: _Optional[_Iterable[_Union[GraphLayer, _Mapping]]] = ..., vector_count: _Optional[int] = ..., pending_count: _Optional[int] = ..., copy_count: _Optional[int] = ..., picture: _Optional[_Union[GraphPicture, _Mapping]] = ...) -> None: ...

class EmpiricalHardness(_message.Message):
    __slots__ = ["code_distance_count", "ef", "exact_distance_count", "share", "sketch_distance_count"]
    CODE_DISTANCE_COUNT_FIELD_NUMBER: _ClassVar[int]
    EF_FIELD_NUMBER: _ClassVar[int]
    EXACT_DISTANCE_COUNT_FIELD_NUMBER: _ClassVar[int]
    SHARE_FIELD_NUMBER: _ClassVar[int]
    SKETCH_DISTANCE_COUNT_FIELD_NUMBER: _ClassVar[int]
    code_distance_count: int
    ef: int
    exact_distance_count: int
    share: float
    sketch_distance_count: int
    def __init__(self, share: _Optional[float] = ..., ef: _Optional[int] = ..., sketch_distance_count: _Optional[int] = ..., code_distance_count: _Optional[int] = ..., exact_distance_count: _Optional[int] = ...) -> None: ...

class GenerateQueriesRequest(_message.Message):
    __slots__ = ["collection", "count", "empirical_hardness", "k", "offset", "recall", "relative_contrast", "seed", "tolerance"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    EMPIRICAL_HARDNESS_FIELD_NUMBER: _ClassVar[int]
    K_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    RECALL_FIELD_NUMBER: _ClassVar[int]
    RELATIVE_CONTRAST_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    collection: str
    count: int
    empirical_hardness: float
    k: int
    offset: int
    recall: float
    relative_contrast: float
    seed: int
    tolerance: float
    def __init__(self, collection: _Optional[str] = ..., count: _Optional[int] = ..., relative_contrast: _Optional[float] = ..., empirical_hardness: _Optional[float] = ..., k: _Optional[int] = ..., recall: _Optional[float] = ..., tolerance: _Optional[float] = ..., seed: _Optional[int] = ..., offset: _Optional[int] = ...) -> None: ...

class GenerateQueriesResponse(_message.Message):
    __slots__ = ["queries"]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    queries: _containers.RepeatedCompositeFieldContainer[GeneratedQuery]
    def __init__(self, queries: _Optional[_Iterable[_Union[GeneratedQuery, _Mapping]]] = ...) -> None: ...

class GeneratedQuery(_message.Message):
    __slots__ = ["hardness", "neighbor_distances", "neighbor_ids", "reached", "vector"]
    HARDNESS_FIELD_NUMBER: _ClassVar[int]
    NEIGHBOR_DISTANCES_FIELD_NUMBER: _ClassVar[int]
    NEIGHBOR_IDS_FIELD_NUMBER: _ClassVar[int]
    REACHED_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    hardness: QueryHardness
    neighbor_distances: _containers.RepeatedScalarFieldContainer[float]
    neighbor_ids: _containers.RepeatedScalarFieldContainer[str]
    reached: bool
    vector: _vector_pb2.Vector
    def __init__(self, vector: _Optional[_Union[_vector_pb2.Vector, _Mapping]] = ..., reached: bool = ..., hardness: _Optional[_Union[QueryHardness, _Mapping]] = ..., neighbor_ids: _Optional[_Iterable[str]] = ..., neighbor_distances: _Optional[_Iterable[float]] = ...) -> None: ...

class GraphLayer(_message.Message):
    __slots__ = ["link_count", "max_degree", "max_in_degree", "measured", "min_degree", "node_count", "random", "unreachable_count"]
    LINK_COUNT_FIELD_NUMBER: _ClassVar[int]
    MAX_DEGREE_FIELD_NUMBER: _ClassVar[int]
    MAX_IN_DEGREE_FIELD_NUMBER: _ClassVar[int]
    MEASURED_FIELD_NUMBER: _ClassVar[int]
    MIN_DEGREE_FIELD_NUMBER: _ClassVar[int]
    NODE_COUNT_FIELD_NUMBER: _ClassVar[int]
    RANDOM_FIELD_NUMBER: _ClassVar[int]
    UNREACHABLE_COUNT_FIELD_NUMBER: _ClassVar[int]
    link_count: int
    max_degree: int
    max_in_degree: int
    measured: SmallWorld
    min_degree: int
    node_count: int
    random: SmallWorld
    unreachable_count: int
    def __init__(self, node_count: _Optional[int] = ..., link_count: _Optional[int] = ..., min_degree: _Optional[int] = ..., max_degree: _Optional[int] = ..., max_in_degree: _Optional[int] = ..., unreachable_count: _Optional[int] = ..., measured: _Optional[_Union[SmallWorld, _Mapping]] = ..., random: _Optional[_Union[SmallWorld, _Mapping]] = ...) -> None: ...

class GraphPicture(_message.Message):
    __slots__ = ["layers", "query", "route"]
    LAYERS_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    ROUTE_FIELD_NUMBER: _ClassVar[int]
    layers: _containers.RepeatedCompositeFieldContainer[PictureLayer]
    query: PicturePoint
    route: _containers.RepeatedCompositeFieldContainer[RouteStep]
    def __init__(self, layers: _Optional[_Iterable[_Union[PictureLayer, _Mapping]]] = ..., route: _Optional[_Iterable[_Union[RouteStep, _Mapping]]] = ..., query: _Optional[_Union[PicturePoint, _Mapping]] = ...) -> None: ...

class MeasureHardnessRequest(_message.Message):
    __slots__ = ["collection", "filter", "k", "queries", "recall"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    K_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    RECALL_FIELD_NUMBER: _ClassVar[int]
    collection: str
    filter: str
    k: int
    queries: QuerySet
    recall: float
    def __init__(self, collection: _Optional[str] = ..., queries: _Optional[_Union[QuerySet, _Mapping]] = ..., k: _Optional[int] = ..., filter: _Optional[str] = ..., recall: _Optional[float] = ...) -> None: ...

class MeasureHardnessResponse(_message.Message):
    __slots__ = ["match_count", "queries", "vector_count"]
    MATCH_COUNT_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    VECTOR_COUNT_FIELD_NUMBER: _ClassVar[int]
    match_count: int
    queries: _containers.RepeatedCompositeFieldContainer[QueryHardness]
    vector_count: int
    def __init__(self, queries: _Optional[_Iterable[_Union[QueryHardness, _Mapping]]] = ..., vector_count: _Optional[int] = ..., match_count: _Optional[int] = ...) -> None: ...

class MeasureRecallRequest(_message.Message):
    __slots__ = ["collection", "efs", "filter", "k", "queries", "target_recalls"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    EFS_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    K_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    TARGET_RECALLS_FIELD_NUMBER: _ClassVar[int]
    collection: str
    efs: _containers.RepeatedScalarFieldContainer[int]
    filter: str
    k: int
    queries: QuerySet
    target_recalls: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, collection: _Optional[str] = ..., queries: _Optional[_Union[QuerySet, _Mapping]] = ..., k: _Optional[int] = ..., filter: _Optional[str] = ..., target_recalls: _Optional[_Iterable[float]] = ..., efs: _Optional[_Iterable[int]] = ...) -> None: ...

class MeasureRecallResponse(_message.Message):
    __slots__ = ["match_count", "measurements", "query_count", "vector_count"]
    MATCH_COUNT_FIELD_NUMBER: _ClassVar[int]
    MEASUREMENTS_FIELD_NUMBER: _ClassVar[int]
    QUERY_COUNT_FIELD_NUMBER: _ClassVar[int]
    VECTOR_COUNT_FIELD_NUMBER: _ClassVar[int]
    match_count: int
    measurements: _containers.RepeatedCompositeFieldContainer[RecallMeasurement]
    query_count: int
    vector_count: int
    def __init__(self, measurements: _Optional[_Iterable[_Union[RecallMeasurement, _Mapping]]] = ..., query_count: _Optional[int] = ..., vector_count: _Optional[int] = ..., match_count: _Optional[int] = ...) -> None: ...

class PictureLayer(_message.Message):
    __slots__ = ["layer", "links", "nodes"]
    LAYER_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    layer: int
    links: _containers.RepeatedScalarFieldContainer[int]
    nodes: _containers.RepeatedCompositeFieldContainer[PicturePoint]
    def __init__(self, layer: _Optional[int] = ..., nodes: _Optional[_Iterable[_Union[PicturePoint, _Mapping]]] = ..., links: _Optional[_Iterable[int]] = ...) -> None: ...

class PicturePoint(_message.Message):
    __slots__ = ["x", "y"]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    x: float
    y: float
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ...) -> None: ...

class QueryHardness(_message.Message):
    __slots__ = ["empirical", "empirical_with_lsh", "expansion", "id", "local_intrinsic_dimension", "relative_contrast", "search_distance_count", "search_recall"]
    EMPIRICAL_FIELD_NUMBER: _ClassVar[int]
    EMPIRICAL_WITH_LSH_FIELD_NUMBER: _ClassVar[int]
    EXPANSION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    LOCAL_INTRINSIC_DIMENSION_FIELD_NUMBER: _ClassVar[int]
    RELATIVE_CONTRAST_FIELD_NUMBER: _ClassVar[int]
    SEARCH_DISTANCE_COUNT_FIELD_NUMBER: _ClassVar[int]
    SEARCH_RECALL_FIELD_NUMBER: _ClassVar[int]
    empirical: EmpiricalHardness
    empirical_with_lsh: EmpiricalHardness
    expansion: float
    id: str
    local_intrinsic_dimension: float
    relative_contrast: float
    search_distance_count: int
    search_recall: float
    def __init__(self, id: _Optional[str] = ..., relative_contrast: _Optional[float] = ..., local_intrinsic_dimension: _Optional[float] = ..., expansion: _Optional[float] = ..., empirical: _Optional[_Union[EmpiricalHardness, _Mapping]] = ..., empirical_with_lsh: _Optional[_Union[EmpiricalHardness, _Mapping]] = ..., search_distance_count: _Optional[int] = ..., search_recall: _Optional[float] = ...) -> None: ...

class QuerySet(_message.Message):
    __slots__ = ["dimension", "sample_size", "seed", "vectors"]
    DIMENSION_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_SIZE_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    dimension: int
    sample_size: int
    seed: int
    vectors: _vector_pb2.Vector
    def __init__(self, vectors: _Optional[_Union[_vector_pb2.Vector, _Mapping]] = ..., dimension: _Optional[int] = ..., sample_size: _Optional[int] = ..., seed: _Optional[int] = ...) -> None: ...

class RecallMeasurement(_message.Message):
    __slots__ = ["ef", "mean_distance_count", "mean_exact_distance_count", "mean_recall", "mean_seconds", "min_recall", "p10_recall", "p1_recall", "p50_seconds", "p99_seconds", "scan_share", "target_recall"]
    EF_FIELD_NUMBER: _ClassVar[int]
    MEAN_DISTANCE_COUNT_FIELD_NUMBER: _ClassVar[int]
    MEAN_EXACT_DISTANCE_COUNT_FIELD_NUMBER: _ClassVar[int]
    MEAN_RECALL_FIELD_NUMBER: _ClassVar[int]
    MEAN_SECONDS_FIELD_NUMBER: _ClassVar[int]
    MIN_RECALL_FIELD_NUMBER: _ClassVar[int]
    P10_RECALL_FIELD_NUMBER: _ClassVar[int]
    P1_RECALL_FIELD_NUMBER: _ClassVar[int]
    P50_SECONDS_FIELD_NUMBER: _ClassVar[int]
    P99_SECONDS_FIELD_NUMBER: _ClassVar[int]
    SCAN_SHARE_FIELD_NUMBER: _ClassVar[int]
    TARGET_RECALL_FIELD_NUMBER: _ClassVar[int]
    ef: int
    mean_distance_count: float
    mean_exact_distance_count: float
    mean_recall: float
    mean_seconds: float
    min_recall: float
    p10_recall: float
    p1_recall: float
    p50_seconds: float
    p99_seconds: float
    scan_share: float
    target_recall: float
    def __init__(self, target_recall: _Optional[float] = ..., ef: _Optional[int] = ..., mean_recall: _Optional[float] = ..., p10_recall: _Optional[float] = ..., p1_recall: _Optional[float] = ..., min_recall: _Optional[float] = ..., mean_seconds: _Optional[float] = ..., p50_seconds: _Optional[float] = ..., p99_seconds: _Optional[float] = ..., mean_distance_count: _Optional[float] = ..., mean_exact_distance_count: _Optional[float] = ..., scan_share: _Optional[float] = ...) -> None: ...

class RouteStep(_message.Message):
    __slots__ = ["distance", "id", "layer", "point"]
    DISTANCE_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    LAYER_FIELD_NUMBER: _ClassVar[int]
    POINT_FIELD_NUMBER: _ClassVar[int]
    distance: float
    id: str
    layer: int
    point: PicturePoint
    def __init__(self, layer: _Optional[int] = ..., id: _Optional[str] = ..., distance: _Optional[float] = ..., point: _Optional[_Union[PicturePoint, _Mapping]] = ...) -> None: ...

class SmallWorld(_message.Message):
    __slots__ = ["clustering", "mean_path_length"]
    CLUSTERING_FIELD_NUMBER: _ClassVar[int]
    MEAN_PATH_LENGTH_FIELD_NUMBER: _ClassVar[int]
    clustering: float
    mean_path_length: float
    def __init__(self, clustering: _Optional[float] = ..., mean_path_length: _Optional[float] = ...) -> None: ...
