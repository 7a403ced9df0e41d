"""More searches than the server can answer, and many small collections."""

import os
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.datasets import Dataset, load
from bench.driver import Driver
from bench.indexes import Build, build_once
from bench.machine import CORES, resident_bytes
from bench.report import Report
from bench.serving import COLLECTION, empty_server
from bench.settings import Settings
from bench.timing import seconds_of
from bench.truth import K, Vectors
from sixhop import Client
from tests.e2e.server import Server

PAGE = "docs/monitoring.md"

ROWS = 100_000
# The last runs on workers, and the others on the network thread.
KS = (10, 100, 1_000)
TARGET_RECALL = 0.98
CLIENTS = 512
OVERLOAD = 5
# The most calls in flight, by the kind of client.
CALLS_IN_FLIGHT = {"wait": CLIENTS, "never wait": 1_000_000}
DEADLINE_MS = 250
# The queue fills in the first second, which is left out.
OVERLOAD_SECONDS = 4
PEAK_CALLS_IN_FLIGHT = 16
PEAK_SECONDS = 0.4
PEAK_ROUNDS = 3
MEMORY_POLL_SECONDS = 0.1
MIN_USEFUL_SHARE = 0.8
MAX_MEMORY_GROWTH = 1.05

COLLECTIONS = 1_000
SMALL_POINTS = 100
SMALL_DIMENSION = 128
MAX_RESIDENT_MB = 200
MAX_RESTART_SECONDS = 5
READY_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Overload:
    peak: float
    offered: float
    answered: float
    refused: float
    late: float
    # The most that was resident in the second and the last quarter of the run.
    early_bytes: int
    final_bytes: int


@contextmanager
def children_on(core: int) -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def text(settings: Settings) -> Dataset:
    return load("text", settings.rows or ROWS)


def calibrate(server: Server, data: Dataset) -> None:
    with Client(server.address) as client:
        collection = client.collection(COLLECTION)
        for k in KS:
            collection.search(data.queries[0], k=k, target_recall=TARGET_RECALL)
            collection.wait_indexed()


def prepare(settings: Settings) -> Path:
    data = text(settings)
    folder = data.folder / "sixhop-load"

    def fill() -> None:
        with Server(folder / "data", settings.bin_dir) as server, Client(server.address) as client:
            collection = client.create_collection(COLLECTION, dimension=data.dimension, metric="l2")
            collection.upsert(list(map(str, range(data.rows))), data.base)
            collection.wait_indexed()
            calibrate(server, data)
            server.stop()

    build_once(folder, not settings.reuse, lambda: Build(seconds_of(fill), CORES))
    return folder / "data"


def searches(server: Server, k: int, **traffic: int) -> dict[str, object]:
    search = {"collection": COLLECTION, "k": k, "target_recall": TARGET_RECALL}
    return {"address": server.address, **search, **traffic}


def peak_rate(server: Server, driver: Driver, queries: Vectors, k: int) -> float:
    def rate(calls: int) -> float:
        steady = searches(
            server, k, connections=2, calls_in_flight=PEAK_CALLS_IN_FLIGHT, calls=calls
        )
        return float(calls / driver.call("search_under_load", load=steady, queries=queries))

    calls = int(rate(10 * PEAK_CALLS_IN_FLIGHT) * PEAK_SECONDS)
    return max(rate(calls) for _ in range(PEAK_ROUNDS))


def overload(
    server: Server, driver: Driver, queries: Vectors, k: int, peak: float, calls_in_flight: int
) -> Overload:
    resident = []
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(
            driver.call,
            "offer_load",
            load=searches(server, k, connections=CLIENTS, calls_in_flight=calls_in_flight, calls=0),
            queries=queries,
            calls_per_second=OVERLOAD * peak,
            deadline_ms=DEADLINE_MS,
            seconds=OVERLOAD_SECONDS,
        )
        while wait([running], MEMORY_POLL_SECONDS).not_done:
            resident.append(resident_bytes(server.pid))
    steady = running.result()[1:]
    means = {name: statistics.mean(second[name] for second in steady) for name in steady[0]}
    quarter = len(resident) // 4
    early, final = max(resident[quarter : 2 * quarter]), max(resident[-quarter:])
    return Overload(peak, early_bytes=early, final_bytes=final, **means)


