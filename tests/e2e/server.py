"""Runs sixhop-server as a child process, for tests, examples and benchmarks.

It needs only the standard library. With the project's root on the import path:

    from tests.e2e.server import Server

    with Server(data_dir) as server:
        connect(server.address)
"""

import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self, TypeVar

ROOT = Path(__file__).resolve().parents[2]
RELEASE_BIN_DIR = ROOT / "build/release/bin"

START_TIMEOUT_SECONDS = 60
STOP_TIMEOUT_SECONDS = 120
POLL_SECONDS = 0.005
PATIENCE_SECONDS = 60
CONDITION_POLL_SECONDS = 0.05

T = TypeVar("T")


def eventually(condition: Callable[[], T]) -> T:
    """Polls until the condition gives a true value, and returns that."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(CONDITION_POLL_SECONDS)
    return value


class Server:
    """A server on a free loopback port, which it keeps across restarts."""

    def __init__(
        self, data_dir: Path, bin_dir: Path = RELEASE_BIN_DIR, flags: Sequence[str] = ()
    ) -> None:
        self.data_dir = data_dir
        self.address = "127.0.0.1:0"
        self.killed = False
        self._command = [str(bin_dir / "sixhop-server"), "--data-dir", str(data_dir), *flags]
        self._process: subprocess.Popen[bytes] | None = None
        # A file, because a pipe that nobody reads would block the server once it is full.
        self._log = tempfile.NamedTemporaryFile("ab", suffix=".log")  # noqa: SIM115

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._log.close()

    @property
    def pid(self) -> int:
        assert self._process, "the server was never started"
        return self._process.pid

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def log(self) -> str:
        """What the server has printed since its last start."""
        return Path(self._log.name).read_text(errors="replace")

    @property
    def metrics_address(self) -> str:
        """Needs --metrics-listen among the flags."""
        match = re.search(r"metrics are at http://(\S+)/metrics", self.log)
        assert match, "the server serves no metrics"
        return match[1]

    def start(self) -> None:
        """Returns once the server listens, with `address` set."""
        assert not self.running, "the server is running"
        self.killed = False
        self._log.seek(0)
        self._log.truncate()
        self._process = subprocess.Popen(
            [*self._command, "--listen", self.address],
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
        )
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while not (match := re.search(r"listening on (\S+:\d+)\D", self.log)):
            if not self.running or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"sixhop-server did not start:\n{self.log}")
            time.sleep(POLL_SECONDS)
        self.address = match[1]

    def stop(self) -> None:
        """Sends SIGTERM and waits. Raises unless the server exits with status 0."""
        assert self._process, "the server was never started"
        self._process.send_signal(signal.SIGTERM)
        if status := self._process.wait(STOP_TIMEOUT_SECONDS):
            raise RuntimeError(f"sixhop-server exited with status {status}:\n{self.log}")

    def kill(self) -> None:
        """Sends SIGKILL, if the server is running, and waits."""
        if self._process:
            self.killed = True
            self._process.kill()
            self._process.wait()

    def restart(self) -> None:
        """Stops the server if it is running, and starts it on the same folder and address."""
        if self.running:
            self.stop()
        self.start()
