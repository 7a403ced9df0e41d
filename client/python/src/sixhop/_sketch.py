"""Sketches of given vectors, dense or sparse, and of stored ones."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from sixhop._encode import Json, Sizes, build, encode_filter, quote, row_error
from sixhop._handle import Handle
from sixhop._operations import Rows
from sixhop._pipeline import Progress, read_parts, report, split
from sixhop._transport import Transport
from sixhop._vectors import FLOAT32, Vectors, as_full_matrix, as_numbers, to_bytes
from sixhop.errors import InvalidArgumentError
from sixhop.v1 import sketch_pb2 as pb

# The server's limits on one request.
PART_ROWS = 100_000
PART_SKETCH_BYTES = 4_000_000
MAX_INDEX = 2**32 - 1
# An index and a value on the wire, at most.
PAIR_BYTES = 9


class SparseMatrix(Protocol):
    """A sparse array or matrix of SciPy."""

    def tocsr(self) -> Any: ...


type Sketchable = Vectors | SparseMatrix | Iterable[Mapping[int, float]]
# The size of each row, and the function that puts a run of rows into a request.
type Source = tuple[Sizes, Callable[[slice, pb.SketchRequest], None]]


class Sketches(NamedTuple):
    """Ids in bytewise order, and for each a row of bits as `numpy.packbits` packs them."""

    ids: list[str]
    sketches: NDArray[np.uint8]


class SketchCalls(Handle):
    async def sketch(
        self,
        bits: int,
        seed: int = 0,
        filter: Json | None = None,
        *,
        progress: Progress = False,
        timeout: float | None = None,
    ) -> Sketches:
        """Hashes every matching vector, to the bits that the client's `sketch` gives for it."""
        stored = build(pb.StoredVectors, collection=self.name, filter=encode_filter(filter))
        request = build(pb.SketchRequest, bits=bits, seed=seed, stored=stored)
        ids: list[str] = []
        pages = []
        with report(progress, None) as advance:
            while True:
                reply = await self._transport.call(pb.SketchResponse, request, timeout)
                ids += reply.ids
                pages.append(reply.sketches)
                advance(len(reply.ids))
                if not reply.next_after:
                    return Sketches(ids, _as_rows(pages, request.bits))
                request.stored.after = reply.next_after


async def sketch(
    transport: Transport,
    vectors: Sketchable,
    bits: int,
    seed: int,
    progress: Progress,
    timeout: float | None,
) -> NDArray[np.uint8]:
    template = build(pb.SketchRequest, bits=bits, seed=seed)
    sizes, fill = _source(vectors)

    async def read(rows: Rows) -> list[bytes]:
        request = pb.SketchRequest()
        request.CopyFrom(template)
        fill(slice(rows[0], rows[-1] + 1) if rows.size else slice(0, 0), request)
        return [(await transport.call(pb.SketchResponse, request, timeout)).sketches]

    max_rows = min(PART_ROWS, PART_SKETCH_BYTES // max(1, _width(template.bits)))
    parts = split(np.arange(len(sizes)), sizes, max_rows)
    with report(progress, len(sizes)) as advance:
        return _as_rows(await read_parts(transport, parts, read, advance), template.bits)


def _width(bits: int) -> int:
    return (bits + 7) // 8


def _as_rows(parts: list[bytes], bits: int) -> NDArray[np.uint8]:
    return np.frombuffer(bytearray().join(parts), np.uint8).reshape(-1, _width(bits))


def _source(vectors: Any) -> Source:
    if hasattr(vectors, "tocsr"):
        return _from_scipy(vectors)
    if isinstance(vectors, Iterator):
        vectors = list(vectors)
    if isinstance(vectors, Sequence) and vectors and isinstance(vectors[0], Mapping):
        return _from_mappings(vectors)
    matrix = as_full_matrix(vectors)

    def fill(rows: slice, request: pb.SketchRequest) -> None:
        request.dense.dimension = max(1, matrix.shape[1])
        request.dense.vectors.data = to_bytes(matrix[rows])

    return np.full(len(matrix), matrix.shape[1] * FLOAT32.itemsize), fill


def _from_scipy(sparse: Any) -> Source:
    if len(sparse.shape) != 2:
        raise InvalidArgumentError(f"vectors has shape {sparse.shape}; use one vector a row")
    matrix = sparse.tocsr()
    if not matrix.has_canonical_format:  # Entries in one place add up, as in its dense form.
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return _sparse(matrix.indptr.astype(np.int64), matrix.indices, matrix.data)


def _from_mappings(rows: Sequence[Any]) -> Source:
    for row, pairs in enumerate(rows):
        if not isinstance(pairs, Mapping):
            raise row_error(row, None, f"vector is {quote(pairs)}; use a dict, as in row 0")
    return _sparse(
        np.cumsum([0, *map(len, rows)]),
        list(itertools.chain.from_iterable(rows)),
        list(itertools.chain.from_iterable(pairs.values() for pairs in rows)),
    )


def _sparse(starts: Sizes, given_indexes: Sequence[Any], given_values: Sequence[Any]) -> Source:
    """Row i holds the pairs from starts[i] up to starts[i + 1]."""
    indexes, values = as_numbers(given_indexes), as_numbers(given_values)
    if values is None or values.ndim != 1:
        raise InvalidArgumentError("the values of sparse vectors must be real numbers")
    if indexes is None or indexes.ndim != 1 or (indexes.size and indexes.dtype.kind not in "iu"):
        raise InvalidArgumentError(f"the indexes of sparse vectors must be integers to {MAX_INDEX}")
    for place in np.flatnonzero((indexes < 0) | (indexes > MAX_INDEX)):
        row = int(np.searchsorted(starts, place, "right")) - 1
        raise row_error(row, None, f"an index is {indexes[place]}; use 0 to {MAX_INDEX}")
    sizes = np.diff(starts)

    def fill(rows: slice, request: pb.SketchRequest) -> None:
        pairs = slice(starts[rows.start], starts[rows.stop])
        request.sparse.sizes.extend(sizes[rows].tolist())
        request.sparse.indexes.extend(indexes[pairs].tolist())
        request.sparse.values.data = to_bytes(values[pairs])

    return sizes * PAIR_BYTES, fill
