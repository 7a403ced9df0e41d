"""Servers as indexes. The seconds of a search are the server's processor time under load.

A peer's module has `build(data, folder)`, `version()`, and a class `Served(folder)`.
"""

import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from bench.indexes import Answers
from bench.machine import cpu_seconds
from bench.truth import padded

SERVERS = {"pgvector": "pgvector", "chroma": "Chroma"}

# The peers' graphs have M 16 and this, as Sixhop's has by default.
EF_CONSTRUCTION = 128
CONNECTIONS = 8
START_POLL_SECONDS = 0.05
START_POLLS = 2_400


def connect_when_up[Connection](
    process: subprocess.Popen[bytes], connect: Callable[[], Connection], refusal: type[Exception]
) -> Connection:
    for _ in range(START_POLLS):
        try:
            return connect()
        except refusal:
            if process.poll() is not None:
                raise RuntimeError(f"the server exited with {process.returncode}") from None
            time.sleep(START_POLL_SECONDS)
    raise RuntimeError("the server does not answer")


def stop(process: subprocess.Popen[bytes]) -> None:
    process.send_signal(signal.SIGINT)
    process.wait()


def under_load[Connection](
    pids: Iterable[int],
    connections: Sequence[Connection],
    ask: Callable[[Connection, bytes], list[int]],
    requests: Sequence[bytes],
    k: int,
) -> Answers:
    """Shares the requests among the connections, each of which waits for its replies."""
    lines: list[list[int]] = [[]] * len(requests)

    def work(number: int) -> None:
        for i in range(number, len(requests), len(connections)):
            lines[i] = ask(connections[number], requests[i])

    before = {pid: cpu_seconds(pid) for pid in pids}
    with ThreadPoolExecutor(len(connections)) as threads:
        list(threads.map(work, range(len(connections))))
    return padded(lines, k), sum(cpu_seconds(pid) - start for pid, start in before.items())
