"""The vectors of an ann-benchmarks file. Their neighbours are found anew, as for any data set."""

from pathlib import Path

import h5py
import numpy as np

from bench.recipes import QUERY_COUNT, Rows

# Euclidean distance orders bits as Hamming distance does, and unit vectors as their angles do.
DISTANCES = ("euclidean", "hamming", "angular")


def unit_vectors(rows: Rows) -> Rows:
    """A zero vector has no angle, and is left out."""
    lengths = np.linalg.norm(rows, axis=1)
    return np.asarray(rows[lengths > 0] / lengths[lengths > 0, None])


def read(path: Path) -> tuple[Rows, Rows]:
    if not h5py.is_hdf5(path):
        raise SystemExit(f"{path} is not an HDF5 file")
    with h5py.File(path) as file:
        distance = file.attrs.get("distance")
        if isinstance(distance, bytes):
            distance = distance.decode()
        if distance not in DISTANCES:
            raise SystemExit(f"{path}: its distance is {distance!r}, not {' or '.join(DISTANCES)}")
        for name in ("train", "test"):
            if getattr(file.get(name), "ndim", 0) != 2:
                raise SystemExit(f"{path} has no matrix {name!r}")
        base = np.asarray(file["train"][:], np.float32)
        queries = np.asarray(file["test"][:QUERY_COUNT], np.float32)
    return (unit_vectors(base), unit_vectors(queries)) if distance == "angular" else (base, queries)
