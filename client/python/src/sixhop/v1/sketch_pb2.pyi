from sixhop.v1 import vector_pb2 as _vector_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DenseVectors(_message.Message):
    __slots__ = ["dimension", "vectors"]
    DIMENSION_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    dimension: int
    vectors: _vector_pb2.Vector
    def __init__(self, dimension: _Optional[int] = ..., vectors: _Optional[_Union[_vector_pb2.Vector, _Mapping]] = ...) -> None: ...

class SketchRequest(_message.Message):
    __slots__ = ["bits", "dense", "seed", "sparse", "stored"]
    BITS_FIELD_NUMBER: _ClassVar[int]
    DENSE_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    SPARSE_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    bits: int
    dense: DenseVectors
    seed: int
    sparse: SparseVectors
    stored: StoredVectors
    def __init__(self, bits: _Optional[int] = ..., seed: _Optional[int] = ..., dense: _Optional[_Union[DenseVectors, _Mapping]] = ..., sparse: _Optional[_Union[SparseVectors, _Mapping]] = ..., stored: _Optional[_Union[StoredVectors, _Mapping]] = ...) -> None: ...

class SketchResponse(_message.Message):
    __slots__ = ["ids", "next_after", "sketches"]
    IDS_FIELD_NUMBER: _ClassVar[int]
    NEXT_AFTER_FIELD_NUMBER: _ClassVar[int]
    SKETCHES_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[str]
    next_after: str
    sketches: bytes
    def __init__(self, sketches: _Optional[bytes] = ..., ids: _Optional[_Iterable[str]] = ..., next_after: _Optional[str] = ...) -> None: ...

class SparseVectors(_message.Message):
    __slots__ = ["indexes", "sizes", "values"]
    INDEXES_FIELD_NUMBER: _ClassVar[int]
    SIZES_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    indexes: _containers.RepeatedScalarFieldContainer[int]
    sizes: _containers.RepeatedScalarFieldContainer[int]
    values: _vector_pb2.Vector
    def __init__(self, sizes: _Optional[_Iterable[int]] = ..., indexes: _Optional[_Iterable[int]] = ..., values: _Optional[_Union[_vector_pb2.Vector, _Mapping]] = ...) -> None: ...

class StoredVectors(_message.Message):
    __slots__ = ["after", "collection", "filter"]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    after: str
    collection: str
    filter: str
    def __init__(self, collection: _Optional[str] = ..., filter: _Optional[str] = ..., after: _Optional[str] = ...) -> None: ...
