"""What the command line says about a run."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.datasets import CACHE, Dataset, load
from bench.driver import Driver

# The size of the text set in the suites that use no other.
TEXT_ROWS = 250_000
# Some targets hold only for data sets of this many vectors or more.
LARGE_ROWS = 250_000


@dataclass(frozen=True)
class Settings:
    bin_dir: Path
    rows: int | None
    write: bool
    prepare: bool
    datasets: Sequence[str]
    peers: Sequence[str]
    reuse: bool
    rebuild_peers: bool
    perf: Path | None
    only: Sequence[str]

    def text(self) -> Dataset:
        return load("text", self.rows or TEXT_ROWS)

    @contextmanager
    def empty_engine(self, bulk_build: bool = True) -> Iterator[Driver]:
        with scratch_folder() as folder, Driver(self.bin_dir, folder, bulk_build) as driver:
            yield driver


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder beside the data sets, since /tmp may be memory, where a sync costs nothing."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=CACHE) as name:
        yield Path(name)


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
