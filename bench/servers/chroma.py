"""Chroma's server, over HTTP with connections that stay open. A reply holds only ids."""

import base64
import json
import os
import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from bench.datasets import Dataset
from bench.indexes import Answers, M, ef_sweep
from bench.servers import CONNECTIONS, EF_CONSTRUCTION, connect_when_up, stop, under_load
from bench.truth import Vectors
from tests.e2e.server import ROOT

# Its own environment, because it holds back packages that the others need.
VENV = ROOT / "build/venv/chroma"
HOST = "127.0.0.1"
COLLECTIONS = "/api/v2/tenants/default_tenant/databases/default_database/collections"
BATCH_POINTS = 5_000


def version() -> str:
    (folder,) = VENV.glob("lib/*/site-packages/chromadb-*.dist-info")
    return folder.stem.replace("-", " ")


def call(connection: HTTPConnection, method: str, path: str, body: bytes | None = None) -> Any:
    connection.request(method, COLLECTIONS + path, body, {"Content-Type": "application/json"})
    reply = connection.getresponse()
    if reply.status >= 300:
        raise RuntimeError(reply.read().decode())
    return json.load(reply)


def encode(**fields: Any) -> bytes:
    return json.dumps(fields, separators=(",", ":")).encode()


def shortest(vectors: Vectors) -> list[list[float]]:
    """With no more digits than a float32 needs, which are quicker to parse."""
    return [[float(str(value)) for value in vector] for vector in vectors]


@contextmanager
def connected(folder: Path, count: int) -> Iterator[tuple[int, list[HTTPConnection]]]:
    """The process of a new server on the folder, and connections to it."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--path", str(folder / "data"), "--host", HOST, "--port", str(port)]
    process = subprocess.Popen(
        [str(VENV / "bin/python"), str(VENV / "bin/chroma"), "run", *flags],
        stdout=subprocess.DEVNULL,
        env=os.environ | {"ANONYMIZED_TELEMETRY": "False"},
    )
    with ExitStack() as stack:
        stack.callback(stop, process)
        connections = [
            stack.enter_context(closing(HTTPConnection(HOST, port))) for _ in range(count)
        ]
        connect_when_up(process, connections[0].connect, ConnectionRefusedError)
        yield process.pid, connections


def build(data: Dataset, folder: Path) -> None:
    graph = {"space": "l2", "max_neighbors": M, "ef_construction": EF_CONSTRUCTION}
    with connected(folder, 1) as (_, (connection,)):
        made = call(connection, "POST", "", encode(name="vectors", configuration={"hnsw": graph}))
        # The short batch goes first: as the last it would stay in the log, to be replayed.
        for end in reversed(range(data.rows, 0, -BATCH_POINTS)):
            rows = range(max(0, end - BATCH_POINTS), end)
            vectors = [base64.b64encode(data.base[row].tobytes()).decode() for row in rows]
            batch = encode(ids=list(map(str, rows)), embeddings=vectors)
            call(connection, "POST", f"/{made['id']}/add", batch)


class Served:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def close(self) -> None:
        """No server runs between searches."""

    def efforts(self, k: int) -> Sequence[float]:
        return ef_sweep(k)

    def search(self, queries: Vectors, k: int, effort: float) -> Answers:
        """Starts a server, since ef_search takes effect only as a collection loads."""
        requests = [
            encode(query_embeddings=[q], n_results=k, include=[]) for q in shortest(queries)
        ]
        with connected(self._folder, CONNECTIONS) as (pid, connections):
            path = f"/{call(connections[0], 'GET', '/vectors')['id']}"
            change = encode(new_configuration={"hnsw": {"ef_search": int(effort)}})
            call(connections[0], "PUT", path, change)

            def ask(connection: HTTPConnection, request: bytes) -> list[int]:
                return list(map(int, call(connection, "POST", f"{path}/query", request)["ids"][0]))

            # The first query loads the collection.
            ask(connections[0], requests[0])
            return under_load([pid], connections, ask, requests, k)
