"""Seeded points that nothing was tuned to, and data folders that hold them."""

import hashlib
import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Final

import numpy as np

from bench.datasets import CACHE
from bench.machine import cpu_seconds
from bench.serving import COLLECTION, wait_calibrated
from bench.settings import progress, scratch_folder
from bench.truth import K, Vectors
from sixhop import Client, Collection
from tests.e2e.server import Server

SEED = 2027
DIMENSION = 200
METRIC: Final = "cosine"
LATENT_DIMENSION = 18
HIDDEN_DIMENSION = 64
TOPICS = 3_000
# Each point of this many is a near-copy of the one before it.
COPY_PERIOD = 100
BLOCK_POINTS = 1_000

IDLE_SECONDS = 0.04

MANY = 100
TENANTS = 100
TEXT_BYTES = {"small": 0, "4KB": 4_000}
VOCABULARY_WORDS = 30_000
CORPUS_WORDS = 2_000_000

# Indexed while the folder is filled. The fields "a", "b" and "c" are left for a first use.
FILTER = {"year": {"$gte": 2015}, "tenant": {"$prefix": "t1"}}


@cache
def _model(dimension: int) -> tuple[Vectors, Vectors, Vectors]:
    rng = np.random.default_rng(SEED)
    shapes = [
        (TOPICS, LATENT_DIMENSION),
        (LATENT_DIMENSION, HIDDEN_DIMENSION),
        (HIDDEN_DIMENSION, dimension),
    ]
    topics, bend, spread = (rng.standard_normal(shape, np.float32) for shape in shapes)
    return topics, bend / LATENT_DIMENSION**0.5, spread / HIDDEN_DIMENSION**0.5


@cache
def _corpus() -> str:
    """Words with Zipf's frequencies, which compress about as well as prose."""
    rng = np.random.default_rng(SEED)
    lengths = rng.integers(2, 11, VOCABULARY_WORDS)
    words = [rng.integers(ord("a"), ord("z") + 1, n, np.uint8).tobytes().decode() for n in lengths]
    ranks = (VOCABULARY_WORDS ** rng.random(CORPUS_WORDS)).astype(int)
    return " ".join(words[rank] for rank in ranks.tolist())


def vectors(block: int, dimension: int = DIMENSION) -> Vectors:
    """Topics of very uneven size and heavy-tailed spread, on a curved surface, plus noise."""
    topics, bend, spread = _model(dimension)
    rng = np.random.default_rng([SEED, block])
    centres = topics[(TOPICS * rng.random(BLOCK_POINTS) ** 3).astype(int)]
    latent = centres + 0.5 * rng.standard_t(5, centres.shape).astype(np.float32)
    noise = rng.standard_normal((BLOCK_POINTS, dimension), np.float32)
    rows: Vectors = np.tanh(latent @ bend) @ spread + 0.05 * noise
    rows[1::COPY_PERIOD] = rows[::COPY_PERIOD] + 0.01 * noise[1::COPY_PERIOD]
    return rows


def id_of(number: int) -> str:
    """As long and as unordered as a UUID."""
    return hashlib.blake2s(str(number).encode(), digest_size=16).hexdigest()


def settle(collection: Collection, server: Server) -> None:
    """Waits for upkeep, and then for RocksDB's own background work."""
    collection.wait_indexed()
    used = None
    while used != (used := cpu_seconds(server.pid)):
        time.sleep(IDLE_SECONDS)


def calibrate(client: Client, queries: Vectors) -> None:
    """For each kind of search that is timed."""
    wait_calibrated(client, queries)
    collection = client.collection(COLLECTION)
    for k, filter in ((K // 2, None), (MANY, None), (K, FILTER)):
        collection.search_batch(queries[:MANY], k, filter, with_payload=False)
        collection.wait_indexed()


@dataclass(frozen=True)
class Points:
    count: int
    payload: str  # A key of TEXT_BYTES.

    def __str__(self) -> str:
        return f"{self.count:,}, {self.payload}"

    @property
    def folder(self) -> Path:
        return CACHE / "calls" / f"{self.count}-{self.payload}"

    @cached_property
    def queries(self) -> Vectors:
        return vectors(self.count // BLOCK_POINTS)

    def some_ids(self, turn: int, count: int) -> list[str]:
        """Other stored ids for each turn, until all have been used."""
        return [id_of(number % self.count) for number in range(turn * count, (turn + 1) * count)]

    def payload_of(self, number: int) -> dict[str, Any]:
        payload: dict[str, Any] = {"tenant": f"t{number % TENANTS}", "year": 1990 + number % 37}
        payload |= {"a": number % 11, "b": number % 13, "c": number % 17}
        if size := TEXT_BYTES[self.payload]:
            start = number * 7_919 % (len(_corpus()) - size)
            payload["text"] = _corpus()[start : start + size]
        return payload

    def payload_text(self, number: int) -> str:
        return json.dumps(self.payload_of(number), separators=(",", ":"))

    def prepare(self, bin_dir: Path, reuse: bool) -> None:
        """Fills, indexes and calibrates a collection in `folder`."""
        if reuse and self.folder.exists():
            return
        progress(f"Loading {self}")
        with scratch_folder() as scratch:
            with Server(scratch / "data", bin_dir) as server, Client(server.address) as client:
                collection = client.create_collection(COLLECTION, DIMENSION, METRIC)
                for first in range(0, self.count, BLOCK_POINTS):
                    numbers = range(first, first + BLOCK_POINTS)
                    payloads = list(map(self.payload_of, numbers))
                    block = vectors(first // BLOCK_POINTS)
                    collection.upsert(list(map(id_of, numbers)), block, payloads)
                calibrate(client, self.queries)
                # The stop flushes, which may call for merges.
                server.restart()
                with Client(server.address) as again:
                    settle(again.collection(COLLECTION), server)
                server.stop()
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.parent.mkdir(exist_ok=True)
            (scratch / "data").rename(self.folder)

    @contextmanager
    def copy(self) -> Iterator[Path]:
        """A data folder to change. RocksDB never changes a table, so those are only linked."""

        def link_or_copy(source: str, target: str) -> None:
            if source.endswith(".sst"):
                Path(target).hardlink_to(source)
            else:
                shutil.copy(source, target)

        with scratch_folder() as scratch:
            yield shutil.copytree(self.folder, scratch / "data", copy_function=link_or_copy)
