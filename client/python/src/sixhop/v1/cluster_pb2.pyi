from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
NODE_STATE_ACTIVE: NodeState
NODE_STATE_RETIRED: NodeState
NODE_STATE_RETIRING: NodeState
NODE_STATE_UNSPECIFIED: NodeState
REPLICA_STATE_DOWN: ReplicaState
REPLICA_STATE_FOLLOWING: ReplicaState
REPLICA_STATE_LOADING: ReplicaState
REPLICA_STATE_STALLED: ReplicaState
REPLICA_STATE_UNSPECIFIED: ReplicaState

class AddNodeRequest(_message.Message):
    __slots__ = ["node"]
    NODE_FIELD_NUMBER: _ClassVar[int]
    node: str
    def __init__(self, node: _Optional[str] = ...) -> None: ...

class AddNodeResponse(_message.Message):
    __slots__ = ["moves"]
    MOVES_FIELD_NUMBER: _ClassVar[int]
    moves: _containers.RepeatedCompositeFieldContainer[ShardMove]
    def __init__(self, moves: _Optional[_Iterable[_Union[ShardMove, _Mapping]]] = ...) -> None: ...

class GetStatusRequest(_message.Message):
    __slots__ = ["after"]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    after: str
    def __init__(self, after: _Optional[str] = ...) -> None: ...

class GetStatusResponse(_message.Message):
    __slots__ = ["next_after", "node", "nodes", "problem", "shards"]
    NEXT_AFTER_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    next_after: str
    node: str
    nodes: _containers.RepeatedCompositeFieldContainer[NodeStatus]
    problem: str
    shards: _containers.RepeatedCompositeFieldContainer[ShardStatus]
    def __init__(self, node: _Optional[str] = ..., problem: _Optional[str] = ..., nodes: _Optional[_Iterable[_Union[NodeStatus, _Mapping]]] = ..., shards: _Optional[_Iterable[_Union[ShardStatus, _Mapping]]] = ..., next_after: _Optional[str] = ...) -> None: ...

class MoveShardRequest(_message.Message):
    __slots__ = ["move"]
    MOVE_FIELD_NUMBER: _ClassVar[int]
    move: ShardMove
    def __init__(self, move: _Optional[_Union[ShardMove, _Mapping]] = ...) -> None: ...

class MoveShardResponse(_message.Message):
    __slots__ = ["moves"]
    MOVES_FIELD_NUMBER: _ClassVar[int]
    moves: _containers.RepeatedCompositeFieldContainer[ShardMove]
    def __init__(self, moves: _Optional[_Iterable[_Union[ShardMove, _Mapping]]] = ...) -> None: ...

class NodeStatus(_message.Message):
    __slots__ = ["address", "id", "memory_bytes", "problem", "replica_count", "state", "up"]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    MEMORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    REPLICA_COUNT_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    UP_FIELD_NUMBER: _ClassVar[int]
    address: str
    id: str
    memory_bytes: int
    problem: str
    replica_count: int
    state: NodeState
    up: bool
    def __init__(self, id: _Optional[str] = ..., address: _Optional[str] = ..., state: _Optional[_Union[NodeState, str]] = ..., up: bool = ..., replica_count: _Optional[int] = ..., memory_bytes: _Optional[int] = ..., problem: _Optional[str] = ...) -> None: ...

class ReplicaStatus(_message.Message):
    __slots__ = ["digest", "lag", "node", "point_count", "position", "problem", "state"]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    LAG_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    POINT_COUNT_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    digest: int
    lag: int
    node: str
    point_count: int
    position: int
    problem: str
    state: ReplicaState
    def __init__(self, node: _Optional[str] = ..., state: _Optional[_Union[ReplicaState, str]] = ..., position: _Optional[int] = ..., lag: _Optional[int] = ..., point_count: _Optional[int] = ..., digest: _Optional[int] = ..., problem: _Optional[str] = ...) -> None: ...

class RetireNodeRequest(_message.Message):
    __slots__ = ["node"]
    NODE_FIELD_NUMBER: _ClassVar[int]
    node: str
    def __init__(self, node: _Optional[str] = ...) -> None: ...

class RetireNodeResponse(_message.Message):
    __slots__ = ["moves"]
    MOVES_FIELD_NUMBER: _ClassVar[int]
    moves: _containers.RepeatedCompositeFieldContainer[ShardMove]
    def __init__(self, moves: _Optional[_Iterable[_Union[ShardMove, _Mapping]]] = ...) -> None: ...

class ShardMove(_message.Message):
    __slots__ = ["collection", "from_node", "shard", "to_node"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    FROM_NODE_FIELD_NUMBER: _ClassVar[int]
    SHARD_FIELD_NUMBER: _ClassVar[int]
    TO_NODE_FIELD_NUMBER: _ClassVar[int]
    collection: str
    from_node: str
    shard: int
    to_node: str
    def __init__(self, collection: _Optional[str] = ..., shard: _Optional[int] = ..., from_node: _Optional[str] = ..., to_node: _Optional[str] = ...) -> None: ...

class ShardStatus(_message.Message):
    __slots__ = ["collection", "move", "problem", "replicas", "shard", "topic"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    MOVE_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    REPLICAS_FIELD_NUMBER: _ClassVar[int]
    SHARD_FIELD_NUMBER: _ClassVar[int]
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    collection: str
    move: ShardMove
    problem: str
    replicas: _containers.RepeatedCompositeFieldContainer[ReplicaStatus]
    shard: int
    topic: str
    def __init__(self, collection: _Optional[str] = ..., shard: _Optional[int] = ..., replicas: _Optional[_Iterable[_Union[ReplicaStatus, _Mapping]]] = ..., move: _Optional[_Union[ShardMove, _Mapping]] = ..., topic: _Optional[str] = ..., problem: _Optional[str] = ...) -> None: ...

class NodeState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class ReplicaState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
