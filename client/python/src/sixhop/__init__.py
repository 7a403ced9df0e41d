"""The Python client of the Sixhop vector database.

>>> db = Client("127.0.0.1:6606")
>>> docs = db.create_collection("docs", dimension=2, metric="l2")
>>> docs.upsert(["a", "b"], [[0, 0], [3, 4]])
2
>>> docs.search([3, 3], k=1).ids
['b']
"""

from sixhop._admin import ServerInfo, Verification
from sixhop._blocking import Client, Collection
from sixhop._client import AsyncClient
from sixhop._cluster import ClusterStatus, NodeStatus, ReplicaStatus, ShardMove, ShardStatus
from sixhop._collection import AsyncCollection
from sixhop._duplicates import DuplicateGroup, JoinProgress
from sixhop._endpoint import Tls
from sixhop._measurements import (
    EmpiricalHardness,
    GeneratedQuery,
    GraphLayer,
    GraphPicture,
    GraphReport,
    HardnessReport,
    PictureLayer,
    PicturePoint,
    QueryHardness,
    RecallMeasurement,
    RecallReport,
    RouteStep,
    SmallWorld,
)
from sixhop._operations import Delete, Operation, UpdatePayload, Upsert, UpsertMode
from sixhop._results import (
    CollectionInfo,
    Diagnostics,
    Histogram,
    Hit,
    Memory,
    Metric,
    Point,
    SearchResult,
)
from sixhop._sketch import Sketches
from sixhop.errors import (
    AlreadyExistsError,
    BusyError,
    DeadlineExceededError,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    PermissionDeniedError,
    ResourceExhaustedError,
    SixhopError,
    UnauthenticatedError,
    UnavailableError,
)

__all__ = [
    "AlreadyExistsError",
    "AsyncClient",
    "AsyncCollection",
    "BusyError",
    "Client",
    "ClusterStatus",
    "Collection",
    "CollectionInfo",
    "DeadlineExceededError",
    "Delete",
    "Diagnostics",
    "DuplicateGroup",
    "EmpiricalHardness",
    "FailedPreconditionError",
    "GeneratedQuery",
    "GraphLayer",
    "GraphPicture",
    "GraphReport",
    "HardnessReport",
    "Histogram",
    "Hit",
    "InvalidArgumentError",
    "JoinProgress",
    "Memory",
    "Metric",
    "NodeStatus",
    "NotFoundError",
    "Operation",
    "PermissionDeniedError",
    "PictureLayer",
    "PicturePoint",
    "Point",
    "QueryHardness",
    "RecallMeasurement",
    "RecallReport",
    "ReplicaStatus",
    "ResourceExhaustedError",
    "RouteStep",
    "SearchResult",
    "ServerInfo",
    "ShardMove",
    "ShardStatus",
    "SixhopError",
    "Sketches",
    "SmallWorld",
    "Tls",
    "UnauthenticatedError",
    "UnavailableError",
    "UpdatePayload",
    "Upsert",
    "UpsertMode",
    "Verification",
]
