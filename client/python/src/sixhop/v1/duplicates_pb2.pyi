from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
JOIN_ROUTE_GRAPH: JoinRoute
JOIN_ROUTE_HASH: JoinRoute
JOIN_ROUTE_SCAN: JoinRoute
JOIN_ROUTE_UNSPECIFIED: JoinRoute

class DuplicateGroup(_message.Message):
    __slots__ = ["continues", "ids", "other_ids"]
    CONTINUES_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    OTHER_IDS_FIELD_NUMBER: _ClassVar[int]
    continues: bool
    ids: _containers.RepeatedScalarFieldContainer[str]
    other_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, ids: _Optional[_Iterable[str]] = ..., other_ids: _Optional[_Iterable[str]] = ..., continues: bool = ...) -> None: ...

class DuplicatePairs(_message.Message):
    __slots__ = ["distances", "first_ids", "second_ids"]
    DISTANCES_FIELD_NUMBER: _ClassVar[int]
    FIRST_IDS_FIELD_NUMBER: _ClassVar[int]
    SECOND_IDS_FIELD_NUMBER: _ClassVar[int]
    distances: _containers.RepeatedScalarFieldContainer[float]
    first_ids: _containers.RepeatedScalarFieldContainer[str]
    second_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, first_ids: _Optional[_Iterable[str]] = ..., second_ids: _Optional[_Iterable[str]] = ..., distances: _Optional[_Iterable[float]] = ...) -> None: ...

class FindDuplicatesRequest(_message.Message):
    __slots__ = ["collection", "filter", "groups", "max_distance", "max_listed_copies", "other_collection", "other_filter", "route", "target_recall"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    MAX_DISTANCE_FIELD_NUMBER: _ClassVar[int]
    MAX_LISTED_COPIES_FIELD_NUMBER: _ClassVar[int]
    OTHER_COLLECTION_FIELD_NUMBER: _ClassVar[int]
    OTHER_FILTER_FIELD_NUMBER: _ClassVar[int]
    ROUTE_FIELD_NUMBER: _ClassVar[int]
    TARGET_RECALL_FIELD_NUMBER: _ClassVar[int]
    collection: str
    filter: str
    groups: bool
    max_distance: float
    max_listed_copies: int
    other_collection: str
    other_filter: str
    route: JoinRoute
    target_recall: float
    def __init__(self, collection: _Optional[str] = ..., max_distance: _Optional[float] = ..., filter: _Optional[str] = ..., other_collection: _Optional[str] = ..., other_filter: _Optional[str] = ..., target_recall: _Optional[float] = ..., groups: bool = ..., max_listed_copies: _Optional[int] = ..., route: _Optional[_Union[JoinRoute, str]] = ...) -> None: ...

class FindDuplicatesResponse(_message.Message):
    __slots__ = ["groups", "pairs", "progress"]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    groups: _containers.RepeatedCompositeFieldContainer[DuplicateGroup]
    pairs: DuplicatePairs
    progress: JoinProgress
    def __init__(self, pairs: _Optional[_Union[DuplicatePairs, _Mapping]] = ..., groups: _Optional[_Iterable[_Union[DuplicateGroup, _Mapping]]] = ..., progress: _Optional[_Union[JoinProgress, _Mapping]] = ...) -> None: ...

class JoinProgress(_message.Message):
    __slots__ = ["band_bits", "bands", "candidate_count", "done", "exact_distance_count", "folded_count", "group_count", "pair_count", "route", "seconds", "vector_count"]
    BANDS_FIELD_NUMBER: _ClassVar[int]
    BAND_BITS_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_COUNT_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    EXACT_DISTANCE_COUNT_FIELD_NUMBER: _ClassVar[int]
    FOLDED_COUNT_FIELD_NUMBER: _ClassVar[int]
    GROUP_COUNT_FIELD_NUMBER: _ClassVar[int]
    PAIR_COUNT_FIELD_NUMBER: _ClassVar[int]
    ROUTE_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    VECTOR_COUNT_FIELD_NUMBER: _ClassVar[int]
    band_bits: int
    bands: int
    candidate_count: int
    done: float
    exact_distance_count: int
    folded_count: int
    group_count: int
    pair_count: int
    route: JoinRoute
    seconds: float
    vector_count: int
    def __init__(self, done: _Optional[float] = ..., route: _Optional[_Union[JoinRoute, str]] = ..., bands: _Optional[int] = ..., band_bits: _Optional[int] = ..., vector_count: _Optional[int] = ..., candidate_count: _Optional[int] = ..., exact_distance_count: _Optional[int] = ..., pair_count: _Optional[int] = ..., group_count: _Optional[int] = ..., folded_count: _Optional[int] = ..., seconds: _Optional[float] = ...) -> None: ...

class JoinRoute(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
