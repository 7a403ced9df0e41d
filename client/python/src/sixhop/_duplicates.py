"""The calls that find near-duplicates."""

import warnings
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Literal, Protocol, TypedDict, Unpack

from sixhop._decode import decode
from sixhop._duplicate_files import FileFormat, choose_encoder
from sixhop._encode import Json, build, choose, encode_filter
from sixhop._files import File, writing
from sixhop._handle import Handle
from sixhop._pipeline import flatten, report
from sixhop.v1 import duplicates_pb2 as pb

type Route = Literal["hash", "graph", "scan"]

_ROUTES = {"hash": pb.JOIN_ROUTE_HASH, "graph": pb.JOIN_ROUTE_GRAPH, "scan": pb.JOIN_ROUTE_SCAN}


@dataclass(frozen=True)
class DuplicateGroup:
    """Points that chains of pairs connect. `other_ids` are those in the `other` collection."""

    ids: list[str]
    other_ids: list[str]


@dataclass(frozen=True)
class JoinProgress:
    """How far a search for duplicates has come. duplicates.proto describes the fields."""

    done: float
    route: str  # "hash", "graph" or "scan", and "unspecified" until it is chosen.
    bands: int
    band_bits: int
    vector_count: int
    candidate_count: int
    exact_distance_count: int
    pair_count: int
    group_count: int
    folded_count: int
    seconds: float


class Named(Protocol):
    name: str


class JoinOptions(TypedDict, total=False):
    """The keywords of the calls that find duplicates.

    Attributes:
        other, other_filter: Pairs each point with those of another collection, or of this one
            under another filter.
        target_recall: The share of the true pairs to find, by default 0.99.
        max_listed_copies: The largest set of equal vectors whose pairs are all listed.
        route: Forces a route.
        progress: True for a tqdm bar, or a function that takes each JoinProgress.
        timeout: Seconds for the whole call. By default it has no limit.
    """

    other: str | Named | None
    other_filter: Json | None
    target_recall: float | None
    max_listed_copies: int | None
    route: Route | None
    progress: bool | Callable[[JoinProgress], object]
    timeout: float | None


class DuplicateCalls(Handle):
    """Closing or dropping one of these iterators cancels the server's work."""

    def find_duplicates(
        self, max_distance: float, filter: Json | None = None, **options: Unpack[JoinOptions]
    ) -> AsyncGenerator[tuple[str, str, float]]:
        """Yields each pair of points within `max_distance` once, as (id, id, distance)."""
        return flatten(self._pairs_by_reply(max_distance, filter, **options))

    async def _pairs_by_reply(
        self, max_distance: float, filter: Json | None = None, **options: Unpack[JoinOptions]
    ) -> AsyncGenerator[Iterable[tuple[str, str, float]]]:
        async with aclosing(self._join(max_distance, filter, False, **options)) as replies:
            async for reply in replies:
                pairs = reply.pairs
                yield zip(pairs.first_ids, pairs.second_ids, pairs.distances, strict=True)

    async def find_duplicate_groups(
        self, max_distance: float, filter: Json | None = None, **options: Unpack[JoinOptions]
    ) -> AsyncGenerator[DuplicateGroup]:
        """Yields the sets of points that chains of such pairs connect, the largest first."""
        async with aclosing(self._join(max_distance, filter, True, **options)) as replies:
            async for reply in replies:
                for group in reply.groups:
                    yield DuplicateGroup(list(group.ids), list(group.other_ids))

    async def write_duplicates(
        self,
        file: File,
        max_distance: float,
        filter: Json | None = None,
        *,
        groups: bool = False,
        format: FileFormat | None = None,
        **options: Unpack[JoinOptions],
    ) -> JoinProgress:
        """Writes the pairs or the groups as "jsonl" or "csv", and returns the totals.

        `file` is a path, which is replaced only by a whole result, or a binary file. The format
        defaults to the path's extension.
        """
        encoder = choose_encoder(file, format, groups, options.get("other") is not None)
        replies = self._join(max_distance, filter, groups, **options)
        async with writing(self._transport, file) as stream, aclosing(replies):
            stream.write(encoder.header())
            async for reply in replies:
                await self._transport.offload(stream.write, encoder.encode(reply))
        return decode(JoinProgress, reply.progress)

    async def _join(
        self,
        max_distance: float,
        filter: Json | None,
        groups: bool,
        other: str | Named | None = None,
        other_filter: Json | None = None,
        target_recall: float | None = None,
        max_listed_copies: int | None = None,
        route: Route | None = None,
        progress: bool | Callable[[JoinProgress], object] = False,
        timeout: float | None = None,
    ) -> AsyncGenerator[pb.FindDuplicatesResponse]:
        """Yields the server's replies, with every group whole."""
        request = build(
            pb.FindDuplicatesRequest,
            collection=self.name,
            max_distance=max_distance,
            filter=encode_filter(filter),
            other_collection=getattr(other, "name", other),
            other_filter=encode_filter(other_filter),
            target_recall=target_recall,
            groups=bool(groups),
            max_listed_copies=max_listed_copies,
            route=None if route is None else choose("route", route, _ROUTES),
        )
        replies = self._transport.download(pb.FindDuplicatesResponse, request, timeout)
        unfinished = pb.DuplicateGroup()
        last = pb.JoinProgress()
        async with aclosing(replies):
            with report(progress is True, 100, "%") as advance:
                async for reply in replies:
                    advance(int(100 * reply.progress.done) - int(100 * last.done))
                    last = reply.progress
                    if callable(progress):
                        progress(decode(JoinProgress, last))
                    _carry_over(unfinished, reply)
                    yield reply
        if last.folded_count and not groups:
            warnings.warn(
                f"{last.folded_count} points lie in large sets of equal vectors, whose pairs are "
                "not all listed; ask for groups, or raise max_listed_copies",
                stacklevel=1,
            )


def _carry_over(unfinished: pb.DuplicateGroup, reply: pb.FindDuplicatesResponse) -> None:
    """Keeps the parts of a group that spans replies in `unfinished`, and puts it in the last."""
    groups = reply.groups
    if unfinished.continues and groups and not groups[0].continues:
        unfinished.MergeFrom(groups[0])
        groups[0].CopyFrom(unfinished)
        groups[0].continues = False
        unfinished.Clear()
    if groups and groups[-1].continues:
        unfinished.MergeFrom(groups[-1])
        del groups[-1]
