"""Reads Parquet files, pandas DataFrames and Arrow data as a stream of upserts."""

import datetime
import decimal
import os
import sys
import uuid
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sixhop._encode import Json, as_list, quote
from sixhop._operations import Upsert, UpsertMode
from sixhop._vectors import Vectors
from sixhop.errors import InvalidArgumentError

BLOCK_ROWS = 16_384
PARQUET_BUFFER_BYTES = 1 << 20

# Up to BLOCK_ROWS rows by column: an Arrow array, or a list of values that Arrow never held.
type Block = dict[str, Any]


def read_table(
    table: Any,
    id_column: str,
    vector_column: str,
    payload_columns: Sequence[str] | None,
    mode: UpsertMode,
) -> tuple[Iterator[Upsert], int | None]:
    """Returns the table's blocks, read as they are asked for, and its length if that is known."""
    try:
        source = _open(table)
    except (pa.ArrowInvalid, OSError) as failure:
        raise InvalidArgumentError(f"{quote(table)} cannot be read as Parquet: {failure}") from None
    ids = _find("id_column", id_column, source.columns)
    vectors = _find("vector_column", vector_column, source.columns)
    if payload_columns is None:
        # pandas stores an index without a name in a column like __index_level_0__.
        others = [name for name in source.columns if not name.startswith("__index_level_")]
        payloads = [name for name in others if name not in (ids, vectors)]
    else:
        names = as_list("payload_columns", payload_columns)
        payloads = [_find("payload_columns", name, source.columns) for name in names]

    def blocks() -> Iterator[Upsert]:
        try:
            for block in source.blocks(list(dict.fromkeys([ids, vectors, *payloads]))):
                yield Upsert(
                    _to_python(block[ids]),
                    _read_vectors(vectors, block[vectors]),
                    _read_payloads(block, payloads),
                    mode=mode,
                )
        except (pa.ArrowException, OSError) as failure:
            raise InvalidArgumentError(f"the table cannot be read: {failure}") from failure

    return blocks(), source.rows


class _Parquet:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        # Without these settings a whole row group is read at once.
        self._file = pq.ParquetFile(path, pre_buffer=False, buffer_size=PARQUET_BUFFER_BYTES)
        self.columns: list[str] = self._file.schema_arrow.names
        self.rows: int = self._file.metadata.num_rows

    def blocks(self, columns: list[str]) -> Iterator[Block]:
        with self._file:
            yield from _cut(self._file.iter_batches(BLOCK_ROWS, columns=columns), columns)


class _Frame:
    def __init__(self, frame: Any) -> None:
        levels = [name for name in frame.index.names if name and name not in frame.columns]
        self._frame = (frame.reset_index(levels) if levels else frame).rename(columns=str)
        self.columns: list[str] = list(self._frame.columns)
        self.rows = len(frame)

    def blocks(self, columns: list[str]) -> Iterator[Block]:
        for start in range(0, self.rows, BLOCK_ROWS):
            block = self._frame.iloc[start : start + BLOCK_ROWS]
            yield {name: self._column(block[name]) for name in columns}

    @staticmethod
    def _column(series: Any) -> Any:
        if series.dtype == object:
            # Arrow would force one type on the cells, and give each dict the keys of all others.
            return series.where(series.notna(), None).tolist()
        column = pa.array(series, from_pandas=True)
        return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


class _Stream:
    def __init__(self, table: object) -> None:
        self._reader = pa.RecordBatchReader.from_stream(table)
        self.columns: list[str] = self._reader.schema.names
        self.rows: int | None = getattr(table, "num_rows", None)

    def blocks(self, columns: list[str]) -> Iterator[Block]:
        return _cut(self._reader, columns)


def _cut(batches: Iterable[Any], columns: list[str]) -> Iterator[Block]:
    for batch in batches:
        for start in range(0, len(batch), BLOCK_ROWS):
            yield {name: batch[name].slice(start, BLOCK_ROWS) for name in columns}


def _open(table: object) -> _Parquet | _Frame | _Stream:
    if isinstance(table, str | os.PathLike):
        return _Parquet(table)
    # A DataFrame can stream too, but converts itself whole to do so.
    if "pandas" in sys.modules and isinstance(table, sys.modules["pandas"].DataFrame):
        return _Frame(table)
    if hasattr(table, "__arrow_c_stream__"):
        return _Stream(table)
    raise InvalidArgumentError(
        f"table is a {type(table).__name__}; use a Parquet file's path, a DataFrame or Arrow data"
    )


def _find(argument: str, name: str, columns: list[str]) -> str:
    found = [column for column in columns if column == name] or [
        column for column in columns if column.casefold() == str(name).casefold()
    ]
    if len(found) != 1:
        raise InvalidArgumentError(
            f"the table has {len(found) or 'no'} columns named {quote(name)}; "
            f"set {argument} from {', '.join(map(quote, columns))}"
        )
    return found[0]


def _read_vectors(name: str, column: Any) -> Vectors | None:
    if isinstance(column, list):
        return column
    if column.null_count == len(column):
        return None
    if isinstance(column, pa.ExtensionArray):  # Such as a fixed-shape tensor.
        column = column.storage
    if not hasattr(column, "value_lengths"):
        raise InvalidArgumentError(
            f"column {quote(name)} has the type {column.type}; vectors must be lists of numbers"
        )
    # A null component becomes NaN, which is refused with its row.
    values = column.flatten().to_numpy(zero_copy_only=False)
    lengths = column.value_lengths().fill_null(0).to_numpy()
    if lengths.min() == lengths.max() > 0:
        return np.reshape(values, (len(column), -1))
    rows = np.split(values, np.cumsum(lengths)[:-1])
    valid = column.is_valid().to_pylist()
    return [row if present else None for row, present in zip(rows, valid, strict=True)]


def _read_payloads(block: Block, names: list[str]) -> list[Json] | None:
    if not names:
        return None
    columns = [_to_python(block[name]) for name in names]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _to_python(column: Any) -> list[Any]:
    if isinstance(column, list):
        return list(map(_to_json, column))
    values: list[Any] = column.to_pylist()
    types = pa.types
    plain = (types.is_integer, types.is_string, types.is_large_string)
    return values if any(test(column.type) for test in plain) else list(map(_to_json, values))


def _to_json(value: Any) -> Any:
    """Writes the types that JSON lacks as text, and the missing values NaN and NaT as null."""
    if isinstance(value, float | datetime.date) and value != value:
        return None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal | uuid.UUID):
        return str(value)
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object):
        return list(map(_to_json, value))
    if isinstance(value, dict):
        return {key: _to_json(item) for key, item in value.items()}
    return value
