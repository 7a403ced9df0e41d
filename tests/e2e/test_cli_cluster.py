"""What the CLI makes of a cluster's replies, against a stub that plays a node."""

import json
import subprocess

import pytest

from sixhop.v1 import cluster_pb2 as pb
from sixhop.v1 import collection_pb2, point_pb2, search_pb2
from tests.client.python.stub import serving

MOVE = {"collection": "docs", "shard": 1, "from_node": "a", "to_node": "b"}
STATUS = pb.GetStatusResponse(
    node="a",
    nodes=[{"id": "a", "address": "a:1", "state": pb.NODE_STATE_ACTIVE, "up": True}],
    shards=[
        {
            "collection": "docs",
            "shard": 1,
            "move": MOVE,
            "replicas": [
                {"node": "a", "state": pb.REPLICA_STATE_FOLLOWING, "lag": 7, "digest": 2**64 - 1},
                {"node": "b", "state": pb.REPLICA_STATE_STALLED, "problem": "full\x1b"},
            ],
        }
    ],
)


@pytest.fixture
def node():
    with serving() as stub:
        stub.token = "0=1"
        answer(stub, "GetStatus", STATUS)
        yield stub


@pytest.fixture
def run(node, bin_dir):
    def run(line, input=""):
        command = [bin_dir / "sixhop", "--address", node.address, *line.split()]
        return subprocess.run(
            command, input=input, capture_output=True, text=True, check=False, timeout=60
        )

    return run


def answer(stub, method, reply):
    stub.handlers[method] = lambda _: reply.SerializeToString()


def test_status(run):
    lines = [" ".join(line.split()) for line in run("cluster status").stdout.splitlines()]
    assert "a a:1 active yes 0 0.0 KiB" in lines
    assert "docs 1 a following 0 0 7 to b" in lines
    assert lines[-1] == r"Shard 1 of docs on b: full\x1b"
    (shard,) = json.loads(run("cluster status --json").stdout)["shards"]
    assert shard["move"] == MOVE
    assert [(r["lag"], r["digest"]) for r in shard["replicas"]] == [(7, "f" * 16), (None, "0" * 16)]


def test_a_move_is_waited_for_unless_told_otherwise(node, run):
    answer(node, "MoveShard", pb.MoveShardResponse(moves=[MOVE]))
    begun = run("cluster move docs 1 --from a --to b --no-wait --json")
    assert json.loads(begun.stdout) == {"moves": [MOVE], "ended": False}
    assert pb.MoveShardRequest.FromString(node.request).move == pb.ShardMove(**MOVE)
    stalled = run("cluster move docs 1 --to b --max-stall 0")
    assert stalled.returncode == 1
    assert "shard 1 of docs to b has stalled: full" in stalled.stderr


def test_retire_asks_first(node, run):
    assert "--yes" in run("cluster retire a").stderr
    assert node.calls["RetireNode"] == 0
    assert "Node a is retired" in run("cluster retire a --yes").stdout


def test_a_partial_search_warns(node, run):
    answer(node, "Search", search_pb2.SearchResponse(missing_shards=[0, 2]))
    assert "did not answer: 0, 2" in run("search docs --id a --allow-partial").stderr
    assert search_pb2.SearchRequest.FromString(node.request).options.allow_partial
    assert json.loads(run("search docs --id a --json").stdout)["missing_shards"] == [0, 2]


@pytest.mark.parametrize(("point_count", "reads"), [(0, 1), (5, 2)])
def test_an_import_into_shards_looks_for_clashes_before_it_writes(node, run, point_count, reads):
    docs = {"name": "docs", "dimension": 1, "options": {"shards": 3}, "point_count": point_count}
    description = collection_pb2.CollectionServiceGetResponse(collection=docs).SerializeToString()
    # The first Get is the collection's, and any other is of points.
    node.handlers["Get"] = lambda _: description if node.calls["Get"] == 1 else None
    assert run("import docs - --format jsonl", '{"vector": [1]}\n').returncode == 0
    request = point_pb2.UpsertRequest.FromString(node.request)
    assert (request.mode, request.atomic_per_shard) == (point_pb2.UPSERT_MODE_INSERT_ONLY, True)
    assert node.calls["Get"] == reads
