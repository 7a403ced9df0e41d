from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

COLLECTION_STATE_FAILED: CollectionState
COLLECTION_STATE_LOADING: CollectionState
COLLECTION_STATE_READY: CollectionState
COLLECTION_STATE_UNSPECIFIED: CollectionState
DESCRIPTOR: _descriptor.FileDescriptor
MEMORY_COMPACT: Memory
MEMORY_RESIDENT: Memory
MEMORY_UNSPECIFIED: Memory
METRIC_COSINE: Metric
METRIC_DOT: Metric
METRIC_L2: Metric
METRIC_UNSPECIFIED: Metric

class AliasChange(_message.Message):
    __slots__ = ["alias", "collection"]
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    alias: str
    collection: str
    def __init__(self, alias: _Optional[str] = ..., collection: _Optional[str] = ...) -> None: ...

class Collection(_message.Message):
    __slots__ = ["aliases", "dimension", "error", "indexed", "indexed_fields", "memory_bytes", "metric", "name", "options", "pending_count", "point_count", "searches", "simd_target", "state", "vector_count"]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    DIMENSION_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    INDEXED_FIELDS_FIELD_NUMBER: _ClassVar[int]
    INDEXED_FIELD_NUMBER: _ClassVar[int]
    MEMORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    METRIC_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    PENDING_COUNT_FIELD_NUMBER: _ClassVar[int]
    POINT_COUNT_FIELD_NUMBER: _ClassVar[int]
    SEARCHES_FIELD_NUMBER: _ClassVar[int]
    SIMD_TARGET_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    VECTOR_COUNT_FIELD_NUMBER: _ClassVar[int]
    aliases: _containers.RepeatedScalarFieldContainer[str]
    dimension: int
    error: str
    indexed: bool
    indexed_fields: _containers.RepeatedScalarFieldContainer[str]
    memory_bytes: int
    metric: Metric
    name: str
    options: CollectionOptions
    pending_count: int
    point_count: int
    searches: SearchStatistics
    simd_target: str
    state: CollectionState
    vector_count: int
    def __init__(self, name: _Optional[str] = ..., dimension: _Optional[int] = ..., metric: _Optional[_Union[Metric, str]] = ..., options: _Optional[_Union[CollectionOptions, _Mapping]] = ..., aliases: _Optional[_Iterable[str]] = ..., state: _Optional[_Union[CollectionState, str]] = ..., error: _Optional[str] = ..., point_count: _Optional[int] = ..., vector_count: _Optional[int] = ..., pending_count: _Optional[int] = ..., indexed: bool = ..., memory_bytes: _Optional[int] = ..., indexed_fields: _Optional[_Iterable[str]] = ..., simd_target: _Optional[str] = ..., searches: _Optional[_Union[SearchStatistics, _Mapping]] = ...) -> None: ...

class CollectionOptions(_message.Message):
    __slots__ = ["ef_construction", "graph_threshold", "lsh", "m", "memory", "replicas", "shards", "target_recall"]
    EF_CONSTRUCTION_FIELD_NUMBER: _ClassVar[int]
    GRAPH_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    LSH_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    M_FIELD_NUMBER: _ClassVar[int]
    REPLICAS_FIELD_NUMBER: _ClassVar[int]
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    TARGET_RECALL_FIELD_NUMBER: _ClassVar[int]
    ef_construction: int
    graph_threshold: int
    lsh: bool
    m: int
    memory: Memory
    replicas: int
    shards: int
    target_recall: float
    def __init__(self, m: _Optional[int] = ..., ef_construction: _Optional[int] = ..., graph_threshold: _Optional[int] = ..., target_recall: _Optional[float] = ..., lsh: bool = ..., memory: _Optional[_Union[Memory, str]] = ..., shards: _Optional[int] = ..., replicas: _Optional[int] = ...) -> None: ...

