"""Writes and searches that never stop, and the model that they are checked against."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np

from sixhop import Client, DeadlineExceededError, Delete, UnavailableError, Upsert
from tests.e2e.server import eventually

DIMENSION = 16
SHARDS = 3
WRITERS = ("w0", "w1")
ROWS_PER_WRITE = 6
KEPT_WRITES = 20
FIXED_ROWS = 600
# Keeps the threads from taking both cores.
PAUSE_SECONDS = 0.01


def points_of(writer, number):
    vectors = np.random.default_rng([WRITERS.index(writer), number]).standard_normal(
        (ROWS_PER_WRITE, DIMENSION), np.float32
    )
    ids = [f"{writer}/{number:06}/{row}" for row in range(ROWS_PER_WRITE)]
    return ids, vectors, [{"writer": writer, "number": number}] * ROWS_PER_WRITE


def live_numbers(last):
    return range(max(1, last - KEPT_WRITES + 1), last + 1)


def assert_replicas_agree(cluster, name="docs"):
    """Every replica of a shard on a running node has the same position, count and digest."""
    for shard in cluster.settle().shards:
        if shard.collection == name:
            up = [replica for replica in shard.replicas if replica.state != "down"]
            assert len({(each.position, each.point_count, each.digest) for each in up}) == 1, shard


class Traffic:
    """Each writer inserts its next points and deletes its oldest, and at once reads them back.

    The insertion is insert-only and the deletion is counted, so a write that the SDK sends again
    and the cluster applies again is caught. No call may fail, unless `writes_may_fail`.
    """

    def __init__(self, cluster, writes_may_fail=False):
        self._cluster = cluster
        self._writes_may_fail = writes_may_fail
        self._addresses = [node.address for node in cluster.nodes.values()]
        self._stopped = threading.Event()
        self._acknowledged = dict.fromkeys(WRITERS, 0)
        self._searches = [0] * len(self._addresses)
        self._fixed = np.random.default_rng(7).standard_normal((FIXED_ROWS, DIMENSION), np.float32)
        docs = cluster.client().create_collection(
            "docs", DIMENSION, "l2", shards=SHARDS, replicas=2, graph_threshold=0
        )
        docs.upsert(range(FIXED_ROWS), self._fixed, [{"writer": "none"}] * FIXED_ROWS)

    def __enter__(self):
        self._threads = ThreadPoolExecutor(len(WRITERS) + len(self._searches))
        self._jobs = [self._threads.submit(self._write, writer) for writer in WRITERS]
        self._jobs += [self._threads.submit(self._search, n) for n in range(len(self._searches))]
        try:
            self.goes_on()
        except BaseException:
            self._stopped.set()
            raise
        return self

    def __exit__(self, kind, *_):
        try:
            if kind is None:
                self.goes_on()
        finally:
            self._stopped.set()
            self._threads.shutdown()
        if kind is None:
            for job in self._jobs:
                job.result()
            self._check()

    def goes_on(self, calls=5, writes=True):
        """Waits until every thread has made that many more calls. Raises what any has raised."""

        def counts():
            for job in self._jobs:
                if job.done():
                    job.result()
            return np.array([*self._searches, *(self._acknowledged.values() if writes else ())])

        goal = counts() + calls
        eventually(lambda: (counts() >= goal).all())

    def _client(self, first):
        return Client(self._addresses[first:] + self._addresses[:first])

    def _write(self, writer):
        first = WRITERS.index(writer)
        # The second client goes to another node, and has no token of these writes.
        with self._client(first) as db, self._client(first + 1) as other:
            docs = db.collection("docs")
            for number in count(1):
                if self._stopped.wait(PAUSE_SECONDS):
                    return
                self._send(docs, writer, number)
                self._acknowledged[writer] = number
                expected = [id for n in live_numbers(number) for id in points_of(writer, n)[0]]
                assert [p.id for p in docs.scroll({"writer": writer})] == expected
                ids, vectors, _ = points_of(writer, number)
                assert docs.search(vectors[0], 1, exact=True).ids == ids[:1]
                if not self._writes_may_fail:
                    other._core._transport._tokens.forget()
                    assert len(other.collection("docs").get(ids)) == ROWS_PER_WRITE

    def _send(self, docs, writer, number):
        old = Delete(points_of(writer, max(0, number - KEPT_WRITES))[0])
        expected = [ROWS_PER_WRITE, ROWS_PER_WRITE if number > KEPT_WRITES else 0]
        mode = "insert_only"
        while True:
            try:
                new = Upsert(*points_of(writer, number), mode=mode)
                changed = docs.batch([new, old], atomic_per_shard=True)
                assert changed == expected or mode != "insert_only"
                return
            except UnavailableError, DeadlineExceededError:
                if not self._writes_may_fail:
                    raise
                # The SDK has given up, and the next call has another request id.
                mode = "skip_existing"

    def _search(self, first):
        with self._client(first) as db:
            docs = db.collection("docs")
            while not self._stopped.wait(PAUSE_SECONDS):
                row = self._searches[first] % FIXED_ROWS
                assert docs.search(self._fixed[row], 3, ef=200).ids[0] == str(row)
                self._searches[first] += 1

    def _check(self):
        expected = {str(row): vector.tobytes() for row, vector in enumerate(self._fixed)}
        for writer, last in self._acknowledged.items():
            for number in live_numbers(last):
                ids, vectors, _ = points_of(writer, number)
                expected |= zip(ids, (vector.tobytes() for vector in vectors), strict=True)
        assert_replicas_agree(self._cluster)
        for id, node in self._cluster.nodes.items():
            if node.running:
                docs = self._cluster.client([id]).collection("docs")
                assert {point.id: point.vector.tobytes() for point in docs.scroll()} == expected
        if all(node.running for node in self._cluster.nodes.values()):
            assert not docs.verify().problems
