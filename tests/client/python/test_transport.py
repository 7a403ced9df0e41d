"""Deadlines, retries and pipelining, against a server whose answers the test chooses."""

import socket
import threading

import grpc
import pytest

from sixhop import (
    BusyError,
    DeadlineExceededError,
    Delete,
    InvalidArgumentError,
    ResourceExhaustedError,
    SixhopError,
    UnauthenticatedError,
    UnavailableError,
    _pipeline,
)
from sixhop.v1 import collection_pb2
from tests.client.python.stub import hang

UNAVAILABLE = grpc.StatusCode.UNAVAILABLE


@pytest.mark.parametrize(
    ("method", "action"),
    [
        ("Search", lambda docs: docs.search([1])),
        ("Count", lambda docs: docs.count()),
        ("Update", lambda docs: docs.update(m=8)),
        ("Upsert", lambda docs: docs.upsert(["a"], None)),
    ],
)
def test_safe_calls_are_retried(stub, call, method, action):
    stub.fail(method, UNAVAILABLE, times=2)
    call(action)
    assert stub.calls[method] == 3


@pytest.mark.parametrize(
    ("method", "action"),
    [
        ("Upsert", lambda docs: docs.upsert(["a"], None, mode="insert_only")),
        ("Upsert", lambda docs: docs.upsert(["a"], None, mode="skip_existing")),
        ("Delete", lambda docs: docs.delete(filter={"a": 1})),
        ("UpdatePayload", lambda docs: docs.update_payload({"a": 2}, filter={"a": 1})),
        ("Batch", lambda docs: docs.batch([Delete(["a"])])),
    ],
)
def test_other_writes_wait_for_the_server_and_are_sent_once(stub, call, method, action):
    stub.fail("List", UNAVAILABLE, times=2)
    stub.fail(method, UNAVAILABLE)
    with pytest.raises(UnavailableError, match=stub.address):
        call(action)
    assert stub.calls == {"List": 3, method: 1}


def test_any_call_is_retried_while_the_server_is_busy(stub, call):
    exhausted = grpc.StatusCode.RESOURCE_EXHAUSTED
    stub.fail("Delete", exhausted, times=4, message="the server is busy; try again")
    with pytest.raises(BusyError) as caught:
        call(lambda docs: docs.delete(["a"]), retries=1)
    assert "may have been applied" not in str(caught.value)
    call(lambda docs: docs.delete(["a"]))
    stub.fail("Upsert", exhausted, message="the disk is nearly full")
    with pytest.raises(ResourceExhaustedError, match="disk"):
        call(lambda docs: docs.upsert(["a"], None))
    assert (stub.calls["Delete"], stub.calls["Upsert"]) == (5, 1)


def test_retries_end(stub, call):
    stub.fail("Upsert", UNAVAILABLE)
    with pytest.raises(UnavailableError, match="may have been applied"):
        call(lambda docs: docs.upsert(["a"], None), retries=2)
    assert stub.calls["Upsert"] == 3


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        (grpc.StatusCode.UNAUTHENTICATED, UnauthenticatedError),
        (grpc.StatusCode.DATA_LOSS, SixhopError),
    ],
)
def test_other_statuses_are_not_retried(stub, call, code, kind):
    stub.fail("Count", code)
    with pytest.raises(SixhopError) as caught:
        call(lambda docs: docs.count())
    assert (type(caught.value), caught.value.code, stub.calls["Count"]) == (kind, code, 1)


def test_deadlines(stub, call):
    stub.handlers["Count"] = hang
    with pytest.raises(DeadlineExceededError):
        call(lambda docs: docs.count(), timeout=0.05)
    with pytest.raises(DeadlineExceededError):
        call(lambda docs: docs.count(timeout=0.05), timeout=None)
    assert len(call(lambda docs: docs.search([1], timeout=float("inf")))) == 0


def test_wait_indexed_gives_up(stub, call):
    with pytest.raises(DeadlineExceededError):
        call(lambda docs: docs.wait_indexed(timeout=0.05))
    failed = {"state": collection_pb2.COLLECTION_STATE_FAILED, "error": "bad block"}
    reply = collection_pb2.CollectionServiceGetResponse(collection=failed)
    stub.handlers["Get"] = lambda _: reply.SerializeToString()
    with pytest.raises(SixhopError, match="bad block"):
        call(lambda docs: docs.wait_indexed())


def test_the_api_key_is_a_bearer_token(stub, call):
    call(lambda docs: docs.count())
    assert "authorization" not in stub.metadata
    call(lambda docs: docs.count(), api_key="secret")
    assert stub.metadata["authorization"] == "Bearer secret"
    with pytest.raises(InvalidArgumentError, match="line break") as caught:
        call(lambda docs: docs.count(), api_key="secret\n")
    assert "secret" not in str(caught.value)


def test_a_web_proxy_is_not_used(stub, call, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_grpc_proxy", "")
        assert call(lambda docs: docs.count(), retries=0) == 0


def test_parts_are_in_flight_together(stub, call, ids, vectors, small_parts):
    together = threading.Barrier(_pipeline.PARTS_IN_FLIGHT)
    stub.handlers["Upsert"] = lambda _: together.wait(timeout=30) and None
    rows = 200 * _pipeline.PARTS_IN_FLIGHT
    call(lambda docs: docs.upsert(ids[:rows], vectors[:rows]))
    assert stub.calls["Upsert"] == rows // 100
