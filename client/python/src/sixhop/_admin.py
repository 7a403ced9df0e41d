"""Backups, and checks of what the server stores."""

import os
from collections.abc import Iterator
from contextlib import aclosing, nullcontext
from dataclasses import dataclass
from pathlib import Path

from sixhop._decode import decode
from sixhop._encode import build
from sixhop._files import File, check_binary, writing
from sixhop._handle import Handle
from sixhop._pipeline import Progress, report
from sixhop._transport import Transport, or_unlimited
from sixhop.v1 import admin_pb2 as pb

CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Verification:
    """What `verify` found. The message VerifyResponse in admin.proto describes the fields."""

    problems: list[str]  # Empty for a sound collection.
    point_count: int
    linked_count: int
    field_index_count: int


@dataclass(frozen=True)
class ServerInfo:
    """The message GetServerInfoResponse in admin.proto describes the fields."""

    version: str
    simd_target: str
    disk_bytes: int
    free_disk_bytes: int
    reserved_disk_bytes: int
    buffer_bytes: int
    max_buffer_bytes: int
    node_id: str  # Empty unless the server is part of a cluster.


class AdminCalls(Handle):
    """These take as long as they need, unless they are given a `timeout`."""

    async def backup(
        self, file: File, *, progress: Progress = False, timeout: float | None = None
    ) -> int:
        """Writes the collection as it is at one moment, and returns how many points it has.

        `file` is a path, which is replaced only by a whole backup, or a binary file. `progress`
        counts bytes.
        """
        request = build(pb.BackupRequest, collection=self.name)
        replies = self._transport.download(pb.BackupResponse, request, timeout)
        point_count = 0
        async with writing(self._transport, file) as stream, aclosing(replies):
            with report(progress, None, "B") as advance:
                async for reply in replies:
                    advance(await self._transport.offload(stream.write, reply.chunk))
                    point_count = reply.point_count
        return point_count

    async def verify(self, *, timeout: float | None = None) -> Verification:
        """Checks the stored rows, digest, graph and field indexes. Damage is listed, not raised."""
        request = build(pb.VerifyRequest, collection=self.name)
        reply = await self._transport.call(pb.VerifyResponse, request, or_unlimited(timeout))
        return decode(Verification, reply)


async def restore(
    transport: Transport,
    first: pb.RestoreRequest,
    file: File,
    progress: Progress,
    timeout: float | None,
) -> None:
    check_binary(file)
    is_path = isinstance(file, str | os.PathLike)
    with (
        Path(file).open("rb")
        if isinstance(file, str | os.PathLike)
        else nullcontext(file) as stream,
        report(progress, os.fstat(stream.fileno()).st_size if is_path else None, "B") as advance,
    ):

        def chunks() -> Iterator[pb.RestoreRequest]:
            while chunk := stream.read(CHUNK_BYTES):
                yield pb.RestoreRequest(chunk=chunk)
                advance(len(chunk))

        await transport.upload(pb.RestoreResponse, first, chunks(), timeout)
