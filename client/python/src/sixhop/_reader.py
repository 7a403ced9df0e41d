"""Reads that take several requests: many ids, many queries, and scans."""

from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing

import numpy as np

from sixhop._encode import Ids, build, encode_ids
from sixhop._operations import Rows
from sixhop._pipeline import Progress, read_parts, report, split
from sixhop._results import Point, SearchResult, decode_points
from sixhop._transport import Transport
from sixhop._vectors import FLOAT32, Vectors, as_full_matrix, to_bytes
from sixhop.v1 import point_pb2, search_pb2

PART_IDS = 2_000
# These keep one request of a batch search well within its timeout, and its reply small.
PART_QUERIES = 256
PART_HITS = 20_000


async def get(
    transport: Transport, template: point_pb2.GetRequest, ids: Ids, timeout: float | None
) -> list[Point]:
    texts, sizes = encode_ids(ids)

    async def read(rows: Rows) -> list[Point]:
        request = point_pb2.GetRequest(ids=[texts[row] for row in rows.tolist()])
        request.MergeFrom(template)
        points: list[Point] = []
        while True:
            reply = await transport.call(point_pb2.GetResponse, request, timeout)
            points += decode_points(reply.points)
            if not reply.remaining:
                return points
            del request.ids[: -reply.remaining]

    return await read_parts(transport, split(np.arange(len(texts)), sizes, PART_IDS), read)


async def scroll(
    transport: Transport, request: point_pb2.ScrollRequest, timeout: float | None
) -> AsyncGenerator[Iterable[Point]]:
    while True:
        reply = await transport.call(point_pb2.ScrollResponse, request, timeout)
        yield decode_points(reply.points)
        if not reply.next_after:
            return
        request.after = reply.next_after


async def export(
    transport: Transport,
    request: point_pb2.ExportRequest,
    missing_shards: list[int] | None,
    timeout: float | None,
) -> AsyncGenerator[Iterable[Point]]:
    async with aclosing(transport.download(point_pb2.ExportResponse, request, timeout)) as replies:
        async for reply in replies:
            if missing_shards is not None:
                missing_shards.extend(reply.missing_shards)
            yield decode_points(reply.points)


async def search_batch(
    transport: Transport,
    collection: str,
    vectors: Vectors,
    options: search_pb2.SearchOptions,
    progress: Progress,
    timeout: float | None,
) -> list[SearchResult]:
    matrix = as_full_matrix(vectors)
    count, dimension = matrix.shape
    if not count:
        return []

    async def read(rows: Rows) -> list[SearchResult]:
        request = build(
            search_pb2.SearchBatchRequest,
            collection=collection,
            options=options,
            dimension=dimension,
        )
        request.vectors.data = to_bytes(matrix[rows])
        reply = await transport.call(search_pb2.SearchBatchResponse, request, timeout)
        return [SearchResult(result) for result in reply.results]

    queries = min(PART_QUERIES, max(1, PART_HITS // max(1, options.k)))
    parts = split(np.arange(count), np.full(count, dimension * FLOAT32.itemsize), queries)
    with report(progress, count) as advance:
        return await read_parts(transport, parts, read, advance)
