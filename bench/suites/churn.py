"""The graph after every point has been replaced several times."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bench.datasets import Dataset
from bench.driver import Collection
from bench.indexes import EF_SWEEP
from bench.report import Report
from bench.settings import Settings, progress
from bench.truth import NO_ROW, K, Neighbors, RowNumbers, Vectors, nearest, recall
from bench.workloads import by_cluster, cluster_labels, new_points

ROUNDS = 5
# Each is indexed before the next, so that no replacement is overtaken while it is still pending.
STEPS_PER_ROUND = 100
# The fixed effort is the least at which the fresh build reaches this.
FRESH_RECALL = 0.95
MAX_RECALL_LOSS = 0.01
MAX_MEMORY_RATIO = 1.2

# Takes the cluster of each point, and puts the points in the order of their turns.
type Order = Callable[[RowNumbers, np.random.Generator], RowNumbers]


def shuffled(labels: RowNumbers, rng: np.random.Generator) -> RowNumbers:
    return rng.permutation(len(labels))


def in_sequence(labels: RowNumbers, _: np.random.Generator) -> RowNumbers:
    return np.arange(len(labels))


# The order in which ids lose their vectors, and that in which the new vectors come.
PATTERNS: dict[str, tuple[Order, Order]] = {
    "At random": (shuffled, shuffled),
    "Oldest first": (in_sequence, shuffled),
    "Cluster by cluster": (by_cluster, by_cluster),
}


@dataclass(frozen=True)
class Health:
    recall: float
    distances_per_query: float
    unreachable: int
    memory_bytes: int


def points_of_round(data: Dataset, number: int) -> Vectors:
    """The same under every pattern, so that one fresh build is the yardstick for all."""
    return new_points(data.base, np.random.default_rng([3, number]))


def replace_all(collection: Collection, data: Dataset, labels: RowNumbers, name: str) -> RowNumbers:
    """Runs every round of a pattern. Returns, for each id, its row in the last round's points."""
    leaving, arriving = PATTERNS[name]
    rng = np.random.default_rng(4)
    row_of_id = np.arange(len(data.base))
    for number in range(ROUNDS):
        points = points_of_round(data, number)
        ids, rows = leaving(labels[row_of_id], rng), arriving(labels, rng)
        steps = np.array_split(np.arange(len(ids)), STEPS_PER_ROUND)
        seconds = sum(collection.upsert(points[rows[step]], ids[step].tolist()) for step in steps)
        row_of_id[ids] = rows
        progress(f"  {name}, round {number + 1} of {ROUNDS}: {seconds:.1f} s")
    return row_of_id


def examine(
    collection: Collection, queries: Vectors, ef: int, row_of_id: RowNumbers, truth: Neighbors
) -> Health:
    result = collection.search(queries, ef=ef)
    found = np.where(result.found == NO_ROW, NO_ROW, row_of_id[result.found]).astype(np.int32)
    return Health(
        recall(found, truth),
        result.code_distances_per_query + result.exact_distances_per_query,
        collection.call("count_unreachable"),
        collection.call("memory_bytes"),
    )


def run(settings: Settings) -> Report:
    data = settings.text()
    labels = cluster_labels(data.base)
    final = points_of_round(data, ROUNDS - 1)
    truth = nearest(final, data.queries, K)

    with settings.empty_engine(bulk_build=False) as driver:
        collection = Collection.create(driver, "fresh", data.dimension)
        collection.upsert(final)
        for ef in EF_SWEEP:
            if recall(collection.search(data.queries, ef=ef).found, truth) >= FRESH_RECALL:
                break
        fresh = examine(collection, data.queries, ef, np.arange(len(final)), truth)

    churned = {}
    for name in PATTERNS:
        with settings.empty_engine() as driver:
            collection = Collection.create(driver, "churned", data.dimension)
            collection.upsert(data.base)
            row_of_id = replace_all(collection, data, labels, name)
            churned[name] = examine(collection, data.queries, ef, row_of_id, truth)

    report = Report()
    report.add_table(
        ["Replaced", f"Recall at ef {ef}", "Distances a query", "Unreachable", "Memory, MiB"],
        (
            [
                name,
                f"{health.recall:.3f}",
                f"{health.distances_per_query:,.0f}",
                f"{health.unreachable:,}",
                f"{health.memory_bytes / 2**20:,.0f}",
            ]
            for name, health in {"Never: a fresh build": fresh, **churned}.items()
        ),
    )
    losses = {name: fresh.recall - health.recall for name, health in churned.items()}
    report.at_most("Recall lost against a fresh build", MAX_RECALL_LOSS, losses)
    unreachable = {name: health.unreachable for name, health in churned.items()}
    report.at_most("The number of unreachable points", 0, unreachable)
    ratios = {name: health.memory_bytes / fresh.memory_bytes for name, health in churned.items()}
    report.at_most("Memory over a fresh build's", MAX_MEMORY_RATIO, ratios)
    return report
