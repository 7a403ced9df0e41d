"""Durable import through the real server, against raw RocksDB and Python's parsers."""

import csv
import json
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np

from bench.datasets import Dataset
from bench.driver import Driver, batch_points
from bench.report import Report
from bench.serving import COLLECTION, empty_server, import_file, python_versions
from bench.settings import Settings, progress, scratch_folder
from bench.timing import alternate, seconds_of
from sixhop import Client
from tests.e2e.server import Server

ROUNDS = 3
# A text file holds this share of the rows.
TEXT_FILE_SHARE = 0.2
# Python prints a float32 with 17 digits unless it is rounded, and parses short numbers faster.
DECIMALS = {"17 digits": None, "8 decimals": 8}

MIN_VECTORS_PER_SECOND = 60_000
MIN_SHARE_OF_ROCKSDB = 0.5
MIN_SDK_SHARE_OF_CLI = 0.8
MIN_SPEEDUP_OVER_PYTHON = 3

type Rows = Iterable[list[float]]


def write_jsonl(file: Path, rows: Rows) -> None:
    with file.open("w") as out:
        out.writelines(json.dumps({"id": str(i), "vector": v}) + "\n" for i, v in enumerate(rows))


def parse_jsonl(file: Path) -> None:
    with file.open() as lines:
        for line in lines:
            json.loads(line)


def write_csv(file: Path, rows: Rows) -> None:
    with file.open("w", newline="") as out:
        writer = csv.writer(out)
        for i, vector in enumerate(rows):
            if i == 0:
                writer.writerow(["id", *(f"dim_{j}" for j in range(len(vector)))])
            writer.writerow([i, *vector])


def parse_csv(file: Path) -> None:
    with file.open(newline="") as lines:
        reader = csv.reader(lines)
        next(reader)
        for cells in reader:
            list(map(float, cells[1:]))


FORMATS = {"JSON Lines": ("jsonl", write_jsonl, parse_jsonl), "CSV": ("csv", write_csv, parse_csv)}


def on_new_server(bin_dir: Path, rows: int, load: Callable[[Server], float]) -> float:
    # What an earlier job left unwritten would slow this one's syncs.
    os.sync()
    with empty_server(bin_dir) as server, Client(server.address) as client:
        seconds = load(server)
        if (count := client.collection(COLLECTION).describe().vector_count) != rows:
            raise RuntimeError(f"{count} of {rows} vectors went in")
    return seconds


def with_cli(bin_dir: Path, file: Path, rows: int) -> float:
    return on_new_server(bin_dir, rows, partial(import_file, bin_dir, file=file))


def with_sdk(bin_dir: Path, data: Dataset) -> float:
    ids = [str(i) for i in range(len(data.base))]

    def upsert(server: Server) -> None:
        with Client(server.address) as client:
            client.create_collection(COLLECTION, data.dimension, "l2").upsert(ids, data.base)

    return on_new_server(bin_dir, len(ids), lambda server: seconds_of(partial(upsert, server)))


def with_raw_rocksdb(bin_dir: Path, data: Dataset) -> float:
    os.sync()
    with scratch_folder() as folder, Driver(bin_dir) as driver:
        batch = batch_points(data.base)
        return float(
            driver.call("raw_rocksdb", folder=str(folder), vectors=data.base, batch_points=batch)
        )


def measure_binary(report: Report, bin_dir: Path, data: Dataset) -> None:
    jobs = {
        "Raw RocksDB": partial(with_raw_rocksdb, bin_dir, data),
        "`sixhop import` of npy": partial(
            with_cli, bin_dir, data.folder / "base.npy", len(data.base)
        ),
        "The SDK's `upsert`": partial(with_sdk, bin_dir, data),
    }
    rates = {name: len(data.base) / seconds for name, seconds in alternate(jobs, ROUNDS).items()}
    report.add_table(
        [data.title, "Durable vectors/s"], ([name, f"{rate:,.0f}"] for name, rate in rates.items())
    )
    raw, cli, sdk = rates.values()
    report.check(
        f"npy goes in at {MIN_VECTORS_PER_SECOND:,} vectors a second, "
        f"or {MIN_SHARE_OF_ROCKSDB:.0%} of raw RocksDB's rate",
        f"{cli:,.0f}, {cli / raw:.0%}",
        cli >= min(MIN_VECTORS_PER_SECOND, MIN_SHARE_OF_ROCKSDB * raw),
    )
    report.at_least("The SDK's rate over the CLI's", MIN_SDK_SHARE_OF_CLI, {"npy": sdk / cli})


def measure_text(report: Report, bin_dir: Path, data: Dataset) -> None:
    vectors = data.base[: round(len(data.base) * TEXT_FILE_SHARE)].astype(np.float64)
    table, speedups = [], {}
    for name, (suffix, write, parse) in FORMATS.items():
        for precision, decimals in DECIMALS.items():
            label = f"{name}, {precision}"
            progress(f"  {label}")
            with scratch_folder() as folder:
                file = folder / f"vectors.{suffix}"
                rounded = vectors if decimals is None else vectors.round(decimals)
                write(file, (row.tolist() for row in rounded))
                jobs = {
                    "sixhop": partial(with_cli, bin_dir, file, len(vectors)),
                    "python": partial(seconds_of, partial(parse, file)),
                }
                seconds = alternate(jobs, ROUNDS)
                mebibytes = file.stat().st_size / 2**20
            speedups[label] = seconds["python"] / seconds["sixhop"]
            rates = (f"{len(vectors) / each:,.0f}" for each in seconds.values())
            table.append([label, f"{mebibytes:,.0f}", *rates, f"{speedups[label]:.2f}x"])
    header = [f"{len(vectors):,} rows", "MiB", "Imported rows/s", "Python parses rows/s", "Ratio"]
    report.add_table(header, table)
    report.at_least("Import's speed over Python's parsing", MIN_SPEEDUP_OVER_PYTHON, speedups)


def run(settings: Settings) -> Report:
    data = settings.text()
    report = Report(versions=python_versions())
    measure_binary(report, settings.bin_dir, data)
    measure_text(report, settings.bin_dir, data)
    return report
