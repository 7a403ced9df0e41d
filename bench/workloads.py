"""Clusters and new points, for the suites that need more than a data set's rows."""

import numpy as np
from sklearn.cluster import MiniBatchKMeans

from bench.truth import RowNumbers, Vectors

CLUSTERS = 100
BLEND_WEIGHT = 0.3


def cluster_labels(vectors: Vectors, clusters: int = CLUSTERS) -> RowNumbers:
    k_means = MiniBatchKMeans(clusters, init="random", n_init=1, batch_size=4096, random_state=0)
    return np.asarray(k_means.fit_predict(vectors), np.intp)


def by_cluster(labels: RowNumbers, rng: np.random.Generator) -> RowNumbers:
    """All rows, one cluster after the other, with the clusters in random order."""
    return rng.permutation(int(labels.max()) + 1)[labels].argsort(kind="stable")


def new_points(base: Vectors, rng: np.random.Generator) -> Vectors:
    """For each unit vector, another one in the same region: its blend with a random other."""
    shift = rng.integers(1, len(base))
    points = base + np.float32(BLEND_WEIGHT) * np.roll(base, shift, axis=0)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return points
