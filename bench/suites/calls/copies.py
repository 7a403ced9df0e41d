"""Calls that read or write every point."""

import os
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.serving import COLLECTION
from bench.suites.calls.floors import CACHES, PAYLOADS, ROWS, Floors
from bench.suites.calls.points import METRIC
from bench.suites.calls.site import Calls, Site, Ways
from sixhop.v1 import admin_pb2 as pb
from sixhop.v1 import point_pb2
from sixhop.v1.vector_pb2 import VECTOR_FORMAT_DATA

BACKUP = "AdminService/Backup"
RESTORE = "AdminService/Restore"
EXPORT = "PointService/Export"
COPY = "copy"
CHUNK_BYTES = 1 << 20

CALLS = Calls()
add = partial(CALLS.add, max_turns=9)


def reads_all(floors: Floors) -> float:
    return floors.scan(ROWS, PAYLOADS, CACHES)


def writes_all(floors: Floors) -> float:
    return floors.load(ROWS, PAYLOADS) + floors.encode(floors.count)


def large_file(site: Site, name: str) -> Path:
    """Only one call's files are kept, since each takes as much disk as the collection."""
    for file in site.files.glob("all.*"):
        if not file.name.startswith(name):
            file.unlink()
    return site.files / name


@add("Verify", "AdminService/Verify", "verify", reads_all)
def verify(site: Site, _: int) -> Ways:
    return Ways(pb.VerifyRequest(collection=COLLECTION), [COLLECTION], site.collection.verify)


@add("Back up", BACKUP, "backup", reads_all)
def backup(site: Site, _: int) -> Ways:
    stream = site.bare("unary_stream", BACKUP, pb.BackupResponse)

    def through_sdk() -> None:
        with Path(os.devnull).open("wb") as nowhere:
            site.collection.backup(nowhere)

    request = pb.BackupRequest(collection=COLLECTION)
    return Ways(lambda: deque(stream(request), maxlen=0), [COLLECTION, "-"], through_sdk)


@add(
    "Restore",
    RESTORE,
    "restore",
    lambda f: writes_all(f) + f.load(CACHES),
    max_turns=3,
    unsettles=True,
)
def restore(site: Site, _: int) -> Ways:
    if not (file := large_file(site, "all.backup")).exists():
        site.run_cli("backup", COLLECTION, file)

    def requests() -> Iterator[pb.RestoreRequest]:
        yield pb.RestoreRequest(collection=COPY)
        with file.open("rb") as stream:
            while chunk := stream.read(CHUNK_BYTES):
                yield pb.RestoreRequest(chunk=chunk)

    return Ways(
        lambda: site.bare("stream_unary", RESTORE, pb.RestoreResponse)(requests()),
        [COPY, file],
        lambda: site.client.restore(COPY, file),
        undo=lambda: site.client.drop_collection(COPY),
    )


@add("Export", EXPORT, "export", lambda f: f.scan(PAYLOADS))
def export(site: Site, _: int) -> Ways:
    request = point_pb2.ExportRequest(collection=COLLECTION, vectors=VECTOR_FORMAT_DATA)
    stream = site.bare("unary_stream", EXPORT, point_pb2.ExportResponse)
    return Ways(
        lambda: deque(stream(request), maxlen=0),
        [COLLECTION, large_file(site, "all.npy")],
        lambda: deque(site.collection.export(), maxlen=0),
    )


@add("Import", None, "import", writes_all, max_turns=1, unsettles=True)
def import_(site: Site, _: int) -> Ways:
    if not (file := large_file(site, "all.npy")).exists():
        site.run_cli("export", COLLECTION, file)
    arguments = [COPY, file, "--metric", METRIC, "--side-file", f"{file}.jsonl"]
    return Ways(None, arguments, None, undo=lambda: site.client.drop_collection(COPY))
