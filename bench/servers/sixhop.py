"""Sixhop's server with default settings, under the driver's load generator."""

from collections.abc import Sequence
from contextlib import ExitStack

from bench.datasets import Dataset
from bench.driver import Driver
from bench.indexes import Answers
from bench.indexes.sixhop import DEFAULT, TARGET_RECALLS, data_dir
from bench.machine import cpu_seconds
from bench.serving import COLLECTION, wait_calibrated
from bench.settings import Settings
from bench.truth import Vectors, padded
from sixhop import Client
from tests.e2e.server import Server

CONNECTIONS = 2
CALLS_IN_FLIGHT = 64
# One pass over the queries would last only a few ticks of the clock that counts processor time.
PASSES = 6


class Served:
    def __init__(self, data: Dataset, settings: Settings) -> None:
        with ExitStack() as stack:
            folder = data_dir(DEFAULT, data, settings)
            self._server = stack.enter_context(Server(folder, settings.bin_dir))
            self._driver = stack.enter_context(Driver(settings.bin_dir))
            client = stack.enter_context(Client(self._server.address))
            self._collection = client.collection(COLLECTION)
            wait_calibrated(client, data.queries)
            self.close = stack.pop_all().close

    def efforts(self, k: int) -> Sequence[float]:
        return TARGET_RECALLS

    def search(self, queries: Vectors, k: int, effort: float) -> Answers:
        """The load generator checks only each call's status, so the rows come from a batch."""
        results = self._collection.search_batch(queries, k, target_recall=effort)
        load = {
            "address": self._server.address,
            "collection": COLLECTION,
            "k": k,
            "target_recall": effort,
            "connections": CONNECTIONS,
            "calls_in_flight": CALLS_IN_FLIGHT,
            "calls": PASSES * len(queries),
        }
        before = cpu_seconds(self._server.pid)
        self._driver.call("search_under_load", load=load, queries=queries)
        seconds = (cpu_seconds(self._server.pid) - before) / PASSES
        return padded((list(map(int, result.ids)) for result in results), k), seconds
