"""A collection's name is never a path, and never outlives its collection."""

import itertools
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sixhop import Client, InvalidArgumentError, NotFoundError

REFUSED = ["", "a/b", "..", ".", "../outside", "a\\b", "a\0b", "a b", "-a", "é", "x" * 129]
FAITHFUL = ["A", "a", "a.", "a..b", "LOCK", "CURRENT", "default", "x" * 128]


def test_names_are_refused_or_faithful(server):
    with Client(server.address) as db:
        for name in FAITHFUL:
            db.create_collection(name, 2, "l2").upsert([name, "../id"], None)
        for name in REFUSED:
            with pytest.raises(InvalidArgumentError):
                db.create_collection(name, 2, "l2")
            with pytest.raises(InvalidArgumentError):
                db.update_aliases({name: "a"})
            with pytest.raises((InvalidArgumentError, NotFoundError)):
                db.drop_collection(name)
        db.drop_collection("a")
        server.restart()
        kept = sorted(set(FAITHFUL) - {"a"})
        assert [info.name for info in db.list_collections()] == kept
        for name in kept:
            assert [point.id for point in db.collection(name).scroll()] == ["../id", name]
    assert list(server.data_dir.parent.iterdir()) == [server.data_dir]
    assert not {path.name for path in server.data_dir.rglob("*")} & {"A", "a", "a..b", "outside"}


def test_a_name_is_recreated_with_another_dimension_under_four_clients(server):
    outcomes = Counter()
    progress = threading.Condition()
    done = threading.Event()

    def work(client):
        with Client(server.address) as db:
            docs = db.collection("docs")
            for step in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
                dimension = (8, 16)[step % 2]
                vector = np.full(dimension, step)
                try:
                    docs.upsert([f"{client}/{step}"], [vector], [{"dimension": dimension}])
                    for hit in docs.search(vector, with_vectors=True):
                        assert len(hit.vector) == hit.payload["dimension"] == dimension
                    outcome = dimension
                except NotFoundError:
                    outcome = "not found"
                except InvalidArgumentError as error:
                    assert "dimension" in str(error)
                    outcome = "wrong dimension"
                with progress:
                    outcomes[outcome] += 1
                    progress.notify()

    def wait_for_writes(dimension):
        with progress:
            goal = outcomes[dimension] + 5
            assert progress.wait_for(lambda: outcomes[dimension] >= goal, timeout=60)

    with Client(server.address) as db, ThreadPoolExecutor(4) as threads:
        jobs = [threads.submit(work, client) for client in range(4)]
        try:
            for generation, dimension in enumerate([8, 16] * 15):
                docs = db.create_collection("docs", dimension, "l2", graph_threshold=0)
                docs.upsert([f"mark/{generation}"], None, [{"dimension": dimension}])
                wait_for_writes(dimension)
                points = list(docs.scroll())
                assert {point.payload["dimension"] for point in points} == {dimension}
                assert [p.id for p in points if p.vector is None] == [f"mark/{generation}"]
                db.drop_collection("docs")
        finally:
            done.set()
        for job in jobs:
            job.result()
    assert outcomes["wrong dimension"]
