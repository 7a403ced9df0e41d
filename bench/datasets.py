"""The data sets, made on first use by bench/recipes and cached outside the repository."""

import hashlib
import importlib
import os
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from bench.truth import Neighbors, Vectors, nearest

TITLES = {
    "fashion": "Fashion-MNIST",
    "text": "Text",
    "minilm": "MiniLM",
    "sift": "SIFT",
    "text-1024": "Text",
}
TEXT_SETS = ("text", "minilm", "text-1024")
NEIGHBOR_COUNT = 100
PARTS = ("base", "queries", "neighbors")

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sixhop"


@dataclass(frozen=True)
class Dataset:
    name: str
    folder: Path  # Holds PARTS as .npy files, and the indexes that were built from them.
    rows: int
    dimension: int
    queries: Vectors
    neighbors: Neighbors

    @property
    def base_file(self) -> Path:
        return self.folder / "base.npy"

    @cached_property
    def base(self) -> Vectors:
        base: Vectors = np.load(self.base_file)
        return base

    @property
    def label(self) -> str:
        """Its short name."""
        return Path(self.name).stem

    @property
    def title(self) -> str:
        return f"{TITLES.get(self.name, self.label)} {self.rows:,} x {self.dimension}"


def folder_of(name: str, rows: int | None = None) -> Path:
    if name not in TITLES:
        # Another file of the same name, or a changed one, gets a folder of its own.
        file = Path(name).resolve()
        identity = os.fsencode(f"{file} {file.stat().st_size} {file.stat().st_mtime_ns}")
        name = f"{file.stem}-{hashlib.sha256(identity).hexdigest()[:8]}"
    return CACHE / (name if rows is None else f"{name}-{rows}")


def load(name: str, rows: int | None = None) -> Dataset:
    """A data set, or its first `rows` base vectors as a data set of their own.

    The name is one of TITLES, or the path of an ann-benchmarks file.
    """
    folder = folder_of(name, rows)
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
    count, dimension = np.load(files[0], mmap_mode="r").shape
    return Dataset(name, folder, count, dimension, np.load(files[1]), np.load(files[2]))


def make(name: str, rows: int | None) -> tuple[Vectors, Vectors]:
    if rows is not None:
        whole = load(name)
        return whole.base[:rows], whole.queries
    print(f"Making the data set {name} in {CACHE}", file=sys.stderr)
    if name in TITLES:
        base, queries = importlib.import_module(f"bench.recipes.{name.replace('-', '_')}").make()
    else:
        base, queries = importlib.import_module("bench.recipes.hdf5").read(Path(name))
    return np.ascontiguousarray(base, np.float32), np.ascontiguousarray(queries, np.float32)
