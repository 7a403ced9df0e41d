"""The Python client of the Sixhop vector database.

>>> db = Client("127.0.0.1:6606")
>>> docs = db.create_collection("docs", dimension=2, metric="l2")
>>> docs.upsert(["a", "b"], [[0, 0], [3, 4]])
2
>>> docs.search([3, 3], k=1).ids
['b']
"""

from sixhop._blocking import Client, Collection
from sixhop._client import AsyncClient
from sixhop._collection import AsyncCollection
from sixhop._operations import Delete, Operation, UpdatePayload, Upsert, UpsertMode
from sixhop._results import CollectionInfo, Diagnostics, Hit, Metric, Point, SearchResult
from sixhop.errors import (
    AlreadyExistsError,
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
    "Client",
    "Collection",
    "CollectionInfo",
    "DeadlineExceededError",
    "Delete",
    "Diagnostics",
    "FailedPreconditionError",
    "Hit",
    "InvalidArgumentError",
    "Metric",
    "NotFoundError",
    "Operation",
    "PermissionDeniedError",
    "Point",
    "ResourceExhaustedError",
    "SearchResult",
    "SixhopError",
    "UnauthenticatedError",
    "UnavailableError",
    "UpdatePayload",
    "Upsert",
    "UpsertMode",
]
