"""Nodes and the broker fail, and shards move, under continuous writes and searches."""

import random
import time

import pytest

from tests.cluster.traffic import SHARDS, Traffic
from tests.e2e.server import eventually

CHAOS_ROUNDS = 12


def holders(cluster):
    return [{replica.node for replica in shard.replicas} for shard in cluster.status().shards]


def is_down(cluster, id, seen_by):
    return not next(node.up for node in cluster.status(seen_by).nodes if node.id == id)


def test_each_node_is_killed_in_turn(cluster):
    with Traffic(cluster) as traffic:
        for node in cluster.nodes.values():
            node.kill()
            traffic.goes_on()
            node.start()
            cluster.settle()


def test_each_node_is_restarted_in_turn(cluster):
    with Traffic(cluster) as traffic:
        for node in cluster.nodes.values():
            node.restart()
            cluster.settle()
            traffic.goes_on()


def test_a_node_is_paused(cluster):
    with Traffic(cluster) as traffic:
        with cluster["a"].paused():
            eventually(lambda: is_down(cluster, "a", seen_by="b"))
            traffic.goes_on()
        traffic.goes_on()


def test_each_node_is_wiped_in_turn(cluster):
    with Traffic(cluster) as traffic:
        for node in cluster.nodes.values():
            node.wipe()
            traffic.goes_on()
            node.start()
            cluster.settle()


@pytest.mark.parametrize("end", ["stop", pytest.param("kill", marks=pytest.mark.long_round)])
def test_the_broker_restarts(broker, cluster, end):
    with Traffic(cluster, writes_may_fail=True) as traffic:
        getattr(broker, end)()
        traffic.goes_on(writes=False)
        broker.start()


def test_each_shard_moves(cluster):
    with Traffic(cluster) as traffic:
        for shard, before in enumerate(holders(cluster)):
            source, kept = sorted(before)
            (target,) = set(cluster.nodes) - before
            cluster.client().move_shard("docs", shard, target, from_node=source)
            assert holders(cluster)[shard] == {kept, target}
            traffic.goes_on()


def test_a_node_is_added_and_another_retired(cluster):
    db = cluster.client("b")
    with Traffic(cluster) as traffic:
        cluster.add("d")
        assert db.add_node("d")
        assert any("d" in nodes for nodes in holders(cluster))
        traffic.goes_on()
        db.retire_node("a")
        eventually(lambda: db.cluster_status().nodes[0].state == "retired")
        assert [len(nodes - {"a"}) for nodes in holders(cluster)] == [2] * SHARDS
        eventually(lambda: cluster.client("a").cluster_status().nodes[0].memory_bytes == 0)
        cluster["a"].wipe()


def test_a_lost_node_is_retired_and_the_shards_outlive_a_second(cluster):
    with Traffic(cluster):
        cluster["a"].wipe()
        cluster.client("b").retire_node("a")
        assert holders(cluster) == [{"b", "c"}] * SHARDS
        cluster.settle()
        cluster["b"].kill()


@pytest.mark.long_round
def test_faults_follow_one_another(cluster):
    chance = random.Random(1)
    with Traffic(cluster) as traffic:
        for _ in range(CHAOS_ROUNDS):
            shard = chance.randrange(SHARDS)
            before = holders(cluster)[shard]
            (target,) = set(cluster.nodes) - before
            source = chance.choice(sorted(before))
            cluster.client().move_shard("docs", shard, target, from_node=source, wait=False)
            time.sleep(chance.uniform(0, 0.3))  # Somewhere in the move.
            node = cluster[chance.choice(sorted(cluster.nodes))]
            fault = chance.choice(["kill", "wipe", "pause"])
            if fault == "pause":
                with node.paused():
                    time.sleep(chance.uniform(0.5, 3))
            else:
                getattr(node, fault)()
                traffic.goes_on(calls=2)
                node.start()
            cluster.settle()
