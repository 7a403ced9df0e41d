"""The blocking API: the asyncio classes' own methods, run on a blocking transport."""

import functools
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Iterable
from contextlib import closing
from typing import Concatenate, Self, override

from sixhop._client import DEFAULT_ADDRESS, DEFAULT_RETRIES, DEFAULT_TIMEOUT_SECONDS, AsyncClient
from sixhop._collection import AsyncCollection
from sixhop._endpoint import Addresses, Tls
from sixhop._waiting import BlockingTransport, run


class BlockingCore(AsyncClient):
    """An AsyncClient whose coroutines never suspend, so that `run` can finish them."""

    _transport_type = BlockingTransport


class Facade[Core]:
    _core: Core


def blocking[Core, **P, T](
    method: Callable[Concatenate[Core, P], Awaitable[T]],
) -> Callable[Concatenate[Facade[Core], P], T]:
    """Makes a facade's method of a coroutine method of its core."""

    @functools.wraps(method)
    def call(self: Facade[Core], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return run(method(self._core, *args, **kwargs))

    return call


def _iterating[Core, **P, T](
    method: Callable[Concatenate[Core, P], AsyncGenerator[T]],
) -> Callable[Concatenate[Facade[Core], P], Generator[T]]:
    @functools.wraps(method)
    def call(self: Facade[Core], /, *args: P.args, **kwargs: P.kwargs) -> Generator[T]:
        items = method(self._core, *args, **kwargs)
        try:
            while True:
                yield run(anext(items))
        except StopAsyncIteration:
            return
        finally:
            run(items.aclose())

    return call


def _flattening[Core, **P, T](
    method: Callable[Concatenate[Core, P], AsyncGenerator[T]],
    in_parts: Callable[Concatenate[Core, P], AsyncGenerator[Iterable[T]]],
) -> Callable[Concatenate[Facade[Core], P], Generator[T]]:
    """Like `_iterating(method)`, but it steps a coroutine once a part and not once an item."""
    iterate = _iterating(in_parts)

    @functools.wraps(method)
    def call(self: Facade[Core], /, *args: P.args, **kwargs: P.kwargs) -> Generator[T]:
        with closing(iterate(self, *args, **kwargs)) as parts:
            for part in parts:
                yield from part

    return call


def _opening[Core, **P](
    method: Callable[Concatenate[Core, P], Awaitable[AsyncCollection]],
) -> Callable[Concatenate[Facade[Core], P], Collection]:
    @functools.wraps(method)
    def call(self: Facade[Core], /, *args: P.args, **kwargs: P.kwargs) -> Collection:
        return Collection(run(method(self._core, *args, **kwargs)))

    return call


class Collection(Facade[AsyncCollection]):
    """A collection or an alias, by name. Thread-safe. See AsyncCollection for the arguments."""

    def __init__(self, core: AsyncCollection) -> None:
        self._core = core
        self.name = core.name

    @override
    def __repr__(self) -> str:
        return f"Collection({self.name!r})"

    upsert = blocking(AsyncCollection.upsert)
    upsert_table = blocking(AsyncCollection.upsert_table)
    update_payload = blocking(AsyncCollection.update_payload)
    delete = blocking(AsyncCollection.delete)
    batch = blocking(AsyncCollection.batch)
    get = blocking(AsyncCollection.get)
    scroll = _flattening(AsyncCollection.scroll, AsyncCollection._scroll_by_reply)
    export = _flattening(AsyncCollection.export, AsyncCollection._export_by_reply)
    count = blocking(AsyncCollection.count)
    search = blocking(AsyncCollection.search)
    search_by_id = blocking(AsyncCollection.search_by_id)
    search_batch = blocking(AsyncCollection.search_batch)
    describe = blocking(AsyncCollection.describe)
    update = blocking(AsyncCollection.update)
    rebuild = blocking(AsyncCollection.rebuild)
    wait_indexed = blocking(AsyncCollection.wait_indexed)
    measure_recall = blocking(AsyncCollection.measure_recall)
    measure_hardness = blocking(AsyncCollection.measure_hardness)
    generate_queries = blocking(AsyncCollection.generate_queries)
    generate_workload = blocking(AsyncCollection.generate_workload)
    describe_graph = blocking(AsyncCollection.describe_graph)
    sketch = blocking(AsyncCollection.sketch)
    find_duplicates = _flattening(AsyncCollection.find_duplicates, AsyncCollection._pairs_by_reply)
    find_duplicate_groups = _iterating(AsyncCollection.find_duplicate_groups)
    write_duplicates = blocking(AsyncCollection.write_duplicates)
    backup = blocking(AsyncCollection.backup)
    verify = blocking(AsyncCollection.verify)


class Client(Facade[AsyncClient]):
    """A Sixhop server or cluster. Thread-safe. See AsyncClient for the arguments."""

    def __init__(
        self,
        address: Addresses = DEFAULT_ADDRESS,
        api_key: str | None = None,
        *,
        tls: Tls | bool = False,
        timeout: float | None = DEFAULT_TIMEOUT_SECONDS,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        self._core = BlockingCore(address, api_key, tls=tls, timeout=timeout, retries=retries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    close = blocking(AsyncClient.close)
    collection = _opening(AsyncClient.collection)
    create_collection = _opening(AsyncClient.create_collection)
    list_collections = blocking(AsyncClient.list_collections)
    drop_collection = blocking(AsyncClient.drop_collection)
    update_aliases = blocking(AsyncClient.update_aliases)
    restore = _opening(AsyncClient.restore)
    server_info = blocking(AsyncClient.server_info)
    sketch = blocking(AsyncClient.sketch)
    cluster_status = blocking(AsyncClient.cluster_status)
    add_node = blocking(AsyncClient.add_node)
    move_shard = blocking(AsyncClient.move_shard)
    retire_node = blocking(AsyncClient.retire_node)
