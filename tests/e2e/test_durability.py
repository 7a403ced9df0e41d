"""What is on disk after the server is killed or stopped in the middle of concurrent writes."""

import io
import os
import random
import signal
import subprocess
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
# ./dev soak raises it.
KILLS = int(os.environ.get("SOAK_KILLS", "15"))
# Of each appender. Older ones are deleted once they have been checked, so that rounds stay short.
KEPT_WRITES = 12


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
    """Two writers append, and two replace their document again and again.

    One more thread searches, and one backs up, restores and drops a copy.
    """

    def __init__(self, server):
        self.server = server
        self.acknowledged = dict.fromkeys(WRITERS, 0)
        self._first = dict.fromkeys(WRITERS, 0)
        self._has_copy = False  # None while a call that changes it is unanswered.
        self._acks = threading.Semaphore(0)
        with Client(server.address) as db:
            docs = db.create_collection("docs", DIMENSION, "l2", graph_threshold=0)
            for writer in WRITERS:
                docs.upsert(*points_of(writer, 0))

    @contextmanager
    def running(self, writes):
        """Enters after that many writes. The body must end the server, which ends the threads."""
        self._acks = threading.Semaphore(0)
        with Client(self.server.address, retries=0) as db, ThreadPoolExecutor(6) as threads:
            docs = db.collection("docs")
            jobs = [threads.submit(self._write, docs, writer) for writer in WRITERS]
            jobs += [threads.submit(self._search, docs), threads.submit(self._copy, db, docs)]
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

    def _copy(self, db, docs):
        while True:
            had_copy, self._has_copy = self._has_copy, None
            if had_copy:
                db.drop_collection("copy")
            else:
                docs.backup(backup := io.BytesIO())
                db.restore("copy", io.BytesIO(backup.getvalue()))
            self._has_copy = not had_copy

    def _check_copy(self, db):
        has_copy = "copy" in [info.name for info in db.list_collections()]
        assert self._has_copy in (None, has_copy)
        self._has_copy = has_copy
        if has_copy:
            # Its digest shows that it is whole.
            checked = db.collection("copy").verify()
            assert checked.point_count > 0
            assert not checked.problems

    def check(self, unacknowledged):
        """Each writer's last write on disk may be this far past its last acknowledged one."""
        with Client(self.server.address) as db:
            docs = db.collection("docs")
            points = list(docs.scroll())
            for writer, numbers in whole_writes(points).items():
                last = numbers[-1]
                assert 0 <= last - self.acknowledged[writer] <= unacknowledged
                first = self._first[writer] if "append" in writer else last
                assert numbers == list(range(first, last + 1))
                self.acknowledged[writer] = last
            assert docs.count() == docs.wait_indexed().vector_count == len(points)
            sample = points[:: len(points) // 20]
            results = docs.search_batch([point.vector for point in sample], k=1, ef=500)
            assert [result.ids[0] for result in results] == [point.id for point in sample]
            assert not docs.verify().problems
            self._check_copy(db)
            for writer in WRITERS[:2]:
                first = max(0, self.acknowledged[writer] - KEPT_WRITES)
                docs.delete(filter={"writer": writer, "number": {"$lt": first}})
                self._first[writer] = first


@pytest.fixture
def workload(server):
    return Workload(server)


def kill_during_start_up(server, bin_dir, seconds):
    command = [bin_dir / "sixhop-server", "--data-dir", server.data_dir, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        time.sleep(seconds)
        process.kill()
        assert process.wait() == -signal.SIGKILL, process.stderr.read()


def test_soak_keeps_every_acknowledged_write_and_no_part_of_one(server, workload, bin_dir):
    chance = random.Random(1)
    for kill in range(1, KILLS + 1):
        with workload.running(writes=chance.randint(5, 40)):
            if kill % 3 == 0:  # In the shutdown, which snapshots the graph and flushes the log.
                os.kill(server.pid, signal.SIGTERM)
                time.sleep(chance.uniform(0, 0.03))
            time.sleep(chance.uniform(0, 0.005))  # Not always just after a sync.
            server.kill()
        if kill % 4 == 0:
            kill_during_start_up(server, bin_dir, chance.uniform(0, 0.08))
        server.start()
        workload.check(unacknowledged=1)
        if kill % 50 == 0:
            print(f"{kill} kills, {sum(workload.acknowledged.values())} writes checked")


def test_sigterm_answers_every_write_that_it_applies(server, workload):
    for _ in range(3):
        with workload.running(writes=60):
            server.stop()
        server.start()
        workload.check(unacknowledged=0)
