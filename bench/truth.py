"""Right answers by brute force, and recall against them. Distances are Euclidean."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

type Vectors = NDArray[np.float32]
# Row numbers of base vectors, nearest first, one line a query. NO_ROW pads a short line.
type Neighbors = NDArray[np.int32]
# For one query, a number for each base vector that orders them as their distances do.
type Ranking = NDArray[np.float64]
type RowNumbers = NDArray[np.intp]

NO_ROW = -1
# The hits that every search asks for.
K = 10
QUERIES_PER_BLOCK = 100


def rankings(base: Vectors, queries: Vectors) -> Iterator[Ranking]:
    # Images have squared lengths near 2^24, where float32 sums would reorder close neighbours.
    points = base.astype(np.float64)
    half_squares = np.einsum("ij,ij->i", points, points) / 2
    for start in range(0, len(queries), QUERIES_PER_BLOCK):
        for products in queries[start : start + QUERIES_PER_BLOCK].astype(np.float64) @ points.T:
            yield half_squares - products


def nearest_among(rows: RowNumbers, ranking: Ranking, k: int) -> Neighbors:
    """The k nearest of `rows`, as one line."""
    count = min(k, len(rows))
    best = rows[ranking[rows].argpartition(count - 1)[:count]]
    line = np.full(k, NO_ROW, np.int32)
    line[:count] = best[ranking[best].argsort()]
    return line


def nearest(base: Vectors, queries: Vectors, k: int) -> Neighbors:
    rows = np.arange(len(base))
    return np.array([nearest_among(rows, ranking, k) for ranking in rankings(base, queries)])


def padded(lines: Iterable[Sequence[int]], k: int) -> Neighbors:
    return np.array([[*line, *[NO_ROW] * (k - len(line))] for line in lines], np.int32)


def recall(found: Neighbors, truth: Neighbors) -> float:
    """The share of the true k nearest that were found, where k is the width of `found`."""
    wanted = truth[:, : found.shape[1]]
    return float((wanted[:, :, None] == found[:, None, :]).any(axis=2)[wanted != NO_ROW].mean())


def count_short(found: Neighbors, truth: Neighbors) -> int:
    """The searches that did not return min(k, matches) distinct hits."""
    wanted = (truth[:, : found.shape[1]] != NO_ROW).sum(axis=1)
    returned = [len(set(line) - {NO_ROW}) for line in found.tolist()]
    return int((wanted != returned).sum())
