"""VSAG's HGraph, which walks on the variant's codes and reorders on the originals.

pyvsag has no build for a Python after 3.12, so vsag_worker.py runs it in an environment of its own.
"""

import json
import subprocess
from functools import cached_property
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from bench.indexes import EF_CONSTRUCTION, Answers, M
from bench.libraries import VSAG_ENVIRONMENT, Library
from bench.machine import CORES
from bench.truth import Vectors, padded

PYTHON = VSAG_ENVIRONMENT / "bin/python"
WORKER = Path(__file__).with_name("vsag_worker.py")


class Adapter(Library):
    def build(self, base: Vectors) -> None:
        self._call("build", base)

    def save(self) -> None:
        self._call("save", self.file)

    def load(self) -> None:
        self._call("load", self.file)

    def search(self, queries: Vectors, k: int, ef: int) -> Answers:
        settings = json.dumps({"hgraph": {"ef_search": ef}})
        lines, seconds = self._call("search", queries, k, settings)
        return padded(lines, k), seconds

    def _call(self, name: str, *arguments: object) -> Any:
        try:
            self._worker.send((name, arguments))
            return self._worker.recv()
        except EOFError, ConnectionError:
            raise RuntimeError(f"{WORKER.name} exited during {name}") from None

    @cached_property
    def _worker(self) -> Connection:
        """The connection to a process with an empty index. The process ends when this closes."""
        if not PYTHON.exists():
            raise RuntimeError("pyvsag is not installed; ./dev bench needs micromamba for that")
        graph = {
            "base_quantization_type": self.variant,
            "use_reorder": True,
            "precise_quantization_type": "fp32",
            "max_degree": 2 * M,
            "ef_construction": EF_CONSTRUCTION,
            "build_thread_count": CORES,
        }
        vectors = {"dtype": "float32", "metric_type": "l2", "dim": self.dimension}
        settings = json.dumps(vectors | {"index_param": graph})
        ours, theirs = Pipe()
        with theirs:
            command = [str(PYTHON), "-I", str(WORKER), str(theirs.fileno()), settings]
            self._process = subprocess.Popen(command, pass_fds=[theirs.fileno()])
        return ours
