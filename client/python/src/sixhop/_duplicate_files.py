"""Pairs and groups of duplicates as JSON Lines or CSV, in the layout of `sixhop duplicates`."""

import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from sixhop._decode import shortest
from sixhop._encode import choose
from sixhop._files import File
from sixhop.errors import InvalidArgumentError
from sixhop.v1 import duplicates_pb2 as pb

type FileFormat = Literal["jsonl", "csv"]

_PAIR_COLUMNS = ("first_id", "second_id", "distance")
# A spreadsheet would run such a cell as a formula.
_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)[-+=@\t\r]", re.ASCII)
# The csv module would leave ";" and tabs bare. A spreadsheet that splits there starts a new cell.
_NEEDS_QUOTES = re.compile('[,;"\t\r\n]')

_dump = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class JsonLines:
    def __init__(self, groups: bool, two_sided: bool) -> None:
        self._sides = ("ids", "other_ids") if two_sided else ("ids",)

    def header(self) -> bytes:
        return b""

    def encode(self, reply: pb.FindDuplicatesResponse) -> bytes:
        pairs = (dict(zip(_PAIR_COLUMNS, pair, strict=True)) for pair in _pairs(reply))
        groups = ({side: list(getattr(one, side)) for side in self._sides} for one in reply.groups)
        return "".join(f"{_dump(line)}\n" for line in itertools.chain(pairs, groups)).encode()


class Csv:
    def __init__(self, groups: bool, two_sided: bool) -> None:
        group_columns = ("group", "id", "other_id") if two_sided else ("group", "id")
        self._columns = group_columns if groups else _PAIR_COLUMNS
        self._numbers = itertools.count()

    def header(self) -> bytes:
        return _csv([self._columns])

    def encode(self, reply: pb.FindDuplicatesResponse) -> bytes:
        rows: list[Sequence[object]] = [(_cell(a), _cell(b), far) for a, b, far in _pairs(reply)]
        for group, number in zip(reply.groups, self._numbers, strict=False):
            rows += [(number, _cell(id), "")[: len(self._columns)] for id in group.ids]
            rows += [(number, "", _cell(id)) for id in group.other_ids]
        return _csv(rows)


_ENCODERS: dict[str, type[JsonLines | Csv]] = {"jsonl": JsonLines, "csv": Csv}
_EXTENSIONS: dict[str, FileFormat] = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv"}


def choose_encoder(
    file: File, format: FileFormat | None, groups: bool, two_sided: bool
) -> JsonLines | Csv:
    if format is None and isinstance(file, str | os.PathLike):
        format = _EXTENSIONS.get(Path(file).suffix.lower())
    if format is None:
        raise InvalidArgumentError("the file's name ends in neither .jsonl nor .csv; give format")
    return choose("format", format, _ENCODERS)(groups, two_sided)


def _pairs(reply: pb.FindDuplicatesResponse) -> Iterator[tuple[str, str, float]]:
    pairs = reply.pairs
    return zip(pairs.first_ids, pairs.second_ids, map(shortest, pairs.distances), strict=True)


def _cell(id: str) -> str:
    text = f"'{id}" if _FORMULA.match(id) else id
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _csv(rows: Iterable[Sequence[object]]) -> bytes:
    return "".join(",".join(map(str, row)) + "\r\n" for row in rows).encode()
