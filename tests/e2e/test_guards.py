"""Keys, TLS and limits of the real server, through a stock gRPC client."""

import os
import signal
import subprocess
from pathlib import Path

import grpc
import numpy as np
import pytest

from sixhop import Client, SixhopError
from sixhop.v1 import collection_pb2, point_pb2
from tests.e2e.certificates import make_certificate
from tests.e2e.server import eventually

LIST = "/sixhop.v1.CollectionService/List"
COUNT = "/sixhop.v1.PointService/Count"
HEALTH = "/grpc.health.v1.Health/Check"
OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
MIB = 1 << 20


def call(server, method=LIST, request=b"", key=None, credentials=None, **options):
    """The name of the call's status code, on a connection of its own."""
    with (
        grpc.secure_channel(server.address, credentials, OPTIONS)
        if credentials
        else grpc.insecure_channel(server.address, OPTIONS)
    ) as channel:
        metadata = [("authorization", f"Bearer {key}")] if key else []
        future = channel.unary_unary(method).future(request, 60, metadata, **options)
        return future.code().name


def trusting(authority, own=None):
    identity = [own.key.read_bytes(), own.cert.read_bytes()] if own else []
    return grpc.ssl_channel_credentials(authority.cert.read_bytes(), *identity)


def memory_bytes(server, field):
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) << 10


def test_keys_change_without_a_restart_and_stay_out_of_the_log(start_server, tmp_path):
    keys, admin = tmp_path / "keys", tmp_path / "admin"
    keys.write_text("s3cret-old read-only\n")
    server = start_server("--keys-file", keys, "--api-key-file", admin, "--log-level", "debug")
    made = admin.read_text().strip()
    codes = [call(server, key=key) for key in (made, "s3cret-old", "s3cret-new", None)]
    assert codes == ["OK", "OK", "UNAUTHENTICATED", "UNAUTHENTICATED"]

    keys.write_text("read-only s3cret-new\n")
    eventually(lambda: "line 1" in server.log)
    assert call(server, key="s3cret-old") == "OK"
    keys.write_text("s3cret-new read-only\n")
    os.kill(server.pid, signal.SIGHUP)
    eventually(lambda: call(server, key="s3cret-new") == "OK")
    assert call(server, key="s3cret-old") == "UNAUTHENTICATED"
    assert "s3cret" not in server.log and made not in server.log

    server.restart()
    assert call(server, key=made) == "OK"


def test_large_request_without_a_key_is_not_held(start_server):
    server = start_server("--api-key", "key")
    assert call(server, key="key") == "OK"
    before = memory_bytes(server, "VmHWM")
    large = bytes(60 * MIB)
    assert call(server, COUNT, large) == "UNAUTHENTICATED"
    assert call(server, HEALTH, large) == "OK"
    reflection = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
    assert call(server, reflection, large) == "UNAUTHENTICATED"
    assert memory_bytes(server, "VmHWM") - before < 40 * MIB


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_compressed_request_is_read(server, compression):
    request = collection_pb2.CreateRequest(name="c" * 128, dimension=2, metric="METRIC_L2")
    method = "/sixhop.v1.CollectionService/Create"
    assert call(server, method, request.SerializeToString(), compression=compression) == "OK"
    request = point_pb2.CountRequest(collection="c" * 128, filter="{" + " " * MIB + "}")
    assert call(server, COUNT, request.SerializeToString(), compression=compression) == "OK"


def test_compressed_request_is_not_inflated_past_the_limit(server):
    before = memory_bytes(server, "VmHWM")
    code = call(server, COUNT, bytes(300 * MIB), compression=grpc.Compression.Gzip)
    assert code == "RESOURCE_EXHAUSTED"
    assert memory_bytes(server, "VmHWM") - before < 250 * MIB


def test_tls_admits_no_plain_caller_and_takes_a_new_certificate(start_server, tmp_path):
    old, new = make_certificate(tmp_path, "old"), make_certificate(tmp_path, "new")
    server = start_server(*make_certificate(tmp_path, "server", old).server_flags())
    assert call(server, credentials=trusting(old)) == "OK"
    assert call(server, credentials=trusting(new)) == "UNAVAILABLE"
    assert call(server) == "UNAVAILABLE"

    # Between the two steps, the key is not the certificate's.
    renewed = make_certificate(tmp_path, "renewed", new)
    renewed.key.replace(tmp_path / "server.key")
    eventually(lambda: call(server, credentials=trusting(old)) == "UNAVAILABLE")
    renewed.cert.replace(tmp_path / "server.crt")
    eventually(lambda: call(server, credentials=trusting(new)) == "OK")


def test_mutual_tls_needs_a_certificate_of_the_authority_and_still_a_key(start_server, tmp_path):
    ours, theirs = make_certificate(tmp_path, "ours"), make_certificate(tmp_path, "theirs")
    flags = make_certificate(tmp_path, "server", ours).server_flags()
    server = start_server(*flags, "--tls-client-ca", ours.cert, "--api-key", "key")
    friend = trusting(ours, make_certificate(tmp_path, "friend", ours))
    stranger = trusting(ours, make_certificate(tmp_path, "stranger", theirs))
    assert call(server, key="key", credentials=friend) == "OK"
    assert call(server, credentials=friend) == "UNAUTHENTICATED"
    assert call(server, key="key", credentials=stranger) == "UNAVAILABLE"
    assert call(server, key="key", credentials=trusting(ours)) == "UNAVAILABLE"


def test_unusable_tls_file_stops_the_start(tmp_path, bin_dir):
    ours, other = make_certificate(tmp_path, "ours"), make_certificate(tmp_path, "other")
    for flag, file, cause in [
        ("--tls-cert", tmp_path / "missing", "No such file"),
        ("--tls-cert", ours.key, "is not a PEM certificate"),
        ("--tls-key", other.key, "is not the unencrypted PEM key of"),
        ("--tls-client-ca", ours.key, "is not a PEM certificate"),
    ]:
        command = [bin_dir / "sixhop-server", "--data-dir", tmp_path / "data"]
        command += ["--listen", "127.0.0.1:0", *ours.server_flags(), flag, file]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
        assert done.returncode == 1 and cause in done.stderr


def test_writes_stop_at_the_memory_budget_and_resume_after_a_drop(server, start_server):
    if "libasan" in Path(f"/proc/{server.pid}/maps").read_text():
        pytest.skip("AddressSanitizer holds on to freed memory")
    budget = memory_bytes(server, "RssAnon") + 200 * MIB
    limited = start_server("--memory-budget", budget)
    vectors = np.random.default_rng(0).random((500, 2_048), np.float32)
    with Client(limited.address) as client:
        small = client.create_collection("small", dimension=2, metric="l2")
        large = client.create_collection(
            "large", dimension=2_048, metric="l2", graph_threshold=1_000_000
        )
        with pytest.raises(SixhopError, match="memory is nearly full"):
            for batch in range(100):
                large.upsert([f"{batch}-{row}" for row in range(500)], vectors + batch)
        assert memory_bytes(limited, "RssAnon") < budget + 32 * MIB
        assert large.count() == 500 * batch
        assert large.search(vectors[0], k=1).ids == ["0-0"]
        assert large.delete(["0-0"]) == 1
        client.drop_collection("large")

        def writes():
            try:
                return small.upsert([str(row) for row in range(500)], vectors[:, :2]) == 500
            except SixhopError:
                return False

        eventually(writes)
