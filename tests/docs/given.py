"""The collections, files and Python names that each page's examples take for granted.

Each function runs in the page's scratch folder, and may return the names.
"""

import gzip
import json
from pathlib import Path

import h5py
import numpy as np

from tests.e2e.server import eventually

DIMENSION = 8


def vectors(count, seed=0):
    return np.random.default_rng(seed).standard_normal((count, DIMENSION), np.float32)


def collection(db, name, count=100):
    made = db.create_collection(name, DIMENSION, "l2", graph_threshold=1_000)
    made.upsert(range(count), vectors(count), [{"year": 2000 + n % 25} for n in range(count)])
    made.wait_indexed()
    return made


def docs(db):
    return {"docs": collection(db, "docs"), "vector": vectors(1, seed=1)[0]}


def files(db):
    np.save("vectors.npy", vectors(3))
    np.save("more.npy", vectors(2, seed=1))
    Path("ids.txt").write_text("a\nb\nc\n")
    point = {"id": "d", "vector": vectors(1)[0].tolist()}
    Path("points.jsonl.gz").write_bytes(gzip.compress(json.dumps(point).encode()))
    Path("articles.csv").write_text("url,title,dim_0,dim_1\n/tides,Tides,0.6,0.8\n")


def duplicates(db):
    collection(db, "train")
    collection(db, "test", count=10)
    return docs(db)


def durability(db):
    made = collection(db, "docs", count=3_000)
    made.count({"year": 2000})
    eventually(lambda: made.describe().indexed_fields)


def hardness(db):
    # Enough for a walk to compute under a twentieth of the distances.
    collection(db, "docs", count=6_000)
    db.update_aliases({"fashion": "docs"})
    np.save("queries.npy", vectors(20, seed=1))
    with h5py.File("fashion-mnist-784-euclidean.hdf5", "w") as file:
        file["train"] = vectors(2_000)


GIVEN = {
    "docs/duplicates.md": duplicates,
    "docs/durability.md": durability,
    "docs/formats.md": files,
    "docs/hardness.md": hardness,
    "docs/import.md": files,
    "docs/memory.md": docs,
    "docs/recall.md": docs,
}
