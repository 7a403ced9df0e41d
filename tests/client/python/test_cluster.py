"""The SDK's side of a cluster, against stubs that play its nodes."""

import asyncio
import io
import re
import socket

import grpc
import pytest

from sixhop import (
    AlreadyExistsError,
    AsyncClient,
    Client,
    DeadlineExceededError,
    Delete,
    FailedPreconditionError,
    InvalidArgumentError,
    ShardMove,
    UnavailableError,
    _cluster,
    _retries,
)
from sixhop.v1 import cluster_pb2 as pb
from sixhop.v1 import point_pb2, search_pb2
from tests.client.python.stub import hang, serving

UNAVAILABLE = grpc.StatusCode.UNAVAILABLE
MOVE = {"collection": "docs", "shard": 1, "from_node": "a", "to_node": "b"}


@pytest.fixture
def node(stub):
    stub.token = "0=3,a1=5.6"
    return stub


@pytest.fixture
def client(stub):
    with Client(stub.address) as client:
        yield client


def headers(stub, method, key):
    return [metadata.get(key) for name, metadata in stub.history if name == method]


def test_calls_carry_the_token_of_their_collection(node, client):
    docs = client.collection("docs")
    docs.search([1])
    node.token = "a1=4.9"
    client.collection("live").upsert(["a"], None)
    node.token = None
    docs.search([1])
    client.collection("other").search([1])
    assert headers(node, "Search", "sixhop-token") == [None, "0=3,a1=5.9", "0=3"]


def test_streams_carry_tokens_too(node):
    async def restore_and_export():
        async with AsyncClient(node.address) as client:
            docs = await client.restore("docs", io.BytesIO(b"x"))
            node.token = "a1=7.0"
            assert [point async for point in docs.export()] == []
            node.token = "a1=0.8"
            await docs.count()
            await docs.count()

    asyncio.run(restore_and_export())
    assert headers(node, "Export", "sixhop-token") == ["0=3,a1=5.6"]
    assert headers(node, "Count", "sixhop-token") == ["0=3,a1=7.6", "0=3,a1=7.8"]


def test_a_write_with_an_unknown_outcome_drops_the_token(node, client):
    client.collection("docs").count()
    node.handlers["Upsert"] = hang
    with pytest.raises(DeadlineExceededError):
        client.collection("live").upsert(["a"], None, timeout=0.05)
    client.collection("docs").count()
    assert headers(node, "Count", "sixhop-token") == [None, None]


def test_one_server_is_sent_neither_header(stub, client):
    client.collection("docs").count()
    client.collection("docs").delete(["a"])
    assert not [key for key in stub.metadata if key.startswith("sixhop")]


@pytest.mark.parametrize(
    ("method", "action"),
    [
        ("Upsert", lambda docs: docs.upsert(["a"], None, mode="insert_only")),
        ("Delete", lambda docs: docs.delete(filter={"a": 1})),
        ("UpdatePayload", lambda docs: docs.update_payload({"a": 2}, filter={"a": 1})),
        ("Batch", lambda docs: docs.batch([Delete(["a"])])),
    ],
)
def test_a_write_is_repeated_under_one_id(node, call, method, action):
    node.fail(method, UNAVAILABLE, times=3)
    call(action, retries=1)
    call(action)
    *repeats, fresh = headers(node, method, "sixhop-request-id")
    assert repeats == [repeats[0]] * 4
    assert re.fullmatch("[0-9a-f]{32}", fresh)
    assert fresh != repeats[0]


def test_the_repeats_end_with_the_servers_message(node, call, monkeypatch):
    monkeypatch.setattr(_retries, "CLUSTER_WRITE_SECONDS", 0.05)
    node.fail("Delete", UNAVAILABLE, message="Kafka is down")
    with pytest.raises(UnavailableError, match=r"Kafka is down.*may have been applied"):
        call(lambda docs: docs.delete(["a"]))
    node.calls.clear()
    with pytest.raises(UnavailableError):
        call(lambda docs: docs.delete(["a"]), retries=0)
    assert node.calls["Delete"] == 1


@pytest.mark.parametrize(
    ("code", "message"),
    [(UNAVAILABLE, "nothing was changed: no replica"), (grpc.StatusCode.UNAUTHENTICATED, "no key")],
)
def test_a_later_attempt_does_not_vouch_for_an_earlier_one(node, code, message, monkeypatch):
    monkeypatch.setattr(_retries, "CLUSTER_WRITE_SECONDS", 0)
    with serving() as first, Client([first.address, node.address]) as client:
        first.token = node.token
        client.collection("docs").count()
        first.fail("Delete", UNAVAILABLE, message="the connection broke")
        node.fail("Delete", code, message=message)
        with pytest.raises(UnavailableError, match=f"^another attempt may have been.*{message}"):
            client.collection("docs").delete(["a"])


def test_a_write_that_never_reached_the_log_is_not_in_doubt(node, client, monkeypatch):
    monkeypatch.setattr(_retries, "CLUSTER_WRITE_SECONDS", 0)
    node.fail("Delete", UNAVAILABLE, message="nothing was changed: Kafka is down")
    with pytest.raises(UnavailableError, match=r"unavailable: nothing was changed: Kafka is down$"):
        client.collection("docs").delete(["a"])


