from sixhop.v1 import duplicates_pb2 as _duplicates_pb2
from sixhop.v1 import sketch_pb2 as _sketch_pb2
from sixhop.v1 import vector_pb2 as _vector_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
PLAN_EXACT: Plan
PLAN_FILTERED_WALK: Plan
PLAN_SCAN: Plan
PLAN_UNSPECIFIED: Plan
PLAN_WALK: Plan
PLAN_WALK_THEN_SCAN: Plan

class Diagnostics(_message.Message):
    __slots__ = ["code_distance_count", "distance_count", "distance_share", "exact_distance_count", "hops", "local_intrinsic_dimension", "match_count", "plan", "relative_contrast", "seconds", "sketch_distance_count", "vector_count"]
    CODE_DISTANCE_COUNT_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_COUNT_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_SHARE_FIELD_NUMBER: _ClassVar[int]
    EXACT_DISTANCE_COUNT_FIELD_NUMBER: _ClassVar[int]
    HOPS_FIELD_NUMBER: _ClassVar[int]
    LOCAL_INTRINSIC_DIMENSION_FIELD_NUMBER: _ClassVar[int]
    MATCH_COUNT_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    RELATIVE_CONTRAST_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    SKETCH_DISTANCE_COUNT_FIELD_NUMBER: _ClassVar[int]
    VECTOR_COUNT_FIELD_NUMBER: _ClassVar[int]
    code_distance_count: int
    distance_count: int
    distance_share: float
    exact_distance_count: int
    hops: _containers.RepeatedScalarFieldContainer[int]
    local_intrinsic_dimension: float
    match_count: int
    plan: Plan
    relative_contrast: float
    seconds: float
    sketch_distance_count: int
    vector_count: int
    def __init__(self, plan: _Optional[_Union[Plan, str]] = ..., distance_count: _Optional[int] = ..., code_distance_count: _Optional[int] = ..., exact_distance_count: _Optional[int] = ..., distance_share: _Optional[float] = ..., hops: _Optional[_Iterable[int]] = ..., match_count: _Optional[int] = ..., seconds: _Optional[float] = ..., sketch_distance_count: _Optional[int] = ..., relative_contrast: _Optional[float] = ..., local_intrinsic_dimension: _Optional[float] = ..., vector_count: _Optional[int] = ...) -> None: ...

class Hit(_message.Message):
    __slots__ = ["distance", "id", "payload", "vector"]
    DISTANCE_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    distance: float
    id: str
    payload: str
    vector: _vector_pb2.Vector
    def __init__(self, id: _Optional[str] = ..., distance: _Optional[float] = ..., payload: _Optional[str] = ..., vector: _Optional[_Union[_vector_pb2.Vector, _Mapping]] = ...) -> None: ...

class SearchBatchRequest(_message.Message):
    __slots__ = ["collection", "dimension", "options", "vectors"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    DIMENSION_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    collection: str
    dimension: int
    options: SearchOptions
    vectors: _vector_pb2.Vector
    def __init__(self, collection: _Optional[str] = ..., vectors: _Optional[_Union[_vector_pb2.Vector, _Mapping]] = ..., options: _Optional[_Union[SearchOptions, _Mapping]] = ..., dimension: _Optional[int] = ...) -> None: ...

class SearchBatchResponse(_message.Message):
    __slots__ = ["results"]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[SearchResponse]
    def __init__(self, results: _Optional[_Iterable[_Union[SearchResponse, _Mapping]]] = ...) -> None: ...

class SearchOptions(_message.Message):
    __slots__ = ["allow_partial", "diagnostics", "ef", "exact", "filter", "k", "max_distance", "max_reply_bytes", "omit_payload", "target_recall", "vectors"]
    ALLOW_PARTIAL_FIELD_NUMBER: _ClassVar[int]
    DIAGNOSTICS_FIELD_NUMBER: _ClassVar[int]
    EF_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    K_FIELD_NUMBER: _ClassVar[int]
    MAX_DISTANCE_FIELD_NUMBER: _ClassVar[int]
    MAX_REPLY_BYTES_FIELD_NUMBER: _ClassVar[int]
    OMIT_PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    TARGET_RECALL_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    allow_partial: bool
    diagnostics: bool
    ef: int
    exact: bool
    filter: str
    k: int
    max_distance: float
    max_reply_bytes: int
    omit_payload: bool
    target_recall: float
    vectors: _vector_pb2.VectorFormat
    def __init__(self, k: _Optional[int] = ..., filter: _Optional[str] = ..., max_distance: _Optional[float] = ..., ef: _Optional[int] = ..., exact: bool = ..., omit_payload: bool = ..., vectors: _Optional[_Union[_vector_pb2.VectorFormat, str]] = ..., diagnostics: bool = ..., max_reply_bytes: _Optional[int] = ..., target_recall: _Optional[float] = ..., allow_partial: bool = ...) -> None: ...

class SearchRequest(_message.Message):
    __slots__ = ["collection", "id", "options", "vector"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    collection: str
    id: str
    options: SearchOptions
    vector: _vector_pb2.Vector
    def __init__(self, collection: _Optional[str] = ..., vector: _Optional[_Union[_vector_pb2.Vector, _Mapping]] = ..., id: _Optional[str] = ..., options: _Optional[_Union[SearchOptions, _Mapping]] = ...) -> None: ...

class SearchResponse(_message.Message):
    __slots__ = ["diagnostics", "hits", "missing_shards", "truncated"]
    DIAGNOSTICS_FIELD_NUMBER: _ClassVar[int]
    HITS_FIELD_NUMBER: _ClassVar[int]
    MISSING_SHARDS_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    diagnostics: Diagnostics
    hits: _containers.RepeatedCompositeFieldContainer[Hit]
    missing_shards: _containers.RepeatedScalarFieldContainer[int]
    truncated: bool
    def __init__(self, hits: _Optional[_Iterable[_Union[Hit, _Mapping]]] = ..., truncated: bool = ..., diagnostics: _Optional[_Union[Diagnostics, _Mapping]] = ..., missing_shards: _Optional[_Iterable[int]] = ...) -> None: ...

class Plan(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
