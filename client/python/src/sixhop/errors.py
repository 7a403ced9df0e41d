"""The exceptions: one class for each status that a caller can act on."""

import re
from collections.abc import Callable

import grpc

# A row is named before anything that quotes the user's own text.
_ROW = re.compile(r"^((?:[\w ]+[:,] )*?row )(\d+)")


class SixhopError(Exception):
    """A call failed, on the server or before it was sent.

    Attributes:
        code: The gRPC status.
        changed: After a failed write, how many points the server confirmed as changed.
        resume_row: After a failed write, the row of the input from which to send it again.
    """

    code: grpc.StatusCode = grpc.StatusCode.UNKNOWN
    changed: int = 0
    resume_row: int = 0

    @property
    def row(self) -> int | None:
        """The row of the caller's input that was refused, counted from 0, if one was."""
        match = _ROW.match(str(self))
        return int(match[2]) if match else None

    def _renumber(self, to_caller: Callable[[int], int]) -> None:
        self.args = (_ROW.sub(lambda match: f"{match[1]}{to_caller(int(match[2]))}", str(self)),)


class InvalidArgumentError(SixhopError, ValueError):
    """The input is wrong, whatever the server holds."""

    code = grpc.StatusCode.INVALID_ARGUMENT


class NotFoundError(SixhopError):
    """A collection, an alias or a point that the call needs does not exist."""

    code = grpc.StatusCode.NOT_FOUND


class AlreadyExistsError(SixhopError):
    """A name, or an id under `insert_only`, is taken."""

    code = grpc.StatusCode.ALREADY_EXISTS


class FailedPreconditionError(SixhopError):
    """The collection or the point is not in a state that allows the call."""

    code = grpc.StatusCode.FAILED_PRECONDITION


class ResourceExhaustedError(SixhopError):
    """A request or a reply is too large, or the server has no room."""

    code = grpc.StatusCode.RESOURCE_EXHAUSTED


class BusyError(ResourceExhaustedError):
    """The server's queues stayed full through the retries. It did nothing with the request."""


class UnauthenticatedError(SixhopError):
    """The API key is missing or unknown."""

    code = grpc.StatusCode.UNAUTHENTICATED


class PermissionDeniedError(SixhopError):
    """The API key does not allow the call."""

    code = grpc.StatusCode.PERMISSION_DENIED


class DeadlineExceededError(SixhopError, TimeoutError):
    """The timeout passed. A write that was under way may still have been applied."""

    code = grpc.StatusCode.DEADLINE_EXCEEDED


class UnavailableError(SixhopError, ConnectionError):
    """The server cannot be reached. A write that was under way may still have been applied."""

    code = grpc.StatusCode.UNAVAILABLE


_CLASSES = {cls.code: cls for cls in SixhopError.__subclasses__()}


def from_status(code: grpc.StatusCode, message: str) -> SixhopError:
    """Returns the exception for a status."""
    if code is BusyError.code and message.startswith("the server is busy"):
        return BusyError(message)
    error = _CLASSES.get(code, SixhopError)(message)
    error.code = code
    return error
