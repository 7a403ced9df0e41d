"""Calls with deadlines and retries, over a blocking or an asyncio channel.

The SDK's logic is written once, as coroutines over a Transport. On a BlockingTransport nothing ever
suspends, so `_waiting.run` finishes such a coroutine in one step, with no event loop.
"""

import math
import random
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Generator, Iterator
from typing import Any, Protocol, TypeVar

import grpc
from google.protobuf.descriptor_pb2 import MethodOptions
from google.protobuf.message import Message

from sixhop._endpoint import Endpoint
from sixhop.errors import BusyError, SixhopError, UnavailableError, from_status
from sixhop.v1 import admin_pb2, collection_pb2, diagnostics_pb2, point_pb2, search_pb2

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
Reply = TypeVar("Reply", bound=Message)

FIRST_BACKOFF_SECONDS = 0.1
MAX_BACKOFF_SECONDS = 2.0
# gRPC takes a deadline that overflows its clock for one that has passed.
MAX_TIMEOUT_SECONDS = 1e8

# By the name of the reply. No two methods share a reply type, which buf lint holds the protos to.
_METHODS = {
    method.output_type.full_name: method
    for module in (admin_pb2, collection_pb2, diagnostics_pb2, point_pb2, search_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


def or_unlimited(timeout: float | None) -> float:
    """For a call that the client's default timeout does not apply to."""
    return math.inf if timeout is None else timeout


class Task(Protocol[T_co]):
    """A coroutine that runs beside its caller."""

    def __await__(self) -> Generator[Any, None, T_co]: ...
    def cancel(self) -> bool: ...


class Transport(ABC):
    """A connection to one server."""

    def __init__(self, endpoint: Endpoint, timeout: float | None, retries: int) -> None:
        self._endpoint = endpoint
        self._timeout = timeout
        self._retries = retries
        self._reached = False
        self._stubs: dict[type[Message], tuple[Any, bool]] = {}

    async def call(
        self, reply: type[Reply], request: Message, timeout: float | None, repeatable: bool = False
    ) -> Reply:
        """Calls the method that answers with `reply`.

        It tries again while the server is busy. It does so while the server is unavailable too, if
        the protos mark the method as safe to repeat or the caller says that this request is.
        `timeout` covers all attempts.
        """
        stub, idempotent = self._stub(reply)
        repeatable = repeatable or idempotent
        timeout = _for_grpc(self._timeout if timeout is None else timeout)
        start = time.monotonic()
        if not (repeatable or self._reached):
            await self._reach(timeout)
        attempt = 0
        while True:
            left = None if timeout is None else timeout - (time.monotonic() - start)
            try:
                result: Reply = await self._invoke(stub, request, left)
            except grpc.RpcError as failure:
                error = self._translate(failure)
            else:
                self._reached = True
                return result
            passing = isinstance(error, BusyError) or (
                repeatable and isinstance(error, UnavailableError)
            )
            if not passing or attempt >= self._retries:
                raise error
            pause = min(FIRST_BACKOFF_SECONDS * 2**attempt, MAX_BACKOFF_SECONDS)
            if timeout is not None and time.monotonic() - start + pause >= timeout:
                raise error
            await self.sleep(pause * random.uniform(0.8, 1))
            attempt += 1

    async def download(
        self, reply: type[Reply], request: Message, timeout: float | None
    ) -> AsyncGenerator[Reply, None]:
        """Yields the stream of `reply`. Closing the generator cancels the call.

        Neither this nor `upload` is repeated, or has the client's default timeout.
        """
        if not self._reached:
            await self._reach(timeout)
        stub = _bind(self._channel().unary_stream, reply)
        call = stub(request, timeout=_for_grpc(timeout), metadata=self._endpoint.metadata)
        try:
            while (message := await self._read(call)) is not None:
                yield message
        except grpc.RpcError as failure:
            raise self._translate(failure) from None
        finally:
            call.cancel()

    async def upload(
        self, reply: type[Reply], requests: Iterator[Message], timeout: float | None
    ) -> Reply:
        """Sends a stream, which another thread reads from `requests`.

        If the iterator raises, the call is cancelled and ends with that exception.
        """
        if not self._reached:
            await self._reach(timeout)
        raised: list[Exception] = []
        # Always a blocking channel: grpc.aio can lose the status with which a server ends a call
        # while a write is under way.
        channel = self._endpoint.open()

        def guarded() -> Iterator[Message]:
            try:
                yield from requests
            except Exception as exception:  # gRPC would log it, and report UNKNOWN.
                raised.append(exception)
                channel.close()

        try:
            call = _bind(channel.stream_unary, reply).future(
                guarded(), timeout=_for_grpc(timeout), metadata=self._endpoint.metadata
            )
            result: Reply = await self.offload(call.result)
        except grpc.RpcError as failure:
            raise (raised[0] if raised else self._translate(failure)) from None
        finally:
            channel.close()
        return result

    async def _reach(self, timeout: float | None) -> None:
        """Waits for the server with a read, on behalf of a call that gets only one attempt."""
        try:
            request = collection_pb2.ListRequest(limit=1)
            await self.call(collection_pb2.ListResponse, request, timeout)
        except SixhopError:
            if not self._reached:
                raise

    def _translate(self, failure: grpc.RpcError) -> SixhopError:
        code, message = failure.code(), failure.details() or failure.code().name
        self._reached = code is not grpc.StatusCode.UNAVAILABLE
        if not self._reached:
            message += self._endpoint.hint(message)
            message = f"the server at {self._endpoint.address} is unavailable: {message}"
        return from_status(code, message)

    def _stub(self, reply: type[Message]) -> tuple[Any, bool]:
        channel = self._channel()
        if reply not in self._stubs:
            level = _METHODS[reply.DESCRIPTOR.full_name].GetOptions().idempotency_level
            idempotent = level != MethodOptions.IDEMPOTENCY_UNKNOWN
            self._stubs[reply] = _bind(channel.unary_unary, reply), idempotent
        return self._stubs[reply]

    @abstractmethod
    def _channel(self) -> grpc.Channel | grpc.aio.Channel: ...

    @abstractmethod
    def _invoke(self, stub: Any, request: Message, timeout: float | None) -> Awaitable[Any]: ...

    @abstractmethod
    async def _read(self, call: Any) -> Any:
        """Returns a stream's next message, or None at its end."""

    @abstractmethod
    async def offload(self, function: Callable[..., T], *arguments: object) -> T:
        """Calls a function that blocks, without holding up an event loop."""

    @abstractmethod
    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> Task[T]: ...

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...


def _for_grpc(timeout: float | None) -> float | None:
    return None if timeout is None or timeout > MAX_TIMEOUT_SECONDS else timeout


def _bind(kind: Callable[..., Any], reply: type[Message]) -> Any:
    """Returns the stub, of a channel's `kind`, of the method that answers with `reply`."""
    method = _METHODS[reply.DESCRIPTOR.full_name]
    return kind(
        f"/{method.containing_service.full_name}/{method.name}",
        request_serializer=lambda request: request.SerializeToString(),
        response_deserializer=reply.FromString,
    )
