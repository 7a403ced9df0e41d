"""FindDuplicates through the SDK, against Faiss's range search and one hnswlib search a point."""

import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Literal

import faiss
import hnswlib
import numpy as np
from numpy.typing import NDArray

from bench import datasets
from bench.datasets import Dataset
from bench.indexes import peer
from bench.machine import CORES
from bench.report import Report
from bench.serving import empty_server
from bench.settings import Settings, progress
from bench.timing import seconds_of, timed
from bench.truth import K, Vectors
from sixhop import Client, Collection, JoinProgress

PAGE = "docs/duplicates.md"

DISTANCES = (0.02, 0.05, 0.1)
ROUNDS = 3
MIN_RECALL = 0.99
MIN_FAISS_RATIO = 20
MIN_HNSWLIB_RATIO = 5
# The peers search near this many of the points, and their time is scaled to all.
FAISS_SAMPLE = 2_048
HNSWLIB_SAMPLE = 20_000
# What float32 rounding may move a distance by, as a share.
TOLERANCE = 1e-6

SKETCH_BITS = (64, 256, 1_024)

SIFT_ROWS = 850_000
SIFT_GROWTH = 10
# About one pair a point in the larger set.
SIFT_DISTANCE = 59.0
SIFT_SAMPLE = 2_048
MAX_TIME_GROWTH = 20

# For the true pairs.
BOUND_COMPONENTS = 47
BLOCK_ROWS = 1_024

# Two rows a pair, the lower first.
type Pairs = NDArray[np.int64]


def cosine_distances(base: Vectors, pairs: Pairs) -> NDArray[np.float64]:
    first, second = (base[rows].astype(np.float64) for rows in pairs.T)
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    distances: NDArray[np.float64] = 1 - np.einsum("ij,ij->i", first, second) / lengths
    return distances


def true_pairs(data: Dataset) -> Pairs:
    """Every pair of the unit vectors within the widest distance, by NumPy alone.

    The distance along the leading principal components is a lower bound, and rules out most.
    """
    file = data.folder / f"pairs-{max(DISTANCES)}.npy"
    if not file.exists():
        progress(f"Finding the true pairs of {data.title}")
        axes = np.linalg.eigh(np.cov(data.base[:20_000].T))[1][:, -BOUND_COMPONENTS:]
        short = data.base @ axes.astype(np.float32)
        halves = (short * short).sum(axis=1, keepdims=True) / 2
        rows = np.hstack([short, np.ones_like(halves)])
        columns = np.hstack([short, -halves])
        least = halves - np.float32(max(DISTANCES) + 1e-4)
        found = []
        for i in range(0, data.rows, BLOCK_ROWS):
            for j in range(i, data.rows, BLOCK_ROWS):
                products = rows[i : i + BLOCK_ROWS] @ columns[j : j + BLOCK_ROWS].T
                near = np.flatnonzero(products >= least[i : i + BLOCK_ROWS])
                pairs = np.column_stack(np.divmod(near, products.shape[1])) + np.array([i, j])
                pairs = pairs[pairs[:, 0] < pairs[:, 1]]
                found.append(pairs[cosine_distances(data.base, pairs) <= max(DISTANCES)])
        np.save(file, np.concatenate(found))
    cached: Pairs = np.load(file)
    return cached


def share_found(truth: Pairs, found: Pairs) -> float:
    return float(np.isin(truth @ [1 << 32, 1], found @ [1 << 32, 1]).mean())


@dataclass(frozen=True)
class Join:
    pairs: Pairs
    seconds: float
    totals: JoinProgress

    @property
    def route(self) -> str:
        totals = self.totals
        return f"{totals.bands} bands of {totals.band_bits}" if totals.bands else str(totals.route)


@contextmanager
def stored(
    settings: Settings, base: Vectors, metric: Literal["cosine", "l2"]
) -> Iterator[Collection]:
    """A collection without a graph, so that no background work runs."""
    with empty_server(settings.bin_dir) as server, Client(server.address) as client:
        points = client.create_collection(
            "points", base.shape[1], metric, graph_threshold=len(base) + 1
        )
        points.upsert([str(row) for row in range(len(base))], base)
        points.wait_indexed()
        yield points


def join(points: Collection, distance: float) -> Join:
    """The median time until Python holds every pair."""
    reports: list[JoinProgress] = []
    runs = [
        timed(lambda: list(points.find_duplicates(distance, progress=reports.append)))
        for _ in range(ROUNDS)
    ]
    pairs = np.array([(int(a), int(b)) for a, b, _ in runs[0][0]], np.int64).reshape(-1, 2)
    pairs.sort(axis=1)
    if len(np.unique(pairs, axis=0)) < len(pairs):
        raise RuntimeError("a pair came twice")
    return Join(pairs, statistics.median(seconds for _, seconds in runs), reports[-1])


