import time

import numpy as np
import pytest

from sixhop import Client, UnavailableError
from tests.e2e.server import Server


@pytest.fixture
def db(server):
    with Client(server.address) as client:
        yield client


def test_after_sigterm_the_same_graph_serves_with_nothing_pending(server, db):
    vectors = np.random.default_rng(1).standard_normal((12_100, 24), np.float32)
    docs = db.create_collection("docs", 24, "l2", replicas=1)  # Each has a graph of its own.
    # Several rounds, so that no fresh build would arrive at the same graph.
    for rows in np.split(np.arange(12_000), [11_000, 11_500]):
        docs.upsert(rows, vectors[rows])
        docs.wait_indexed()

    def walks():
        results = docs.search_batch(vectors[12_000:], ef=20, diagnostics=True)
        assert {result.diagnostics.plan for result in results} == {"walk"}
        return [(result.ids, result.diagnostics.hops) for result in results]

    before = walks()
    server.restart()
    while (info := docs.describe()).state == "loading":
        time.sleep(0.001)
    assert (info.state, info.vector_count, info.pending_count) == ("ready", 12_000, 0)
    assert walks() == before


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_everything_comes_back_bit_for_bit(server, db, end):
    vectors = np.array([[3, 4, 0], [-0.0, 1e-45, 1], [0.1, 1e17, -1e-20]], np.float32)
    payloads = [{"z": 2**63 - 1, "a": [-(2**63), 2**53 + 1, 0.1]}, {"é": "\0\n😀"}, {}, None]
    docs = db.create_collection("docs", 3, "cosine", m=8)
    docs.upsert(["007", "7", "é", "ü"], [*vectors, None], payloads)
    docs.upsert(["gone"], [[1, 1, 1]])
    docs.delete(["gone"])
    docs.update(graph_threshold=77)
    db.create_collection("dropped", 2, "l2")
    db.update_aliases({"live": "docs", "stale": "dropped"})
    db.drop_collection("dropped")

    getattr(server, end)()
    server.start()

    points = list(db.collection("live").scroll())
    assert [point.id for point in points] == ["007", "7", "é", "ü"]
    assert b"".join(point.vector.tobytes() for point in points[:3]) == vectors.tobytes()
    assert points[3].vector is None
    assert repr([point.payload for point in points]) == repr(payloads)
    (info,) = db.list_collections()
    assert (info.name, info.metric, info.m, info.graph_threshold) == ("docs", "cosine", 8, 77)
    assert info.aliases == ["live"]


def test_a_split_upsert_outlasts_a_crash(server, db):
    vectors = np.random.default_rng(2).standard_normal((8000, 1024), np.float32)
    docs = db.create_collection("docs", 1024, "l2")
    parts = []

    def crash_once(rows):
        parts.append(rows)
        if len(parts) == 1:
            server.kill()
            server.start()

    assert docs.upsert(range(8000), vectors, progress=crash_once) == docs.count() == 8000
    assert len(parts) > 4


def test_a_client_finds_the_server_again(server):
    with Client(server.address, retries=5) as db:
        db.create_collection("before", 2, "l2")
        server.stop()
        with pytest.raises(UnavailableError, match=server.address):
            db.list_collections()
        server.start()
        db.create_collection("after", 2, "l2")
        assert len(db.list_collections()) == 2


def test_a_second_server_shares_neither_folder_nor_port(server, db, bin_dir, tmp_path):
    same_port = Server(tmp_path, bin_dir)
    same_port.address = server.address
    for second in (Server(server.data_dir, bin_dir), same_port):
        with pytest.raises(RuntimeError, match="did not start"), second:
            pass
    assert db.create_collection("docs", 2, "l2").count() == 0