class CollectionServiceGetRequest(_message.Message):
    __slots__ = ["name"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class CollectionServiceGetResponse(_message.Message):
    __slots__ = ["collection"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    collection: Collection
    def __init__(self, collection: _Optional[_Union[Collection, _Mapping]] = ...) -> None: ...

class CreateRequest(_message.Message):
    __slots__ = ["dimension", "metric", "name", "options"]
    DIMENSION_FIELD_NUMBER: _ClassVar[int]
    METRIC_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    dimension: int
    metric: Metric
    name: str
    options: CollectionOptions
    def __init__(self, name: _Optional[str] = ..., dimension: _Optional[int] = ..., metric: _Optional[_Union[Metric, str]] = ..., options: _Optional[_Union[CollectionOptions, _Mapping]] = ...) -> None: ...

class CreateResponse(_message.Message):
    __slots__ = ["collection"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    collection: Collection
    def __init__(self, collection: _Optional[_Union[Collection, _Mapping]] = ...) -> None: ...

class DropRequest(_message.Message):
    __slots__ = ["name"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class DropResponse(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class Histogram(_message.Message):
    __slots__ = ["counts", "sum", "upper_bounds"]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    SUM_FIELD_NUMBER: _ClassVar[int]
    UPPER_BOUNDS_FIELD_NUMBER: _ClassVar[int]
    counts: _containers.RepeatedScalarFieldContainer[int]
    sum: float
    upper_bounds: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, upper_bounds: _Optional[_Iterable[float]] = ..., counts: _Optional[_Iterable[int]] = ..., sum: _Optional[float] = ...) -> None: ...

class ListRequest(_message.Message):
    __slots__ = ["after", "limit"]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    after: str
    limit: int
    def __init__(self, after: _Optional[str] = ..., limit: _Optional[int] = ...) -> None: ...

class ListResponse(_message.Message):
    __slots__ = ["collections", "next_after"]
    COLLECTIONS_FIELD_NUMBER: _ClassVar[int]
    NEXT_AFTER_FIELD_NUMBER: _ClassVar[int]
    collections: _containers.RepeatedCompositeFieldContainer[Collection]
    next_after: str
    def __init__(self, collections: _Optional[_Iterable[_Union[Collection, _Mapping]]] = ..., next_after: _Optional[str] = ...) -> None: ...

class RebuildRequest(_message.Message):
    __slots__ = ["name"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class RebuildResponse(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class SearchStatistics(_message.Message):
    __slots__ = ["audited_count", "audited_target_recall", "distance_counts", "measured_recall", "plan_counts", "relative_contrast"]
    class PlanCountsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    AUDITED_COUNT_FIELD_NUMBER: _ClassVar[int]
    AUDITED_TARGET_RECALL_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_COUNTS_FIELD_NUMBER: _ClassVar[int]
    MEASURED_RECALL_FIELD_NUMBER: _ClassVar[int]
    PLAN_COUNTS_FIELD_NUMBER: _ClassVar[int]
    RELATIVE_CONTRAST_FIELD_NUMBER: _ClassVar[int]
    audited_count: int
    audited_target_recall: float
    distance_counts: Histogram
    measured_recall: float
    plan_counts: _containers.ScalarMap[str, int]
    relative_contrast: Histogram
    def __init__(self, plan_counts: _Optional[_Mapping[str, int]] = ..., distance_counts: _Optional[_Union[Histogram, _Mapping]] = ..., relative_contrast: _Optional[_Union[Histogram, _Mapping]] = ..., audited_count: _Optional[int] = ..., measured_recall: _Optional[float] = ..., audited_target_recall: _Optional[float] = ...) -> None: ...

class UpdateAliasesRequest(_message.Message):
    __slots__ = ["changes"]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    changes: _containers.RepeatedCompositeFieldContainer[AliasChange]
    def __init__(self, changes: _Optional[_Iterable[_Union[AliasChange, _Mapping]]] = ...) -> None: ...

class UpdateAliasesResponse(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class UpdateRequest(_message.Message):
    __slots__ = ["name", "options"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    name: str
    options: CollectionOptions
    def __init__(self, name: _Optional[str] = ..., options: _Optional[_Union[CollectionOptions, _Mapping]] = ...) -> None: ...

class UpdateResponse(_message.Message):
    __slots__ = ["collection"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    collection: Collection
    def __init__(self, collection: _Optional[_Union[Collection, _Mapping]] = ...) -> None: ...

class Metric(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Memory(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class CollectionState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
