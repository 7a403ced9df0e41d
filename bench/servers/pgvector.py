"""pgvector's HNSW on half-precision vectors, with prepared statements and binary parameters."""

import os
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import psycopg

from bench.datasets import Dataset
from bench.indexes import Answers, M, ef_sweep
from bench.machine import CORES
from bench.servers import CONNECTIONS, EF_CONSTRUCTION, connect_when_up, stop, under_load
from bench.truth import Vectors
from tests.e2e.server import ROOT

PREFIX = ROOT / "build/postgres"
MAX_EF = 1_000
BINARY = 1
SETTINGS = {
    "listen_addresses": "",
    "shared_buffers": "4GB",
    "maintenance_work_mem": "4GB",
    "max_parallel_maintenance_workers": CORES - 1,
    # A container's /dev/shm is too small for a parallel build.
    "dynamic_shared_memory_type": "sysv",
    "enable_seqscan": "off",
    "jit": "off",
    "autovacuum": "off",
    "log_min_messages": "panic",
}
# PostgreSQL does not run as root.
ACCOUNT: dict[str, Any] = {"user": "nobody", "group": "nogroup"} if os.geteuid() == 0 else {}


def version() -> str:
    def of(package: str) -> str:
        return next((PREFIX / "conda-meta").glob(f"{package}-[0-9]*")).name.split("-")[1]

    return f"pgvector {of('pgvector')} on PostgreSQL {of('postgresql')}"


@contextmanager
def private_folder() -> Iterator[Path]:
    """One that the server's account can reach, which the cache may not be."""
    with tempfile.TemporaryDirectory(prefix="sixhop-pgvector-", dir="/var/tmp") as name:
        yield Path(name)


def start(program: str, home: Path, *arguments: str) -> subprocess.Popen[bytes]:
    for path in (home, *home.rglob("*")) if ACCOUNT else ():
        shutil.chown(path, **ACCOUNT)
    command = [str((PREFIX / "bin" / program).resolve()), "-D", "data", *arguments]
    return subprocess.Popen(command, cwd=home, stdout=subprocess.DEVNULL, **ACCOUNT)


@contextmanager
def connected(home: Path, count: int) -> Iterator[list[Any]]:
    """Connections to a server on the data in `home`, where its socket is too."""
    process = start("postgres", home, "-k", str(home), *(f"--{k}={v}" for k, v in SETTINGS.items()))
    connect = partial(psycopg.connect, host=str(home), port=5432, user="postgres", autocommit=True)
    with ExitStack() as stack:
        stack.callback(stop, process)
        yield [
            stack.enter_context(connect_when_up(process, connect, psycopg.OperationalError))
            for _ in range(count)
        ]


def halfvec(vector: Vectors) -> bytes:
    return struct.pack(">HH", len(vector), 0) + vector.astype(">f2").tobytes()


def build(data: Dataset, folder: Path) -> None:
    with private_folder() as home:
        if start("initdb", home, "--username=postgres", "--auth=trust", "--no-sync").wait():
            raise RuntimeError("initdb failed")
        with connected(home, 1) as (connection,):
            connection.execute("CREATE EXTENSION vector")
            column = f"halfvec({data.dimension}) STORAGE PLAIN"
            connection.execute(f"CREATE UNLOGGED TABLE items (id int, embedding {column})")
            with connection.cursor().copy("COPY items FROM STDIN (FORMAT BINARY)") as copy:
                # The bytes go in as they are, and the column's type reads them.
                copy.set_types(["int4", "bytea"])
                for row, vector in enumerate(data.base):
                    copy.write_row([row, halfvec(vector)])
            connection.execute(
                "CREATE INDEX ON items USING hnsw (embedding halfvec_l2_ops) "
                f"WITH (m = {M}, ef_construction = {EF_CONSTRUCTION})"
            )
            connection.execute("VACUUM (FREEZE, ANALYZE) items")
        shutil.copytree(home / "data", folder / "data")


class Served:
    def __init__(self, folder: Path) -> None:
        with ExitStack() as stack:
            home = stack.enter_context(private_folder())
            shutil.copytree(folder / "data", home / "data")
            self._connections = stack.enter_context(connected(home, CONNECTIONS))
            self.close = stack.pop_all().close

    def efforts(self, k: int) -> Sequence[float]:
        return [ef for ef in ef_sweep(k) if ef <= MAX_EF]

    def search(self, queries: Vectors, k: int, effort: float) -> Answers:
        statement = f"SELECT id FROM items ORDER BY embedding <-> $1::halfvec LIMIT {k}"
        for connection in self._connections:
            connection.execute(f"SET hnsw.ef_search = {int(effort)}; DEALLOCATE ALL")
            connection.pgconn.prepare(b"nearest", statement.encode())

        def ask(connection: Any, vector: bytes) -> list[int]:
            result = connection.pgconn.exec_prepared(b"nearest", [vector], [BINARY])
            if result.error_message:
                raise RuntimeError(result.error_message.decode())
            return [int(result.get_value(i, 0)) for i in range(result.ntuples)]

        backends = [connection.info.backend_pid for connection in self._connections]
        return under_load(backends, self._connections, ask, list(map(halfvec, queries)), k)
