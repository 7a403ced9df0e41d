"""What is on disk after the server is killed or stopped in the middle of concurrent writes."""

import os
import random
import signal
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import pytest

from sixhop import Client, Delete, SixhopError, Upsert

DIMENSION = 32
WRITERS = ("append0", "append1", "replace0", "replace1")


def points_of(writer, number):
    """The ids, vectors and payloads of a writer's write, which differ in count from the last."""
    count = 5 + number % 7 * 10
    generator = np.random.default_rng([WRITERS.index(writer), number])
    ids = [f"{writer}/{number}/{row:02}" for row in range(count)]
    vectors = generator.standard_normal((count, DIMENSION), np.float32)
    return ids, vectors, [{"writer": writer, "number": number}] * count


def whole_writes(points):
    """Returns each writer's write numbers, and fails if any write is there only in part."""
    groups = defaultdict(list)
    for point in sorted(points, key=lambda point: point.id):
        groups[point.payload["writer"], point.payload["number"]].append(point)
    numbers = {writer: [] for writer in WRITERS}
    for (writer, number), group in sorted(groups.items()):
        ids, vectors, _ = points_of(writer, number)
        assert [point.id for point in group] == ids
        assert b"".join(point.vector.tobytes() for point in group) == vectors.tobytes()
        numbers[writer].append(number)
    return numbers


class Workload:
    """Two writers append, two replace their document again and again, and one thread searches."""

    def __init__(self, server):
        self.server = server
        self.acknowledged = dict.fromkeys(WRITERS, 0)
        self._acks = threading.Semaphore(0)
        with Client(server.address) as db:
            docs = db.create_collection("docs", DIMENSION, "l2", graph_threshold=0)
            for writer in WRITERS:
                docs.upsert(*points_of(writer, 0))

    @contextmanager
    def running(self, writes):
        """Enters after that many writes. The body must end the server, which ends the threads."""
        self._acks = threading.Semaphore(0)
        with Client(self.server.address, retries=0) as db, ThreadPoolExecutor(5) as threads:
            docs = db.collection("docs")
            jobs = [threads.submit(self._write, docs, writer) for writer in WRITERS]
            jobs.append(threads.submit(self._search, docs))
            try:
                for _ in range(writes):
                    assert self._acks.acquire(timeout=60)
                assert not [job.exception() for job in jobs if job.done()]
                yield
            finally:
                self.server.kill()
            for job in jobs:
                with suppress(SixhopError):
                    job.result()

    def _write(self, docs, writer):
        while True:
            number = self.acknowledged[writer] + 1
            if writer.startswith("append"):
                docs.upsert(*points_of(writer, number))
            else:
                docs.batch([Delete(filter={"writer": writer}), Upsert(*points_of(writer, number))])
            self.acknowledged[writer] = number
            self._acks.release()

    def _search(self, docs):
        while True:
            floor = self.acknowledged["replace0"]
            hits = docs.search(np.zeros(DIMENSION), 500, {"writer": "replace0"}, with_vectors=True)
            (number,) = whole_writes(hits)["replace0"]
            assert number >= floor

    def check(self, unacknowledged):
        """Each writer's last write on disk may be this far past its last acknowledged one."""
        with Client(self.server.address) as db:
            docs = db.collection("docs")
            points = list(docs.scroll())
            for writer, numbers in whole_writes(points).items():
                last = numbers[-1]
                assert 0 <= last - self.acknowledged[writer] <= unacknowledged
                assert numbers == (list(range(last + 1)) if "append" in writer else [last])
                self.acknowledged[writer] = last
            assert docs.count() == docs.wait_indexed().vector_count == len(points)
            sample = points[:: len(points) // 50]
            results = docs.search_batch([point.vector for point in sample], k=1, ef=500)
            assert [result.ids[0] for result in results] == [point.id for point in sample]


@pytest.fixture
def workload(server):
    return Workload(server)


def test_sigkill_keeps_every_acknowledged_write_and_no_part_of_one(server, workload):
    chance = random.Random(1)
    for _ in range(6):
        with workload.running(writes=chance.randint(10, 120)):
            time.sleep(chance.uniform(0, 0.005))  # Not always just after a sync.
            server.kill()
        server.start()
        workload.check(unacknowledged=1)


def test_sigkill_during_shutdown_and_start_up_loses_nothing(server, workload):
    for delay_seconds in (0, 0.002, 0.01, 0.03):
        with workload.running(writes=60):
            os.kill(server.pid, signal.SIGTERM)
            time.sleep(delay_seconds)
            server.kill()
        server.start()
        server.kill()  # Collections load after the port opens.
        server.start()
        workload.check(unacknowledged=1)


def test_sigterm_answers_every_write_that_it_applies(server, workload):
    for _ in range(3):
        with workload.running(writes=60):
            server.stop()
        server.start()
        workload.check(unacknowledged=0)
