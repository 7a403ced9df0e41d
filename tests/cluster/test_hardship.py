"""Nodes that are full, cut off or gone, and shards that are lost."""

import json
import socket
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

from sixhop import Client, NotFoundError, ResourceExhaustedError, UnavailableError
from tests.client.python.stub import Stub
from tests.cluster.nodes import Node
from tests.e2e.server import eventually

IDS = [str(row) for row in range(300)]
VECTORS = np.random.default_rng(0).standard_normal((len(IDS), 4))


def filled(db, name, **layout):
    collection = db.create_collection(name, dimension=4, metric="l2", **layout)
    collection.upsert(IDS, VECTORS)
    return collection


def again(cluster, id, bin_dir, *flags):
    """The node's folder under other flags. Later ones beat earlier ones."""
    return Node(cluster[id].data_dir, bin_dir, [*cluster.flags_of(id), *map(str, flags)])


def replica_on(cluster, node):
    [shard] = cluster.status("a").shards
    return next(replica for replica in shard.replicas if replica.node == node)


def gauges(node):
    with urllib.request.urlopen(f"http://{node.metrics_address}/metrics") as page:
        return page.read().decode()


def test_what_is_left_of_a_collection_can_be_exported(cluster, bin_dir, tmp_path):
    docs = filled(cluster.client("a"), "docs", shards=3, replicas=1)
    eventually(lambda: sum(s.replicas[0].point_count for s in cluster.status().shards) == len(IDS))
    lost = next(shard for shard in cluster.status().shards if shard.replicas[0].node == "c")
    cluster["c"].wipe()
    with pytest.raises(UnavailableError, match=f"shard {lost.shard}"):
        list(docs.export())

    missing = []
    left = [point.id for point in docs.export(missing_shards=missing)]
    assert (len(left), missing) == (len(IDS) - lost.replicas[0].point_count, [lost.shard])
    export = ["--json", "export", "docs", tmp_path / "left.jsonl", "--allow-partial"]
    done = subprocess.check_output([bin_dir / "sixhop", "--address", cluster["a"].address, *export])
    assert json.loads(done)["exported"] == len(left)
    assert json.loads(done)["missing_shards"] == missing


def test_a_node_without_kafka_does_not_serve_a_catalog_that_it_knows_to_be_old(cluster, bin_dir):
    db = cluster.client("a")
    filled(db, "docs", replicas=3)
    cluster.settle()
    cluster["c"].stop()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        flags = [
            "--kafka",
            f"127.0.0.1:{closed.getsockname()[1]}",
            "--metrics-listen",
            "127.0.0.1:0",
        ]
        with again(cluster, "c", bin_dir, *flags) as cut, Client(cut.address, retries=0) as client:
            assert client.collection("docs").count() == len(IDS)
            page = gauges(cut)
            assert "sixhop_cluster_kafka_up 0" in page
            assert 'sixhop_cluster_node_up{node="a"} 1' in page
            assert 'sixhop_replica_lag_records{collection="docs.0.' in page

            db.drop_collection("docs")
            db.create_collection("docs", dimension=4, metric="l2")

            def refusal():
                try:
                    client.collection("docs").count()
                except UnavailableError as error:
                    return str(error)
                except NotFoundError:  # Another node has said so, before the next ping.
                    return None

            assert "has missed changes" in eventually(refusal)
            assert cluster.client("ab").collection("docs").count() == 0
            assert client.cluster_status().problem


def test_a_full_replica_pauses_and_goes_on_once_there_is_room(cluster, bin_dir):
    docs = cluster.client("a").create_collection("docs", dimension=4, metric="l2", replicas=3)
    cluster["c"].stop()
    docs.upsert(IDS, VECTORS)
    with again(cluster, "c", bin_dir, "--memory-budget", "1MB"):
        eventually(lambda: "memory is nearly full" in replica_on(cluster, "c").problem)
        assert replica_on(cluster, "c").state == "stalled"
        with pytest.raises(ResourceExhaustedError, match='node "c": memory is nearly full'):
            docs.upsert(["new"], VECTORS[:1])
        with pytest.raises(ResourceExhaustedError, match=r'node "c": memory.*the change takes'):
            docs.update(lsh=True)
        assert not docs.describe().lsh
        assert docs.delete(IDS[:100]) == 100
        assert docs.count() == len(IDS) - 100
    cluster["c"].start()
    cluster.settle()
    assert docs.verify().problems == []


def test_a_full_replica_gives_up_its_rows_for_a_smaller_copy(cluster, bin_dir):
    docs = filled(cluster.client("a"), "docs", replicas=3)
    cluster.settle()
    cluster["c"].stop()
    docs.upsert(["new"], VECTORS[:1])
    docs.delete(IDS)
    # Under this budget not even the smaller copy fits, which shows that it was tried.
    with again(cluster, "c", bin_dir, "--memory-budget", "1MB"):
        eventually(lambda: "copying from node" in replica_on(cluster, "c").problem)
    cluster["c"].start()
    cluster.settle()
    assert replica_on(cluster, "c").point_count == 1


def test_a_move_copies_from_a_replica_that_stays(start_cluster):
    cluster = start_cluster("--metrics-listen", "127.0.0.1:0")
    db = cluster.client()
    filled(db, "docs")
    leaves, stays = (replica.node for replica in cluster.settle().shards[0].replicas)
    [free] = set(cluster.nodes) - {leaves, stays}
    db.move_shard("docs", 0, to_node=free, from_node=leaves)
    sent = 'sixhop_calls_total{service="PeerService",method="ForwardStream",code="OK"} '
    eventually(lambda: sent + "1" in gauges(cluster[stays]))
    assert sent + "0" in gauges(cluster[leaves])


def test_nobody_calls_the_address_of_a_node_that_has_retired(cluster):
    cluster.client("a").retire_node("c")
    cluster["c"].stop()
    for id in "ab":
        eventually(lambda id=id: not cluster.status(id).nodes[2].up)
    heir = Stub()
    server = grpc.server(ThreadPoolExecutor(1), [heir])
    server.add_insecure_port(cluster["c"].address)
    server.start()
    time.sleep(1.5)  # Six pings.
    server.stop(None).wait()
    assert not heir.calls


@pytest.mark.long_round
def test_a_retired_node_that_was_silent_is_called_again_once_it_is_added(cluster):
    cluster.client("a").retire_node("c")
    cluster["b"].stop()
    with cluster["c"].paused():
        eventually(lambda: not cluster.status("a").nodes[2].up)
    cluster["b"].start()
    cluster.client("b").add_node("c")
    cluster.settle()
    assert cluster.status("a").nodes[2].up
