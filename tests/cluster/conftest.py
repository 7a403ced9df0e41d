import shutil
from contextlib import ExitStack, contextmanager

import pytest

from tests.cluster.nodes import Cluster


@pytest.fixture(scope="session")
def run_cluster(tmp_path_factory, bin_dir):
    @contextmanager
    def running(broker, *flags, **client_options):
        folder = tmp_path_factory.mktemp("cluster")
        flags = list(map(str, flags))
        with Cluster(folder, broker.address, bin_dir, flags, **client_options) as cluster:
            try:
                yield cluster
            finally:
                print(cluster.logs())
            cluster.stop()
        shutil.rmtree(folder)  # A node reserves disk, which would add up to gigabytes.

    return running


@pytest.fixture
def start_cluster(run_cluster, shared_broker):
    """Starts three nodes with the given flags. The keywords go to the cluster's clients."""
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(
            run_cluster(shared_broker, *flags, **options)
        )


@pytest.fixture
def cluster(request, run_cluster):
    """Three nodes of this test's own, on its `broker` if it takes one."""
    own = "broker" in request.fixturenames
    with run_cluster(request.getfixturevalue("broker" if own else "shared_broker")) as cluster:
        cluster.settle()
        yield cluster


@pytest.fixture(scope="module")
def shared_cluster(run_cluster, shared_broker):
    """Three nodes for a module's tests, which leave them running."""
    with run_cluster(shared_broker) as cluster:
        cluster.settle()
        yield cluster
