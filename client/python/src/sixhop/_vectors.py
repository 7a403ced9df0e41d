"""Vectors between NumPy and little-endian float32 bytes, with no Python work for each float."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sixhop._encode import as_list, quote, row_error
from sixhop.errors import InvalidArgumentError
from sixhop.v1 import vector_pb2

type Vectors = ArrayLike | Iterable[ArrayLike | None]

FLOAT32 = np.dtype("<f4")

# The server's limit. Checking it here keeps a split write from stopping half-way.
MAX_NORM = 1e18

# Large inputs are converted in blocks, so that a memory-mapped file is never copied whole.
BLOCK_COMPONENTS = 1 << 18


def to_float32(array: NDArray[Any]) -> NDArray[np.float32]:
    """Converts, without a copy if it can. A value past float32's range becomes infinity."""
    if array.dtype == FLOAT32:
        return array
    with np.errstate(over="ignore"):
        return array.astype(FLOAT32)


def to_bytes(array: NDArray[Any]) -> bytes:
    """Packs one vector, or the rows of a matrix one after the other."""
    return to_float32(array).tobytes()


def decode_vector(vector: vector_pb2.Vector) -> NDArray[np.float32] | None:
    data = vector.data
    # The bytearray makes it writable, in less time than a copy of the array would.
    return np.frombuffer(bytearray(data), FLOAT32) if data else None


def format_of(with_vectors: bool) -> vector_pb2.VectorFormat:
    return vector_pb2.VECTOR_FORMAT_DATA if with_vectors else vector_pb2.VECTOR_FORMAT_UNSPECIFIED


def as_vector(value: object) -> NDArray[Any]:
    """Reads one vector of any real type."""
    array = as_numbers(value)
    if array is None or array.ndim == 0:
        raise InvalidArgumentError(f"vector is {quote(value)}; use a list or array of real numbers")
    if array.ndim != 1 or not array.size:
        raise InvalidArgumentError(f"vector has shape {array.shape}; use the shape (dimension,)")
    return array


def as_matrix(values: Vectors) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    """Reads one vector a row. If some rows are None, it also returns which are not."""
    matrix = as_numbers(values)
    if matrix is None:
        return _stack(as_list("vectors", values))  # type: ignore[arg-type]
    if matrix.shape == (0,):
        return matrix.reshape(0, 0), None
    if matrix.ndim != 2 or (len(matrix) and not matrix.size):
        raise InvalidArgumentError(
            f"vectors has shape {matrix.shape}; use the shape (rows, dimension)"
        )
    return matrix, None


def as_full_matrix(values: Vectors) -> NDArray[Any]:
    """Reads one vector a row, where no row may be None."""
    matrix, present = as_matrix(values)
    if present is not None:
        raise row_error(int(present.argmin()), None, "vector is None; every row needs one")
    return matrix


def check_norms(matrix: NDArray[Any], ids: list[str]) -> int | None:
    """Refuses what no collection takes. Returns the first zero row, which cosine refuses."""
    zero_row = None
    step = max(1, BLOCK_COMPONENTS // max(1, matrix.shape[1]))
    for start in range(0, len(matrix), step):
        block = to_float32(matrix[start : start + step])
        # A quick pass in float32 picks the rows that are worth measuring in float64.
        squares = np.einsum("ij,ij->i", block, block)
        (odd,) = (~((squares > 0) & (squares < MAX_NORM**2 / 2))).nonzero()
        if not odd.size:
            continue
        norms = np.sqrt(np.einsum("ij,ij->i", block[odd], block[odd], dtype=np.float64))
        for row in start + odd[~(norms <= MAX_NORM)]:
            raise row_error(int(row), ids, _explain(matrix[row]))
        zeros = odd[norms == 0]
        if zero_row is None and zeros.size:
            zero_row = start + int(zeros[0])
    return zero_row


def _explain(vector: NDArray[Any]) -> str:
    for place in np.flatnonzero(~np.isfinite(to_float32(vector))):
        value = "NaN" if np.isnan(vector[place]) else vector[place]
        return f"vector[{place}] is {value}; use finite numbers that fit a float32"
    return f"vector is so long that distances would overflow; scale it to at most {MAX_NORM:g}"


def as_numbers(value: object) -> NDArray[Any] | None:
    """Returns an array of real numbers in any shape, or None if the value is not one."""
    try:
        array = np.asarray(value)
        if array.dtype == object:  # Such as a column of arrays, or pandas' nullable numbers.
            array = np.asarray(array.tolist())
    except ValueError:  # Rows of several lengths.
        return None
    real = array.dtype == FLOAT32 or np.can_cast(array.dtype, FLOAT32, "same_kind")
    return array if real else None


def _stack(rows: list[Any]) -> tuple[NDArray[np.float32], NDArray[np.bool_] | None]:
    present = np.array([row is not None for row in rows], np.bool_)
    matrix = np.empty((len(rows), 0), FLOAT32)
    for row in np.flatnonzero(present).tolist():
        try:
            vector = as_vector(rows[row])
        except InvalidArgumentError as error:
            raise row_error(row, None, str(error)) from None
        if not matrix.size:
            # Rows without a vector keep these ones, which pass every check and are never sent.
            matrix = np.ones((len(rows), len(vector)), FLOAT32)
        if len(vector) != matrix.shape[1]:
            problem = f"vector has {len(vector)} components, but those before have {len(matrix[0])}"
            raise row_error(row, None, problem)
        matrix[row] = to_float32(vector)
    return matrix, None if present.all() else present
