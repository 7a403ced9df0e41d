"""A serving collection, and what a row of the table consists of."""

import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import grpc
import numpy as np
from google.protobuf.message import Message

from bench.driver import Driver
from bench.serving import COLLECTION
from bench.suites.calls.floors import Floors
from bench.suites.calls.points import Points, settle
from bench.truth import Vectors
from sixhop import Client, Collection
from tests.e2e.server import Server


class Site:
    """A server on a copy of the points' folder, and a way to it through each interface."""

    def __init__(self, points: Points, bin_dir: Path, server: Server, driver: Driver) -> None:
        self.points = points
        self.bin_dir = bin_dir
        self.server = server
        self.driver = driver
        self.files = server.data_dir.parent
        self.connect()

    def connect(self) -> None:
        self.client = Client(self.server.address)
        self.collection: Collection = self.client.collection(COLLECTION)
        self.channel = grpc.insecure_channel(self.server.address)

    def close_clients(self) -> None:
        self.client.close()
        self.channel.close()

    @classmethod
    @contextmanager
    def open(cls, points: Points, bin_dir: Path) -> Iterator[Self]:
        with points.copy() as folder, Server(folder, bin_dir) as server, Driver(bin_dir) as driver:
            site = cls(points, bin_dir, server, driver)
            try:
                site.settle()
                yield site
            finally:
                site.close_clients()

    def settle(self) -> None:
        settle(self.collection, self.server)

    def run_cli(self, *arguments: object) -> None:
        command = [str(self.bin_dir / "sixhop"), "--address", self.server.address, "--json"]
        subprocess.run([*command, *map(str, arguments)], stdout=subprocess.DEVNULL, check=True)

    def bare(self, kind: str, rpc: str, reply: type[Message]) -> Any:
        """What a generated grpcio stub holds, for a `kind` such as "unary_stream"."""
        serialize = lambda request: request.SerializeToString()  # noqa: E731
        method = getattr(self.channel, kind)
        return method(method_path(rpc), serialize, reply.FromString, _registered_method=True)

    def npy_file(self, vectors: Vectors, turn: int) -> Path:
        np.save(file := self.files / f"{turn}.npy", vectors)
        return file


def method_path(rpc: str) -> str:
    return f"/grpc.health.v1.{rpc}" if rpc.startswith("Health/") else f"/sixhop.v1.{rpc}"


@dataclass(frozen=True)
class Ways:
    """One turn of a call through each interface that has it."""

    # A request for the native client, or else a function that streams or pages with bare grpcio.
    grpc: Message | Callable[[], object] | None
    cli: Sequence[object] | None  # The arguments after the command.
    python: Callable[[], object] | None
    undo: Callable[[], object] | None = None


@dataclass(frozen=True)
class Call:
    name: str
    title: str
    rpc: str | None
    command: str | None
    # The seconds of RocksDB and the kernels.
    work: Callable[[Floors], float]
    # Sets up a turn, untimed. No turn's number comes twice on a site.
    ways: Callable[[Site, int], Ways]
    max_turns: int
    # Whether it leaves background work behind.
    unsettles: bool
    # If not, it runs with small payloads only.
    meets_payloads: bool


class Calls(list[Call]):
    def add(
        self,
        title: str,
        rpc: str | None,
        command: str | None,
        work: Callable[[Floors], float] = lambda _: 0,
        *,
        max_turns: int = 300,
        unsettles: bool = False,
        meets_payloads: bool = True,
    ) -> Callable[[Callable[[Site, int], Ways]], None]:
        """Decorates a call's `ways`, whose name becomes the call's."""

        def register(ways: Callable[[Site, int], Ways]) -> None:
            name = ways.__name__.rstrip("_").replace("_", "-")
            flags = (max_turns, unsettles, meets_payloads)
            self.append(Call(name, title, rpc, command, work, ways, *flags))

        return register
