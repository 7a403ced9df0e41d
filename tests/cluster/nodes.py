"""Runs the nodes of a cluster as child processes, for tests and benchmarks."""

import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

from sixhop import Client, ClusterStatus, ReplicaStatus, ShardStatus, SixhopError
from tests.e2e.server import RELEASE_BIN_DIR, Server, eventually

NODE_IDS = ("a", "b", "c")


def at_once(action: Callable[[Server], None], nodes: Iterable[Server]) -> None:
    with ThreadPoolExecutor() as threads:
        list(threads.map(action, nodes))


class Node(Server):
    def wipe(self) -> None:
        """Kills the node and deletes its folder, as when a disk is lost."""
        self.kill()
        shutil.rmtree(self.data_dir)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.pause()
        try:
            yield
        finally:
            self.resume()


class Cluster:
    """Three nodes, under a name that no other cluster on the broker has.

    `flags` go to every node, and `client_options` to every client.
    """

    def __init__(
        self,
        folder: Path,
        brokers: str,
        bin_dir: Path = RELEASE_BIN_DIR,
        flags: Sequence[str] = (),
        **client_options: Any,
    ) -> None:
        self.name = f"test-{secrets.token_hex(4)}"
        self.nodes: dict[str, Node] = {}
        self._folder = folder
        self._bin_dir = bin_dir
        self._flags = ["--kafka", brokers, "--cluster-name", self.name, *flags]
        self._client_options = client_options
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        with self._stack:
            at_once(Server.start, [self.make(id) for id in NODE_IDS])
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def __getitem__(self, id: str) -> Node:
        return self.nodes[id]

    def flags_of(self, id: str) -> list[str]:
        return [*self._flags, "--node-id", id]

    def add(self, id: str) -> Node:
        """Starts one more node."""
        self.make(id).start()
        return self[id]

    def make(self, id: str) -> Node:
        """One more node, which is not started."""
        self.nodes[id] = Node(self._folder / id / "data", self._bin_dir, self.flags_of(id))
        return self._stack.push(self[id])

    def client(self, ids: Sequence[str] = (), **options: Any) -> Client:
        """A client of the given nodes, or of all. It closes with the cluster."""
        addresses = [self[id].address for id in ids or self.nodes]
        return self._stack.enter_context(Client(addresses, **self._client_options | options))

    def status(self, id: str | None = None) -> ClusterStatus:
        """As the given node sees it, or else the first that runs."""
        id = id or next(id for id, node in self.nodes.items() if node.running)
        with Client(self[id].address, **self._client_options) as client:
            return client.cluster_status()

    def settle(self) -> ClusterStatus:
        """Waits until each running node sees the others, and every replica on them has caught up.

        That is with where its log ended at the first look, since writes may go on.
        """
        running = [id for id, node in self.nodes.items() if node.running]
        seen: list[object] = []
        ends: dict[tuple[str, int], int] = {}

        def has_caught_up(shard: ShardStatus, replica: ReplicaStatus) -> bool:
            if replica.state != "following" or replica.lag is None:
                return False
            end = ends.setdefault((shard.topic, shard.shard), replica.position + replica.lag)
            return replica.position >= end

        def is_settled(id: str) -> bool:
            try:
                status = self.status(id)
            except SixhopError as error:
                seen[:] = [error]
                return False
            seen[:] = [status]
            return (
                not status.problem
                and {node.id for node in status.nodes if node.up} == set(running)
                and not any(shard.move for shard in status.shards)
                and all(
                    has_caught_up(shard, replica)
                    for shard in status.shards
                    for replica in shard.replicas
                    if replica.node in running
                )
            )

        try:
            eventually(lambda: all(map(is_settled, running)))
        except AssertionError:
            raise AssertionError(f"the cluster did not settle: {seen[0]}") from None
        return self.status()

    def stop(self) -> None:
        """Stops the nodes that were not killed. Raises if one crashed or a sanitizer objects."""
        at_once(Server.stop, [node for node in self.nodes.values() if not node.killed])

    def logs(self) -> str:
        return "".join(f"--- node {id}\n{node.log}" for id, node in self.nodes.items())


class ClusterAsServer(Node):
    """Node "a" of three, for tests written for one server. The others start and end with it."""

    def __init__(self, folder: Path, brokers: str, bin_dir: Path, flags: Sequence[str]) -> None:
        cluster = Cluster(folder, brokers, bin_dir, flags)
        super().__init__(folder / "a/data", bin_dir, cluster.flags_of("a"))
        self.others = [
            Node(folder / id / "data", bin_dir, cluster.flags_of(id)) for id in NODE_IDS[1:]
        ]

    def __exit__(self, *_: object) -> None:
        for node in self.others:
            node.__exit__()
        super().__exit__()

    def start(self) -> None:
        super().start()  # First, since it may make a key file that the others read.
        at_once(Server.start, self.others)

    def stop(self) -> None:
        super().stop()  # First, since the calls that it finishes need the others.
        at_once(Server.stop, self.others)

    def kill(self) -> None:
        super().kill()
        for node in self.others:
            node.kill()
