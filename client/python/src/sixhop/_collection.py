"""The calls on one collection."""

import time
from collections.abc import AsyncGenerator, Generator, Iterable, Sequence
from typing import Any, Unpack, override

from numpy.typing import ArrayLike

from sixhop import _reader
from sixhop._admin import AdminCalls
from sixhop._duplicates import DuplicateCalls
from sixhop._encode import Ids, Json, build, choose, encode_filter, encode_id
from sixhop._measure import MeasuringCalls
from sixhop._operations import Delete, Operation, UpdatePayload, Upsert, UpsertMode
from sixhop._pipeline import Progress, flatten
from sixhop._results import CollectionInfo, Memory, Point, SearchResult, decode_collection
from sixhop._search import SearchOptions, encode_options
from sixhop._sketch import SketchCalls
from sixhop._vectors import Vectors, as_vector, format_of, to_bytes
from sixhop._writer import Writer
from sixhop.errors import DeadlineExceededError, FailedPreconditionError
from sixhop.v1 import collection_pb2, point_pb2, search_pb2

FIRST_POLL_SECONDS = 0.005
MAX_POLL_SECONDS = 0.1

_MEMORIES = {"resident": collection_pb2.MEMORY_RESIDENT, "compact": collection_pb2.MEMORY_COMPACT}


def encode_settings(
    lsh: bool | None, memory: Memory | None, **numbers: float | None
) -> collection_pb2.CollectionOptions:
    """Sets the options that are not None."""
    mode = None if memory is None else choose("memory", memory, _MEMORIES)
    return build(collection_pb2.CollectionOptions, lsh=lsh, memory=mode, **numbers)


