"""Fills the dataclasses that calls return from the messages' fields of the same names."""

import dataclasses
import functools
from types import NoneType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from numpy.typing import NDArray

from sixhop._vectors import decode_vector

Record = TypeVar("Record")

_hints = functools.cache(get_type_hints)


def decode(record: type[Record], *messages: Message) -> Record:
    """Follows the record's annotations: `X | None` is None where the field is not set."""
    hints = _hints(record)  # type: ignore[arg-type]
    return record(**{name: _read(messages, name, hint) for name, hint in hints.items()})


def _read(messages: tuple[Message, ...], name: str, hint: Any) -> Any:
    message = next(m for m in messages if name in m.DESCRIPTOR.fields_by_name)
    if NoneType in get_args(hint):
        if not message.HasField(name):
            return None
        hint = get_args(hint)[0]
    return _convert(getattr(message, name), hint, message.DESCRIPTOR.fields_by_name[name])


def _convert(value: Any, hint: Any, field: Any) -> Any:
    origin = get_origin(hint)
    if origin is list:
        (item_hint,) = get_args(hint)
        return [_convert(item, item_hint, field) for item in value]
    if origin is dict:
        return dict(sorted(value.items()))
    if origin in (np.ndarray, NDArray):  # The second, where NumPy makes it a `type` alias.
        return decode_vector(value) if field.message_type else np.array(value, np.float32)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return decode(hint, value)
    if field.enum_type:
        # METRIC_L2 becomes "l2". A newer server may send a value that has no name here.
        names = {item.number: item.name for item in field.enum_type.values}
        return (
            names.get(value, "unknown").removeprefix(names[0].removesuffix("UNSPECIFIED")).lower()
        )
    return shortest(value) if field.type == FieldDescriptor.TYPE_FLOAT else value


def shortest(value: float) -> float:
    """Turns a float32 into the float that was meant: 0.98, not 0.9800000190734863."""
    return float(str(np.float32(value)))
