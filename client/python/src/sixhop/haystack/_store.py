"""Haystack's DocumentStore protocol."""

import functools
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Concatenate, Self

from haystack import default_from_dict, default_to_dict
from haystack.utils import Secret

from sixhop._blocking import BlockingCore, Facade, blocking
from sixhop._client import DEFAULT_ADDRESS, DEFAULT_TIMEOUT_SECONDS, AsyncClient
from sixhop._endpoint import Addresses, Tls
from sixhop._lazy import Layout
from sixhop._results import Metric
from sixhop.errors import InvalidArgumentError
from sixhop.haystack._documents import Documents


def _awaiting[**P, T](
    method: Callable[Concatenate[Documents, P], Awaitable[T]],
) -> Callable[Concatenate[SixhopDocumentStore, P], Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def call(self: SixhopDocumentStore, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await method(self._asyncio, *args, **kwargs)

    return call


def _to_plain(tls: Tls) -> dict[str, str]:
    return {name: str(value) for name, value in vars(tls).items() if value is not None}


class SixhopDocumentStore(Facade[Documents]):
    """Documents in a Sixhop collection, which the first write creates if it is missing.

    Args:
        collection: The name of a collection or an alias.
        dimension, metric: The embeddings' size and metric, if the collection has to be created.
        shards, replicas: Likewise, in a cluster.
        address, tls, timeout: As for `Client`.
        api_key: A Secret, so that a saved pipeline holds at most the name of a variable.
    """

    # A saved pipeline names the class by its module.
    __module__ = "sixhop.haystack"

    def __init__(
        self,
        collection: str = "haystack",
        *,
        dimension: int = 768,
        metric: Metric = "cosine",
        shards: int | None = None,
        replicas: int | None = None,
        address: Addresses = DEFAULT_ADDRESS,
        api_key: Secret | None = None,
        tls: Tls | bool = False,
        timeout: float | None = DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        if not isinstance(api_key, Secret | None):
            raise InvalidArgumentError('api_key must be a Secret; use Secret.from_env_var("NAME")')
        layout = Layout(shards=shards, replicas=replicas)
        self._settings = {
            "collection": collection,
            "dimension": dimension,
            "metric": metric,
            **layout,
            "address": address,
            "api_key": api_key,
            "tls": _to_plain(tls) if isinstance(tls, Tls) else tls,
            "timeout": timeout,
        }
        key = api_key.resolve_value() if api_key else None
        self._core, self._asyncio = (
            Documents(
                client(address, key, tls=tls, timeout=timeout),
                collection,
                metric,
                layout,
                dimension,
            )
            for client in (BlockingCore, AsyncClient)
        )

    def to_dict(self) -> dict[str, Any]:
        return default_to_dict(self, **self._settings)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        settings = data.get("init_parameters", {})
        if isinstance(tls := settings.get("tls"), dict):
            data = data | {"init_parameters": settings | {"tls": Tls(**tls)}}
        return default_from_dict(cls, data)

    close = blocking(Documents.close)
    close_async = _awaiting(Documents.close)
    write_documents = blocking(Documents.write_documents)
    write_documents_async = _awaiting(Documents.write_documents)
    delete_documents = blocking(Documents.delete_documents)
    delete_documents_async = _awaiting(Documents.delete_documents)
    delete_all_documents = blocking(Documents.delete_all_documents)
    delete_all_documents_async = _awaiting(Documents.delete_all_documents)
    delete_by_filter = blocking(Documents.delete_by_filter)
    delete_by_filter_async = _awaiting(Documents.delete_by_filter)
    update_by_filter = blocking(Documents.update_by_filter)
    update_by_filter_async = _awaiting(Documents.update_by_filter)
    count_documents = blocking(Documents.count_documents)
    count_documents_async = _awaiting(Documents.count_documents)
    count_documents_by_filter = blocking(Documents.count_documents_by_filter)
    count_documents_by_filter_async = _awaiting(Documents.count_documents_by_filter)
    filter_documents = blocking(Documents.filter_documents)
    filter_documents_async = _awaiting(Documents.filter_documents)
    embedding_retrieval = blocking(Documents.embedding_retrieval)
    embedding_retrieval_async = _awaiting(Documents.embedding_retrieval)
    count_unique_metadata_by_filter = blocking(Documents.count_unique_metadata_by_filter)
    count_unique_metadata_by_filter_async = _awaiting(Documents.count_unique_metadata_by_filter)
    get_metadata_fields_info = blocking(Documents.get_metadata_fields_info)
    get_metadata_fields_info_async = _awaiting(Documents.get_metadata_fields_info)
    get_metadata_field_min_max = blocking(Documents.get_metadata_field_min_max)
    get_metadata_field_min_max_async = _awaiting(Documents.get_metadata_field_min_max)
    get_metadata_field_unique_values = blocking(Documents.get_metadata_field_unique_values)
    get_metadata_field_unique_values_async = _awaiting(Documents.get_metadata_field_unique_values)
