"""Single searches over gRPC: what the Python SDK adds, and what the C++ client gets."""

from functools import partial

import grpc

from bench.driver import Driver
from bench.machine import cpu_seconds
from bench.report import Report
from bench.serving import COLLECTION, empty_server, import_file, python_versions, wait_calibrated
from bench.settings import Settings
from bench.timing import alternate, seconds_of
from bench.truth import K, Vectors
from sixhop import Client
from sixhop.v1 import search_pb2, vector_pb2
from tests.e2e.server import Server

CHECK_EF = 64
SDK_ROUNDS = 9
MAX_SDK_TIME_RATIO = 1.3

CLIENT_THREADS = (1, 4, 16)
LOAD_SECONDS = 3


def measure_sdk(report: Report, server: Server, queries: Vectors) -> None:
    requests = [
        search_pb2.SearchRequest(
            collection=COLLECTION, vector=vector_pb2.Vector(data=query.tobytes())
        )
        for query in queries
    ]
    with Client(server.address) as client, grpc.insecure_channel(server.address) as channel:
        collection = client.collection(COLLECTION)
        # What a generated stub holds.
        search = channel.unary_unary(  # type: ignore[call-arg]
            "/sixhop.v1.SearchService/Search",
            search_pb2.SearchRequest.SerializeToString,
            search_pb2.SearchResponse.FromString,
            _registered_method=True,
        )

        def bare() -> list[list[str]]:
            return [[hit.id for hit in search(request).hits] for request in requests]

        def sdk() -> list[list[str]]:
            return [collection.search(query).ids for query in queries]

        # With a fixed pool, since the effort for a target changes as searches are audited.
        fixed = search_pb2.SearchRequest(options=search_pb2.SearchOptions(ef=CHECK_EF))
        answers = []
        for request in requests:
            fixed.MergeFrom(request)
            answers.append([hit.id for hit in search(fixed).hits])
        if answers != [collection.search(query, ef=CHECK_EF).ids for query in queries]:
            raise RuntimeError("the SDK and the bare call give different answers")
        jobs = {"Bare grpcio": partial(seconds_of, bare), "The SDK": partial(seconds_of, sdk)}
        seconds = alternate(jobs, SDK_ROUNDS)

    report.add_table(
        ["One search from Python", "Mean, µs"],
        ([name, f"{total / len(queries) * 1e6:,.0f}"] for name, total in seconds.items()),
    )
    ratio = seconds["The SDK"] / seconds["Bare grpcio"]
    report.at_most("An SDK search's time over a bare call's", MAX_SDK_TIME_RATIO, {"mean": ratio})


def measure_cpp_client(report: Report, server: Server, driver: Driver, queries: Vectors) -> None:
    rows = []
    for threads in CLIENT_THREADS:
        before = cpu_seconds(server.pid)
        timing = driver.call(
            "search_over_grpc",
            address=server.address,
            collection=COLLECTION,
            queries=queries,
            k=K,
            threads=threads,
            seconds=LOAD_SECONDS,
        )
        figures = (
            threads,
            timing["calls"] / timing["seconds"],
            timing["p50_seconds"] * 1e6,
            timing["p99_seconds"] * 1e6,
            (cpu_seconds(server.pid) - before) / timing["calls"] * 1e6,
        )
        rows.append([f"{figure:,.0f}" for figure in figures])
    header = ["C++ client threads", "Queries/s", "Median, µs", "99th percentile, µs"]
    report.add_table([*header, "Server CPU a call, µs"], rows)


def run(settings: Settings) -> Report:
    data = settings.text()
    report = Report(versions=python_versions())
    with empty_server(settings.bin_dir) as server, Driver(settings.bin_dir) as driver:
        import_file(settings.bin_dir, server, data.folder / "base.npy")
        with Client(server.address) as client:
            wait_calibrated(client, data.queries)
        measure_sdk(report, server, data.queries)
        measure_cpp_client(report, server, driver, data.queries)
    return report
