"""The calls on a server's collections as a whole."""

from __future__ import annotations

from collections.abc import Mapping

from sixhop._collection import AsyncCollection
from sixhop._encode import build, choose, refuse_unsupported
from sixhop._results import CollectionInfo, Metric, decode_collection
from sixhop._transport import AsyncioTransport, Transport
from sixhop.v1 import collection_pb2 as pb

DEFAULT_ADDRESS = "127.0.0.1:6606"
DEFAULT_TIMEOUT_SECONDS = 60.0
DEFAULT_RETRIES = 5

_METRICS = {"cosine": pb.METRIC_COSINE, "l2": pb.METRIC_L2, "dot": pb.METRIC_DOT}


class AsyncClient:
    """A Sixhop server, for one event loop at a time. It connects on the first call.

    Args:
        address: HOST:PORT.
        api_key: Sent with every request as a bearer token.
        timeout: Seconds that a request may take, retries included. None for no limit.
        retries: Further attempts, while the server is unavailable, at requests that are safe to
            repeat. The default five span about three seconds.
    """

    _transport_type: type[Transport] = AsyncioTransport

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        api_key: str | None = None,
        *,
        timeout: float | None = DEFAULT_TIMEOUT_SECONDS,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        self._transport = self._transport_type(address, api_key, timeout, retries)

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Closes the connection and cancels its calls. A later call connects again."""
        await self._transport.close()

    def collection(self, name: str) -> AsyncCollection:
        """Returns a handle on a collection or an alias, without asking whether it exists."""
        return AsyncCollection(self._transport, name)

    async def create_collection(
        self,
        name: str,
        dimension: int,
        metric: Metric,
        lsh: bool = False,
        *,
        m: int | None = None,
        ef_construction: int | None = None,
        graph_threshold: int | None = None,
        target_recall: float | None = None,
        timeout: float | None = None,
    ) -> AsyncCollection:
        """Creates an empty collection. The options' defaults need no tuning."""
        refuse_unsupported(lsh=lsh, target_recall=target_recall)
        request = build(
            pb.CreateRequest,
            name=name,
            dimension=dimension,
            metric=choose("metric", metric, _METRICS),
            options=build(
                pb.CollectionOptions,
                m=m,
                ef_construction=ef_construction,
                graph_threshold=graph_threshold,
            ),
        )
        await self._transport.call(pb.CreateResponse, request, timeout)
        return self.collection(name)

    async def list_collections(self, *, timeout: float | None = None) -> list[CollectionInfo]:
        """Describes every collection, in order of name."""
        request = pb.ListRequest()
        collections: list[CollectionInfo] = []
        while True:
            reply = await self._transport.call(pb.ListResponse, request, timeout)
            collections += map(decode_collection, reply.collections)
            if not reply.next_after:
                return collections
            request.after = reply.next_after

    async def drop_collection(self, name: str, *, timeout: float | None = None) -> None:
        """Deletes a collection, its points and its aliases."""
        await self._transport.call(pb.DropResponse, build(pb.DropRequest, name=name), timeout)

    async def update_aliases(
        self, aliases: Mapping[str, str | None], *, timeout: float | None = None
    ) -> None:
        """Points each alias at a collection, or removes it with None: all of them, or none."""
        changes = [build(pb.AliasChange, alias=key, collection=to) for key, to in aliases.items()]
        request = pb.UpdateAliasesRequest(changes=changes)
        await self._transport.call(pb.UpdateAliasesResponse, request, timeout)