def test_a_call_that_a_stopping_server_cancels_is_repeated(node, call):
    node.fail("Count", grpc.StatusCode.CANCELLED, times=1)
    call(lambda docs: docs.count())
    assert node.calls["Count"] == 2


def test_calls_go_on_to_the_next_address(node, through_each_client):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = f"127.0.0.1:{closed.getsockname()[1]}"
        by_name = node.address.replace("127.0.0.1", "localhost")
        through_each_client(lambda db: db.drop_collection("docs"), f"{down}, {by_name}")
        through_each_client(lambda db: db.collection("docs").count(), [down, node.address])
    assert (node.calls["Drop"], node.calls["Count"]) == (1, 1)


def test_the_next_node_gets_the_same_id_and_token(node):
    with serving() as first, Client([first.address, node.address]) as client:
        first.token = "0=1,a1=2.2"
        client.collection("docs").count()
        first.fail("Delete", UNAVAILABLE)
        client.collection("docs").delete(["a"])
    for key in ("sixhop-token", "sixhop-request-id"):
        assert headers(node, "Delete", key) == headers(first, "Delete", key) != [None]


def test_a_node_that_let_a_deadline_pass_is_left(node):
    with serving() as first, Client([first.address, node.address]) as client:
        first.handlers["Count"] = hang
        with pytest.raises(DeadlineExceededError):
            client.collection("docs").count(timeout=0.05)
        client.collection("docs").count()
    assert node.calls["Count"] == 1


@pytest.mark.parametrize("address", ["", "a:1,,b:1", [], [6606], None])
def test_an_empty_address_is_refused(address):
    with pytest.raises(InvalidArgumentError, match="HOST:PORT"):
        Client(address)


def test_only_the_caller_accepts_atomicity_per_shard(node, client):
    docs = client.collection("docs")
    for accepted in (False, True):
        docs.upsert(["a"], None, mode="insert_only", atomic_per_shard=accepted)
        assert point_pb2.UpsertRequest.FromString(node.request).atomic_per_shard == accepted
        docs.batch([Delete(["a"])], atomic_per_shard=accepted)
        assert point_pb2.BatchRequest.FromString(node.request).atomic_per_shard == accepted
    node.fail("Upsert", grpc.StatusCode.ALREADY_EXISTS)
    with pytest.raises(AlreadyExistsError, match="other shards may have stored"):
        docs.upsert(["a"], None, mode="insert_only", atomic_per_shard=True)


def test_a_partial_search_names_what_is_missing(node, call):
    reply = search_pb2.SearchResponse(missing_shards=[2])
    node.handlers["Search"] = lambda _: reply.SerializeToString()
    assert call(lambda docs: docs.search([1], allow_partial=True)).missing_shards == [2]
    assert search_pb2.SearchRequest.FromString(node.request).options.allow_partial


def shard(node="b", state=pb.REPLICA_STATE_FOLLOWING, problem="", **fields):
    replica = {"node": node, "state": state, "problem": problem}
    return pb.GetStatusResponse(
        shards=[{"collection": "docs", "shard": 1, "replicas": [replica], **fields}]
    )


def script(stub, *statuses):
    """Begins MOVE on any call, and then reports the statuses. The last one stays."""
    for method in ("AddNode", "MoveShard", "RetireNode"):
        stub.handlers[method] = lambda _: pb.AddNodeResponse(moves=[MOVE]).SerializeToString()
    stub.handlers["GetStatus"] = lambda _: statuses[
        min(stub.calls["GetStatus"], len(statuses)) - 1
    ].SerializeToString()


def test_the_status_joins_its_pages(node, call_client):
    first = shard(move=MOVE)
    first.MergeFrom(pb.GetStatusResponse(node="a", next_after="docs", nodes=[{"id": "a"}]))
    script(node, first, shard())
    status = call_client(lambda db: db.cluster_status())
    assert pb.GetStatusRequest.FromString(node.request).after == "docs"
    assert (status.node, [n.id for n in status.nodes]) == ("a", ["a"])
    assert [s.move for s in status.shards] == [ShardMove(**MOVE), None]
    assert (status.shards[0].replicas[0].state, status.shards[0].replicas[0].lag) == (
        "following",
        None,
    )


def test_a_move_is_waited_for(node, client, monkeypatch):
    monkeypatch.setattr(_cluster, "POLL_SECONDS", 0)
    script(node, shard(state=pb.REPLICA_STATE_DOWN, move=MOVE), shard(move=MOVE), shard())
    assert client.add_node("b", wait=False) == [ShardMove(**MOVE)]
    assert node.calls["GetStatus"] == 0
    ended = []
    client.move_shard("docs", 1, "b", progress=ended.append)
    assert (node.calls["GetStatus"], ended) == (3, [1])


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (shard(state=pb.REPLICA_STATE_STALLED, problem="full", move=MOVE), "stalled: full"),
        (shard(state=pb.REPLICA_STATE_DOWN, move=MOVE), "stalled: node 'b' does not answer"),
        (shard(node="a"), "vanished: another change"),
        (pb.GetStatusResponse(), "vanished: the collection was dropped"),
    ],
)
def test_a_move_that_stalls_or_vanishes_fails(node, client, monkeypatch, status, message):
    monkeypatch.setattr(_cluster, "MAX_STALL_SECONDS", 0)
    script(node, status)
    with pytest.raises(FailedPreconditionError, match=message):
        client.retire_node("a")
