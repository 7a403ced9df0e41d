"""Fixtures that run the real programs."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from sixhop import Client
from tests.cluster.broker import Broker, is_installed
from tests.cluster.nodes import ClusterAsServer
from tests.cluster.one_server_only import ONE_SERVER_ONLY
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
    parser.addoption(
        "--cluster",
        action="store_true",
        help="run only the tests that use a server, each against three nodes in its place",
    )
    parser.addoption(
        "--long-round",
        action="store_true",
        help="run the cluster's slow tests too, and fail if Kafka is not installed",
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("--cluster"):
        config.hook.pytest_deselected(items=[i for i in items if "serve" not in i.fixturenames])
        items[:] = [item for item in items if "serve" in item.fixturenames]
        for item in items:
            if reason := ONE_SERVER_ONLY.get(item.originalname):
                item.add_marker(pytest.mark.skip(reason=f"not for a cluster: {reason}"))
    if not config.getoption("--long-round"):
        for item in items:
            if item.get_closest_marker("long_round"):
                item.add_marker(pytest.mark.skip(reason="in the long round: ./dev test long"))


@pytest.fixture(scope="session")
def bin_dir(request):
    return request.config.getoption("--bin-dir").resolve()


@pytest.fixture(scope="session")
def kafka(request):
    if not is_installed():
        stop = pytest.fail if request.config.getoption("--long-round") else pytest.skip
        stop("Kafka is not installed; ./dev test installs it from Maven")


@pytest.fixture
def broker(kafka, tmp_path_factory):
    """A running Kafka broker of this test's own."""
    with Broker(tmp_path_factory.mktemp("broker")) as broker:
        yield broker
        broker.wipe()


@pytest.fixture(scope="session")
def shared_broker(kafka, tmp_path_factory):
    """One broker for all the tests that leave it running."""
    with Broker(tmp_path_factory.mktemp("broker")) as broker:
        yield broker
        broker.wipe()


@pytest.fixture(scope="session")
def serve(request, tmp_path_factory, bin_dir):
    """Runs a server with the given flags in a `with` block, or with --cluster three nodes."""
    in_cluster = request.config.getoption("--cluster")
    brokers = request.getfixturevalue("shared_broker").address if in_cluster else None

    @contextmanager
    def running(*flags):
        folder = tmp_path_factory.mktemp("server")
        flags = list(map(str, flags))
        with (
            ClusterAsServer(folder, brokers, bin_dir, flags)
            if in_cluster
            else Server(folder / "data", bin_dir, flags)
        ) as server:
            yield server
            # Fails if the server crashed or a sanitizer objects, but not if the test killed it.
            if not server.killed:
                server.stop()
        shutil.rmtree(folder)  # A server reserves disk, which would add up to gigabytes.

    return running


@pytest.fixture
def server(serve):
    """A running server of this test's own, which it may stop, kill and restart."""
    with serve() as server:
        yield server


@pytest.fixture
def start_server(serve):
    """Starts a server of this test's own with the given flags, and returns it."""
    with ExitStack() as stack:
        yield lambda *flags: stack.enter_context(serve(*flags))


@pytest.fixture(scope="session")
def shared_server(serve):
    """One server for all the tests that leave it running."""
    with serve() as server:
        yield server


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