def add_overload(settings: Settings, report: Report) -> None:
    """The server has one core and the clients another, so that they do not take its capacity."""
    data, folder = text(settings), prepare(settings)
    cores = sorted(os.sched_getaffinity(0))
    runs = {}
    with children_on(cores[-1]):
        driver = Driver(settings.bin_dir)
    with driver, children_on(cores[0]), Server(folder, settings.bin_dir) as server:
        calibrate(server, data)
        for k in KS:
            peak = peak_rate(server, driver, data.queries, k)
            for kind, calls in CALLS_IN_FLIGHT.items():
                run = overload(server, driver, data.queries, k, peak, calls)
                runs[f"k = {k:,}, clients {kind}"] = run

    report.add_table(
        ["Searches a second", "Peak", "Sent", "Answered in time", "Refused", "Late", "Memory"],
        (
            [
                label,
                f"{run.peak:,.0f}",
                f"{run.offered:,.0f} ({run.offered / run.peak:.1f}x)",
                f"{run.answered:,.0f} ({run.answered / run.peak:.0%})",
                f"{run.refused:,.0f}",
                f"{run.late:,.0f}",
                f"{run.early_bytes / 1e6:.0f}, then {run.final_bytes / 1e6:.0f} MB",
            ]
            for label, run in runs.items()
        ),
    )
    useful = {label: run.answered / run.peak for label, run in runs.items()}
    report.at_least("Useful throughput over the peak", MIN_USEFUL_SHARE, useful)
    growth = {label: run.final_bytes / run.early_bytes for label, run in runs.items()}
    report.at_most("Final over early memory", MAX_MEMORY_GROWTH, growth)


def add_small_collections(settings: Settings, report: Report) -> None:
    vectors = text(settings).base[:SMALL_POINTS, :SMALL_DIMENSION]
    ids = list(map(str, range(SMALL_POINTS)))
    names = [f"tenant-{number}" for number in range(COLLECTIONS)]

    def resident_mb_in_use() -> float:
        with Client(server.address) as client:
            for name in names:
                assert len(client.collection(name).search(vectors[0], k=K).ids) == K
        return resident_bytes(server.pid) / 1e6

    def restart() -> None:
        server.restart()
        with Client(server.address) as client:
            while any(info.state != "ready" for info in client.list_collections()):
                time.sleep(READY_POLL_SECONDS)

    with empty_server(settings.bin_dir) as server:
        with Client(server.address) as client:
            for name in names:
                client.create_collection(name, dimension=SMALL_DIMENSION, metric="l2").upsert(
                    ids, vectors
                )
        memory = {"once filled": resident_mb_in_use()}
        server.kill()
        seconds = {"after a kill": seconds_of(restart)}
        seconds["with a clean stop"] = seconds_of(restart)
        memory["after a restart"] = resident_mb_in_use()

    report.add_table(
        [f"{COLLECTIONS:,} collections of {SMALL_POINTS} x {SMALL_DIMENSION}", "Measured"],
        [
            *([f"Memory {label}", f"{mb:.0f} MB"] for label, mb in memory.items()),
            *([f"Restart {label}", f"{each:.2f} s"] for label, each in seconds.items()),
        ],
    )
    report.at_most("Memory in MB", MAX_RESIDENT_MB, memory)
    report.at_most("Seconds until all are ready", MAX_RESTART_SECONDS, seconds)


def run(settings: Settings) -> Report:
    report = Report()
    add_overload(settings, report)
    add_small_collections(settings, report)
    return report
