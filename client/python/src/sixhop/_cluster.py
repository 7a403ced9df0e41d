"""A cluster's nodes and shards. The messages of cluster.proto describe the fields."""

import time
from dataclasses import dataclass

from google.protobuf.message import Message

from sixhop._decode import decode
from sixhop._encode import build
from sixhop._pipeline import Progress, report
from sixhop._transport import Transport
from sixhop.errors import DeadlineExceededError, FailedPreconditionError
from sixhop.v1 import cluster_pb2 as pb

POLL_SECONDS = 0.2
# How long a move may be held up before the wait for it fails.
MAX_STALL_SECONDS = 30.0


@dataclass(frozen=True)
class NodeStatus:
    """One server of a cluster."""

    id: str
    address: str
    state: str  # "active", "retiring" or "retired".
    up: bool
    replica_count: int
    memory_bytes: int
    problem: str


@dataclass(frozen=True)
class ReplicaStatus:
    """One node's copy of a shard."""

    node: str
    state: str  # "down", "loading", "following" or "stalled".
    position: int
    lag: int | None
    point_count: int
    digest: int
    problem: str


@dataclass(frozen=True)
class ShardMove:
    """A replica on its way to another node."""

    collection: str
    shard: int
    from_node: str
    to_node: str


@dataclass(frozen=True)
class ShardStatus:
    """One part of a collection."""

    collection: str
    shard: int
    replicas: list[ReplicaStatus]
    move: ShardMove | None
    topic: str
    problem: str


@dataclass(frozen=True)
class ClusterStatus:
    """The cluster as `node` sees it. `problem` says why that node cannot use Kafka."""

    node: str
    problem: str
    nodes: list[NodeStatus]
    shards: list[ShardStatus]


class ClusterCalls:
    """A server that is not part of a cluster refuses these with FailedPreconditionError.

    The calls that move replicas return the moves, once they have ended unless `wait` is False.
    `progress` counts moves. `timeout` limits the wait too, which otherwise lasts until a move
    vanishes or has been held up for 30 s. The moves go on whether or not anyone waits.
    """

    _transport: Transport

    async def cluster_status(self, *, timeout: float | None = None) -> ClusterStatus:
        """Describes every node and every shard."""
        whole = await self._transport.call(pb.GetStatusResponse, pb.GetStatusRequest(), timeout)
        after = whole.next_after
        while after:
            request = pb.GetStatusRequest(after=after)
            page = await self._transport.call(pb.GetStatusResponse, request, timeout)
            whole.shards.extend(page.shards)
            after = page.next_after
        return decode(ClusterStatus, whole)

    async def add_node(
        self,
        node: str,
        *,
        wait: bool = True,
        progress: Progress = False,
        timeout: float | None = None,
    ) -> list[ShardMove]:
        """Moves a fair share of the replicas to a node that has been started."""
        request = build(pb.AddNodeRequest, node=node)
        return await self._move(pb.AddNodeResponse, request, wait, progress, timeout)

    async def move_shard(
        self,
        collection: str,
        shard: int,
        to_node: str,
        *,
        from_node: str | None = None,
        wait: bool = True,
        progress: Progress = False,
        timeout: float | None = None,
    ) -> list[ShardMove]:
        """Moves one replica. `from_node` may be left out if the shard has no other."""
        move = build(
            pb.ShardMove, collection=collection, shard=shard, from_node=from_node, to_node=to_node
        )
        request = pb.MoveShardRequest(move=move)
        return await self._move(pb.MoveShardResponse, request, wait, progress, timeout)

    async def retire_node(
        self,
        node: str,
        *,
        wait: bool = True,
        progress: Progress = False,
        timeout: float | None = None,
    ) -> list[ShardMove]:
        """Moves every replica off a node, which may be down, and gives it no new ones."""
        request = build(pb.RetireNodeRequest, node=node)
        return await self._move(pb.RetireNodeResponse, request, wait, progress, timeout)

    async def _move(
        self,
        reply: type[pb.AddNodeResponse | pb.MoveShardResponse | pb.RetireNodeResponse],
        request: Message,
        wait: bool,
        progress: Progress,
        timeout: float | None,
    ) -> list[ShardMove]:
        begun = await self._transport.call(reply, request, timeout)
        moves = [decode(ShardMove, move) for move in begun.moves]
        if wait:
            await self._wait_for(moves, progress, timeout)
        return moves

    async def _wait_for(
        self, moves: list[ShardMove], progress: Progress, timeout: float | None
    ) -> None:
        start = time.monotonic()
        last_free = dict.fromkeys(moves, start)  # When each was last seen unhindered.
        with report(progress, len(moves), "move") as advance:
            while last_free:
                status = await self.cluster_status(timeout=timeout)
                shards = {(shard.collection, shard.shard): shard for shard in status.shards}
                now = time.monotonic()
                for move, since in list(last_free.items()):
                    obstacle = _obstacle(move, shards.get((move.collection, move.shard)))
                    if obstacle is None:
                        del last_free[move]
                        advance(1)
                    elif not (obstacle := obstacle or status.problem):
                        last_free[move] = now
                    elif now - since >= MAX_STALL_SECONDS:
                        raise FailedPreconditionError(f"{_name(move)} has stalled: {obstacle}")
                if not last_free:
                    return
                if timeout is not None and now - start >= timeout:
                    raise DeadlineExceededError(
                        f"{len(last_free)} of {len(moves)} moves go on after {timeout} s"
                    )
                await self._transport.sleep(POLL_SECONDS)


def _obstacle(move: ShardMove, shard: ShardStatus | None) -> str | None:
    """Returns None once the move has ended, and until then what holds it up, if anything."""
    if shard is None:
        raise FailedPreconditionError(f"{_name(move)} has vanished: the collection was dropped")
    target = next((replica for replica in shard.replicas if replica.node == move.to_node), None)
    if shard.move != move:
        if target is None:
            raise FailedPreconditionError(f"{_name(move)} has vanished: another change undid it")
        return None
    if target is None or target.state == "down":
        return f"node {move.to_node!r} does not answer"
    return target.problem or shard.problem


def _name(move: ShardMove) -> str:
    return f"the move of shard {move.shard} of {move.collection!r} to {move.to_node!r}"
