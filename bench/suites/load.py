"""More searches than the server can answer, and many small collections."""

import os
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass

from bench.driver import Driver
from bench.machine import resident_bytes
from bench.report import Report
from bench.serving import COLLECTION, empty_server
from bench.settings import Settings, scratch_folder
from bench.timing import seconds_of
from bench.truth import K, Vectors
from sixhop import Client
from tests.e2e.server import Server

PAGE = "docs/monitoring.md"

ROWS = 20_000
# The first runs on the network thread, and the second on workers.
EFS = (400, 2_000)
CLIENTS = 512
OVERLOAD = 5
DEADLINE_MS = 250
# The queue fills in the first second, which is left out.
OVERLOAD_SECONDS = 6
PEAK_CALLS_IN_FLIGHT = 16
PEAK_SECONDS = 0.5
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


def overload(server: Server, driver: Driver, queries: Vectors, ef: int) -> Overload:
    load = {"address": server.address, "collection": COLLECTION, "k": K, "ef": ef}
    load |= {"connections": 2, "calls_in_flight": PEAK_CALLS_IN_FLIGHT}

    def rate(calls: int) -> float:
        seconds = driver.call("search_under_load", load=load | {"calls": calls}, queries=queries)
        return float(calls / seconds)

    calls = int(rate(10 * PEAK_CALLS_IN_FLIGHT) * PEAK_SECONDS)
    peak = max(rate(calls) for _ in range(PEAK_ROUNDS))
    resident = []
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(
            driver.call,
            "offer_load",
            load=load | {"connections": CLIENTS, "calls": 0},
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
    data = settings.text()
    cores = sorted(os.sched_getaffinity(0))
    with scratch_folder() as folder:
        with Server(folder, settings.bin_dir) as server, Client(server.address) as client:
            collection = client.create_collection(COLLECTION, dimension=data.dimension, metric="l2")
            collection.upsert(list(map(str, range(ROWS))), data.base[:ROWS])
            collection.wait_indexed()
            server.stop()
        with children_on(cores[-1]):
            driver = Driver(settings.bin_dir)
        with driver, children_on(cores[0]), Server(folder, settings.bin_dir) as server:
            with Client(server.address) as client:
                client.collection(COLLECTION).wait_indexed()
            runs = {f"ef {ef:,}": overload(server, driver, data.queries, ef) for ef in EFS}

    report.add_table(
        ["Searches a second", "Peak", "Offered", "Answered in time", "Refused", "Late", "Memory"],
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
    offered = {label: round(run.offered / run.peak, 1) for label, run in runs.items()}
    report.at_least("The offered load over the peak", OVERLOAD, offered)
    useful = {label: run.answered / run.peak for label, run in runs.items()}
    report.at_least("Useful throughput over the peak", MIN_USEFUL_SHARE, useful)
    growth = {label: run.final_bytes / run.early_bytes for label, run in runs.items()}
    report.at_most("Final over early memory", MAX_MEMORY_GROWTH, growth)


def add_small_collections(settings: Settings, report: Report) -> None:
    vectors = settings.text().base[:SMALL_POINTS, :SMALL_DIMENSION]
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
