"""Memory, disk and descriptors level off under churn."""

import re
from pathlib import Path

import numpy as np

from sixhop import Client
from tests.e2e.server import eventually

ROWS = 2000
DIMENSION = 512
DATA_BYTES = ROWS * DIMENSION * 4


def test_replacing_rows_and_dropping_collections_gives_everything_back(server, bin_dir):
    process = Path(f"/proc/{server.pid}")
    generator = np.random.default_rng(1)

    def descriptors():
        return len(list((process / "fd").iterdir()))

    def resident_bytes():
        return 1024 * int(re.search(r"RssAnon:\s*(\d+)", (process / "status").read_text())[1])

    def replace_every_row():
        docs.upsert(range(ROWS), generator.random((ROWS, DIMENSION), np.float32))

    with Client(server.address) as db:
        docs = db.create_collection("docs", DIMENSION, "l2")
        replace_every_row()
        first = (docs.wait_indexed().memory_bytes, descriptors(), resident_bytes())
        for _ in range(20):
            replace_every_row()
        for _ in range(200):
            db.create_collection("brief", 2, "l2").upsert(["a"], [[1, 2]], [{"t": 1}])
            db.drop_collection("brief")

        eventually(lambda: db.server_info().disk_bytes < 2 * DATA_BYTES)
        eventually(lambda: descriptors() < first[1] + 10)
        assert docs.wait_indexed().memory_bytes < 1.5 * first[0]
        if "asan" not in bin_dir.parts:  # It holds freed memory back.
            eventually(lambda: resident_bytes() < first[2] + 5 * DATA_BYTES)
