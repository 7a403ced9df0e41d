"""Unary calls with deadlines and retries, over a blocking or an asyncio channel.

The SDK's logic is written once, as coroutines over a Transport. On a BlockingTransport nothing ever
suspends, so `run` finishes such a coroutine in one step, without an event loop.
"""

import asyncio
import random
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Coroutine, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, Protocol, TypeVar, cast

import grpc
from google.protobuf.descriptor_pb2 import MethodOptions
from google.protobuf.message import Message

from sixhop.errors import InvalidArgumentError, SixhopError, UnavailableError, from_status
from sixhop.v1 import collection_pb2

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
Reply = TypeVar("Reply", bound=Message)

FIRST_BACKOFF_SECONDS = 0.1
MAX_BACKOFF_SECONDS = 2.0
# gRPC takes a deadline that overflows its clock for one that has passed.
MAX_TIMEOUT_SECONDS = 1e8
MAX_WORKER_THREADS = 32

_CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    # By default a channel waits up to two minutes between connections, and shares that wait with
    # every other channel of the process. A restarted server should be found within the retries.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.use_local_subchannel_pool", 1),
)


class Task(Protocol[T_co]):
    """A coroutine that runs beside its caller."""

    def __await__(self) -> Generator[Any, None, T_co]: ...
    def cancel(self) -> bool: ...


class Transport(ABC):
    """A connection to one server."""

    def __init__(
        self, address: str, api_key: str | None, timeout: float | None, retries: int
    ) -> None:
        if api_key and not (isinstance(api_key, str) and re.fullmatch("[ -~]+", api_key)):
            raise InvalidArgumentError("api_key must be printable ASCII text, with no line break")
        self.address = address
        self._metadata = (("authorization", f"Bearer {api_key}"),) if api_key else None
        self._timeout = timeout
        self._retries = retries
        self._reached = False
        self._stubs: dict[type[Message], tuple[Any, bool]] = {}

    async def call(
        self, reply: type[Reply], request: Message, timeout: float | None, repeatable: bool = False
    ) -> Reply:
        """Calls the method that answers with `reply`.

        While the server is unavailable it tries again, if the protos mark the method as safe to
        repeat or the caller says that this request is. `timeout` covers all attempts.
        """
        stub, idempotent = self._stub(reply)
        repeatable = repeatable or idempotent
        if timeout is None:
            timeout = self._timeout
        if timeout is not None and timeout > MAX_TIMEOUT_SECONDS:
            timeout = None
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
            self._reached = not isinstance(error, UnavailableError)
            if self._reached or not repeatable or attempt >= self._retries:
                raise error
            pause = min(FIRST_BACKOFF_SECONDS * 2**attempt, MAX_BACKOFF_SECONDS)
            if timeout is not None and time.monotonic() - start + pause >= timeout:
                raise error
            await self.sleep(pause * random.uniform(0.8, 1))
            attempt += 1

    async def _reach(self, timeout: float | None) -> None:
        """Waits for the server with a read, on behalf of a write that gets only one attempt."""
        try:
            request = collection_pb2.ListRequest(limit=1)
            await self.call(collection_pb2.ListResponse, request, timeout)
        except SixhopError:
            if not self._reached:
                raise

    def _translate(self, failure: grpc.RpcError) -> SixhopError:
        code, message = failure.code(), failure.details() or failure.code().name
        if code is grpc.StatusCode.UNAVAILABLE:
            message = f"the server at {self.address} is unavailable: {message}"
        return from_status(code, message)

    def _stub(self, reply: type[Message]) -> tuple[Any, bool]:
        channel = self._channel()
        if reply not in self._stubs:
            # No two methods share a reply type, which buf lint holds the protos to.
            (method,) = (
                method
                for service in reply.DESCRIPTOR.file.services_by_name.values()
                for method in service.methods
                if method.output_type.full_name == reply.DESCRIPTOR.full_name
            )
            stub: Any = channel.unary_unary(
                f"/{method.containing_service.full_name}/{method.name}",
                request_serializer=lambda request: request.SerializeToString(),
                response_deserializer=reply.FromString,
            )
            level = method.GetOptions().idempotency_level
            self._stubs[reply] = stub, level != MethodOptions.IDEMPOTENCY_UNKNOWN
        return self._stubs[reply]

    @abstractmethod
    def _channel(self) -> grpc.Channel | grpc.aio.Channel: ...

    @abstractmethod
    def _invoke(self, stub: Any, request: Message, timeout: float | None) -> Awaitable[Any]: ...

    @abstractmethod
    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> Task[T]: ...

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...


class AsyncioTransport(Transport):
    """Serves one event loop at a time, and connects anew when another one calls."""

    _loop: asyncio.AbstractEventLoop | None = None
    _open: grpc.aio.Channel

    def _channel(self) -> grpc.aio.Channel:
        loop = asyncio.get_running_loop()
        if loop is not self._loop:
            self._open = grpc.aio.insecure_channel(self.address, _CHANNEL_OPTIONS)
            self._loop = loop
            self._stubs.clear()
        return self._open

    async def _invoke(self, stub: Any, request: Message, timeout: float | None) -> Any:
        return await stub(request, timeout=timeout, metadata=self._metadata)

    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> Task[T]:
        return asyncio.create_task(coroutine)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        if self._loop is asyncio.get_running_loop():
            self._loop = None
            await self._open.close()


class BlockingTransport(Transport):
    """Thread-safe. Its coroutines block, and never suspend."""

    def __init__(
        self, address: str, api_key: str | None, timeout: float | None, retries: int
    ) -> None:
        super().__init__(address, api_key, timeout, retries)
        self._reset()

    def _reset(self) -> None:
        # Neither connects nor starts a thread before it is used.
        self._open = grpc.insecure_channel(self.address, _CHANNEL_OPTIONS)
        self._workers = ThreadPoolExecutor(MAX_WORKER_THREADS, "sixhop")
        self._stubs.clear()

    def _channel(self) -> grpc.Channel:
        return self._open

    async def _invoke(self, stub: Any, request: Message, timeout: float | None) -> Any:
        return stub(request, timeout=timeout, metadata=self._metadata)

    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> Task[T]:
        return _ThreadTask(self._workers.submit(run, coroutine))

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def close(self) -> None:
        channel, workers = self._open, self._workers
        self._reset()
        channel.close()
        workers.shutdown()


class _ThreadTask(Generic[T]):
    def __init__(self, future: Future[T]) -> None:
        self._future = future

    def __await__(self) -> Generator[Any, None, T]:
        yield from ()
        return self._future.result()

    def cancel(self) -> bool:
        return self._future.cancel()


def run(awaitable: Awaitable[T]) -> T:
    """Returns the result of a coroutine that awaits only a BlockingTransport."""
    try:
        next(awaitable.__await__())
    except StopIteration as stop:
        return cast("T", stop.value)
    raise RuntimeError("a blocking call waited for an event loop")
