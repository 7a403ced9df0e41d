"""The pipeline component that searches a SixhopDocumentStore."""

from typing import Any, Self

from haystack import Document, component, default_from_dict, default_to_dict
from haystack.document_stores.types import FilterPolicy, apply_filter_policy

from sixhop.haystack._store import SixhopDocumentStore


@component
class SixhopEmbeddingRetriever:
    """Finds the documents nearest to a query's embedding.

    A score is the cosine, the dot product, or minus the Euclidean distance: larger is nearer.

    Args:
        document_store: The store to search.
        filters, top_k, return_embedding: The defaults of `run`.
        filter_policy: Whether the filters of `run` replace these or are merged with them.
    """

    # A saved pipeline names the class by its module.
    __module__ = "sixhop.haystack"

    def __init__(
        self,
        document_store: SixhopDocumentStore,
        filters: dict[str, Any] | None = None,
        top_k: int = 10,
        return_embedding: bool = False,
        filter_policy: FilterPolicy | str = FilterPolicy.REPLACE,
    ) -> None:
        self.document_store = document_store
        self.filters = filters
        self.top_k = top_k
        self.return_embedding = return_embedding
        self.filter_policy = FilterPolicy(filter_policy)

    def to_dict(self) -> dict[str, Any]:
        return default_to_dict(
            self,
            document_store=self.document_store,
            filters=self.filters,
            top_k=self.top_k,
            return_embedding=self.return_embedding,
            filter_policy=self.filter_policy.value,
        )

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return default_from_dict(cls, data)

    @component.output_types(documents=list[Document])
    def run(
        self,
        query_embedding: list[float],
        filters: dict[str, Any] | None = None,
        top_k: int | None = None,
        return_embedding: bool | None = None,
    ) -> dict[str, list[Document]]:
        options = self._options(filters, top_k, return_embedding)
        return {"documents": self.document_store.embedding_retrieval(query_embedding, *options)}

    @component.output_types(documents=list[Document])
    async def run_async(
        self,
        query_embedding: list[float],
        filters: dict[str, Any] | None = None,
        top_k: int | None = None,
        return_embedding: bool | None = None,
    ) -> dict[str, list[Document]]:
        options = self._options(filters, top_k, return_embedding)
        documents = await self.document_store.embedding_retrieval_async(query_embedding, *options)
        return {"documents": documents}

    def _options(
        self, filters: dict[str, Any] | None, top_k: int | None, return_embedding: bool | None
    ) -> tuple[dict[str, Any] | None, int, bool]:
        return (
            apply_filter_policy(self.filter_policy, self.filters, filters),
            self.top_k if top_k is None else top_k,
            self.return_embedding if return_embedding is None else return_embedding,
        )
