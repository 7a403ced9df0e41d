"""Turns ids, JSON values and settings into fields of messages, or says what is wrong with them."""

import json
import operator
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

from sixhop.errors import InvalidArgumentError

type Ids = Iterable[str | int]
type Json = Mapping[str, Any]
type Sizes = NDArray[np.int64]

# The server's limits. Checking them here keeps a split write from stopping half-way.
MAX_ID_BYTES = 512
MAX_PAYLOAD_BYTES = 1 << 20

quote = reprlib.Repr(maxstring=80, maxother=80).repr


def build[M: Message](message: type[M], **fields: Any) -> M:
    """Makes a message. A field that is None stays unset."""
    try:
        return message(**fields)
    except (TypeError, ValueError, OverflowError) as failure:
        if len(fields) == 1:
            ((name, value),) = fields.items()
            raise InvalidArgumentError(f"{name} cannot be {quote(value)}: {failure}") from None
    # Protobuf does not say which field it refused.
    for name, value in fields.items():
        build(message, **{name: value})
    return message(**fields)


def choose[T](field: str, name: str, choices: Mapping[str, T]) -> T:
    """Looks a setting's name up."""
    if not isinstance(name, str) or name not in choices:
        raise InvalidArgumentError(f"{field} is {quote(name)}; use one of {', '.join(choices)}")
    return choices[name]


def as_list(field: str, values: Iterable[Any]) -> list[Any]:
    """Reads one value a row. Strings and mappings can be iterated too, but never on purpose."""
    if hasattr(values, "columns"):  # Iterating over a table yields its columns or their names.
        raise InvalidArgumentError(f"{field} is a table; pass one column, or use upsert_table")
    for method in ("tolist", "to_pylist"):  # NumPy and pandas, then Arrow.
        if hasattr(values, method):
            values = getattr(values, method)()
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InvalidArgumentError(f"{field} is {quote(values)}; pass a list, with one item a row")
    return list(values)


def encode_id(value: object) -> str:
    """Takes a string, or an integer for its decimal text."""
    if isinstance(value, str):
        return value
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return str(operator.index(value))
    raise InvalidArgumentError(f"id is {quote(value)}; use a string or an integer")


def encode_ids(values: Ids) -> tuple[list[str], Sizes]:
    """Returns the ids and their sizes in bytes."""
    ids = as_list("ids", values)
    if set(map(type, ids)) - {str}:
        for row, value in enumerate(ids):
            try:
                ids[row] = encode_id(value)
            except InvalidArgumentError as error:
                raise InvalidArgumentError(f"row {row}: {error}") from None
    return ids, _measure("id", ids, 1, MAX_ID_BYTES)


def encode_payloads(values: Iterable[Json | None], ids: list[str]) -> tuple[list[str], Sizes]:
    """Returns the payloads as JSON text, empty for none, and their sizes in bytes."""
    payloads = as_list("payloads", values)
    if len(payloads) != len(ids):
        raise InvalidArgumentError(f"there are {len(ids)} ids but {len(payloads)} payloads")
    for row, value in enumerate(payloads):
        try:
            payloads[row] = encode_json("payload", value)
        except InvalidArgumentError as error:
            raise row_error(row, ids, str(error)) from None
    return payloads, _measure("payload", payloads, 0, MAX_PAYLOAD_BYTES)


def encode_json(field: str, value: Json | None) -> str:
    """Returns a JSON object as text, or an empty string for None."""
    if value is None:
        return ""
    if not isinstance(value, (dict, Mapping)):
        raise InvalidArgumentError(f"{field} is {quote(value)}; use a dict")
    try:
        return _dump(value)
    except (TypeError, ValueError, RecursionError) as failure:
        problem = str(failure)
    if "Out of range float" in problem:
        problem = "it holds NaN or infinity, which JSON lacks; use None or a finite number"
    key = next((key for key in value if not _is_json({key: value[key]})), None)
    raise InvalidArgumentError(f"{field}[{quote(key)}] is not JSON: {problem}")


def encode_filter(value: Json | None) -> str:
    """Like encode_json. Refuses a number under `$id`, which `$nin` would let match every point."""
    text = encode_json("filter", value)
    if '"$id"' in text:
        try:
            _refuse_numeric_ids(json.loads(text), under_id=False)
        except RecursionError:  # The encoders go deeper than Python's own calls can.
            raise InvalidArgumentError("filter is nested too deeply; flatten it") from None
    return text


def _refuse_numeric_ids(value: object, under_id: bool) -> None:
    if isinstance(value, dict):
        for key, member in value.items():
            _refuse_numeric_ids(member, under_id or key == "$id")
    elif isinstance(value, list):
        for item in value:
            _refuse_numeric_ids(item, under_id)
    elif under_id and type(value) in (int, float):
        raise InvalidArgumentError(f'filter["$id"] has the number {value}; ids are text: "{value}"')


def row_error(row: int, ids: list[str] | None, problem: str) -> InvalidArgumentError:
    """Names a row as the server does."""
    place = f"row {row}" if ids is None else f"row {row} (id {quote(ids[row])})"
    return InvalidArgumentError(f"{place}: {problem}")


def _measure(field: str, texts: list[str], low: int, high: int) -> Sizes:
    try:
        sizes = list(map(len, map(str.encode, texts)))
    except UnicodeEncodeError as failure:
        problem = f"{field} holds a lone surrogate, so it is not valid Unicode"
        raise row_error(texts.index(failure.object), None, problem) from None
    if sizes and (min(sizes) < low or max(sizes) > high):
        row = next(row for row, size in enumerate(sizes) if not low <= size <= high)
        raise row_error(row, None, f"{field} has {sizes[row]} bytes; use {low} to {high}")
    return np.array(sizes, np.int64)


def _is_json(value: object) -> bool:
    try:
        _dump(value)
    except TypeError, ValueError, RecursionError:
        return False
    return True


def _to_builtin(value: object) -> object:
    # Not the other kinds: a datetime64 would turn into a bare count of nanoseconds.
    if isinstance(value, np.generic | np.ndarray) and value.dtype.kind in "biufUO":
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"it holds a {type(value).__name__}; use a string, number, bool, list or dict")


def _dump(value: object) -> str:
    # msgspec is several times faster than json, but writes NaN as null, and dates and bytes as
    # strings. So its text counts only if it reads back as the value, and json judges the rest.
    try:
        data = msgspec.json.encode(value)
        if msgspec.json.decode(data) == value:
            return data.decode()
    except TypeError, ValueError, msgspec.MsgspecError:
        pass
    return _dump_strictly(value)


_dump_strictly = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_to_builtin
).encode
