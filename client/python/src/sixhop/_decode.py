"""Fills the dataclasses that calls return from the messages' fields of the same names."""

import dataclasses
import functools
from collections.abc import Callable
from operator import attrgetter
from types import NoneType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from numpy.typing import NDArray

from sixhop._vectors import decode_vector

type Read = Callable[[Any], Any]


def decode[Record](record: type[Record], *messages: Message) -> Record:
    """Follows the record's annotations: `X | None` is None where the field is not set."""
    readers = _readers(record, *map(type, messages))  # type: ignore[arg-type]
    return record(**{name: read(messages[place]) for name, place, read in readers})


@functools.cache  # Reading the annotations takes longer than a call does.
def _readers(record: type, *kinds: type[Message]) -> list[tuple[str, int, Read]]:
    """For each field of the record: its name, which message has it, and how to read that."""
    fields = [kind.DESCRIPTOR.fields_by_name for kind in kinds]
    readers = []
    for name, hint in get_type_hints(record).items():
        place = next(place for place, own in enumerate(fields) if name in own)
        readers.append((name, place, _reader(hint, fields[place][name])))
    return readers


def _reader(hint: Any, field: Any) -> Read:
    name = field.name
    if NoneType in get_args(hint):
        read = _reader(get_args(hint)[0], field)
        return lambda message: read(message) if message.HasField(name) else None
    if convert := _converter(hint, field):
        return lambda message: convert(getattr(message, name))
    return attrgetter(name)


def _converter(hint: Any, field: Any) -> Read | None:
    """None where the field's value will do."""
    origin = get_origin(hint)
    if origin is list:
        convert = _converter(get_args(hint)[0], field)
        return (lambda items: list(map(convert, items))) if convert else list
    if origin is dict:
        return lambda mapping: dict(sorted(mapping.items()))
    if origin is NDArray:
        return decode_vector if field.message_type else lambda items: np.array(items, np.float32)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return functools.partial(decode, hint)
    if enum := field.enum_type:
        # METRIC_L2 becomes "l2". A newer server may send a value that has no name here.
        prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
        names = {item.number: item.name.removeprefix(prefix).lower() for item in enum.values}
        return lambda number: names.get(number, "unknown")
    return shortest if field.type == FieldDescriptor.TYPE_FLOAT else None


def shortest(value: float) -> float:
    """Turns a float32 into the float that was meant: 0.98, not 0.9800000190734863."""
    return float(str(np.float32(value)))
