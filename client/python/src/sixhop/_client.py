"""The calls on a server as a whole."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sixhop import _admin, _sketch
from sixhop._cluster import ClusterCalls
from sixhop._collection import AsyncCollection, encode_settings
from sixhop._decode import decode
from sixhop._encode import build, choose
from sixhop._endpoint import Addresses, Endpoint, Tls
from sixhop._files import File
from sixhop._pipeline import Progress
from sixhop._results import CollectionInfo, Memory, Metric, decode_collection
from sixhop._transport import Transport
from sixhop._waiting import AsyncioTransport
from sixhop.v1 import admin_pb2
from sixhop.v1 import collection_pb2 as pb

DEFAULT_ADDRESS = "127.0.0.1:6606"
DEFAULT_TIMEOUT_SECONDS = 60.0
DEFAULT_RETRIES = 5

_METRICS = {"cosine": pb.METRIC_COSINE, "l2": pb.METRIC_L2, "dot": pb.METRIC_DOT}


class AsyncClient(ClusterCalls):
    """A Sixhop server or cluster, for one event loop at a time. It connects on the first call.

    Args:
        address: HOST:PORT. For a cluster, several in a list or with commas between: calls go to
            one, and on to the next when it is down or has stopped answering.
        api_key: Sent with every request as a bearer token. Without `tls` it travels in the clear.
        tls: True for a server with a certificate from a public authority, or else a Tls.
        timeout: Seconds that a request may take, retries included. None for no limit.
        retries: Further attempts, while the server is busy, or while it is unavailable and the
            request is safe to repeat. The default five span about three seconds. With any but 0,
            a write to a cluster is repeated for about 20 s, and applied once.
    """

    _transport_type: type[Transport] = AsyncioTransport

    def __init__(
        self,
        address: Addresses = DEFAULT_ADDRESS,
        api_key: str | None = None,
        *,
        tls: Tls | bool = False,
        timeout: float | None = DEFAULT_TIMEOUT_SECONDS,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        self._transport = self._transport_type(Endpoint(address, api_key, tls), timeout, retries)

    async def __aenter__(self) -> Self:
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
        target_recall: float | None = None,
        memory: Memory | None = None,
        m: int | None = None,
        ef_construction: int | None = None,
        graph_threshold: int | None = None,
        shards: int | None = None,
        replicas: int | None = None,
        timeout: float | None = None,
    ) -> AsyncCollection:
        """Creates an empty collection. The options' defaults need no tuning."""
        request = build(
            pb.CreateRequest,
            name=name,
            dimension=dimension,
            metric=choose("metric", metric, _METRICS),
            options=encode_settings(
                lsh,
                memory,
                target_recall=target_recall,
                m=m,
                ef_construction=ef_construction,
                graph_threshold=graph_threshold,
                shards=shards,
                replicas=replicas,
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

    async def restore(
        self,
        name: str,
        file: File,
        *,
        shards: int | None = None,
        replicas: int | None = None,
        progress: Progress = False,
        timeout: float | None = None,
    ) -> AsyncCollection:
        """Makes a new collection, whole or not at all, from a backup's path or binary file.

        In a cluster, `shards` and `replicas` default to those of the collection that was backed up.
        `progress` counts bytes. There is no deadline unless `timeout` is given.
        """
        first = build(admin_pb2.RestoreRequest, collection=name, shards=shards, replicas=replicas)
        await _admin.restore(self._transport, first, file, progress, timeout)
        return self.collection(name)

    async def server_info(self, *, timeout: float | None = None) -> _admin.ServerInfo:
        """Returns the server's version, and how full its disk and its buffers are."""
        request = admin_pb2.GetServerInfoRequest()
        reply = await self._transport.call(admin_pb2.GetServerInfoResponse, request, timeout)
        return decode(_admin.ServerInfo, reply)

    async def sketch(
        self,
        vectors: _sketch.Sketchable,
        bits: int,
        seed: int = 0,
        *,
        progress: Progress = False,
        timeout: float | None = None,
    ) -> NDArray[np.uint8]:
        """Hashes each row to the signs of `bits` random projections, packed as by `numpy.packbits`.

        `vectors` is a matrix, a sparse one of SciPy, or a list of {index: value} dicts. The same
        vector and seed give the same bits in every form, on every machine and in every release.
        """
        return await _sketch.sketch(self._transport, vectors, bits, seed, progress, timeout)
