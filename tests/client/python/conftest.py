import numpy as np
import pytest

from sixhop import _pipeline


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
