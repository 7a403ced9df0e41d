"""The real programs, as the demo and the suites use them."""

import platform
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from bench.settings import scratch_folder
from bench.truth import K, Vectors
from sixhop import Client
from tests.e2e.server import Server

COLLECTION = "vectors"


@contextmanager
def empty_server(bin_dir: Path) -> Iterator[Server]:
    """A server with default settings, on a free port and a folder that goes with it."""
    with scratch_folder() as folder, Server(folder / "data", bin_dir) as server:
        yield server


def import_file(
    bin_dir: Path, server: Server, file: Path, quiet: bool = True, flags: Sequence[str] = ()
) -> float:
    """Runs `sixhop import` into COLLECTION. Returns the seconds until every row is durable."""
    command = ["--address", server.address, "import", COLLECTION, str(file), "--metric", "l2"]
    start = time.perf_counter()
    done = subprocess.run([bin_dir / "sixhop", *command, *flags], capture_output=quiet, text=True)
    if done.returncode:
        raise RuntimeError(f"sixhop import failed: {done.stderr or 'see above'}")
    return time.perf_counter() - start


def wait_calibrated(client: Client, queries: Vectors) -> None:
    """Waits until COLLECTION is indexed, and for the calibration that the queries then start."""
    collection = client.collection(COLLECTION)
    collection.wait_indexed()
    collection.search_batch(queries, K)
    collection.wait_indexed()


def python_versions() -> list[str]:
    """What the SDK's speed depends on."""
    packages = (f"{name} {version(name)}" for name in ("grpcio", "protobuf"))
    return [f"Python {platform.python_version()}", *packages]
