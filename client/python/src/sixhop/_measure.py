"""The calls that measure searches, queries and the graph."""

from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from typing import TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sixhop._decode import decode
from sixhop._encode import Json, as_list, build, encode_filter, encode_id
from sixhop._handle import Handle
from sixhop._measurements import GeneratedQuery, GraphReport, HardnessReport, RecallReport
from sixhop._pipeline import Progress, report
from sixhop._transport import or_unlimited
from sixhop._vectors import Vectors, as_full_matrix, as_vector, to_bytes
from sixhop.errors import FailedPreconditionError, InvalidArgumentError
from sixhop.v1 import diagnostics_pb2 as pb


class WorkloadOptions(TypedDict, total=False):
    """The keywords of the calls that generate queries. GenerateQueriesRequest describes them."""

    empirical_hardness: float | None
    recall: float | None
    tolerance: float | None
    seed: int
    progress: Progress
    timeout: float | None


class MeasuringCalls(Handle):
    """These take as long as they need, unless they are given a `timeout`.

    Without `queries`, a measurement takes `sample_size` stored points, which `seed` chooses.
    """

    async def measure_recall(
        self,
        queries: Vectors | None = None,
        k: int = 10,
        filter: Json | None = None,
        *,
        target_recalls: Iterable[float] = (),
        efs: Iterable[int] = (),
        sample_size: int | None = None,
        seed: int = 0,
        timeout: float | None = None,
    ) -> RecallReport:
        """Measures recall, time and work at each target and pool, by default at a range of both."""
        request = build(
            pb.MeasureRecallRequest,
            collection=self.name,
            queries=_query_set(queries, sample_size, seed),
            k=k,
            filter=encode_filter(filter),
            target_recalls=as_list("target_recalls", target_recalls),
            efs=as_list("efs", efs),
        )
        reply = await self._transport.call(pb.MeasureRecallResponse, request, or_unlimited(timeout))
        return decode(RecallReport, reply)

    async def measure_hardness(
        self,
        queries: Vectors | None = None,
        k: int = 10,
        filter: Json | None = None,
        *,
        recall: float | None = None,
        sample_size: int | None = None,
        seed: int = 0,
        timeout: float | None = None,
    ) -> HardnessReport:
        """Says how hard each query is: by its geometry, and by the work that `recall` takes."""
        request = build(
            pb.MeasureHardnessRequest,
            collection=self.name,
            queries=_query_set(queries, sample_size, seed),
            k=k,
            filter=encode_filter(filter),
            recall=recall,
        )
        timeout = or_unlimited(timeout)
        reply = await self._transport.call(pb.MeasureHardnessResponse, request, timeout)
        return decode(HardnessReport, reply)

    async def generate_queries(
        self,
        count: int,
        relative_contrast: float | None = None,
        k: int = 10,
        **options: Unpack[WorkloadOptions],
    ) -> NDArray[np.float32]:
        """Returns `count` rows, each a query of this contrast or of an `empirical_hardness`.

        Raises FailedPreconditionError if one cannot be brought within `tolerance` of the target.
        """
        vectors: list[NDArray[np.float32]] = []
        async with aclosing(self._generate(count, relative_contrast, k, **options)) as queries:
            async for query in queries:
                if not query.reached:
                    target = relative_contrast or options.get("empirical_hardness")
                    raise _miss(len(vectors), query, target, relative_contrast is not None)
                vectors.append(query.vector)
        return np.stack(vectors)

    async def generate_workload(
        self,
        count: int,
        relative_contrast: float | None = None,
        k: int = 10,
        **options: Unpack[WorkloadOptions],
    ) -> list[GeneratedQuery]:
        """Like `generate_queries`, with measures and exact neighbours. Check each `reached`."""
        return [query async for query in self._generate(count, relative_contrast, k, **options)]

    async def _generate(
        self,
        count: int,
        relative_contrast: float | None,
        k: int,
        empirical_hardness: float | None = None,
        recall: float | None = None,
        tolerance: float | None = None,
        seed: int = 0,
        progress: Progress = False,
        timeout: float | None = None,
    ) -> AsyncGenerator[GeneratedQuery]:
        if (relative_contrast is None) == (empirical_hardness is None):
            raise InvalidArgumentError("give either relative_contrast or empirical_hardness")
        request = build(
            pb.GenerateQueriesRequest,
            collection=self.name,
            count=count,
            relative_contrast=relative_contrast,
            empirical_hardness=empirical_hardness,
            k=k,
            recall=recall,
            tolerance=tolerance,
            seed=seed,
        )
        timeout = or_unlimited(timeout)
        with report(progress, count) as advance:
            while True:
                reply = await self._transport.call(pb.GenerateQueriesResponse, request, timeout)
                for query in reply.queries:
                    yield decode(GeneratedQuery, query)
                advance(len(reply.queries))
                request.offset += len(reply.queries)
                request.count -= len(reply.queries)
                if not request.count:
                    return

    async def describe_graph(
        self,
        *,
        picture_nodes: int = 0,
        vector: ArrayLike | None = None,
        id: str | int | None = None,
        seed: int = 0,
        timeout: float | None = None,
    ) -> GraphReport:
        """Measures each layer of the graph.

        The report also draws the layers of at most `picture_nodes` nodes, with the route to
        `vector` or to the stored point `id`.
        """
        if vector is not None and id is not None:
            raise InvalidArgumentError("give vector or id, not both")
        request = build(
            pb.DescribeGraphRequest,
            collection=self.name,
            seed=seed,
            picture_nodes=picture_nodes,
            id=None if id is None else encode_id(id),
        )
        if vector is not None:
            request.vector.data = to_bytes(as_vector(vector))
        reply = await self._transport.call(pb.DescribeGraphResponse, request, or_unlimited(timeout))
        return decode(GraphReport, reply)


def _query_set(queries: Vectors | None, sample_size: int | None, seed: int) -> pb.QuerySet:
    message = build(pb.QuerySet, sample_size=sample_size, seed=seed)
    if queries is not None:
        matrix = as_full_matrix(queries)
        # The server would take no vectors for the wish to sample.
        if not matrix.size:
            raise InvalidArgumentError("queries is empty; leave it out to use stored points")
        message.dimension = matrix.shape[1]
        message.vectors.data = to_bytes(matrix)
    return message


def _miss(
    number: int, query: GeneratedQuery, target: float | None, by_contrast: bool
) -> FailedPreconditionError:
    measure, nearest = "a relative contrast", query.hardness.relative_contrast
    if not by_contrast:
        empirical = query.hardness.empirical
        measure, nearest = "an empirical hardness", empirical.share if empirical else None
    came = "" if nearest is None else f" (the nearest was {nearest:.4g})"
    return FailedPreconditionError(
        f"query {number} did not reach {measure} of {target}{came}; choose another target or a "
        "wider tolerance, or use generate_workload, which also returns the misses"
    )
