"""Imports Fashion-MNIST into a new server, searches it, restarts it, and searches again."""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np

from bench import datasets
from bench.datasets import Dataset
from bench.serving import COLLECTION, empty_server, import_file
from bench.timing import seconds_of
from bench.truth import K, recall
from sixhop import Client
from tests.e2e.server import RELEASE_BIN_DIR


def search(address: str, data: Dataset) -> None:
    with Client(address) as client:
        collection = client.collection(COLLECTION)
        results = collection.search_batch(data.queries, K, diagnostics=True)
        batch_seconds = seconds_of(lambda: collection.search_batch(data.queries, K))
        single_seconds = seconds_of(lambda: [collection.search(q, K) for q in data.queries])

    found = np.array([result.ids for result in results]).astype(np.int32)
    work = [result.diagnostics for result in results if result.diagnostics]
    codes = statistics.fmean(each.code_distance_count for each in work)
    exact = statistics.fmean(each.exact_distance_count for each in work)
    count = len(data.queries)
    print(f"  recall@{K}          {recall(found, data.neighbors):.4f} over {count:,} test images")
    print(
        f"  queries a second   {count / batch_seconds:,.0f} in batches, "
        f"{count / single_seconds:,.0f} one call at a time from Python"
    )
    print(
        f"  distances a query  {codes:,.0f} from codes and {exact:,.0f} exact: "
        f"{(codes + exact) / len(data.base):.2%} of the collection"
    )


def wait_indexed(address: str) -> str:
    """Returns the server's SIMD target."""
    with Client(address) as client:
        return client.collection(COLLECTION).wait_indexed().simd_target


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument(
        "--bin-dir", type=Path, default=RELEASE_BIN_DIR, help="run the programs in this folder"
    )
    bin_dir = parser.parse_args().bin_dir
    data = datasets.load("fashion")

    with empty_server(bin_dir) as server:
        print(f"Importing {data.title} into a new server on {server.address}", flush=True)
        start = time.perf_counter()
        import_file(bin_dir, server, data.folder / "base.npy", quiet=False)
        simd_target = wait_indexed(server.address)
        print(f"Indexed {time.perf_counter() - start:.1f} s after the import began")
        print(f"  SIMD target        {simd_target}")
        search(server.address, data)

        start = time.perf_counter()
        server.restart()
        wait_indexed(server.address)
        print(f"Stopped, started and loaded again in {time.perf_counter() - start:.1f} s")
        search(server.address, data)
        server.stop()


if __name__ == "__main__":
    main()
