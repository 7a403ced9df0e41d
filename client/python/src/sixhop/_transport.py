"""Calls with deadlines and retries, over a blocking or an asyncio channel.

The SDK's logic is written once, as coroutines over a Transport. On a BlockingTransport nothing ever
suspends, so `_waiting.run` finishes such a coroutine in one step, with no event loop.
"""

import math
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Generator, Iterator
from itertools import chain
from typing import Any, Protocol

import grpc
from google.protobuf.message import Message

from sixhop._endpoint import Endpoint, Headers
from sixhop._methods import Method, method_of
from sixhop._retries import Retries
from sixhop._tokens import Tokens
from sixhop.errors import SixhopError, from_status
from sixhop.v1 import collection_pb2

# gRPC takes a deadline that overflows its clock for one that has passed.
MAX_TIMEOUT_SECONDS = 1e8

TOKEN_HEADER = "sixhop-token"
REQUEST_ID_HEADER = "sixhop-request-id"
REQUEST_ID_BYTES = 16


def or_unlimited(timeout: float | None) -> float:
    """For a call that the client's default timeout does not apply to."""
    return math.inf if timeout is None else timeout


class Task[T](Protocol):
    """A coroutine that runs beside its caller."""

    def __await__(self) -> Generator[Any, None, T]: ...
    def cancel(self) -> bool: ...


