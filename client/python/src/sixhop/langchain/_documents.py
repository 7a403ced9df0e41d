"""LangChain documents in a collection, once their texts are embedded."""

import math
import uuid
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from langchain_core.documents import Document
from langchain_core.vectorstores.utils import maximal_marginal_relevance

from sixhop._client import AsyncClient
from sixhop._encode import Json, as_list, encode_id, row_error
from sixhop._lazy import Layout, LazyCollection, or_empty
from sixhop._results import Hit, Metric, Point
from sixhop.errors import InvalidArgumentError

# From a distance to a relevance between 0 and 1.
_RELEVANCE: dict[Metric, Callable[[float], float]] = {
    "cosine": lambda distance: 1 - distance / 2,
    "l2": lambda distance: 1 / (1 + distance),
    "dot": lambda distance: (1 - math.tanh(distance / 2)) / 2,  # The product's logistic function.
}


def to_documents(texts: Iterable[str], metadatas: Iterable[Json] | None) -> list[Document]:
    contents = as_list("texts", texts)
    rows = [] if metadatas is None else as_list("metadatas", metadatas)
    if rows and len(rows) != len(contents):
        raise InvalidArgumentError(f"there are {len(contents)} texts but {len(rows)} metadatas")
    return [Document(text, metadata=rows[row] if rows else {}) for row, text in enumerate(contents)]


class Documents(LazyCollection):
    """A payload is a document's metadata, with its text under one more key."""

    def __init__(
        self, client: AsyncClient, name: str, metric: Metric, layout: Layout, content_key: str
    ) -> None:
        super().__init__(client, name, metric, layout)
        self._content_key = content_key

    def to_points(
        self, documents: list[Document], ids: Sequence[str | None] | None
    ) -> tuple[list[str], list[Json]]:
        """Returns ids and payloads. Called first, so that a mistake costs no embedding."""
        ids = [document.id for document in documents] if ids is None else as_list("ids", ids)
        if len(ids) != len(documents):
            raise InvalidArgumentError(f"there are {len(documents)} documents but {len(ids)} ids")
        payloads: list[Json] = []
        for row, document in enumerate(documents):
            if self._content_key in document.metadata:
                problem = f"metadata has the key {self._content_key!r}; choose another content_key"
                raise row_error(row, None, problem)
            payloads.append({self._content_key: document.page_content, **document.metadata})
        return [str(uuid.uuid4()) if id is None else encode_id(id) for id in ids], payloads

    async def add(self, ids: list[str], vectors: list[list[float]], payloads: list[Json]) -> None:
        await self._upsert(len(vectors[0]), ids, vectors, payloads)

    async def delete(self, ids: list[str] | None, **selection: Any) -> bool:
        await or_empty(self._collection.delete(ids, **selection), 0)
        return True

    async def get(self, ids: Sequence[str]) -> list[Document]:
        points = await or_empty(self._collection.get(ids, with_vectors=False), [])
        return [self._to_document(point) for point in points]

    async def search(
        self, vector: list[float], k: int, **options: Any
    ) -> list[tuple[Document, float]]:
        hits = await self._hits(vector, k, **options)
        return [(self._to_document(hit), hit.distance) for hit in hits]

    async def search_diverse(
        self, vector: list[float], k: int, fetch_k: int, lambda_mult: float, **options: Any
    ) -> list[Document]:
        hits = await self._hits(vector, max(k, fetch_k), with_vectors=True, **options)
        candidates: list[Any] = [hit.vector for hit in hits]
        ranks = maximal_marginal_relevance(np.asarray(vector), candidates, lambda_mult, k)
        return [self._to_document(hits[rank]) for rank in ranks]

    async def relevance(self) -> Callable[[float], float]:
        return _RELEVANCE[await self._metric()]

    async def _hits(self, vector: list[float], k: int, **options: Any) -> list[Hit]:
        result = await or_empty(self._collection.search(vector, k, **options), None)
        return result.hits if result else []

    def _to_document(self, point: Point) -> Document:
        metadata = point.payload or {}
        if not isinstance(text := metadata.pop(self._content_key, None), str):
            raise InvalidArgumentError(
                f"point {point.id!r} has no text under {self._content_key!r}; "
                f"set content_key to one of {list(metadata)}"
            )
        return Document(text, id=point.id, metadata=metadata)
