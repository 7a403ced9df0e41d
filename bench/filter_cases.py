"""Filters that pass an exact share of a collection, a new one for each query, with their answers.

Every filter holds a range over a field whose values are the points' places in some order, as
timestamps would be.
"""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bench.truth import K, Neighbors, Ranking, RowNumbers, Vectors, nearest_among, rankings
from bench.workloads import by_cluster, cluster_labels

RANDOM = "Random"
BY_CLUSTER = "By cluster"
FAR = "Neighbourhood excluded"
SHARES = (0.0001, 0.001, 0.01, 0.05, 0.1, 0.2, 0.5, 0.99)

# A neighbourhood is made of cells: equal pieces of fine clusters.
CELLS = 1_000
# Fewer are excluded where more than 90% of the points must pass.
MAX_EXCLUDED_CELLS = 100


@dataclass
class Case:
    """One filter and one right answer for each query."""

    filters: list[str] = field(default_factory=list)
    answers: list[Neighbors] = field(default_factory=list)

    def add(self, condition: dict[str, Any], matches: RowNumbers, ranking: Ranking) -> None:
        self.filters.append(json.dumps(condition))
        self.answers.append(nearest_among(matches, ranking, K))

    @property
    def truth(self) -> Neighbors:
        return np.array(self.answers)


class Fields:
    """The payload fields of every point."""

    def __init__(self, base: Vectors) -> None:
        self._base = base
        self._rng = rng = np.random.default_rng(1)
        self._orders = {
            "random": rng.permutation(len(base)),
            "clustered": by_cluster(cluster_labels(base), rng),
        }
        self._fine_order = by_cluster(cluster_labels(base, CELLS), rng)
        self._values = {name: order.argsort() for name, order in self._orders.items()}
        self._values["cell"] = self._fine_order.argsort() * CELLS // len(base)
        self._cell_starts = np.searchsorted(self._values["cell"][self._fine_order], range(CELLS))

    def payloads(self) -> list[dict[str, Any]]:
        columns = (values.tolist() for values in self._values.values())
        return [dict(zip(self._values, row, strict=True)) for row in zip(*columns, strict=True)]

    def filter_on_every_field(self) -> str:
        return json.dumps(dict.fromkeys(self._values, 0))

    def cases(self, queries: Vectors) -> dict[tuple[str, float], Case]:
        """By kind and share."""
        cases = {(kind, share): Case() for kind in (RANDOM, BY_CLUSTER, FAR) for share in SHARES}
        for ranking in rankings(self._base, queries):
            nearest_cells = np.minimum.reduceat(ranking[self._fine_order], self._cell_starts)
            cell_order = nearest_cells.argsort()
            cell_places = cell_order.argsort()[self._values["cell"][self._orders["random"]]]
            for share in SHARES:
                for kind, name in ((RANDOM, "random"), (BY_CLUSTER, "clustered")):
                    cases[kind, share].add(*self._range(name, self._orders[name], share), ranking)
                excluded = min(MAX_EXCLUDED_CELLS, round((1 - share) * CELLS))
                far_rows = self._orders["random"][cell_places >= excluded]
                condition, matches = self._range("random", far_rows, share)
                condition["cell"] = {"$nin": cell_order[:excluded].tolist()}
                cases[FAR, share].add(condition, matches, ranking)
        return cases

    def _range(
        self, name: str, rows: RowNumbers, share: float
    ) -> tuple[dict[str, Any], RowNumbers]:
        """A random range of a field, and its matches among `rows`, which are in its order."""
        count = min(len(rows), round(share * len(self._base)))
        first = self._rng.integers(len(rows) - count + 1)
        matches = rows[first : first + count]
        low, high = self._values[name][matches[[0, -1]]].tolist()
        return {name: {"$gte": low, "$lte": high}}, matches