class Transport(ABC):
    """A connection to one server, or to one of a cluster's nodes at a time."""

    def __init__(self, endpoint: Endpoint, timeout: float | None, retries: int) -> None:
        self._endpoint = endpoint
        self._timeout = timeout
        self._retries = retries
        self._address = endpoint.addresses[0]
        self._reached = False
        self._stubs: dict[tuple[str, Method], Any] = {}
        self._tokens = Tokens()
        self.in_cluster: bool | None = None  # None until a reply has shown it.

    async def call[Reply: Message](
        self, reply: type[Reply], request: Message, timeout: float | None, repeatable: bool = False
    ) -> Reply:
        """Calls the method that answers with `reply`.

        It tries again while the server is busy. It does so while the server is unavailable too, if
        the protos mark the method as safe to repeat, the caller says that this request is, or a
        cluster knows it by its id. `timeout` covers all attempts.
        """
        method = method_of(reply)
        repeatable = repeatable or method.idempotent
        timeout = _for_grpc(self._timeout if timeout is None else timeout)
        deadline = None if timeout is None else time.monotonic() + timeout
        if not (repeatable or (method.takes_request_id and self.in_cluster)):
            await self._reach(timeout)
        headers = self._endpoint.headers
        has_id = method.takes_request_id and self.in_cluster is not False
        if has_id:
            headers += ((REQUEST_ID_HEADER, secrets.token_hex(REQUEST_ID_BYTES)),)
        retries = None
        try:
            while True:
                address = self._address
                left = None if deadline is None else deadline - time.monotonic()
                try:
                    result: Reply = await self._attempt(address, method, request, left, headers)
                except grpc.RpcError as failure:
                    error = self._translate(address, failure)
                else:
                    self._reached = True
                    return result
                retries = retries or Retries(self._retries, len(self._endpoint.addresses), deadline)
                applied_once = has_id and bool(self.in_cluster)
                await self.sleep(retries.pause_after(error, repeatable, applied_once))
        except BaseException:  # Cancellation too leaves a write's outcome unknown.
            if method.writes:
                self._tokens.forget()
            raise

    async def download[Reply: Message](
        self, reply: type[Reply], request: Message, timeout: float | None
    ) -> AsyncGenerator[Reply]:
        """Yields the stream of `reply`. Closing the generator cancels the call.

        Neither this nor `upload` is repeated, or has the client's default timeout.
        """
        await self._reach(timeout)
        address, method = self._address, method_of(reply)
        name = method.collection(request)
        headers, stamp = self._with_token(self._endpoint.headers, name)
        stub = method.bind(self._channel(address).unary_stream)
        call = stub(request, timeout=_for_grpc(timeout), metadata=headers)
        try:
            while (message := await self._read(call)) is not None:
                yield message
            self._learn(name, await self._trailers(call), stamp)
        except grpc.RpcError as failure:
            raise self._translate(address, failure) from None
        finally:
            call.cancel()

    async def upload[Reply: Message](
        self, reply: type[Reply], first: Message, rest: Iterator[Message], timeout: float | None
    ) -> Reply:
        """Sends a stream, whose `rest` another thread reads.

        If the iterator raises, the call is cancelled and ends with that exception.
        """
        await self._reach(timeout)
        address, method = self._address, method_of(reply)
        name = method.collection(first)
        headers, stamp = self._with_token(self._endpoint.headers, name)
        raised: list[Exception] = []
        # Always a blocking channel: grpc.aio can lose the status with which a server ends a call
        # while a write is under way.
        channel = self._endpoint.open(address)

        def guarded() -> Iterator[Message]:
            try:
                yield from chain([first], rest)
            except Exception as exception:  # gRPC would log it, and report UNKNOWN.
                raised.append(exception)
                channel.close()

        try:
            call = method.bind(channel.stream_unary).future(
                guarded(), timeout=_for_grpc(timeout), metadata=headers
            )
            result: Reply = await self.offload(call.result)
            self._learn(name, call.trailing_metadata(), stamp)
        except BaseException as failure:
            self._tokens.forget()
            if not isinstance(failure, grpc.RpcError):
                raise
            raise (raised[0] if raised else self._translate(address, failure)) from None
        finally:
            channel.close()
        return result

    def _attempt(
        self, address: str, method: Method, request: Message, left: float | None, headers: Headers
    ) -> Awaitable[Any]:
        channel = self._channel(address)
        if (stub := self._stubs.get((address, method))) is None:
            stub = self._stubs[address, method] = method.bind(channel.unary_unary)
        if self.in_cluster is False and not method.writes:
            return self._invoke(stub, request, left, headers)
        return self._invoke_with_token(stub, method, request, left, headers)

    async def _invoke_with_token(
        self, stub: Any, method: Method, request: Message, left: float | None, headers: Headers
    ) -> Any:
        name = method.collection(request)
        headers, stamp = self._with_token(headers, name)
        result, trailers = await self._invoke_for_trailers(stub, request, left, headers)
        self._learn(name, trailers, stamp)
        return result

    def _with_token(self, headers: Headers, name: str) -> tuple[Headers, int]:
        token, stamp = self._tokens.header(name)
        return (*headers, (TOKEN_HEADER, token)) if token else headers, stamp

    def _learn(self, name: str, trailers: Any, stamp: int) -> None:
        if token := next((value for key, value in trailers or () if key == TOKEN_HEADER), None):
            self.in_cluster = True
            self._tokens.merge(name, token, stamp)
        elif name and self.in_cluster is None:
            # A cluster has a token for every call on a collection that brings none.
            self.in_cluster = False

    async def _reach(self, timeout: float | None) -> None:
        """Waits for a server with a read, on behalf of a call that gets only one attempt."""
        if self._reached and len(self._endpoint.addresses) == 1:
            return
        try:
            request = collection_pb2.ListRequest(limit=1)
            await self.call(collection_pb2.ListResponse, request, timeout)
        except SixhopError:
            if not self._reached:
                raise

    def _translate(self, address: str, failure: grpc.RpcError) -> SixhopError:
        code, message = failure.code(), failure.details() or failure.code().name
        # A server that shuts down cancels the calls that have just arrived.
        if code is grpc.StatusCode.CANCELLED and not message.startswith(("Channel", "Locally")):
            code = grpc.StatusCode.UNAVAILABLE
        self._reached = code is not grpc.StatusCode.UNAVAILABLE
        if not self._reached:
            message += self._endpoint.hint(message)
            message = f"the server at {address} is unavailable: {message}"
            self.in_cluster = self.in_cluster or None  # What comes back may be a cluster.
        silent = not self._reached or code is grpc.StatusCode.DEADLINE_EXCEEDED
        if silent and address == self._address:  # Or another call has moved on already.
            self._address = self._endpoint.after(address)
        return from_status(code, message)

    @abstractmethod
    def _channel(self, address: str) -> grpc.Channel | grpc.aio.Channel: ...

    @abstractmethod
    def _invoke(
        self, stub: Any, request: Message, timeout: float | None, headers: Headers
    ) -> Awaitable[Any]: ...

    @abstractmethod
    async def _invoke_for_trailers(
        self, stub: Any, request: Message, timeout: float | None, headers: Headers
    ) -> tuple[Any, Any]:
        """Like `_invoke`, but slower, and returns the trailing metadata too."""

    @abstractmethod
    async def _read(self, call: Any) -> Any:
        """Returns a stream's next message, or None at its end."""

    @abstractmethod
    async def _trailers(self, call: Any) -> Any: ...

    @abstractmethod
    async def offload[T](self, function: Callable[..., T], *arguments: object) -> T:
        """Calls a function that blocks, without holding up an event loop."""

    @abstractmethod
    def spawn[T](self, coroutine: Coroutine[Any, Any, T]) -> Task[T]: ...

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...


def _for_grpc(timeout: float | None) -> float | None:
    return None if timeout is None or timeout > MAX_TIMEOUT_SECONDS else timeout
