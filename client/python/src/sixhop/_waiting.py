"""The two transports: one waits in an event loop, and the other blocks its thread."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, cast, override

import grpc
from google.protobuf.message import Message

from sixhop._endpoint import Endpoint, Headers
from sixhop._transport import Task, Transport

MAX_WORKER_THREADS = 32


class AsyncioTransport(Transport):
    """Serves one event loop at a time, and connects anew when another one calls."""

    _loop: asyncio.AbstractEventLoop | None = None
    _open: dict[str, grpc.aio.Channel]

    @override
    def _channel(self, address: str) -> grpc.aio.Channel:
        loop = asyncio.get_running_loop()
        if loop is not self._loop:
            self._open = {to: self._endpoint.open_asyncio(to) for to in self._endpoint.addresses}
            self._loop = loop
            self._stubs.clear()
        return self._open[address]

    @override
    async def _invoke(
        self, stub: Any, request: Message, timeout: float | None, headers: Headers
    ) -> Any:
        return await stub(request, timeout=timeout, metadata=headers or None)

    @override
    async def _invoke_for_trailers(
        self, stub: Any, request: Message, timeout: float | None, headers: Headers
    ) -> tuple[Any, Any]:
        call = stub(request, timeout=timeout, metadata=headers)
        return await call, await call.trailing_metadata()

    @override
    async def _trailers(self, call: Any) -> Any:
        return await call.trailing_metadata()

    @override
    async def _read(self, call: Any) -> Any:
        message = await call.read()
        return message if isinstance(message, Message) else None

    @override
    async def offload[T](self, function: Callable[..., T], *arguments: object) -> T:
        return await asyncio.to_thread(function, *arguments)

    @override
    def spawn[T](self, coroutine: Coroutine[Any, Any, T]) -> Task[T]:
        return asyncio.create_task(coroutine)

    @override
    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    @override
    async def close(self) -> None:
        if self._loop is asyncio.get_running_loop():
            self._loop = None
            for channel in self._open.values():
                await channel.close()


class BlockingTransport(Transport):
    """Thread-safe. Its coroutines block, and never suspend."""

    def __init__(self, endpoint: Endpoint, timeout: float | None, retries: int) -> None:
        super().__init__(endpoint, timeout, retries)
        self._reset()

    def _reset(self) -> None:
        # Neither connects nor starts a thread before it is used.
        self._open = {to: self._endpoint.open(to) for to in self._endpoint.addresses}
        self._workers = ThreadPoolExecutor(MAX_WORKER_THREADS, "sixhop")
        self._stubs.clear()

    @override
    def _channel(self, address: str) -> grpc.Channel:
        return self._open[address]

    @override
    async def _invoke(
        self, stub: Any, request: Message, timeout: float | None, headers: Headers
    ) -> Any:
        return stub(request, timeout=timeout, metadata=headers or None)

    @override
    async def _invoke_for_trailers(
        self, stub: Any, request: Message, timeout: float | None, headers: Headers
    ) -> tuple[Any, Any]:
        result, call = stub.with_call(request, timeout=timeout, metadata=headers)
        return result, call.trailing_metadata()

    @override
    async def _trailers(self, call: Any) -> Any:
        return call.trailing_metadata()

    @override
    async def _read(self, call: Any) -> Any:
        return next(call, None)

    @override
    async def offload[T](self, function: Callable[..., T], *arguments: object) -> T:
        return function(*arguments)

    @override
    def spawn[T](self, coroutine: Coroutine[Any, Any, T]) -> Task[T]:
        return _ThreadTask(self._workers.submit(run, coroutine))

    @override
    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    @override
    async def close(self) -> None:
        channels, workers = self._open, self._workers
        self._reset()
        for channel in channels.values():
            channel.close()
        workers.shutdown()


class _ThreadTask[T]:
    def __init__(self, future: Future[T]) -> None:
        self._future = future

    def __await__(self) -> Generator[Any, None, T]:
        yield from ()
        return self._future.result()

    def cancel(self) -> bool:
        return self._future.cancel()


def run[T](awaitable: Awaitable[T]) -> T:
    """Returns the result of a coroutine that awaits only a BlockingTransport."""
    try:
        next(awaitable.__await__())
    except StopIteration as stop:
        return cast(T, stop.value)
    raise RuntimeError("a blocking call waited for an event loop")
