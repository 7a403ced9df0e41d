"""Who may call a node, what a node may start on, and the headers of a cluster."""

import re
import subprocess

import grpc
import numpy as np
import pytest

from sixhop import Client, PermissionDeniedError, Tls, UnauthenticatedError
from sixhop.v1 import point_pb2
from tests.cluster.nodes import Node
from tests.cluster.traffic import assert_replicas_agree
from tests.e2e.certificates import make_certificate
from tests.e2e.server import Server, eventually
from tests.e2e.test_guards import LIST, OPTIONS, call, trusting

PEER_METHODS = [
    f"/sixhop.peer.v1.PeerService/{name}" for name in ("Ping", "Forward", "ForwardStream")
]
VECTORS = np.random.default_rng(1).standard_normal((30, 4), np.float32)


def fill(db, name="docs"):
    docs = db.create_collection(name, 4, "l2", shards=3)
    docs.upsert(range(30), VECTORS)
    return docs


def refusal(server):
    with pytest.raises(RuntimeError, match="did not start") as caught, server:
        pass
    return str(caught.value)


def test_a_limited_key_holds_on_every_node(start_cluster, tmp_path):
    keys = tmp_path / "keys"
    keys.write_text("root admin\nreader read-only docs\nteam admin team-*\n")
    cluster = start_cluster("--keys-file", keys, api_key="root")
    root = cluster.client()
    fill(root)
    fill(root, "secret")
    root.update_aliases({"live": "docs", "team-door": "secret"})

    def check(id):
        reader, team = (cluster.client(id, api_key=key) for key in ("reader", "team"))
        assert reader.collection("live").count() == 30
        assert [info.name for info in reader.list_collections()] == ["docs"]
        assert fill(team, f"team-{id}").count() == 30
        for denied in (
            lambda: reader.collection("docs").delete(all=True),
            lambda: reader.collection("secret").search(VECTORS[0]),
            lambda: reader.collection("missing").count(),
            lambda: list(team.collection("team-door").export()),
            lambda: team.create_collection("other", 4, "l2"),
            lambda: team.drop_collection("secret"),
            lambda: team.update_aliases({"team-x": "secret"}),
            lambda: team.move_shard("secret", 0, "a", from_node="b"),
            lambda: team.retire_node("a"),
            lambda: reader.add_node("a"),
            reader.cluster_status,
        ):
            with pytest.raises(PermissionDeniedError):
                denied()
        with pytest.raises(UnauthenticatedError):
            cluster.client(id, api_key=None).cluster_status()

    for id in cluster.nodes:
        check(id)


@pytest.mark.parametrize("api_key", [None, "root"])
def test_the_nodes_service_takes_only_their_key(start_cluster, shared_broker, api_key):
    cluster = start_cluster(*(["--api-key", api_key] if api_key else []), api_key=api_key)
    for method in PEER_METHODS:
        for key in (None, "root"):
            assert call(cluster["a"], method, key=key) == "UNAUTHENTICATED"
    (segment,) = (shared_broker.data_dir / f"{cluster.name}.control-0").glob("*.log")
    # Nodes that start together may each propose a key, and the first counts.
    theirs = re.search(rb"[0-9a-f]{64}", segment.read_bytes())[0].decode()
    assert call(cluster["a"], PEER_METHODS[0], key=theirs) == "OK"
    assert not api_key or call(cluster["a"], LIST, key=theirs) == "UNAUTHENTICATED"
    assert theirs not in cluster.logs()


@pytest.mark.parametrize("flag", ["--tls-peer-ca", "--tls-client-ca"])
def test_nodes_talk_over_tls(start_cluster, tmp_path, flag):
    authority = make_certificate(tmp_path, "authority")
    own, client = (make_certificate(tmp_path, name, authority) for name in ("node", "client"))
    tls = Tls(ca_cert=authority.cert, client_cert=client.cert, client_key=client.key)
    cluster = start_cluster(*own.server_flags(), flag, authority.cert, tls=tls)
    fill(cluster.client())
    cluster["a"].wipe()
    cluster["a"].start()
    assert_replicas_agree(cluster)
    assert cluster.client("a").collection("docs").count() == 30
    assert call(cluster["a"]) == "UNAVAILABLE"
    assert call(cluster["a"], credentials=trusting(authority, client)) == "OK"


