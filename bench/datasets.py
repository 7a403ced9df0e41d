"""The data sets, made on first use by bench/recipes and cached outside the repository."""

import importlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.truth import Neighbors, Vectors, nearest

TITLES = {"fashion": "Fashion-MNIST", "text": "Text", "sift": "SIFT"}
NEIGHBOR_COUNT = 100
PARTS = ("base", "queries", "neighbors")

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sixhop"


@dataclass(frozen=True)
class Dataset:
    name: str
    folder: Path  # Holds PARTS as .npy files, and the indexes that were built from them.
    base: Vectors
    queries: Vectors
    neighbors: Neighbors

    @property
    def dimension(self) -> int:
        return int(self.base.shape[1])

    @property
    def title(self) -> str:
        return f"{TITLES[self.name]} {len(self.base):,} x {self.dimension}"


def load(name: str, rows: int | None = None) -> Dataset:
    """A data set, or its first `rows` base vectors as a data set of their own."""
    folder = CACHE / (name if rows is None else f"{name}-{rows}")
    files = [folder / f"{part}.npy" for part in PARTS]
    if not all(file.exists() for file in files):
        base, queries = make(name, rows)
        folder.mkdir(parents=True, exist_ok=True)
        arrays = (base, queries, nearest(base, queries, NEIGHBOR_COUNT))
        for file, array in zip(files, arrays, strict=True):
            # An interrupted run leaves no file that looks whole.
            partial = file.with_suffix(".partial.npy")
            np.save(partial, array)
            partial.replace(file)
    return Dataset(name, folder, *(np.load(file) for file in files))


def make(name: str, rows: int | None) -> tuple[Vectors, Vectors]:
    if rows is not None:
        whole = load(name)
        return whole.base[:rows], whole.queries
    print(f"Making the data set {name} in {CACHE}", file=sys.stderr)
    base, queries = importlib.import_module(f"bench.recipes.{name}").make()
    return np.ascontiguousarray(base, np.float32), np.ascontiguousarray(queries, np.float32)
