"""Three nodes and a Kafka broker on this machine, against one server."""

import os
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import grpc

from bench.datasets import Dataset
from bench.machine import resident_bytes
from bench.report import Report
from bench.serving import COLLECTION, empty_server, import_file, wait_calibrated
from bench.settings import Settings, progress, scratch_folder
from bench.timing import seconds_of
from sixhop import Client
from sixhop.v1 import point_pb2, search_pb2, vector_pb2
from tests.cluster.broker import KAFKA_DIR, Broker
from tests.cluster.nodes import Cluster
from tests.e2e.server import Server

PAGE = "docs/cluster.md"

SHARDS = 3
ROUNDS = 3
CALLS = 500
# For the allocator to return what a build has freed.
SETTLE_SECONDS = 2
PACKAGE = "/sixhop.v1."
TOKEN = "sixhop-token"

MIN_SHARE_OF_IMPORT = 1 / 3
MAX_SHARE_OF_MEMORY = 0.4

type Metadata = tuple[tuple[str, str | bytes], ...]


@dataclass(frozen=True)
class Setup:
    servers: list[Server]
    flags: list[str]


@contextmanager
def set_up(bin_dir: Path, broker: Broker, replicas: int | None) -> Iterator[Setup]:
    """One server if `replicas` is None."""
    if replicas is None:
        with empty_server(bin_dir) as server:
            yield Setup([server], [])
        return
    with scratch_folder() as folder, Cluster(folder, broker.address, bin_dir) as cluster:
        cluster.settle()
        flags = ["--shards", str(SHARDS), "--replicas", str(replicas)]
        yield Setup(list(cluster.nodes.values()), flags)
        broker.delete_topic(cluster.status().shards[0].topic)


def import_rate(bin_dir: Path, setup: Setup, data: Dataset) -> float:
    os.sync()
    seconds = import_file(bin_dir, setup.servers[0], data.folder / "base.npy", flags=setup.flags)
    with Client(setup.servers[0].address) as client:
        if (found := client.collection(COLLECTION).count()) != data.rows:
            raise RuntimeError(f"{found} of {data.rows} vectors went in")
    return data.rows / seconds


def median_ms(call: Callable[[int], object]) -> float:
    return 1000 * statistics.median(seconds_of(partial(call, number)) for number in range(CALLS))


def latencies_ms(server: Server, data: Dataset) -> dict[str, float]:
    """Through a stock gRPC client, since the SDK always sends the token that it has."""
    queries = [vector_pb2.Vector(data=query.tobytes()) for query in data.queries[:CALLS]]
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        ids = count()

        def search(metadata: Metadata, number: int) -> Metadata:
            query = queries[number % len(queries)]
            request = search_pb2.SearchRequest(collection=COLLECTION, vector=query)
            return send("SearchService/Search", request.SerializeToString(), metadata)

        def upsert(metadata: Metadata, number: int) -> Metadata:
            point = point_pb2.Point(id=f"new{next(ids)}", vector=queries[number % len(queries)])
            request = point_pb2.UpsertRequest(collection=COLLECTION, points=[point])
            return send("PointService/Upsert", request.SerializeToString(), metadata)

        def send(method: str, request: bytes, metadata: Metadata) -> Metadata:
            stub: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(PACKAGE + method)
            _, call = stub.with_call(request, None, metadata)
            return tuple((key, value) for key, value in call.trailing_metadata() if key == TOKEN)

        token = search((), 0)
        return {
            f"{name}, {label}": median_ms(partial(call, metadata))
            for name, call in {"Search": search, "Upsert of one point": upsert}.items()
            for label, metadata in {"with a token": token, "without": ()}.items()
        }


def run(settings: Settings) -> Report:
    data, bin_dir = settings.text(), settings.bin_dir
    kinds = {"One server": None, "Three nodes, 1 replica": 1, "Three nodes, 2 replicas": 2}
    rates: dict[str, list[float]] = {kind: [] for kind in kinds}
    held, grown, latencies = {}, {}, {}
    with scratch_folder() as folder, Broker(folder) as broker:
        for last in [*[False] * (ROUNDS - 1), True]:
            for kind, replicas in kinds.items():
                progress(f"  {kind}")
                with set_up(bin_dir, broker, replicas) as setup:
                    empty = [resident_bytes(server.pid) for server in setup.servers]
                    rates[kind].append(import_rate(bin_dir, setup, data))
                    if not last:
                        continue
                    with Client(setup.servers[0].address) as client:
                        wait_calibrated(client, data.queries[:CALLS])
                        held[kind] = (
                            max(node.memory_bytes for node in client.cluster_status().nodes)
                            if replicas
                            else client.collection(COLLECTION).describe().memory_bytes
                        )
                    time.sleep(SETTLE_SECONDS)
                    grown[kind] = max(
                        resident_bytes(server.pid) - before
                        for server, before in zip(setup.servers, empty, strict=True)
                    )
                    latencies[kind] = latencies_ms(setup.servers[0], data)

    rate = {kind: statistics.median(each) for kind, each in rates.items()}
    one, spread, _ = kinds

    def shares(values: dict[str, float] | dict[str, int], unit: float = 1) -> list[str]:
        return [f"{value / unit:,.0f} ({value / values[one]:.0%})" for value in values.values()]

    (jar,) = KAFKA_DIR.glob("kafka_*.jar")
    report = Report(versions=[f"Kafka {jar.stem.split('-')[1]}"])
    report.add_table(
        [data.title, *kinds],
        [
            ["Import, durable vectors/s", *shares(rate)],
            ["The collection's memory on the fullest node, MB", *shares(held, 1e6)],
            ["Growth of the largest process, MB", *shares(grown, 1e6)],
            *(
                [f"{name}, ms", *(f"{each[name]:.2f}" for each in latencies.values())]
                for name in latencies[one]
            ),
        ],
    )
    report.at_least(
        "Import's rate over one server's", MIN_SHARE_OF_IMPORT, {spread: rate[spread] / rate[one]}
    )
    report.at_most(
        "A node's share of the collection's memory",
        MAX_SHARE_OF_MEMORY,
        {spread: held[spread] / held[one]},
    )
    return report
