"""Sends writes: split and pipelined, or as one atomic batch."""

from collections.abc import Iterable

import numpy as np

from sixhop._encode import as_list, build, row_error
from sixhop._operations import Operation, Rows, Write, prepare
from sixhop._pipeline import Advance, Progress, report, send_parts, split
from sixhop._retries import changed_nothing
from sixhop._transport import Transport
from sixhop.errors import (
    AlreadyExistsError,
    BusyError,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    PermissionDeniedError,
    ResourceExhaustedError,
    SixhopError,
    UnauthenticatedError,
)
from sixhop.v1 import collection_pb2, point_pb2

MAX_REQUEST_BYTES = 64 << 20
# How a node starts its message if one shard has refused a write that others have not.
_PARTLY_APPLIED = "other shards have applied"

# These mean that a request changed nothing. After any other error its outcome is unknown.
_REFUSALS = (
    AlreadyExistsError,
    BusyError,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    PermissionDeniedError,
    UnauthenticatedError,
)


class Writer:
    """Serves one call, and counts what it has written so that an error can say so."""

    def __init__(
        self,
        transport: Transport,
        collection: str,
        timeout: float | None,
        atomic_per_shard: bool = False,
    ) -> None:
        self._transport = transport
        self._collection = collection
        self._timeout = timeout
        self._atomic_per_shard = bool(atomic_per_shard)
        self._changed = 0
        self._resume_row = 0
        self._unsure = False

    async def write(self, operation: Operation, progress: Progress = False) -> int:
        """Checks the whole operation, then sends it. Returns the number of points changed."""
        try:
            write = prepare(operation)
            with report(progress, len(write.ids)) as advance:
                await self._send(write, advance)
        except SixhopError as error:
            raise self._account(error) from None
        return self._changed

    async def stream(
        self, blocks: Iterable[Operation], total_rows: int | None, progress: Progress
    ) -> int:
        """Checks and sends one block after the other. Errors count rows across the blocks."""
        first_row = 0
        with report(progress, total_rows) as advance:
            try:
                for block in blocks:
                    await self._send(prepare(block), advance)
                    first_row = self._resume_row
            except SixhopError as error:
                error._renumber(lambda row: first_row + row)
                raise self._account(error) from None
        return self._changed

    async def batch(self, operations: Iterable[Operation]) -> list[int]:
        """Sends the operations in one request. Returns the number of points that each changed."""
        writes = []
        for number, operation in enumerate(as_list("operations", operations)):
            try:
                writes.append(prepare(operation))
            except InvalidArgumentError as error:
                raise InvalidArgumentError(f"operation {number}: {error}") from None
        if (size := sum(write.sizes.sum() for write in writes)) > MAX_REQUEST_BYTES:
            raise ResourceExhaustedError(
                f"the batch has {size} bytes, and one request holds at most {MAX_REQUEST_BYTES}; "
                "send smaller batches, or use upsert, which splits its input"
            )
        request = build(point_pb2.BatchRequest, collection=self._collection)
        request.atomic_per_shard = self._atomic_per_shard
        for write in writes:
            whole = write.request("", np.arange(len(write.ids)))
            request.operations.add(**{write.batch_field: whole})
        reply = await self._transport.call(point_pb2.BatchResponse, request, self._timeout)
        return list(reply.changed)

    async def _send(self, write: Write, advance: Advance) -> None:
        async def send(rows: Rows) -> int:
            request = write.request(self._collection, rows)
            if isinstance(request, point_pb2.UpsertRequest):
                request.atomic_per_shard = self._atomic_per_shard
            reply = await self._transport.call(
                write.reply, request, self._timeout, write.repeatable
            )
            return reply.changed

        count = len(write.ids)
        parts = split(np.arange(count), write.sizes)
        if len(parts) > 1:
            await self._refuse_zero_vector(write)
            if len(set(write.ids)) < count:
                # Parts in flight land in any order, so only the last row of an id may travel.
                last_rows = dict(zip(write.ids, range(count), strict=True)).values()
                rows = np.sort(np.fromiter(last_rows, np.intp))
                parts = split(rows, write.sizes[rows])
                advance(count - len(rows))
        outcomes = await send_parts(self._transport, parts, send, advance)
        self._changed += sum(outcome for outcome in outcomes if isinstance(outcome, int))
        self._unsure = not all(
            isinstance(outcome, (int, *_REFUSALS)) or changed_nothing(outcome)
            for outcome in outcomes
        )
        for number, outcome in enumerate(outcomes):
            if isinstance(outcome, SixhopError):
                self._resume_row += int(parts[number][0]) if number else 0
                raise outcome
        self._resume_row += count

    async def _refuse_zero_vector(self, write: Write) -> None:
        if write.zero_row is None:
            return
        request = build(collection_pb2.CollectionServiceGetRequest, name=self._collection)
        reply = await self._transport.call(
            collection_pb2.CollectionServiceGetResponse, request, self._timeout
        )
        if reply.collection.metric == collection_pb2.METRIC_COSINE:
            problem = "vector is zero, so it has no cosine distance; leave it out, or use l2 or dot"
            raise row_error(write.zero_row, write.ids, problem)

    def _account(self, error: SixhopError) -> SixhopError:
        error.changed, error.resume_row = self._changed, self._resume_row
        notes = []
        if self._changed or self._resume_row:
            notes.append(f"{self._changed} points were changed; resume at row {self._resume_row}")
        if self._unsure:
            notes.append("a request that was under way may have been applied")
        elif (
            self._atomic_per_shard
            and self._transport.in_cluster is not False
            and isinstance(error, AlreadyExistsError | NotFoundError)
        ):
            notes.append("in a cluster, other shards may have stored their points")
        if notes or not (changed_nothing(error) or str(error).startswith(_PARTLY_APPLIED)):
            error.args = (f"{error} ({'; '.join(notes) or 'nothing was changed'})",)
        return error
