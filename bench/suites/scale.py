"""One large import: its time, its memory, and the restart after it."""

from pathlib import Path

import numpy as np

from bench.datasets import CACHE
from bench.machine import resident_bytes
from bench.report import Report
from bench.serving import COLLECTION, empty_server, import_file
from bench.settings import Settings
from bench.suites.calls import PAGE as PAGE
from bench.suites.calls.lifetime import stop_and_start
from bench.suites.calls.points import BLOCK_POINTS, vectors
from bench.timing import seconds_of
from sixhop import Client

ROWS = 5_000_000
DIMENSION = 128
QUERIES = 200
TARGET_RECALL = 0.98
# The mean over this few queries may fall short by chance.
MIN_RECALL = 0.97


def blocks(settings: Settings) -> int:
    return (settings.rows or ROWS) // BLOCK_POINTS


def prepare(settings: Settings) -> Path:
    file = CACHE / "calls" / f"{blocks(settings) * BLOCK_POINTS}x{DIMENSION}.npy"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        rows = np.empty((blocks(settings), BLOCK_POINTS, DIMENSION), np.float32)
        for block in range(len(rows)):
            rows[block] = vectors(block, DIMENSION)
        np.save(partial := file.with_suffix(".partial.npy"), rows.reshape(-1, DIMENSION))
        partial.rename(file)
    return file


def run(settings: Settings) -> Report:
    file = prepare(settings)
    queries = vectors(blocks(settings), DIMENSION)[:QUERIES]
    with empty_server(settings.bin_dir) as server:
        durable = import_file(settings.bin_dir, server, file)
        with Client(server.address, timeout=None) as client:
            collection = client.collection(COLLECTION)
            indexed = durable + seconds_of(collection.wait_indexed)
            peak = resident_bytes(server.pid, peak=True)
            (found,) = collection.measure_recall(
                queries, target_recalls=[TARGET_RECALL]
            ).measurements
            info, disk = collection.describe(), client.server_info().disk_bytes
        _, start = stop_and_start(server)
        restarted = resident_bytes(server.pid)

    report = Report()
    report.add_table(
        [f"{info.point_count:,} x {DIMENSION}", "Measured"],
        [
            ["The file", f"{file.stat().st_size / 1e9:.2f} GB"],
            ["Until durable and searchable", f"{durable:.1f} s"],
            ["Until indexed and calibrated", f"{indexed:.1f} s"],
            ["Peak resident memory", f"{peak / 1e9:.2f} GB"],
            ["Resident after a restart", f"{restarted / 1e9:.2f} GB"],
            ["On disk", f"{disk / 1e9:.2f} GB"],
            ["Start, until ready", f"{start:.1f} s"],
            [f"A search, at recall {found.mean_recall:.3f}", f"{found.mean_seconds * 1e6:.0f} µs"],
        ],
    )
    report.at_least("Recall", MIN_RECALL, {f"target {TARGET_RECALL}": found.mean_recall})
    return report
