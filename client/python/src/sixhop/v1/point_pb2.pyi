from sixhop.v1 import vector_pb2 as _vector_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
UPSERT_MODE_INSERT_ONLY: UpsertMode
UPSERT_MODE_SKIP_EXISTING: UpsertMode
UPSERT_MODE_UNSPECIFIED: UpsertMode
UPSERT_MODE_UPDATE_ONLY: UpsertMode

class BatchRequest(_message.Message):
    __slots__ = ["atomic_per_shard", "collection", "operations"]
    ATOMIC_PER_SHARD_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    OPERATIONS_FIELD_NUMBER: _ClassVar[int]
    atomic_per_shard: bool
    collection: str
    operations: _containers.RepeatedCompositeFieldContainer[Operation]
    def __init__(self, collection: _Optional[str] = ..., operations: _Optional[_Iterable[_Union[Operation, _Mapping]]] = ..., atomic_per_shard: bool = ...) -> None: ...

class BatchResponse(_message.Message):
    __slots__ = ["changed"]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    changed: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, changed: _Optional[_Iterable[int]] = ...) -> None: ...

class CountRequest(_message.Message):
    __slots__ = ["collection", "filter"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    collection: str
    filter: str
    def __init__(self, collection: _Optional[str] = ..., filter: _Optional[str] = ...) -> None: ...

class CountResponse(_message.Message):
    __slots__ = ["count"]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    count: int
    def __init__(self, count: _Optional[int] = ...) -> None: ...

class DeleteRequest(_message.Message):
    __slots__ = ["all", "collection", "filter", "ids"]
    ALL_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    all: bool
    collection: str
    filter: str
    ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, collection: _Optional[str] = ..., ids: _Optional[_Iterable[str]] = ..., filter: _Optional[str] = ..., all: bool = ...) -> None: ...

class DeleteResponse(_message.Message):
    __slots__ = ["changed"]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    changed: int
    def __init__(self, changed: _Optional[int] = ...) -> None: ...

class ExportRequest(_message.Message):
    __slots__ = ["allow_partial", "collection", "filter", "omit_payload", "vectors"]
    ALLOW_PARTIAL_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    OMIT_PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    allow_partial: bool
    collection: str
    filter: str
    omit_payload: bool
    vectors: _vector_pb2.VectorFormat
    def __init__(self, collection: _Optional[str] = ..., filter: _Optional[str] = ..., vectors: _Optional[_Union[_vector_pb2.VectorFormat, str]] = ..., omit_payload: bool = ..., allow_partial: bool = ...) -> None: ...

class ExportResponse(_message.Message):
    __slots__ = ["missing_shards", "points"]
    MISSING_SHARDS_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    missing_shards: _containers.RepeatedScalarFieldContainer[int]
    points: _containers.RepeatedCompositeFieldContainer[Point]
    def __init__(self, points: _Optional[_Iterable[_Union[Point, _Mapping]]] = ..., missing_shards: _Optional[_Iterable[int]] = ...) -> None: ...

