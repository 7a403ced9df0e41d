"""LangChain's VectorStore interface. Each pair of methods differs only in how it waits."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, override

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import VectorStore
from pydantic import SecretStr

from sixhop._blocking import BlockingCore
from sixhop._client import DEFAULT_ADDRESS, DEFAULT_TIMEOUT_SECONDS, AsyncClient
from sixhop._endpoint import Addresses, Tls
from sixhop._lazy import Layout
from sixhop._results import Metric
from sixhop._waiting import run
from sixhop.langchain._documents import Documents, to_documents


class SixhopVectorStore(VectorStore):
    """Documents in a Sixhop collection, which the first write creates if it is missing.

    Searches take the keywords of `Collection.search`, such as `filter`, which names metadata keys.
    A score is a distance, so smaller is nearer. A relevance score is from 0 to 1, larger nearer.

    Args:
        embedding: The model that embeds texts and queries.
        collection: The name of a collection or an alias.
        metric: The metric, if the collection has to be created.
        shards, replicas: Likewise, in a cluster.
        content_key: The payload key that holds a document's text.
        address, api_key, tls, timeout: As for `Client`.
    """

    def __init__(
        self,
        embedding: Embeddings,
        collection: str = "langchain",
        *,
        metric: Metric = "cosine",
        shards: int | None = None,
        replicas: int | None = None,
        content_key: str = "page_content",
        address: Addresses = DEFAULT_ADDRESS,
        api_key: str | SecretStr | None = None,
        tls: Tls | bool = False,
        timeout: float | None = DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        self._embedding = embedding
        key = api_key.get_secret_value() if isinstance(api_key, SecretStr) else api_key
        layout = Layout(shards=shards, replicas=replicas)
        self._blocking, self._asyncio = (
            Documents(
                client(address, key, tls=tls, timeout=timeout),
                collection,
                metric,
                layout,
                content_key,
            )
            for client in (BlockingCore, AsyncClient)
        )

    @property
    @override
    def embeddings(self) -> Embeddings:
        return self._embedding

    @classmethod
    @override
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **kwargs: Any,
    ) -> Self:
        """Makes a store with the constructor's keywords, and adds the texts."""
        store = cls(embedding, **kwargs)
        store.add_texts(texts, metadatas, ids=ids)
        return store

    # The inherited pair silently drops the texts of a generator, and those beyond the last id.
    @override
    def add_texts(
        self, texts: Iterable[str], metadatas: list[dict[str, Any]] | None = None, **kwargs: Any
    ) -> list[str]:
        return self.add_documents(to_documents(texts, metadatas), **kwargs)

    @override
    async def aadd_texts(
        self, texts: Iterable[str], metadatas: list[dict[str, Any]] | None = None, **kwargs: Any
    ) -> list[str]:
        return await self.aadd_documents(to_documents(texts, metadatas), **kwargs)

    @override
    def add_documents(self, documents: list[Document], **kwargs: Any) -> list[str]:
        """Stores the documents under `ids`, their own ids or new ones, and returns the ids."""
        ids, payloads = self._blocking.to_points(documents, kwargs.get("ids"))
        if texts := [document.page_content for document in documents]:
            run(self._blocking.add(ids, self._embedding.embed_documents(texts), payloads))
        return ids

    @override
    async def aadd_documents(self, documents: list[Document], **kwargs: Any) -> list[str]:
        ids, payloads = self._asyncio.to_points(documents, kwargs.get("ids"))
        if texts := [document.page_content for document in documents]:
            await self._asyncio.add(ids, await self._embedding.aembed_documents(texts), payloads)
        return ids

    @override
    def delete(self, ids: list[str] | None = None, **kwargs: Any) -> bool:
        """Deletes by `ids` or by `filter`. Deleting everything takes `all=True`."""
        return run(self._blocking.delete(ids, **kwargs))

    @override
    async def adelete(self, ids: list[str] | None = None, **kwargs: Any) -> bool:
        return await self._asyncio.delete(ids, **kwargs)

    @override
    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        return run(self._blocking.get(ids))

    @override
    async def aget_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        return await self._asyncio.get(ids)

    @override
    def similarity_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        return self.similarity_search_by_vector(self._embedding.embed_query(query), k, **kwargs)

    @override
    async def asimilarity_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        vector = await self._embedding.aembed_query(query)
        return await self.asimilarity_search_by_vector(vector, k, **kwargs)

    @override
    def similarity_search_by_vector(
        self, embedding: list[float], k: int = 4, **kwargs: Any
    ) -> list[Document]:
        return [document for document, _ in run(self._blocking.search(embedding, k, **kwargs))]

    @override
    async def asimilarity_search_by_vector(
        self, embedding: list[float], k: int = 4, **kwargs: Any
    ) -> list[Document]:
        return [document for document, _ in await self._asyncio.search(embedding, k, **kwargs)]

    @override
    def similarity_search_with_score(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        return run(self._blocking.search(self._embedding.embed_query(query), k, **kwargs))

    @override
    async def asimilarity_search_with_score(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        return await self._asyncio.search(await self._embedding.aembed_query(query), k, **kwargs)

    @override
    def _select_relevance_score_fn(self) -> Callable[[float], float]:
        return run(self._blocking.relevance())

    @override
    async def _asimilarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        # The inherited method would block the event loop to ask for the metric.
        relevance = await self._asyncio.relevance()
        found = await self.asimilarity_search_with_score(query, k, **kwargs)
        return [(document, relevance(distance)) for document, distance in found]

    @override
    def max_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **kwargs: Any
    ) -> list[Document]:
        vector = self._embedding.embed_query(query)
        return run(self._blocking.search_diverse(vector, k, fetch_k, lambda_mult, **kwargs))

    @override
    async def amax_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **kwargs: Any
    ) -> list[Document]:
        vector = await self._embedding.aembed_query(query)
        return await self._asyncio.search_diverse(vector, k, fetch_k, lambda_mult, **kwargs)

    # The inherited amax_marginal_relevance_search_by_vector runs this in a thread.
    @override
    def max_marginal_relevance_search_by_vector(
        self,
        embedding: list[float],
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        **kwargs: Any,
    ) -> list[Document]:
        return run(self._blocking.search_diverse(embedding, k, fetch_k, lambda_mult, **kwargs))

    def close(self) -> None:
        """Closes the connection of the blocking methods."""
        run(self._blocking.close())

    async def aclose(self) -> None:
        """Closes the connection of the async methods."""
        await self._asyncio.close()
