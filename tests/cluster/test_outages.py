"""What is refused, and what goes on, while Kafka or every replica of a shard is gone."""

import io
import re
import shutil
from contextlib import ExitStack, nullcontext
from functools import partial

import grpc
import numpy as np
import pytest

from sixhop import SixhopError, UnavailableError
from tests.cluster.broker import Broker
from tests.cluster.nodes import NODE_IDS, Cluster, Node
from tests.cluster.traffic import assert_replicas_agree
from tests.e2e.server import eventually

ROWS = 60
VECTORS = np.random.default_rng(1).standard_normal((2 * ROWS, 4), np.float32)


def fill(cluster, **options):
    docs = cluster.client().create_collection("docs", 4, "l2", **{"shards": 3} | options)
    docs.upsert(range(ROWS), VECTORS[:ROWS])
    return docs


def assert_reads(docs, rows=ROWS):
    assert docs.count() == len(list(docs.scroll())) == docs.describe().point_count == rows
    assert docs.search(VECTORS[rows - 1], 1).ids == [str(rows - 1)]


def assert_every_node_reads(cluster, rows=ROWS):
    for id in cluster.nodes:
        assert_reads(cluster.client(id).collection("docs"), rows)


def assert_no_node_writes(cluster, words):
    def is_refused(docs):
        with pytest.raises(SixhopError) as caught:
            docs.upsert([f"late{row}" for row in range(ROWS)], VECTORS[:ROWS])
        # A node that is still connecting to Kafka gives that as its reason.
        has_words = re.search(words, str(caught.value))
        assert has_words or isinstance(caught.value, UnavailableError), caught.value
        return has_words

    for id in cluster.nodes:
        eventually(partial(is_refused, cluster.client(id, retries=0).collection("docs")))


def assert_a_backup_saves(cluster, server_db, rows):
    backup = io.BytesIO()
    assert cluster.client().collection("docs").backup(backup) == rows
    assert_reads(server_db.restore("saved", io.BytesIO(backup.getvalue())), rows)


def test_with_kafka_down_writes_fail_and_reads_go_on(broker, cluster):
    docs = fill(cluster)
    broker.stop()
    eventually(lambda: all("Kafka" in cluster.status(id).problem for id in cluster.nodes))
    for restarts in (False, True):
        if restarts:
            for node in cluster.nodes.values():
                node.kill()
            for node in cluster.nodes.values():
                node.start()
        assert_reads(docs)  # With a token.
        assert_every_node_reads(cluster)
        db = cluster.client("b", retries=0)
        with pytest.raises(UnavailableError, match="Kafka"):
            db.collection("docs").delete(all=True)
        with pytest.raises(UnavailableError, match="Kafka"):
            db.create_collection("other", 4, "l2")
        assert [info.name for info in db.list_collections()] == ["docs"]

    broker.start()
    cluster.settle()
    docs.upsert(range(ROWS, 2 * ROWS), VECTORS[ROWS:])
    assert_every_node_reads(cluster, 2 * ROWS)


@pytest.mark.usefixtures("kafka")
def test_a_first_start_waits_for_kafka(tmp_path, bin_dir):
    def start_before_kafka(*nodes):
        for node in nodes:
            node.launch()
        eventually(lambda: all("waiting for Kafka" in node.log for node in nodes))
        broker.start()
        for node in nodes:
            node.wait()

    with ExitStack() as stack:
        broker = stack.push(Broker(tmp_path / "broker"))
        cluster = stack.push(Cluster(tmp_path, broker.address, bin_dir))
        start_before_kafka(*map(cluster.make, NODE_IDS))
        assert_reads(fill(cluster))
        # This one has the cluster's map, but has yet to enter itself.
        cluster.add("d").stop()
        broker.stop()
        start_before_kafka(stack.push(Node(cluster["d"].data_dir, bin_dir, cluster.flags_of("e"))))
        eventually(lambda: "e" in [node.id for node in cluster.status().nodes if node.up])
        cluster.stop()
    shutil.rmtree(tmp_path)  # A node reserves disk.


def test_without_a_shard_only_a_partial_search_answers(cluster):
    fill(cluster, replicas=1)
    (lost,) = [shard for shard in cluster.settle().shards if shard.replicas[0].node == "c"]
    cluster["c"].kill()
    cluster.settle()
    docs = cluster.client("a", retries=0).collection("docs")
    for call in (docs.count, lambda: docs.search(VECTORS[0]), lambda: docs.delete(all=True)):
        with pytest.raises(UnavailableError, match=f"shard {lost.shard}"):
            call()
    rest = docs.search(VECTORS[0], ROWS, allow_partial=True)
    assert rest.missing_shards == [lost.shard]
    assert len(rest.ids) == ROWS - lost.replicas[0].point_count
    cluster["c"].start()
    cluster.settle()
    assert_every_node_reads(cluster)