def test_nodes_do_not_trust_a_strangers_certificate(start_cluster, tmp_path):
    ours, theirs = (make_certificate(tmp_path, name) for name in ("ours", "theirs"))
    flags = make_certificate(tmp_path, "node", theirs).server_flags()
    cluster = start_cluster(*flags, "--tls-peer-ca", ours.cert, tls=Tls(ca_cert=theirs.cert))
    assert "cannot reach itself" in cluster["a"].log
    assert not any(node.up for node in cluster.status("a").nodes if node.id != "a")


def test_a_folder_opens_only_as_what_it_was(cluster, server, bin_dir, tmp_path):
    fill(cluster.client())
    with Client(server.address) as db:
        db.create_collection("own", 4, "l2")
    server.stop()
    assert "single server" in refusal(Node(server.data_dir, bin_dir, cluster.flags_of("d")))
    assert "another --node-id" in refusal(Node(tmp_path, bin_dir, cluster.flags_of("a")))

    cluster["a"].stop()
    folder = cluster["a"].data_dir
    assert 'node "a"' in refusal(Node(folder, bin_dir, cluster.flags_of("d")))
    assert "cluster" in refusal(Server(folder, bin_dir))
    elsewhere = [flag.replace(cluster.name, "elsewhere") for flag in cluster.flags_of("a")]
    assert cluster.name in refusal(Node(folder, bin_dir, elsewhere))
    cluster["a"].start()
    assert_replicas_agree(cluster)


def test_a_node_may_come_back_at_another_address(cluster):
    fill(cluster.client())
    cluster["a"].stop()
    cluster["a"].address = "127.0.0.1:0"
    cluster["a"].start()
    assert cluster.settle().nodes[0].address == cluster["a"].address
    cluster["b"].kill()
    assert cluster.client("c").collection("docs").count() == 30


def test_a_bad_kafka_config_stops_the_start(shared_broker, bin_dir, tmp_path):
    config = tmp_path / "kafka.properties"
    flags = ["--kafka", shared_broker.address, "--node-id", "a", "--kafka-config", str(config)]
    config.write_text("# Faster\nacks=1\n")
    assert "line 2: acks cannot be set" in refusal(Node(tmp_path / "data", bin_dir, flags))


def test_a_write_sent_again_under_its_id_is_applied_once(cluster):
    docs = fill(cluster.client())
    request = point_pb2.DeleteRequest(collection="docs", all=True).SerializeToString()

    def delete_all(id, request_id):
        with grpc.insecure_channel(cluster[id].address, OPTIONS) as channel:
            send = channel.unary_unary("/sixhop.v1.PointService/Delete")
            reply = send(request, 60, [("sixhop-request-id", request_id)], wait_for_ready=True)
        return point_pb2.DeleteResponse.FromString(reply).changed

    assert delete_all("a", "first") == 30
    docs.upsert(range(10), VECTORS[:10])
    cluster["a"].wipe()
    cluster["a"].start()
    cluster.settle()
    cluster["b"].restart()
    cluster["c"].kill()
    assert [delete_all(id, "first") for id in "ab"] == [30, 30]
    assert docs.count() == 10
    assert delete_all("b", "second") == 10


def test_the_cli_runs_the_cluster(cluster, bin_dir):
    def sixhop(*arguments):
        addresses = ",".join(cluster[id].address for id in "abc")
        command = [bin_dir / "sixhop", "--address", addresses, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, done.stderr
        return done.stdout

    sixhop("collection", "create", "docs", "--dimension", 4, "--metric", "l2", "--shards", 6)
    cluster.client().collection("docs").upsert(range(30), VECTORS)
    assert all(node.address in sixhop("cluster", "status") for node in cluster.nodes.values())
    cluster.add("d")
    sixhop("cluster", "add", "d")
    assert [node.replica_count for node in cluster.settle().nodes] == [3] * 4
    shard = next(s for s in cluster.status().shards if "d" not in [r.node for r in s.replicas])
    sixhop("cluster", "move", "docs", shard.shard, "--from", shard.replicas[0].node, "--to", "d")
    assert cluster.settle().nodes[3].replica_count == 4
    sixhop("cluster", "retire", "a", "--yes")
    eventually(lambda: "retired" in sixhop("cluster", "status"))
    cluster["a"].kill()
    sixhop("verify", "docs")
    assert sixhop("count", "docs").split()[0] == "30"
