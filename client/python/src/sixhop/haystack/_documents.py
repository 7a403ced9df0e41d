"""The operations of a Haystack document store, written once for both ways of waiting."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

from haystack.dataclasses import Document
from haystack.document_stores.errors import DuplicateDocumentError
from haystack.document_stores.types import DuplicatePolicy

from sixhop._client import AsyncClient
from sixhop._lazy import Layout, LazyCollection, or_empty
from sixhop._operations import UpsertMode
from sixhop._results import Metric
from sixhop.errors import AlreadyExistsError, InvalidArgumentError, NotFoundError
from sixhop.haystack._filters import translate
from sixhop.haystack._payload import to_document, to_patch, to_payload

Filters = dict[str, Any]

_MODES: dict[DuplicatePolicy, UpsertMode] = {
    DuplicatePolicy.NONE: "insert_only",
    DuplicatePolicy.FAIL: "insert_only",
    DuplicatePolicy.SKIP: "skip_existing",
    DuplicatePolicy.OVERWRITE: "upsert",
}
# Haystack's scores are larger for nearer documents.
_SCORES: dict[Metric, Callable[[float], float]] = {
    "cosine": lambda distance: 1 - distance,
    "l2": lambda distance: -distance,
    "dot": lambda distance: -distance,
}
_TYPE_NAMES = {bool: "boolean", int: "int", float: "float"}


class Documents(LazyCollection):
    def __init__(
        self, client: AsyncClient, name: str, metric: Metric, layout: Layout, dimension: int
    ) -> None:
        super().__init__(client, name, metric, layout)
        self._dimension = dimension

    async def write_documents(
        self, documents: list[Document], policy: DuplicatePolicy = DuplicatePolicy.NONE
    ) -> int:
        """Returns how many it wrote. Without a policy, an id that exists is an error."""
        if not isinstance(documents, list) or not all(isinstance(d, Document) for d in documents):
            raise InvalidArgumentError("documents must be a list of Document")
        mode = _MODES[DuplicatePolicy(policy)]
        if mode != "upsert":
            # Haystack treats a repeated id as one that exists, where Sixhop lets the last win.
            first: dict[str, Document] = {}
            for document in documents:
                if document.id in first and mode == "insert_only":
                    raise DuplicateDocumentError(f"the id {document.id!r} is repeated")
                first.setdefault(document.id, document)
            documents = list(first.values())
        ids = [document.id for document in documents]
        vectors = [document.embedding for document in documents]
        payloads = [to_payload(document) for document in documents]
        try:
            written = await self._upsert(self._dimension, ids, vectors, payloads, mode)
        except AlreadyExistsError as error:
            raise DuplicateDocumentError(str(error)) from error
        return len(documents) if mode == "upsert" else written

    async def delete_documents(self, document_ids: list[str]) -> None:
        """Deletes by id, and passes over missing ones."""
        await or_empty(self._collection.delete(document_ids), 0)

    async def delete_all_documents(self) -> None:
        """Deletes every document, and keeps the collection."""
        await or_empty(self._collection.delete(all=True), 0)

    async def delete_by_filter(self, filters: Filters) -> int:
        """Returns how many it deleted. Empty filters are refused."""
        return await or_empty(self._collection.delete(filter=translate(filters) or {}), 0)

    async def update_by_filter(self, filters: Filters, meta: dict[str, Any]) -> int:
        """Merges `meta` into the matches' metadata, where None removes a key. Returns how many."""
        update = self._collection.update_payload(to_patch(meta), filter=translate(filters) or {})
        return await or_empty(update, 0)

    async def count_documents(self) -> int:
        """Counts every document."""
        return await self.count_documents_by_filter({})

    async def count_documents_by_filter(self, filters: Filters) -> int:
        """Counts the matching documents."""
        return await or_empty(self._collection.count(translate(filters)), 0)

    async def filter_documents(self, filters: Filters | None = None) -> list[Document]:
        """Returns the matching documents, in order of id."""
        return [document async for document in self._scan(filters, with_vectors=True)]

    async def embedding_retrieval(
        self,
        query_embedding: list[float],
        filters: Filters | None = None,
        top_k: int = 10,
        return_embedding: bool = False,
    ) -> list[Document]:
        """Returns the nearest matching documents, with scores."""
        search = self._collection.search(
            query_embedding, top_k, translate(filters), with_vectors=return_embedding
        )
        if not (hits := await or_empty(search, None)):
            return []
        score = _SCORES[await self._metric()]
        return [to_document(hit, score(hit.distance)) for hit in hits]

    async def count_unique_metadata_by_filter(
        self, filters: Filters, metadata_fields: list[str]
    ) -> dict[str, int]:
        """Counts each field's distinct values, by reading the matching documents."""
        values = await self._distinct(filters, metadata_fields)
        return {field.removeprefix("meta."): len(values[field]) for field in metadata_fields}

    async def get_metadata_fields_info(self) -> dict[str, dict[str, str]]:
        """Returns each metadata key's type, by reading every document."""
        return {
            key: {"type": _TYPE_NAMES.get(type(value), "keyword")}
            async for document in self._scan(None)
            for key, value in document.meta.items()
            if value is not None
        }

    async def get_metadata_field_min_max(self, metadata_field: str) -> dict[str, Any]:
        """Returns the extremes of a field's numbers, or else its strings, by reading everything."""
        values = (await self._distinct(None, [metadata_field]))[metadata_field]
        numbers = [value for value in values if isinstance(value, int | float)]
        ordered: list[Any] = numbers or [value for value in values if isinstance(value, str)]
        return {"min": min(ordered, default=None), "max": max(ordered, default=None)}

    async def get_metadata_field_unique_values(
        self,
        metadata_field: str,
        search_term: str | None = None,
        from_: int = 0,
        size: int = 10,
        filters: Filters | None = None,
    ) -> tuple[list[Any], int]:
        """Returns a page of a field's distinct values and their number, by reading the matches."""
        values = (await self._distinct(filters, [metadata_field]))[metadata_field]
        term = (search_term or "").casefold()
        found = sorted((value for value in values if term in str(value).casefold()), key=str)
        return found[from_ : from_ + size], len(found)

    async def _distinct(self, filters: Filters | None, fields: list[str]) -> dict[str, list[Any]]:
        # Keyed by JSON text, which tells 1, 1.0 and True apart and works for lists.
        seen: dict[str, dict[str, Any]] = {field: {} for field in fields}
        async for document in self._scan(filters):
            for field, values in seen.items():
                if (value := document.meta.get(field.removeprefix("meta."))) is not None:
                    values[json.dumps(value, sort_keys=True)] = value
        return {field: list(values.values()) for field, values in seen.items()}

    async def _scan(
        self, filters: Filters | None, with_vectors: bool = False
    ) -> AsyncIterator[Document]:
        points = self._collection.scroll(translate(filters), with_vectors=with_vectors)
        with suppress(NotFoundError):
            async for point in points:
                yield to_document(point)
