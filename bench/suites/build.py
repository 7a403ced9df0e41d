"""From a file to a full index through the real programs, and a restart."""

import os
import statistics
import time

from bench.datasets import Dataset
from bench.indexes import peer
from bench.libraries import PEERS
from bench.report import Report
from bench.results import Result, collect, is_large
from bench.serving import COLLECTION, empty_server, import_file, wait_calibrated
from bench.settings import Settings
from bench.timing import seconds_of
from bench.truth import K
from sixhop import Client
from tests.e2e.server import Server

POLL_SECONDS = 0.01
STEADY_PASSES = 3
MIN_SPEEDUP_OVER_HNSWLIB = 5
MIN_BUILD_OVER_RESTART = 5


def wait_indexed(server: Server) -> None:
    """Asks more often than the SDK's own wait, whose pauses would be timed too."""
    with Client(server.address) as client:
        while not (info := client.collection(COLLECTION).describe()).indexed:
            if info.error:
                raise RuntimeError(info.error)
            time.sleep(POLL_SECONDS)


def pass_seconds(server: Server, data: Dataset) -> float:
    with Client(server.address) as client:
        return seconds_of(lambda: client.collection(COLLECTION).search_batch(data.queries, K))


def measure_one(data: Dataset, settings: Settings) -> Result:
    hnswlib = peer.build("hnswlib", data, settings.rebuild_peers)
    # hnswlib starts with its vectors in memory, so the file is read beforehand.
    data.base_file.read_bytes()
    os.sync()
    with empty_server(settings.bin_dir) as server:
        durable = import_file(settings.bin_dir, server, data.base_file)
        indexed = durable + seconds_of(lambda: wait_indexed(server))
        with Client(server.address) as client:
            wait_calibrated(client, data.queries)
        steady = statistics.median(pass_seconds(server, data) for _ in range(STEADY_PASSES))
        stop = seconds_of(server.stop)
        start = seconds_of(server.start) + seconds_of(lambda: wait_indexed(server))
        warm_up = max(0, pass_seconds(server, data) - steady)
    times = {"durable": durable, "indexed": indexed, "stop": stop, "start": start + warm_up}
    return times | {"hnswlib": hnswlib.seconds}


def run(settings: Settings) -> Report:
    report = Report(versions=[PEERS["hnswlib"].version])
    rows, speedups, restarts = [], [], []
    for data, seconds in collect("build", settings, measure_one):
        speedup = seconds["hnswlib"] / seconds["indexed"]
        restarts.append(seconds["indexed"] / (seconds["stop"] + seconds["start"]))
        if is_large(data, settings):
            speedups.append(speedup)
        rows.append(
            [
                data.label,
                *(f"{seconds[key]:.1f}" for key in ("durable", "indexed", "hnswlib")),
                f"{speedup:.1f}x",
                *(f"{seconds[key]:.2f}" for key in ("stop", "start")),
                f"{restarts[-1]:.1f}x",
            ]
        )
    build = ["Until durable", "Until indexed", "hnswlib's build", "Over hnswlib"]
    report.add_table(["Seconds", *build, "Stop", "Start", "Restart over building"], rows)
    report.mean_at_least("Build speed over hnswlib's", MIN_SPEEDUP_OVER_HNSWLIB, speedups)
    report.mean_at_least("A restart's speed over building", MIN_BUILD_OVER_RESTART, restarts)
    return report
