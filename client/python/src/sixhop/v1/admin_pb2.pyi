from sixhop.v1 import collection_pb2 as _collection_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class BackupRequest(_message.Message):
    __slots__ = ["collection"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    collection: str
    def __init__(self, collection: _Optional[str] = ...) -> None: ...

class BackupResponse(_message.Message):
    __slots__ = ["chunk", "point_count"]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    POINT_COUNT_FIELD_NUMBER: _ClassVar[int]
    chunk: bytes
    point_count: int
    def __init__(self, chunk: _Optional[bytes] = ..., point_count: _Optional[int] = ...) -> None: ...

class GetServerInfoRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class GetServerInfoResponse(_message.Message):
    __slots__ = ["buffer_bytes", "disk_bytes", "free_disk_bytes", "max_buffer_bytes", "node_id", "reserved_disk_bytes", "simd_target", "version"]
    BUFFER_BYTES_FIELD_NUMBER: _ClassVar[int]
    DISK_BYTES_FIELD_NUMBER: _ClassVar[int]
    FREE_DISK_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_BUFFER_BYTES_FIELD_NUMBER: _ClassVar[int]
    NODE_ID_FIELD_NUMBER: _ClassVar[int]
    RESERVED_DISK_BYTES_FIELD_NUMBER: _ClassVar[int]
    SIMD_TARGET_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    buffer_bytes: int
    disk_bytes: int
    free_disk_bytes: int
    max_buffer_bytes: int
    node_id: str
    reserved_disk_bytes: int
    simd_target: str
    version: str
    def __init__(self, version: _Optional[str] = ..., simd_target: _Optional[str] = ..., disk_bytes: _Optional[int] = ..., free_disk_bytes: _Optional[int] = ..., reserved_disk_bytes: _Optional[int] = ..., buffer_bytes: _Optional[int] = ..., max_buffer_bytes: _Optional[int] = ..., node_id: _Optional[str] = ...) -> None: ...

class RestoreRequest(_message.Message):
    __slots__ = ["chunk", "collection", "replicas", "shards"]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    REPLICAS_FIELD_NUMBER: _ClassVar[int]
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    chunk: bytes
    collection: str
    replicas: int
    shards: int
    def __init__(self, collection: _Optional[str] = ..., chunk: _Optional[bytes] = ..., shards: _Optional[int] = ..., replicas: _Optional[int] = ...) -> None: ...

class RestoreResponse(_message.Message):
    __slots__ = ["collection"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    collection: _collection_pb2.Collection
    def __init__(self, collection: _Optional[_Union[_collection_pb2.Collection, _Mapping]] = ...) -> None: ...

class VerifyRequest(_message.Message):
    __slots__ = ["collection"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    collection: str
    def __init__(self, collection: _Optional[str] = ...) -> None: ...

class VerifyResponse(_message.Message):
    __slots__ = ["field_index_count", "linked_count", "point_count", "problems"]
    FIELD_INDEX_COUNT_FIELD_NUMBER: _ClassVar[int]
    LINKED_COUNT_FIELD_NUMBER: _ClassVar[int]
    POINT_COUNT_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    field_index_count: int
    linked_count: int
    point_count: int
    problems: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, problems: _Optional[_Iterable[str]] = ..., point_count: _Optional[int] = ..., linked_count: _Optional[int] = ..., field_index_count: _Optional[int] = ...) -> None: ...
