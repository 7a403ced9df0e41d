import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor

import pytest

from sixhop import AsyncClient, AsyncCollection, Client, Collection, NotFoundError


@pytest.mark.parametrize("pair", [(Client, AsyncClient), (Collection, AsyncCollection)])
def test_both_apis_have_the_same_methods(pair):
    blocking, asynchronous = (
        {name: inspect.signature(getattr(cls, name)) for name in dir(cls) if name[0] != "_"}
        for cls in pair
    )
    assert blocking == asynchronous


async def test_a_round_trip(db, shared_server, ids, vectors, small_parts):
    async with AsyncClient(shared_server.address) as client:
        docs = await client.create_collection("docs", dimension=4, metric="l2")
        assert await docs.upsert(ids, vectors) == 1000
        await docs.wait_indexed()
        results = await asyncio.gather(*(docs.search(vector, k=1) for vector in vectors[:50]))
        assert [result.ids[0] for result in results] == ids[:50]
        assert [result.ids[0] for result in await docs.search_batch(vectors, k=1)] == ids
        assert [point.id async for point in client.collection("docs").scroll()] == ids
        with pytest.raises(NotFoundError):
            await (await client.collection("missing")).count()


def test_an_async_client_outlives_its_event_loop(docs, shared_server):
    handle = AsyncClient(shared_server.address).collection("docs")
    asyncio.run(handle.upsert(["a"], None))
    assert asyncio.run(handle.count()) == 1


async def test_the_blocking_client_works_inside_an_event_loop(docs, ids, vectors, small_parts):
    docs.upsert(ids, vectors)  # As in a notebook.
    assert next(docs.scroll()).id == "0000"


def test_threads_share_a_client(docs, vectors, small_parts):
    def write(thread):
        return docs.upsert([f"{thread}-{row}" for row in range(len(vectors))], vectors)

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(write, range(4))) == [1000] * 4
    assert docs.count() == 4000


def test_a_closed_client_connects_again(db, docs):
    db.close()
    assert docs.count() == 0
