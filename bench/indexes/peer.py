"""A peer library's index, in a process of its own, where it cannot disturb or crash the others."""

import importlib
import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from bench.datasets import Dataset
from bench.indexes import Answers, Build, build_once, ef_sweep
from bench.libraries import PEERS, Library, Peer
from bench.machine import CORES, resident_bytes
from bench.settings import progress
from bench.timing import seconds_of
from bench.truth import K, Vectors

# A folder inside a credited peer's. A search of its K vectors costs little more than the call.
TINY = "tiny"

# Suites and variants share indexes, and one run builds each at most once.
_built: set[Path] = set()


def adapter(peer: Peer, folder: Path, dimension: int) -> Library:
    module = importlib.import_module(f"bench.libraries.{peer.module}")
    library: Library = module.Adapter(folder, dimension, peer.variant)
    return library


def build_and_save(peer: Peer, folder: Path, base_file: Path) -> Build:
    base = np.load(base_file)
    library = adapter(peer, folder, base.shape[1])
    seconds = seconds_of(partial(library.build, base))
    library.save()
    if peer.credited:
        (folder / TINY).mkdir()
        tiny = adapter(peer, folder / TINY, base.shape[1])
        tiny.build(base[:K])
        tiny.save()
    return Build(seconds, CORES)


@cache
def loaded(peer: Peer, folder: Path, dimension: int) -> Library:
    library = adapter(peer, folder, dimension)
    library.load()
    return library


def load(peer: Peer, folder: Path, dimension: int) -> int:
    """Returns the resident bytes that the index adds to the process."""
    adapter(peer, folder, dimension)
    before = resident_bytes(os.getpid())
    loaded(peer, folder, dimension)
    return resident_bytes(os.getpid()) - before


def search(peer: Peer, folder: Path, queries: Vectors, k: int, ef: int) -> Answers:
    rows, seconds = loaded(peer, folder, queries.shape[1]).search(queries, k, ef)
    return rows.astype(np.int32), seconds


def new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"))


def folder_of(name: str, data: Dataset) -> Path:
    return data.folder / (PEERS[name].graph_of or name)


def build(name: str, data: Dataset, rebuild: bool = False) -> Build:
    """Builds a peer's index, unless it is in the cache."""
    folder = folder_of(name, data)

    def in_new_process() -> Build:
        progress(f"  Building {PEERS[name].title}")
        with new_process() as process:
            return process.submit(build_and_save, PEERS[name], folder, data.base_file).result()

    build = build_once(folder, rebuild and folder not in _built, in_new_process)
    _built.add(folder)
    return build


class PeerIndex:
    """An index that was built before. It starts loading at once."""

    def __init__(self, name: str, data: Dataset) -> None:
        self._peer = PEERS[name]
        self._folder = folder_of(name, data)
        self._process = new_process()
        self._loading = self._process.submit(load, self._peer, self._folder, data.dimension)

    def close(self) -> None:
        self._process.shutdown()

    def wait(self) -> None:
        self._loading.result()

    def resident_bytes(self) -> int:
        return self._loading.result()

    def efforts(self, k: int) -> Sequence[float]:
        return ef_sweep(k)

    def search(self, queries: Vectors, k: int, effort: float) -> Answers:
        return self._search(self._folder, queries, k, int(effort))

    def call_seconds(self, queries: Vectors) -> float:
        """What a credited peer's calls for these queries cost apart from the search."""
        return self._search(self._folder / TINY, queries, K, K)[1]

    def _search(self, folder: Path, queries: Vectors, k: int, ef: int) -> Answers:
        return self._process.submit(search, self._peer, folder, queries, k, ef).result()
