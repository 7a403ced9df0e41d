"""Exact search in batches, on all cores, against Faiss IndexFlat."""

from contextlib import closing

import faiss
import numpy as np

from bench.datasets import Dataset
from bench.indexes.sixhop import DEFAULT, Sixhop
from bench.libraries import PEERS
from bench.report import Report
from bench.results import Result, collect
from bench.settings import Settings
from bench.timing import alternate, seconds_of
from bench.truth import K, recall

QUERY_COUNT = 500
ROUNDS = 3
MIN_SPEEDUP = 1
# Equal distances may put another of the tied rows in tenth place.
MIN_RECALL = 0.999


def measure_one(data: Dataset, settings: Settings) -> Result:
    queries = data.queries[:QUERY_COUNT]
    with closing(Sixhop(DEFAULT, data, settings)) as index:
        flat = faiss.IndexFlatL2(data.dimension)
        flat.add(data.base)
        index.wait()
        replies = []

        def ours() -> float:
            replies.append(index.collection.call("search_exact_batch", queries=queries, k=K))
            return float(replies[-1]["timing"]["seconds"])

        jobs = {"sixhop": ours, "faiss": lambda: seconds_of(lambda: flat.search(queries, K))}
        speeds = {name: len(queries) / each for name, each in alternate(jobs, ROUNDS).items()}
    found = np.array(replies[0]["rows"], np.int32).reshape(-1, K)
    return speeds | {"recall": recall(found, data.neighbors[: len(queries)])}


def run(settings: Settings) -> Report:
    report = Report(versions=[PEERS["faiss"].version])
    results = {data.label: result for data, result in collect("exact", settings, measure_one)}
    ratios = {label: result["sixhop"] / result["faiss"] for label, result in results.items()}
    report.add_table(
        ["Queries/s", "Sixhop", "Faiss IndexFlat", "Ratio"],
        (
            [label, f"{result['sixhop']:,.0f}", f"{result['faiss']:,.0f}", f"{ratios[label]:.1f}x"]
            for label, result in results.items()
        ),
    )
    if results:
        report.at_least("Recall", MIN_RECALL, {label: r["recall"] for label, r in results.items()})
    report.mean_at_least("Speed over Faiss IndexFlat", MIN_SPEEDUP, ratios.values())
    return report