class AsyncCollection(MeasuringCalls, SketchCalls, DuplicateCalls, AdminCalls):
    """A collection or an alias, by name.

    `timeout` is in seconds, covers each request of a call, and defaults to the client's. The calls
    that measure, find duplicates, export, back up or verify have no limit by default.
    `progress` is True for a tqdm bar, or a function that takes each number of rows done.
    """

    @override
    def __repr__(self) -> str:
        return f"AsyncCollection({self.name!r})"

    def __await__(self) -> Generator[Any, None, AsyncCollection]:
        """Lets `AsyncClient.collection` be awaited like every other method."""
        yield from ()
        return self

    async def upsert(
        self,
        ids: Ids,
        vectors: Vectors | None,
        payloads: Iterable[Json | None] | None = None,
        *,
        mode: UpsertMode = "upsert",
        atomic_per_shard: bool = False,
        progress: Progress = False,
        timeout: float | None = None,
    ) -> int:
        """Stores whole points, and returns how many. Of a repeated id the last wins.

        A row of `vectors` or `payloads` may be None. Up to 4 MiB go in one atomic request. More is
        split into such requests, and an error then has `changed` and `resume_row`. A request that
        reaches several shards is atomic on each, and in the modes "insert_only" and "update_only"
        it is refused unless `atomic_per_shard` accepts that.
        """
        upsert = Upsert(ids, vectors, payloads, mode=mode)
        writer = Writer(self._transport, self.name, timeout, atomic_per_shard)
        return await writer.write(upsert, progress)

    async def upsert_table(
        self,
        table: object,
        *,
        id_column: str = "id",
        vector_column: str = "vector",
        payload_columns: Sequence[str] | None = None,
        mode: UpsertMode = "upsert",
        atomic_per_shard: bool = False,
        progress: Progress = False,
        timeout: float | None = None,
    ) -> int:
        """Streams a Parquet file, a pandas DataFrame or Arrow data in, and returns how many points.

        The payload holds `payload_columns`, by default all the others. Needs the extra "arrow".
        """
        from sixhop._table import read_table

        blocks, rows = read_table(table, id_column, vector_column, payload_columns, mode)
        writer = Writer(self._transport, self.name, timeout, atomic_per_shard)
        return await writer.stream(blocks, rows, progress)

    async def update_payload(
        self,
        patch: Json,
        ids: Ids | None = None,
        filter: Json | None = None,
        *,
        all: bool = False,
        timeout: float | None = None,
    ) -> int:
        """Merges `patch` into payloads, where None removes a key. Returns how many it patched."""
        update = UpdatePayload(patch, ids, filter, all=all)
        return await Writer(self._transport, self.name, timeout).write(update)

    async def delete(
        self,
        ids: Ids | None = None,
        filter: Json | None = None,
        *,
        all: bool = False,
        timeout: float | None = None,
    ) -> int:
        """Deletes points by id, by filter, or all of them. Returns how many there were."""
        return await Writer(self._transport, self.name, timeout).write(Delete(ids, filter, all=all))

    async def batch(
        self,
        operations: Iterable[Operation],
        *,
        atomic_per_shard: bool = False,
        timeout: float | None = None,
    ) -> list[int]:
        """Applies up to 64 MiB of writes in order, all or none. Returns each one's count.

        Several writes that reach several shards are refused, unless `atomic_per_shard` accepts that
        each shard applies its part on its own.
        """
        return await Writer(self._transport, self.name, timeout, atomic_per_shard).batch(operations)

    async def get(
        self,
        ids: Ids,
        with_vectors: bool = True,
        *,
        with_payload: bool = True,
        timeout: float | None = None,
    ) -> list[Point]:
        """Returns the points in the order asked for, without the missing ones."""
        template = build(
            point_pb2.GetRequest,
            collection=self.name,
            vectors=format_of(with_vectors),
            omit_payload=not with_payload,
        )
        return await _reader.get(self._transport, template, ids, timeout)

    def scroll(
        self,
        filter: Json | None = None,
        *,
        after: str | int = "",
        with_vectors: bool = True,
        with_payload: bool = True,
        timeout: float | None = None,
    ) -> AsyncGenerator[Point]:
        """Yields the matching points whose ids sort after `after`, in bytewise order of id."""
        replies = self._scroll_by_reply(
            filter,
            after=after,
            with_vectors=with_vectors,
            with_payload=with_payload,
            timeout=timeout,
        )
        return flatten(replies)

    def _scroll_by_reply(
        self,
        filter: Json | None = None,
        *,
        after: str | int = "",
        with_vectors: bool = True,
        with_payload: bool = True,
        timeout: float | None = None,
    ) -> AsyncGenerator[Iterable[Point]]:
        request = build(
            point_pb2.ScrollRequest,
            collection=self.name,
            filter=encode_filter(filter),
            after=encode_id(after),
            vectors=format_of(with_vectors),
            omit_payload=not with_payload,
        )
        return _reader.scroll(self._transport, request, timeout)

    def export(
        self,
        filter: Json | None = None,
        *,
        with_vectors: bool = True,
        with_payload: bool = True,
        missing_shards: list[int] | None = None,
        timeout: float | None = None,
    ) -> AsyncGenerator[Point]:
        """Like `scroll`, but the points are all as they were at one moment, while writes go on.

        With a list as `missing_shards`, a cluster leaves out the shards that it cannot read, and
        their numbers are appended to that list.
        """
        replies = self._export_by_reply(
            filter,
            with_vectors=with_vectors,
            with_payload=with_payload,
            missing_shards=missing_shards,
            timeout=timeout,
        )
        return flatten(replies)

    def _export_by_reply(
        self,
        filter: Json | None = None,
        *,
        with_vectors: bool = True,
        with_payload: bool = True,
        missing_shards: list[int] | None = None,
        timeout: float | None = None,
    ) -> AsyncGenerator[Iterable[Point]]:
        request = build(
            point_pb2.ExportRequest,
            collection=self.name,
            filter=encode_filter(filter),
            vectors=format_of(with_vectors),
            omit_payload=not with_payload,
            allow_partial=missing_shards is not None,
        )
        return _reader.export(self._transport, request, missing_shards, timeout)

    async def count(self, filter: Json | None = None, *, timeout: float | None = None) -> int:
        """Counts the matching points, exactly."""
        request = build(point_pb2.CountRequest, collection=self.name, filter=encode_filter(filter))
        return (await self._transport.call(point_pb2.CountResponse, request, timeout)).count

    async def search(
        self,
        vector: ArrayLike,
        k: int = 10,
        filter: Json | None = None,
        max_distance: float | None = None,
        target_recall: float | None = None,
        ef: int | None = None,
        exact: bool = False,
        with_payload: bool = True,
        diagnostics: bool = False,
        *,
        with_vectors: bool = False,
        allow_partial: bool = False,
        timeout: float | None = None,
    ) -> SearchResult:
        """Returns the min(k, matches) nearest points.

        The effort follows the collection's target, or one of three options: `target_recall` is
        another target, `ef` walks the graph with that fixed pool, and `exact` compares with every
        matching vector. With `allow_partial`, a cluster leaves out the shards that are down, and
        names them in the result's `missing_shards`.
        """
        options = encode_options(
            k,
            filter,
            max_distance,
            target_recall,
            ef,
            exact,
            with_payload,
            diagnostics,
            with_vectors,
            allow_partial,
        )
        request = build(search_pb2.SearchRequest, collection=self.name, options=options)
        request.vector.data = to_bytes(as_vector(vector))
        return SearchResult(await self._transport.call(search_pb2.SearchResponse, request, timeout))

    async def search_by_id(
        self,
        id: str | int,
        k: int = 10,
        filter: Json | None = None,
        *,
        timeout: float | None = None,
        **options: Unpack[SearchOptions],
    ) -> SearchResult:
        """Searches near a stored point, and leaves it out. Takes the options of `search`."""
        request = build(
            search_pb2.SearchRequest,
            collection=self.name,
            id=encode_id(id),
            options=encode_options(k, filter, **options),
        )
        return SearchResult(await self._transport.call(search_pb2.SearchResponse, request, timeout))

    async def search_batch(
        self,
        vectors: Vectors,
        k: int = 10,
        filter: Json | None = None,
        *,
        progress: Progress = False,
        timeout: float | None = None,
        **options: Unpack[SearchOptions],
    ) -> list[SearchResult]:
        """Returns one result for each row of `vectors`. Takes the options of `search`."""
        encoded = encode_options(k, filter, **options)
        return await _reader.search_batch(
            self._transport, self.name, vectors, encoded, progress, timeout
        )

    async def describe(self, *, timeout: float | None = None) -> CollectionInfo:
        """Returns the collection's settings, its size and the recall measured on its searches."""
        request = build(collection_pb2.CollectionServiceGetRequest, name=self.name)
        reply = await self._transport.call(
            collection_pb2.CollectionServiceGetResponse, request, timeout
        )
        return decode_collection(reply.collection)

    async def update(
        self,
        *,
        target_recall: float | None = None,
        lsh: bool | None = None,
        memory: Memory | None = None,
        m: int | None = None,
        ef_construction: int | None = None,
        graph_threshold: int | None = None,
        shards: int | None = None,
        replicas: int | None = None,
        timeout: float | None = None,
    ) -> CollectionInfo:
        """Changes the options that are given."""
        options = encode_settings(
            lsh,
            memory,
            target_recall=target_recall,
            m=m,
            ef_construction=ef_construction,
            graph_threshold=graph_threshold,
            shards=shards,
            replicas=replicas,
        )
        request = build(collection_pb2.UpdateRequest, name=self.name, options=options)
        reply = await self._transport.call(collection_pb2.UpdateResponse, request, timeout)
        return decode_collection(reply.collection)

    async def rebuild(self, *, timeout: float | None = None) -> None:
        """Starts building a new graph beside the one that serves. `wait_indexed` waits for it."""
        request = build(collection_pb2.RebuildRequest, name=self.name)
        await self._transport.call(collection_pb2.RebuildResponse, request, timeout)

    async def wait_indexed(self, timeout: float | None = None) -> CollectionInfo:
        """Waits until background work has caught up: for ever, or `timeout` seconds in all."""
        start = time.monotonic()
        pause = FIRST_POLL_SECONDS
        while not (info := await self.describe(timeout=timeout)).indexed or info.state != "ready":
            if info.state == "failed":
                raise FailedPreconditionError(f"{self.name!r} did not load: {info.error}")
            if timeout is not None and time.monotonic() - start >= timeout:
                raise DeadlineExceededError(
                    f"{self.name!r} is not indexed after {timeout} s; "
                    f"{info.pending_count} vectors are pending"
                )
            await self._transport.sleep(pause)
            pause = min(2 * pause, MAX_POLL_SECONDS)
        return info
