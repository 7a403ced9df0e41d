"""The resident memory that an indexed collection adds to a server, against hnswlib's."""

import time
from contextlib import closing

from bench.datasets import Dataset
from bench.indexes import peer
from bench.libraries import PEERS
from bench.machine import resident_bytes
from bench.report import Report
from bench.results import Result, collect
from bench.serving import empty_server, import_file, wait_calibrated
from bench.settings import Settings
from sixhop import Client

MIN_DIMENSION = 384
MAX_RATIOS = {"resident": 1.25, "compact": 0.4}
# For the last flush, and for the server to hand back what it has freed.
SETTLE_SECONDS = 3
MIB = 1 << 20


def after_indexing(data: Dataset, settings: Settings, memory: str) -> Result:
    with empty_server(settings.bin_dir) as server, Client(server.address) as client:
        empty = resident_bytes(server.pid)
        import_file(settings.bin_dir, server, data.base_file, flags=["--memory", memory])
        wait_calibrated(client, data.queries)
        time.sleep(SETTLE_SECONDS)
        info = client.server_info()
        return {
            "own": resident_bytes(server.pid) - empty - info.buffer_bytes,
            "empty": empty,
            "buffers": info.buffer_bytes,
            "max_buffers": info.max_buffer_bytes,
        }


def measure_one(data: Dataset, settings: Settings) -> Result | None:
    if data.dimension < MIN_DIMENSION:
        return None
    peer.build("hnswlib", data, settings.rebuild_peers)
    with closing(peer.PeerIndex("hnswlib", data)) as index:
        hnswlib = index.resident_bytes()
    return {"hnswlib": hnswlib} | {m: after_indexing(data, settings, m) for m in MAX_RATIOS}


def run(settings: Settings) -> Report:
    report = Report(versions=[PEERS["hnswlib"].version])
    results = collect("memory", settings, measure_one)
    rows = []
    ratios: dict[str, dict[str, float]] = {memory: {} for memory in MAX_RATIOS}
    for data, result in results:
        row = [data.label, f"{result['hnswlib'] / MIB:,.0f}"]
        for memory in MAX_RATIOS:
            own, buffers = result[memory]["own"], result[memory]["buffers"]
            ratio = ratios[memory][data.label] = own / result["hnswlib"]
            row += [f"{own / MIB:,.0f} ({ratio:.2f}x)", f"{buffers / MIB:,.0f}"]
        rows.append(row)
    if results:
        header = ["MiB", "hnswlib", "Default", "Its buffers", "Compact", "Its buffers"]
        report.add_table(header, rows)
        first = results[0][1]["resident"]
        report.tables.append(
            f"An empty server takes {first['empty'] / MIB:,.0f} MiB. "
            f"RocksDB's buffers are capped at {first['max_buffers'] / MIB:,.0f} MiB."
        )
        for memory, bound in MAX_RATIOS.items():
            report.at_most(f"Memory over hnswlib's, {memory},", bound, ratios[memory])
    return report