def faiss_seconds(base: Vectors) -> float:
    """The distance makes no difference to a scan."""
    faiss.omp_set_num_threads(CORES)
    index = faiss.IndexFlatIP(base.shape[1])
    index.add(base)
    seconds = seconds_of(lambda: index.range_search(base[:FAISS_SAMPLE], 1 - min(DISTANCES)))
    return seconds * len(base) / FAISS_SAMPLE


def hnswlib_seconds(settings: Settings, data: Dataset) -> float:
    """At its least effort: a pool no larger than k."""
    peer.build("hnswlib", data, settings.rebuild_peers)
    index = hnswlib.Index("l2", data.dimension)
    index.load_index(str(peer.folder_of("hnswlib", data) / "index.bin"))
    index.set_ef(K)
    queries = data.base[:HNSWLIB_SAMPLE]
    runs = (
        seconds_of(lambda: index.knn_query(queries, K, num_threads=CORES)) for _ in range(ROUNDS)
    )
    return statistics.median(runs) * data.rows / len(queries)


def measure_text(report: Report, settings: Settings) -> None:
    data = datasets.load("minilm", settings.rows)
    truth = true_pairs(data)
    true_distances = cosine_distances(data.base, truth)
    with stored(settings, data.base, "cosine") as points:
        joins = {distance: join(points, distance) for distance in DISTANCES}
        sketching = {bits: seconds_of(partial(points.sketch, bits)) for bits in SKETCH_BITS}
    scan, walk = faiss_seconds(data.base), hnswlib_seconds(settings, data)

    rows, recalls, false = [], {}, {}
    for distance, done in joins.items():
        wanted = truth[true_distances <= distance]
        label = str(distance)
        recalls[label] = share_found(wanted, done.pairs)
        too_far = cosine_distances(data.base, done.pairs) > distance * (1 + TOLERANCE)
        false[label] = int(too_far.sum())
        rows.append(
            [
                *(label, f"{len(wanted):,}", f"{recalls[label]:.2%}", str(false[label])),
                *(done.route, f"{done.seconds:.2f}"),
                *(f"{scan / done.seconds:,.0f}x", f"{walk / done.seconds:.1f}x"),
            ]
        )
    header = [f"{data.title}, cosine", "True pairs", "Found", "False", "Route", "Seconds"]
    report.add_table([*header, f"Faiss ({scan:.0f} s)", f"hnswlib ({walk:.1f} s)"], rows)
    report.add_table(
        ["Sketches of that collection, bits", "Vectors/s"],
        ([f"{bits:,}", f"{data.rows / seconds:,.0f}"] for bits, seconds in sketching.items()),
    )
    report.at_most("The number of false pairs", 0, false)
    report.at_least("The share of the true pairs found", MIN_RECALL, recalls)
    for rival, seconds, bound in (
        ("Faiss's range search", scan, MIN_FAISS_RATIO),
        ("one hnswlib search a point", walk, MIN_HNSWLIB_RATIO),
    ):
        ratios = {str(distance): seconds / done.seconds for distance, done in joins.items()}
        report.at_least(f"The speed over {rival}", bound, ratios)


def sampled_pairs(base: Vectors) -> Pairs:
    """The true pairs of the first rows. SIFT's components are integers, so these are exact."""
    index = faiss.IndexFlatL2(base.shape[1])
    index.add(base)
    ends, _, others = index.range_search(base[:SIFT_SAMPLE], SIFT_DISTANCE**2 + 0.5)
    rows = np.repeat(np.arange(len(ends) - 1), np.diff(ends.astype(np.int64)))
    pairs: Pairs = np.column_stack([rows, others])[rows < others]
    return pairs


def measure_growth(report: Report, settings: Settings) -> None:
    base = datasets.load("sift", settings.rows).base[:SIFT_ROWS]
    rows, seconds = [], []
    for part in (base[: len(base) // SIFT_GROWTH], base):
        with stored(settings, part, "l2") as points:
            done = join(points, SIFT_DISTANCE)
        recall = share_found(sampled_pairs(part), done.pairs)
        seconds.append(done.seconds)
        counts = (f"{len(part):,}", f"{len(done.pairs):,}")
        rows.append([*counts, f"{recall:.2%}", done.route, f"{done.seconds:.2f}"])
    header = [f"SIFT vectors, l2 {SIFT_DISTANCE:g}", "Pairs", "Found, of a sample", "Route"]
    report.add_table([*header, "Seconds"], rows)
    growth = {f"{SIFT_GROWTH}x the vectors": seconds[1] / seconds[0]}
    report.at_most("The growth of the time", MAX_TIME_GROWTH, growth)


def prepare(settings: Settings) -> None:
    true_pairs(datasets.load("minilm", settings.rows))


def run(settings: Settings) -> Report:
    report = Report(versions=[f"{name} {version(name)}" for name in ("faiss-cpu", "hnswlib")])
    if "minilm" in settings.datasets:
        measure_text(report, settings)
    if "sift" in settings.datasets:
        measure_growth(report, settings)
    return report
