"""Files that appear whole or not at all."""

import errno
import io
import os
import secrets
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import BinaryIO

from sixhop._endpoint import FilePath
from sixhop._transport import Transport
from sixhop.errors import InvalidArgumentError

type File = FilePath | BinaryIO


def check_binary(file: File) -> None:
    if isinstance(file, io.TextIOBase):
        raise InvalidArgumentError("file is open as text; pass a path, or open it as binary")


def _sync_folder(path: Path) -> None:
    """Makes a new name last, unless the folder cannot be opened or its file system has no sync."""
    try:
        folder = os.open(path, os.O_RDONLY)
    except PermissionError:
        return
    try:
        os.fsync(folder)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
    finally:
        os.close(folder)


@asynccontextmanager
async def writing(transport: Transport, file: File) -> AsyncIterator[BinaryIO]:
    """Yields the file to write. What a path held is replaced only if the block succeeds."""
    check_binary(file)
    if not isinstance(file, str | os.PathLike):
        yield file
        return
    if Path(file).exists() and not Path(file).is_file():  # A pipe or a device.
        with Path(file).open("wb") as stream:
            yield stream
        return
    path = Path(file).resolve()  # A symbolic link stays one.
    partial = path.with_name(f"{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as stream:
            if path.exists():
                shutil.copymode(path, partial)
            yield stream
            stream.flush()
            await transport.offload(os.fsync, stream.fileno())
        partial.replace(path)
        await transport.offload(_sync_folder, path.parent)
    finally:
        partial.unlink(missing_ok=True)