def test_the_log_is_trimmed_behind_the_slowest_replica(cluster, shared_broker):
    log_start = shared_broker.start_offset
    docs = fill(cluster, shards=1)
    clock = cluster.client().create_collection("clock", 4, "l2", replicas=1)
    ticking, shard = cluster.settle().shards
    slow, other = (cluster[replica.node] for replica in shard.replicas)
    if ticking.replicas[0].node != shard.replicas[1].node:
        cluster.client().move_shard("clock", 0, shard.replicas[1].node)
    position = shard.replicas[0].position
    slow.kill()
    for row in range(ROWS, 2 * ROWS):
        docs.upsert([row], [VECTORS[row]])
    # A second collection on the node that is left shows when that node has trimmed what it may.
    clock.upsert(["a"], [VECTORS[0]])
    eventually(lambda: log_start(ticking.topic) >= ticking.replicas[0].position)
    assert log_start(shard.topic) < position
    cluster.client([shard.replicas[1].node]).drop_collection("clock")

    slow.start()
    end = cluster.settle().shards[0].replicas[0].position
    assert end >= position + ROWS  # A write that is sent again takes another record.
    eventually(lambda: log_start(shard.topic) == end - 1)
    other.wipe()
    other.start()
    assert_replicas_agree(cluster)
    slow.kill()
    assert_reads(docs, 2 * ROWS)


@pytest.mark.parametrize(
    "absence",
    [None, *(pytest.param(kind, marks=pytest.mark.long_round) for kind in ("down", "paused"))],
)
def test_a_rewound_log_is_not_followed(broker, cluster, db, absence):
    docs = fill(cluster)
    broker.save()
    cluster.settle()
    docs.upsert(range(ROWS, 2 * ROWS), VECTORS[ROWS:])
    before = cluster.settle().shards
    if absence == "down":
        cluster["a"].kill()
    with cluster["a"].paused() if absence == "paused" else nullcontext():
        broker.rewind()
        eventually(lambda: all(shard.problem for shard in cluster.status("b").shards))
        # Enough to carry the log past its old end, if they were taken.
        for _ in range(3):
            with pytest.raises(SixhopError, match="rewound") as caught:
                cluster.client("b").collection("docs").delete(all=True)
            assert caught.value.code == grpc.StatusCode.DATA_LOSS
    if absence == "down":
        cluster["a"].start()

    assert_no_node_writes(cluster, "rewound")
    assert_every_node_reads(cluster, 2 * ROWS)
    assert digests(cluster.status().shards) == digests(before)
    assert_a_backup_saves(cluster, cluster.client(), 2 * ROWS)
    assert_a_backup_saves(cluster, db, 2 * ROWS)


def digests(shards):
    return [[r.digest for r in shard.replicas] for shard in shards if shard.collection == "docs"]


@pytest.mark.long_round
def test_a_replica_that_missed_the_lost_writes_does_not_follow_the_new_ones(broker, cluster):
    docs = fill(cluster, shards=1)
    (shard,) = cluster.settle().shards
    behind = cluster[shard.replicas[0].node]
    broker.save()
    cluster.settle()
    behind.kill()
    docs.upsert(range(ROWS, 2 * ROWS), VECTORS[ROWS:])
    broker.rewind()
    with pytest.raises(SixhopError, match="rewound"):
        docs.delete(all=True)
    behind.start()
    assert_no_node_writes(cluster, "rewound")
    assert_every_node_reads(cluster, 2 * ROWS)


@pytest.mark.parametrize("absence", [None, pytest.param("paused", marks=pytest.mark.long_round)])
def test_a_recreated_topic_is_not_followed(cluster, shared_broker, absence):
    fill(cluster, shards=1, replicas=3)
    (before,) = cluster.settle().shards
    with cluster["a"].paused() if absence else nullcontext():
        shared_broker.delete_topic(before.topic)
        eventually(lambda: shared_broker.start_offset(before.topic) < 0)
        shared_broker.touch_topic(before.topic)
        eventually(lambda: cluster.status("b").shards[0].problem)
    assert_no_node_writes(cluster, "rewound or recreated")
    assert_every_node_reads(cluster)
    assert digests(cluster.status().shards) == digests([before])
    assert_a_backup_saves(cluster, cluster.client(), ROWS)


def test_a_dropped_collection_takes_its_topic_along(cluster, shared_broker):
    fill(cluster)
    topic = cluster.status().shards[0].topic
    assert shared_broker.start_offset(topic) >= 0
    cluster.client().drop_collection("docs")
    eventually(lambda: shared_broker.start_offset(topic) < 0)
    eventually(lambda: not any(node.memory_bytes for node in cluster.status().nodes))


def test_a_node_refuses_a_control_topic_that_could_lose_records(shared_broker, bin_dir, tmp_path):
    cluster = Cluster(tmp_path, shared_broker.address, bin_dir)
    shared_broker.touch_topic(f"{cluster.name}.control")
    with pytest.raises(RuntimeError, match=r"--add-config retention\.ms=-1"), cluster:
        pass


def test_a_recreated_kafka_is_not_followed(broker, cluster, db):
    fill(cluster)
    before = cluster.settle().shards
    cluster["a"].kill()
    broker.wipe()
    broker.start()
    # An empty node founds a cluster of the same name, and writes more than the old one had.
    stranger = cluster.add("stranger")
    with_stranger = cluster.client(["stranger"])
    for number in range(8):
        with_stranger.create_collection(f"new{number}", 4, "l2", replicas=1)
    stranger.stop()
    del cluster.nodes["stranger"]
    cluster["a"].start()

    eventually(lambda: all("rewound" in cluster.status(id).problem for id in cluster.nodes))
    assert_no_node_writes(cluster, "rewound|Kafka")
    assert_every_node_reads(cluster)
    assert [info.name for info in cluster.client().list_collections()] == ["docs"]
    assert digests(cluster.status().shards) == digests(before)
    assert_a_backup_saves(cluster, db, ROWS)
