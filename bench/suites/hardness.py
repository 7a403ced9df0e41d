"""Generated queries on Fashion-MNIST, and the work that Sixhop and Faiss need for them."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version

import faiss
import numpy as np
from numpy.typing import NDArray

from bench.datasets import Dataset, load
from bench.report import Report
from bench.serving import COLLECTION, empty_server, import_file
from bench.settings import Settings, progress
from bench.truth import K, Neighbors, Vectors, recall
from sixhop import Client, Collection

PAGE = "docs/hardness.md"

CONTRASTS = (4, 2.7, 1.5, 1.2, 1.09)
QUERIES_PER_CONTRAST = 20
RECALL = 0.9
# As in Sixhop's own search for the least effort.
EFFORT_RESOLUTION = 16
# The percentages in Hephaestus's README, each of one query.
PUBLISHED = {4: {"HNSW32": "0.3", "IVF28": "4.6"}, 1.09: {"HNSW32": "12.8", "IVF28": "45.1"}}
# Hephaestus's two indexes: its IVF has as many lists as the root of the dimension. The third has
# the root of the number of points, as is more usual.
FAISS_INDEXES = ("HNSW32", "IVF28", "IVF245")


@dataclass(frozen=True)
class Workload:
    queries: Vectors
    seconds: list[float]
    contrasts: NDArray[np.float64]
    truth: Neighbors


def generate(collection: Collection, base: Vectors, target: float) -> Workload:
    """One call for each query, so that each is timed alone, on one thread."""
    rows, seconds = [], []
    for seed in range(QUERIES_PER_CONTRAST):
        start = time.perf_counter()
        rows.append(collection.generate_queries(1, target, k=K, seed=seed)[0])
        seconds.append(time.perf_counter() - start)
    queries, points = np.array(rows, np.float64), base.astype(np.float64)
    squares = np.einsum("ij,ij->i", points, points) + (queries**2).sum(axis=1, keepdims=True)
    distances = np.sqrt(squares - 2 * queries @ points.T)
    truth = distances.argsort()[:, :K].astype(np.int32)
    contrasts = distances.mean(axis=1) / distances[np.arange(len(rows)), truth[:, -1]]
    return Workload(np.array(rows), seconds, contrasts, truth)


def faiss_index(data: Dataset, name: str) -> faiss.Index:
    file = data.folder / f"hardness-{name}-faiss-{version('faiss-cpu')}.index"
    if not file.exists():
        progress(f"Building Faiss {name}")
        index = faiss.index_factory(data.dimension, f"{name},Flat")
        index.train(data.base)
        index.add(data.base)
        faiss.write_index(index, str(file.with_suffix(".partial")))
        file.with_suffix(".partial").replace(file)
    return faiss.read_index(str(file))


def least_work(attempt: Callable[[int], int | None]) -> int:
    """The distance count at the least effort for which `attempt` has one."""
    low, high = 0, 1
    while (count := attempt(high)) is None:
        low, high = high, 2 * high
    while high - low > max(1, high // EFFORT_RESOLUTION):
        middle = (low + high) // 2
        if (fewer := attempt(middle)) is None:
            low = middle
        else:
            high, count = middle, min(count, fewer)
    return count


def faiss_share(index: faiss.Index, query: Vectors, truth: Neighbors) -> float:
    def attempt(effort: int) -> int | None:
        if effort > index.ntotal:
            return int(index.ntotal)
        if isinstance(index, faiss.IndexHNSW):
            statistics, centroids = faiss.cvar.hnsw_stats, 0
            index.hnsw.efSearch = effort
        else:
            statistics, centroids = faiss.cvar.indexIVF_stats, index.nlist
            index.nprobe = effort
        statistics.reset()
        found = index.search(query[None], K)[1]
        return int(statistics.ndis + centroids) if recall(found, truth[None]) >= RECALL else None

    return float(least_work(attempt) / index.ntotal)


def percentages(shares: list[float]) -> str:
    low, median, high = 100 * np.quantile(shares, [0, 0.5, 1])
    return f"{median:.2f} ({low:.2f}-{high:.2f})"


def run(settings: Settings) -> Report:
    data = load("fashion", settings.rows)
    shares: dict[float, dict[str, list[float]]] = {}
    sketches = {}
    with empty_server(settings.bin_dir) as server, Client(server.address) as client:
        import_file(settings.bin_dir, server, data.folder / "base.npy")
        collection = client.collection(COLLECTION)
        collection.wait_indexed()
        workloads = {target: generate(collection, data.base, target) for target in CONTRASTS}
        for target, workload in workloads.items():
            measured = collection.measure_hardness(workload.queries, K, recall=RECALL).queries
            plain = [query.empirical for query in measured if query.empirical]
            screened = [query.empirical_with_lsh for query in measured if query.empirical_with_lsh]
            shares[target] = {
                "Sixhop": [work.share for work in plain],
                "With LSH": [work.share for work in screened],
            }
            sketches[target] = [work.sketch_distance_count / len(data.base) for work in screened]
    for name in FAISS_INDEXES:
        index = faiss_index(data, name)
        for target, workload in workloads.items():
            pairs = zip(workload.queries, workload.truth, strict=True)
            shares[target][f"Faiss {name}"] = [faiss_share(index, *pair) for pair in pairs]

    errors = {str(t): 100 * abs(w.contrasts / t - 1).max() for t, w in workloads.items()}
    slowest = {str(target): max(workload.seconds) for target, workload in workloads.items()}
    report = Report(versions=[f"faiss-cpu {version('faiss-cpu')}"])
    report.add_table(
        ["Target contrast", "Largest miss, %", "Median time, s", "Longest time, s"],
        (
            [
                str(t),
                f"{errors[str(t)]:.2f}",
                f"{np.median(w.seconds):.2f}",
                f"{max(w.seconds):.2f}",
            ]
            for t, w in workloads.items()
        ),
    )
    rows = [[name, *(percentages(shares[t][name]) for t in CONTRASTS)] for name in shares[4]]
    rows.insert(2, ["Its sketches", *(percentages(sketches[target]) for target in CONTRASTS)])
    for name in PUBLISHED[4]:
        published = (PUBLISHED.get(target, {}).get(name, "-") for target in CONTRASTS)
        rows.append([f"Hephaestus's {name}", *published])
    report.add_table(["Distances, %", *(f"Contrast {target}" for target in CONTRASTS)], rows)
    report.at_most("A generated query's miss, in percent,", 1, errors)
    report.at_most("The time for one generated query, in seconds,", 1, slowest)
    return report