class GetRequest(_message.Message):
    __slots__ = ["collection", "ids", "omit_payload", "vectors"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    OMIT_PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    collection: str
    ids: _containers.RepeatedScalarFieldContainer[str]
    omit_payload: bool
    vectors: _vector_pb2.VectorFormat
    def __init__(self, collection: _Optional[str] = ..., ids: _Optional[_Iterable[str]] = ..., vectors: _Optional[_Union[_vector_pb2.VectorFormat, str]] = ..., omit_payload: bool = ...) -> None: ...

class GetResponse(_message.Message):
    __slots__ = ["points", "remaining"]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    REMAINING_FIELD_NUMBER: _ClassVar[int]
    points: _containers.RepeatedCompositeFieldContainer[Point]
    remaining: int
    def __init__(self, points: _Optional[_Iterable[_Union[Point, _Mapping]]] = ..., remaining: _Optional[int] = ...) -> None: ...

class Operation(_message.Message):
    __slots__ = ["delete", "update_payload", "upsert"]
    DELETE_FIELD_NUMBER: _ClassVar[int]
    UPDATE_PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    UPSERT_FIELD_NUMBER: _ClassVar[int]
    delete: DeleteRequest
    update_payload: UpdatePayloadRequest
    upsert: UpsertRequest
    def __init__(self, upsert: _Optional[_Union[UpsertRequest, _Mapping]] = ..., update_payload: _Optional[_Union[UpdatePayloadRequest, _Mapping]] = ..., delete: _Optional[_Union[DeleteRequest, _Mapping]] = ...) -> None: ...

class Point(_message.Message):
    __slots__ = ["id", "payload", "vector"]
    ID_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    id: str
    payload: str
    vector: _vector_pb2.Vector
    def __init__(self, id: _Optional[str] = ..., vector: _Optional[_Union[_vector_pb2.Vector, _Mapping]] = ..., payload: _Optional[str] = ...) -> None: ...

class PointColumns(_message.Message):
    __slots__ = ["ids", "payloads", "vectors"]
    IDS_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    payloads: _containers.RepeatedScalarFieldContainer[str]
    vectors: _vector_pb2.Vector
    def __init__(self, ids: _Optional[_Iterable[str]] = ..., vectors: _Optional[_Union[_vector_pb2.Vector, _Mapping]] = ..., payloads: _Optional[_Iterable[str]] = ...) -> None: ...

class ScrollRequest(_message.Message):
    __slots__ = ["after", "collection", "filter", "limit", "omit_payload", "vectors"]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OMIT_PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    after: str
    collection: str
    filter: str
    limit: int
    omit_payload: bool
    vectors: _vector_pb2.VectorFormat
    def __init__(self, collection: _Optional[str] = ..., filter: _Optional[str] = ..., after: _Optional[str] = ..., limit: _Optional[int] = ..., vectors: _Optional[_Union[_vector_pb2.VectorFormat, str]] = ..., omit_payload: bool = ...) -> None: ...

class ScrollResponse(_message.Message):
    __slots__ = ["next_after", "points"]
    NEXT_AFTER_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    next_after: str
    points: _containers.RepeatedCompositeFieldContainer[Point]
    def __init__(self, points: _Optional[_Iterable[_Union[Point, _Mapping]]] = ..., next_after: _Optional[str] = ...) -> None: ...

class UpdatePayloadRequest(_message.Message):
    __slots__ = ["all", "collection", "filter", "ids", "patch"]
    ALL_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    PATCH_FIELD_NUMBER: _ClassVar[int]
    all: bool
    collection: str
    filter: str
    ids: _containers.RepeatedScalarFieldContainer[str]
    patch: str
    def __init__(self, collection: _Optional[str] = ..., ids: _Optional[_Iterable[str]] = ..., filter: _Optional[str] = ..., all: bool = ..., patch: _Optional[str] = ...) -> None: ...

class UpdatePayloadResponse(_message.Message):
    __slots__ = ["changed"]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    changed: int
    def __init__(self, changed: _Optional[int] = ...) -> None: ...

class UpsertRequest(_message.Message):
    __slots__ = ["atomic_per_shard", "collection", "columns", "mode", "points"]
    ATOMIC_PER_SHARD_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    atomic_per_shard: bool
    collection: str
    columns: PointColumns
    mode: UpsertMode
    points: _containers.RepeatedCompositeFieldContainer[Point]
    def __init__(self, collection: _Optional[str] = ..., points: _Optional[_Iterable[_Union[Point, _Mapping]]] = ..., columns: _Optional[_Union[PointColumns, _Mapping]] = ..., mode: _Optional[_Union[UpsertMode, str]] = ..., atomic_per_shard: bool = ...) -> None: ...

class UpsertResponse(_message.Message):
    __slots__ = ["changed"]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    changed: int
    def __init__(self, changed: _Optional[int] = ...) -> None: ...

class UpsertMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
