import asyncio

import numpy as np
import pytest

from sixhop import AsyncClient, Client, _pipeline, _retries
from tests.client.python.stub import serving


@pytest.fixture
def docs(db):
    return db.create_collection("docs", dimension=4, metric="l2")


@pytest.fixture
def vectors():
    return np.random.default_rng(1).standard_normal((1000, 4), np.float32)


@pytest.fixture
def ids():
    return [f"{row:04}" for row in range(1000)]


@pytest.fixture
def small_parts(monkeypatch):
    """Makes a part hold exactly 100 rows of the fixtures `ids` and `vectors`."""
    monkeypatch.setattr(_pipeline, "PART_BYTES", 100 * (4 + 16 + _pipeline.ROW_OVERHEAD_BYTES))


@pytest.fixture
def stub(monkeypatch):
    monkeypatch.setattr(_retries, "FIRST_BACKOFF_SECONDS", 0.001)
    with serving() as stub:
        yield stub


@pytest.fixture(params=["blocking", "asyncio"])
def through_each_client(request):
    """Runs a function of a client, which the other arguments describe, with each kind."""

    def blocking(action, address, **settings):
        with Client(address, **settings) as client:
            return action(client)

    async def awaiting(action, address, **settings):
        async with AsyncClient(address, **settings) as client:
            return await action(client)

    if request.param == "blocking":
        return blocking
    return lambda *arguments, **settings: asyncio.run(awaiting(*arguments, **settings))


@pytest.fixture
def call_client(through_each_client, stub):
    """Runs a function of a client of the stub."""
    return lambda action, **settings: through_each_client(action, stub.address, **settings)


@pytest.fixture
def call(call_client):
    """Runs a function of a collection of the stub."""
    return lambda action, **settings: call_client(
        lambda db: action(db.collection("docs")), **settings
    )
