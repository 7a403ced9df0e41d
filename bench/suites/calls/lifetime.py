"""The server's own work: starting, stopping, and building beside the graph that serves."""

import os
import signal
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.serving import COLLECTION, empty_server
from bench.suites.calls.copies import reads_all
from bench.suites.calls.floors import CACHES, Floors
from bench.suites.calls.points import DIMENSION, METRIC, id_of
from bench.suites.calls.reads import SEARCH, one_search
from bench.suites.calls.site import Site
from bench.suites.calls.turns import time_requests
from bench.timing import seconds_of
from bench.truth import K
from sixhop import Client
from tests.e2e.server import Server

# Searches beside a build come in bursts, and leave it most of the time.
BURST_SEARCHES = 20
REST_SECONDS = 0.1


@dataclass(frozen=True)
class Work:
    name: str
    titles: tuple[str, ...]
    rpc: str | None
    command: str | None
    # It is given the seconds of an empty gRPC call.
    measure: Callable[[Site, Floors, float], list[tuple[float, float]]]
    meets_payloads: bool


def start_until_ready(server: Server) -> None:
    server.start()
    with Client(server.address) as client:
        for info in client.list_collections():
            client.collection(info.name).count()  # It waits for the load.


def stop_at_once(server: Server) -> None:
    """Server.stop alone would poll for the end, up to 50 ms apart."""
    os.kill(server.pid, signal.SIGTERM)
    os.waitid(os.P_PID, server.pid, os.WEXITED | os.WNOWAIT)
    server.stop()


def stop_and_start(server: Server) -> tuple[float, float]:
    return seconds_of(lambda: stop_at_once(server)), seconds_of(lambda: start_until_ready(server))


def without_points(bin_dir: Path) -> tuple[float, float]:
    with empty_server(bin_dir) as server:
        with Client(server.address) as client:
            client.create_collection(COLLECTION, DIMENSION, METRIC)
        return stop_and_start(server)


def restart(site: Site, floors: Floors, _: float) -> list[tuple[float, float]]:
    """The stop follows a new point, so it writes a snapshot of the graph."""
    empty_stop, empty_start = without_points(site.bin_dir)
    site.collection.upsert([id_of(-1)], site.points.queries[:1])
    site.settle()
    site.close_clients()
    stop, start = stop_and_start(site.server)
    site.connect()
    site.settle()
    load = floors.open_seconds + reads_all(floors) + floors.encode(floors.count)
    return [(stop, empty_stop + floors.load(CACHES)), (start, empty_start + load)]


def rebuild(site: Site, floors: Floors, empty: float) -> list[tuple[float, float]]:
    one = floors.search()
    searches = [one_search(site, turn).grpc for turn in range(len(site.points.queries))]
    bursts: list[float] = []
    start = time.perf_counter()
    site.run_cli("collection", "rebuild", COLLECTION)
    while not bursts or not site.collection.describe().indexed:
        first = len(bursts) * BURST_SEARCHES % len(searches)
        bursts.append(time_requests(site, SEARCH, searches[first : first + BURST_SEARCHES]))
        time.sleep(min(REST_SECONDS, (time.perf_counter() - start) / 20))
    seconds = time.perf_counter() - start
    site.settle()
    return [
        (seconds, empty + floors.count * one),
        (statistics.median(bursts), empty + one + floors.read(K)),
    ]


WORKS = [
    Work("restart", ("Stop, with a snapshot", "Start, until ready"), None, None, restart, True),
    Work(
        "rebuild",
        ("Rebuild, until calibrated", "Search during it"),
        "CollectionService/Rebuild",
        "collection rebuild",
        rebuild,
        False,
    ),
]
