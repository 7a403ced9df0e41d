"""Runs sixhop-server as a child process, for tests, examples and benchmarks.

It needs only the standard library. With the project's root on the import path:

    from tests.e2e.server import Server

    with Server(data_dir) as server:
        connect(server.address)
"""

import os
import re
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

ROOT = Path(__file__).resolve().parents[2]
RELEASE_BIN_DIR = ROOT / "build/release/bin"

START_TIMEOUT_SECONDS = 120
STOP_TIMEOUT_SECONDS = 120
POLL_SECONDS = 0.005
PATIENCE_SECONDS = 60
CONDITION_POLL_SECONDS = 0.05


def eventually[T](condition: Callable[[], T]) -> T:
    """Polls until the condition gives a true value, and returns that."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(CONDITION_POLL_SECONDS)
    return value


class Process(ABC):
    """A child process that serves on loopback, and can be started again."""

    def __init__(self, name: str) -> None:
        self.killed = False
        self._name = name
        self._child: subprocess.Popen[bytes] | None = None
        self._held = ExitStack()
        # A file, because a pipe that nobody reads would block the process once it is full.
        self._log = tempfile.NamedTemporaryFile("ab", suffix=".log")  # noqa: SIM115
        self._held.push(self._log)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._held.close()

    @property
    def _process(self) -> subprocess.Popen[bytes]:
        assert self._child, f"{self._name} was never started"
        return self._child

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    @property
    def log(self) -> str:
        """What the process has printed since its last start."""
        return Path(self._log.name).read_text(errors="replace")

    def reserve_address(self) -> str:
        """A free loopback port, which the system gives to nobody else until the `with` block ends.

        A server can listen on it, because it sets SO_REUSEADDR too and this socket does not listen.
        """
        holder = self._held.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{holder.getsockname()[1]}"

    @abstractmethod
    def launch(self) -> None:
        """Starts the process, and does not wait for it."""

    @abstractmethod
    def wait(self) -> None:
        """Returns once the process serves."""

    def start(self) -> None:
        self.launch()
        self.wait()

    def stop(self) -> None:
        """Sends SIGTERM and waits."""
        self._process.terminate()
        self._process.wait(STOP_TIMEOUT_SECONDS)

    def kill(self) -> None:
        """Sends SIGKILL, if the process is running, and waits."""
        if self._child:
            self.killed = True
            self._child.kill()
            self._child.wait()

    def restart(self) -> None:
        """Stops the process if it is running, and starts it on the same folder and ports."""
        if self.running:
            self.stop()
        self.start()

    def pause(self) -> None:
        """Returns once every thread stands still."""
        os.kill(self.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def resume(self) -> None:
        os.kill(self.pid, signal.SIGCONT)

    def _spawn(self, command: Sequence[str]) -> None:
        assert not self.running, f"{self._name} is running"
        self.killed = False
        self._log.seek(0)
        self._log.truncate()
        self._child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=self._log, stderr=self._log
        )

    def _await_log(self, pattern: str) -> re.Match[str]:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while not (match := re.search(pattern, self.log)):
            if not self.running or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"{self._name} did not start:\n{self.log}")
            time.sleep(POLL_SECONDS)
        return match


class Server(Process):
    """A server on a free loopback port, which it keeps across restarts."""

    def __init__(
        self, data_dir: Path, bin_dir: Path = RELEASE_BIN_DIR, flags: Sequence[str] = ()
    ) -> None:
        super().__init__("sixhop-server")
        self.data_dir = data_dir
        self.address = self.reserve_address()
        self._command = [str(bin_dir / "sixhop-server"), "--data-dir", str(data_dir), *flags]

    @property
    def metrics_address(self) -> str:
        """Needs --metrics-listen among the flags."""
        match = re.search(r"metrics are at http://(\S+)/metrics", self.log)
        assert match, "the server serves no metrics"
        return match[1]

    def launch(self) -> None:
        self._spawn([*self._command, "--listen", self.address])

    def wait(self) -> None:
        self.address = self._await_log(r"listening on (\S+:\d+)\D")[1]

    def stop(self) -> None:
        """Raises unless the server exits with status 0."""
        super().stop()
        if status := self._process.returncode:
            raise RuntimeError(f"sixhop-server exited with status {status}:\n{self.log}")
