"""Fixtures that run the real programs."""

import os
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from sixhop import Client
from tests.e2e.server import RELEASE_BIN_DIR, Server

CLI_TIMEOUT_SECONDS = 120

# The frameworks read these when they are imported.
os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"
os.environ["HAYSTACK_AUTO_TRACE_ENABLED"] = "False"
os.environ["LANGSMITH_TRACING"] = "false"
os.environ["LANGSMITH_TRACING_V2"] = "false"
# A developer's own key or address must not reach the programs under test.
for variable in [name for name in os.environ if name.startswith("SIXHOP_")]:
    del os.environ[variable]


def pytest_addoption(parser):
    parser.addoption(
        "--bin-dir",
        type=Path,
        default=RELEASE_BIN_DIR,
        help="the folder that holds sixhop-server and sixhop",
    )


@pytest.fixture(scope="session")
def bin_dir(request):
    return request.config.getoption("--bin-dir").resolve()


def serve(folder, bin_dir, flags=()):
    with Server(folder / "data", bin_dir, flags) as server:
        yield server
        # Fails if the server crashed or a sanitizer objects, but not if the test killed it.
        if not server.killed:
            server.stop()


@pytest.fixture
def server(tmp_path_factory, bin_dir):
    """A running server of this test's own, which it may stop, kill and restart."""
    yield from serve(tmp_path_factory.mktemp("server"), bin_dir)


@pytest.fixture
def start_server(tmp_path_factory, bin_dir):
    """Starts a server of this test's own with the given flags, and returns it."""
    with ExitStack() as stack:
        yield lambda *flags: stack.enter_context(
            contextmanager(serve)(tmp_path_factory.mktemp("server"), bin_dir, list(map(str, flags)))
        )


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory, bin_dir):
    """One server for all the tests that leave it running."""
    yield from serve(tmp_path_factory.mktemp("shared"), bin_dir)


@pytest.fixture
def db(shared_server):
    """A client of the shared server, which holds no collection when a test starts."""
    with Client(shared_server.address) as client:
        yield client
        for info in client.list_collections():
            client.drop_collection(info.name)


@pytest.fixture
def cli(server, bin_dir):
    """Runs `sixhop --address SERVER ARGUMENTS...` and returns the CompletedProcess.

    It fails the test on a non-zero exit, unless check=False. Other keywords go to subprocess.run.
    Input and output are text, unless text=False.
    """

    def run(*arguments, check=True, text=True, **options):
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(
            [bin_dir / "sixhop", "--address", server.address, *map(str, arguments)],
            capture_output=True,
            check=False,
            text=text,
            timeout=CLI_TIMEOUT_SECONDS,
            **options,
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    return run
