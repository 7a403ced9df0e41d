"""Holds one pyvsag index for vsag.py. It runs on Python 3.12, and imports nothing of the project.

Its arguments are the descriptor of a connection and the index's settings.
"""

import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection

import numpy as np
import pyvsag
from numpy.typing import NDArray


class Index:
    def __init__(self, settings: str) -> None:
        self._index = pyvsag.Index("hgraph", settings)
        self.save, self.load = self._index.save, self._index.load

    def build(self, base: NDArray[np.float32]) -> None:
        self._index.build(base.ravel(), np.arange(len(base)), *base.shape)

    def search(
        self, queries: NDArray[np.float32], k: int, settings: str
    ) -> tuple[list[list[int]], float]:
        """Returns the ids for each query, and the seconds that the searches alone took."""
        search, rows = self._index.knn_search, list(queries)
        start = time.perf_counter()
        results = [search(query, k, settings) for query in rows]
        seconds = time.perf_counter() - start
        return [ids.tolist() for ids, _ in results], seconds


def main() -> None:
    pyvsag.set_logger_off()
    connection, index = Connection(int(sys.argv[1])), Index(sys.argv[2])
    with suppress(EOFError):
        while True:
            name, arguments = connection.recv()
            connection.send(getattr(index, name)(*arguments))


if __name__ == "__main__":
    main()
