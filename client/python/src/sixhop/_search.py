"""The options that every kind of search shares."""

from typing import TypedDict

from sixhop._encode import Json, build, encode_filter
from sixhop._vectors import format_of
from sixhop.v1 import search_pb2

# The most that the server allows. Unlike a stock client, this one reads replies of any size.
MAX_REPLY_BYTES = 1 << 30


class SearchOptions(TypedDict, total=False):
    """The keywords of `Collection.search` after `filter`."""

    max_distance: float | None
    target_recall: float | None
    ef: int | None
    exact: bool
    with_payload: bool
    diagnostics: bool
    with_vectors: bool
    allow_partial: bool


def encode_options(
    k: int,
    filter: Json | None,
    max_distance: float | None = None,
    target_recall: float | None = None,
    ef: int | None = None,
    exact: bool = False,
    with_payload: bool = True,
    diagnostics: bool = False,
    with_vectors: bool = False,
    allow_partial: bool = False,
) -> search_pb2.SearchOptions:
    options = build(
        search_pb2.SearchOptions,
        k=k,
        filter=encode_filter(filter),
        max_distance=max_distance,
        target_recall=target_recall,
        ef=ef,
        max_reply_bytes=MAX_REPLY_BYTES,
    )
    # Setting a field to its default would cost every search time.
    if exact:
        options.exact = True
    if not with_payload:
        options.omit_payload = True
    if with_vectors:
        options.vectors = format_of(True)
    if diagnostics:
        options.diagnostics = True
    if allow_partial:
        options.allow_partial = True
    return options
