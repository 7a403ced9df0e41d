"""Streams that stall, break or are abandoned, against a server whose answers the test chooses."""

import asyncio
import csv
import io
import json
import os
import threading

import grpc
import pytest

from sixhop import (
    AlreadyExistsError,
    AsyncClient,
    Client,
    DeadlineExceededError,
    DuplicateGroup,
    InvalidArgumentError,
    UnavailableError,
)
from sixhop.v1.admin_pb2 import BackupResponse
from sixhop.v1.duplicates_pb2 import FindDuplicatesResponse
from tests.client.python.stub import hang

WAIT_SECONDS = 30


def pairs(*rows, **progress):
    names = ("first_ids", "second_ids", "distances")
    columns = dict(zip(names, zip(*rows, strict=True), strict=False))
    return FindDuplicatesResponse(pairs=columns, progress=progress)


def groups(*members):
    return FindDuplicatesResponse(groups=members)


@pytest.fixture
def docs(stub):
    with Client(stub.address) as client:
        yield client.collection("docs")


@pytest.fixture
def cancelled(stub):
    """Makes FindDuplicates stall after one pair. The event is set when the call has ended."""
    event = threading.Event()

    def stall(context):
        context.add_callback(event.set)
        yield pairs(("a", "b", 0.5))
        hang(context)

    stub.handlers["FindDuplicates"] = stall
    return event


def test_leaving_a_loop_cancels_the_call(docs, cancelled):
    for pair in docs.find_duplicates(1):
        assert pair == ("a", "b", 0.5)
        break
    assert cancelled.wait(WAIT_SECONDS)


async def test_leaving_an_async_loop_cancels_the_call(stub, cancelled):
    async with AsyncClient(stub.address) as client:
        async for _ in client.collection("docs").find_duplicates(1):
            break
        assert await asyncio.to_thread(cancelled.wait, WAIT_SECONDS)


def test_a_stream_has_a_deadline_only_on_request(stub, call, cancelled):
    with pytest.raises(DeadlineExceededError):
        call(lambda docs: docs.write_duplicates(io.BytesIO(), 1, format="csv", timeout=0.2))
    left = []
    stub.handlers["Verify"] = lambda context: left.append(context.time_remaining())
    stub.handlers["Backup"] = lambda context: stub.handlers["Verify"](context) or iter([])
    call(lambda docs: docs.backup(io.BytesIO()), timeout=60)
    call(lambda docs: docs.verify(), timeout=60)
    assert min(left) > 1e6


def test_a_group_that_spans_replies_comes_whole(stub, docs):
    stub.handlers["FindDuplicates"] = lambda _: iter(
        [
            groups({"ids": ["a", "b"]}, {"ids": ["c"], "continues": True}),
            groups(),
            groups({"ids": ["d"], "other_ids": ["x"], "continues": True}),
            groups({"other_ids": ["y"]}, {"ids": ["e"], "continues": True}),
            groups({"ids": ["f"]}),
        ]
    )
    assert list(docs.find_duplicate_groups(1)) == [
        DuplicateGroup(["a", "b"], []),
        DuplicateGroup(["c", "d"], ["x", "y"]),
        DuplicateGroup(["e", "f"], []),
    ]


def test_ids_stay_text_in_a_file(stub, docs, tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\rx", "-1\n=2"]
    plain = ["-12", "a,b", 'say "hi"', "two\nlines", "two\rlines", "né"]
    stub.handlers["FindDuplicates"] = lambda _: (pairs((id, id, 0.1)) for id in formulas + plain)
    docs.write_duplicates(tmp_path / "pairs.CSV", 1)
    with (tmp_path / "pairs.CSV").open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    assert rows[1:] == [[id, id, "0.1"] for id in [f"'{id}" for id in formulas] + plain]
    docs.write_duplicates(tmp_path / "pairs.jsonl", 1)
    lines = (tmp_path / "pairs.jsonl").read_bytes().splitlines()
    assert [json.loads(line)["first_id"] for line in lines] == formulas + plain
    with pytest.raises(InvalidArgumentError, match="give format"):
        docs.write_duplicates(tmp_path / "pairs.xlsx", 1)


def test_a_file_is_replaced_only_by_a_whole_backup(stub, call, tmp_path):
    def replies(context):
        yield BackupResponse(chunk=b"new", point_count=7)
        if stub.calls["Backup"] == 1:
            context.abort(grpc.StatusCode.UNAVAILABLE, "gone")

    stub.handlers["Backup"] = replies
    path, link = tmp_path / "docs.backup", tmp_path / "latest"
    path.write_bytes(b"old")
    path.chmod(0o600)
    link.symlink_to(path)
    with pytest.raises(UnavailableError, match="gone"):
        call(lambda docs: docs.backup(link))
    assert path.read_bytes() == b"old"
    assert call(lambda docs: docs.backup(link)) == 7
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)
    assert link.is_symlink()
    assert set(tmp_path.iterdir()) == {path, link}


def test_a_backup_goes_into_a_pipe(stub, docs, tmp_path):
    stub.handlers["Backup"] = lambda _: iter([BackupResponse(chunk=b"new")])
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        docs.backup(tmp_path / "pipe")
        assert reader.read() == b"new"


class Endless(io.RawIOBase):
    def __init__(self, good_reads=None):
        self.good_reads = good_reads

    def read(self, size):
        if self.good_reads == 0:
            raise OSError("bad sector")
        self.good_reads = self.good_reads and self.good_reads - 1
        return bytes(size)


def test_a_refusal_ends_a_restore_with_the_servers_reason(stub, call_client):
    stub.fail("Restore", grpc.StatusCode.ALREADY_EXISTS, message="taken")
    with pytest.raises(AlreadyExistsError, match="taken"):
        call_client(lambda db: db.restore("docs", Endless()))


def test_a_file_that_cannot_be_read_ends_a_restore_with_its_error(stub, call_client):
    stub.handlers["Restore"] = lambda _: all(True for _ in stub.request) and None
    with pytest.raises(OSError, match="bad sector"):
        call_client(lambda db: db.restore("docs", Endless(good_reads=2)))
    with pytest.raises(InvalidArgumentError, match="binary"):
        call_client(lambda db: db.restore("docs", io.StringIO()))
