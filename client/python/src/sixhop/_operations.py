"""The three kinds of write, as callers state them and as requests."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, override

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

from sixhop._encode import (
    Ids,
    Json,
    Sizes,
    build,
    choose,
    encode_filter,
    encode_ids,
    encode_json,
    encode_payloads,
)
from sixhop._vectors import FLOAT32, Vectors, as_matrix, check_norms, to_bytes
from sixhop.errors import InvalidArgumentError
from sixhop.v1 import point_pb2 as pb

type UpsertMode = Literal["upsert", "insert_only", "skip_existing", "update_only"]
type Rows = NDArray[np.intp]

_MODES = {
    "upsert": pb.UPSERT_MODE_UNSPECIFIED,
    "insert_only": pb.UPSERT_MODE_INSERT_ONLY,
    "skip_existing": pb.UPSERT_MODE_SKIP_EXISTING,
    "update_only": pb.UPSERT_MODE_UPDATE_ONLY,
}


@dataclass(frozen=True)
class Upsert:
    """Stores whole points. The fields are the arguments of `Collection.upsert`."""

    ids: Ids
    vectors: Vectors | None
    payloads: Iterable[Json | None] | None = None
    _: KW_ONLY
    mode: UpsertMode = "upsert"


@dataclass(frozen=True)
class UpdatePayload:
    """Patches payloads. The fields are the arguments of `Collection.update_payload`."""

    patch: Json
    ids: Ids | None = None
    filter: Json | None = None
    _: KW_ONLY
    all: bool = False


@dataclass(frozen=True)
class Delete:
    """Deletes points. The fields are the arguments of `Collection.delete`."""

    ids: Ids | None = None
    filter: Json | None = None
    _: KW_ONLY
    all: bool = False


type Operation = Upsert | UpdatePayload | Delete


class Write(ABC):
    """An operation that has passed the client's checks, and can be sent whole or in parts."""

    ids: list[str]
    sizes: Sizes  # Bytes of each row.
    batch_field: str  # Its field in the message Operation.
    reply: type[pb.UpsertResponse | pb.UpdatePayloadResponse | pb.DeleteResponse]
    repeatable = False  # Whether sending it twice has the effect and the reply of sending it once.
    zero_row: int | None = None

    @abstractmethod
    def request(self, collection: str, rows: Rows) -> Message:
        """The request for some of its rows, which are in ascending order."""


def prepare(operation: Operation) -> Write:
    if isinstance(operation, Upsert):
        return _Points(operation)
    if isinstance(operation, UpdatePayload | Delete):
        return _Selection(operation)
    raise InvalidArgumentError(
        f"it is a {type(operation).__name__}; use Upsert, UpdatePayload or Delete"
    )


class _Points(Write):
    batch_field = "upsert"
    reply = pb.UpsertResponse

    def __init__(self, upsert: Upsert) -> None:
        self._mode = choose("mode", upsert.mode, _MODES)
        self.repeatable = upsert.mode in ("upsert", "update_only")
        self.ids, self.sizes = encode_ids(upsert.ids)
        self._matrix: NDArray[Any] = np.empty((len(self.ids), 0), FLOAT32)
        self._present = None
        if upsert.vectors is not None:
            self._matrix, self._present = as_matrix(upsert.vectors)
        if len(self._matrix) != len(self.ids):
            raise InvalidArgumentError(
                f"there are {len(self.ids)} ids but {len(self._matrix)} vectors"
            )
        if self._matrix.size:
            self.zero_row = check_norms(self._matrix, self.ids)
            self.sizes += self._matrix.shape[1] * FLOAT32.itemsize
        self._payloads: list[str] = []
        if upsert.payloads is not None:
            self._payloads, sizes = encode_payloads(upsert.payloads, self.ids)
            self.sizes += sizes

    @override
    def request(self, collection: str, rows: Rows) -> Message:
        request = build(pb.UpsertRequest, collection=collection, mode=self._mode)
        if self._present is not None and not self._present[rows].all():
            # Columns cannot say that only some points have a vector.
            for row in rows.tolist():
                request.points.add(
                    id=self.ids[row],
                    vector={"data": to_bytes(self._matrix[row])} if self._present[row] else None,
                    payload=self._payloads[row] if self._payloads else None,
                )
        elif len(rows):
            request.columns.ids.extend(_pick(self.ids, rows))
            if self._payloads:
                request.columns.payloads.extend(_pick(self._payloads, rows))
            if self._matrix.size:
                # Set in place: handing a message over would copy its bytes once more.
                request.columns.vectors.data = to_bytes(self._matrix[_index(rows)])
        return request


class _Selection(Write):
    def __init__(self, operation: UpdatePayload | Delete) -> None:
        # The server cannot tell an empty list from none, and would apply the filter.
        if operation.ids is not None and (operation.filter is not None or operation.all):
            raise InvalidArgumentError("ids are set together with filter or all; use one of them")
        if operation.ids is None and operation.filter is None and not operation.all:
            raise InvalidArgumentError("no points are named; pass ids, filter or all=True")
        self.ids, self.sizes = encode_ids(() if operation.ids is None else operation.ids)
        self._fields = {"filter": encode_filter(operation.filter), "all": operation.all}
        self._message: type[Message]
        if isinstance(operation, Delete):
            self.batch_field, self.reply = "delete", pb.DeleteResponse
            self._message = pb.DeleteRequest
        else:
            self.batch_field, self.reply = "update_payload", pb.UpdatePayloadResponse
            self._message = pb.UpdatePayloadRequest
            self._fields["patch"] = encode_json("patch", operation.patch)

    @override
    def request(self, collection: str, rows: Rows) -> Message:
        ids = _pick(self.ids, rows)
        return build(self._message, collection=collection, ids=ids, **self._fields)


def _index(rows: Rows) -> slice | Rows:
    """A slice if the rows have no gap, because slicing copies nothing."""
    if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
        return slice(rows[0], rows[-1] + 1)
    return rows


def _pick(texts: list[str], rows: Rows) -> list[str]:
    index = _index(rows)
    return texts[index] if isinstance(index, slice) else [texts[row] for row in rows.tolist()]
