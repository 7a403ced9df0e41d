"""Fashion-MNIST: the training images as base and the first test images as queries."""

import gzip
from pathlib import Path

import numpy as np

from bench.recipes import QUERY_COUNT, Rows

FOLDER = Path("/usr/share/datasets/fashion-mnist")
IDX_HEADER_BYTES = 16
PIXELS = 28 * 28


def read_images(part: str) -> Rows:
    with gzip.open(FOLDER / f"{part}-images-idx3-ubyte.gz") as file:
        file.seek(IDX_HEADER_BYTES)
        return np.frombuffer(file.read(), np.uint8).reshape(-1, PIXELS)


def make() -> tuple[Rows, Rows]:
    return read_images("train"), read_images("t10k")[:QUERY_COUNT]
