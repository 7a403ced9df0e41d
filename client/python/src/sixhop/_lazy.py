"""What the framework stores share: a collection that their first write creates."""

from collections.abc import Awaitable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypedDict

from sixhop._client import AsyncClient
from sixhop._encode import Json
from sixhop._operations import UpsertMode
from sixhop._results import Metric
from sixhop.errors import AlreadyExistsError, InvalidArgumentError, NotFoundError


class Layout(TypedDict):
    """How a cluster holds a new collection. None for the default."""

    shards: int | None
    replicas: int | None


class LazyCollection:
    """A collection that may not exist yet. One that does exist keeps its own settings."""

    def __init__(self, client: AsyncClient, name: str, metric: Metric, layout: Layout) -> None:
        self._client = client
        self._collection = client.collection(name)
        self._new_metric = metric
        self._new_layout = layout

    async def close(self) -> None:
        """Closes the connection."""
        await self._client.close()

    async def _metric(self) -> Metric:
        # Not cached: an alias can move to a collection with another metric.
        with suppress(NotFoundError):
            return (await self._collection.describe()).metric
        return self._new_metric

    async def _upsert(
        self,
        dimension: int,
        ids: list[str],
        vectors: Sequence[Sequence[float] | None],
        payloads: list[Json],
        mode: UpsertMode = "upsert",
    ) -> int:
        # Neither framework promises that a write which fails has stored nothing.
        upsert = partial(
            self._collection.upsert, ids, vectors, payloads, mode=mode, atomic_per_shard=True
        )
        with suppress(NotFoundError):
            return await upsert()
        # A collection of the wrong dimension would outlive the corrected setting.
        if wrong := {len(vector) for vector in vectors if vector is not None} - {dimension}:
            raise InvalidArgumentError(
                f"the embeddings have {min(wrong)} components, but the store's dimension is "
                f"{dimension}; set dimension={min(wrong)}"
            )
        with suppress(AlreadyExistsError):  # Another writer was quicker.
            await self._client.create_collection(
                self._collection.name, dimension, self._new_metric, **self._new_layout
            )
        return await upsert()


async def or_empty[T](call: Awaitable[T], empty: T) -> T:
    """Returns the call's result, or `empty` if the collection does not exist yet."""
    with suppress(NotFoundError):
        return await call
    return empty
