"""One module for each data set. Its `make()` returns the base vectors and the queries.

A recipe is imported only when its data set is missing from the cache, and so are its libraries.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Rows = NDArray[Any]

QUERY_COUNT = 2_000


def hold_out_queries(rows: Rows) -> tuple[Rows, Rows]:
    """Drops repeated rows, shuffles the others, and splits them into base and queries."""
    distinct = np.random.default_rng(0).permutation(np.unique(rows, axis=0))
    return distinct[QUERY_COUNT:], distinct[:QUERY_COUNT]
