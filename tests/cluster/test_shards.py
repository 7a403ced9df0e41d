"""A collection in three shards answers as the same points do on one server."""

import io
from dataclasses import replace

import numpy as np
import pytest

from sixhop import (
    AlreadyExistsError,
    Client,
    Delete,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    Upsert,
)
from tests.cluster.traffic import assert_replicas_agree

ROWS = 3000
DIMENSION = 16
FILTERS = [None, {"kind": 3}, {"row": {"$lt": 5}}, {"kind": 99}]

generator = np.random.default_rng(1)
# Small whole numbers, so that many distances tie and their order is up to the ids.
VECTORS = generator.integers(1, 4, (ROWS, DIMENSION)).astype(np.float32)
QUERIES = generator.integers(1, 4, (8, DIMENSION)).astype(np.float32)
PAYLOADS = [{"row": row, "kind": row % 7} for row in range(ROWS)]


def fill(db, name, metric="l2", **options):
    docs = db.create_collection(name, DIMENSION, metric, **options)
    docs.upsert(range(ROWS), VECTORS, PAYLOADS)
    docs.upsert(["bare", "é"], [None, QUERIES[0]], [{"kind": 3}, None])
    return docs


@pytest.fixture(scope="module")
def single(serve):
    with serve() as server, Client(server.address) as db:
        yield db


@pytest.fixture(scope="module")
def nodes(shared_cluster):
    return shared_cluster.client()


@pytest.fixture(scope="module")
def whole(single):
    return fill(single, "docs")


@pytest.fixture(scope="module")
def filled(nodes):
    return fill(nodes, "docs", shards=3)


@pytest.fixture(params="abc")
def sharded(request, shared_cluster, filled):
    """Through each node, which holds two of the three shards."""
    return shared_cluster.client(request.param).collection("docs")


def test_each_node_holds_a_share(shared_cluster, filled):
    shards = [shard for shard in shared_cluster.settle().shards if shard.collection == "docs"]
    held = sorted(replica.node for shard in shards for replica in shard.replicas)
    assert held == list("aabbcc")
    assert all(abs(shard.replicas[0].point_count - ROWS / 3) < ROWS / 30 for shard in shards)
    info = filled.describe()
    assert (info.shards, info.replicas) == (3, 2)
    assert (info.point_count, info.vector_count) == (ROWS + 2, ROWS + 1)


@pytest.mark.parametrize("filter", FILTERS)
def test_exact_hits_are_the_same(whole, sharded, filter):
    for options in ({"k": 1}, {"k": 300, "with_vectors": True}, {"k": 9, "with_payload": False}):
        found, expected = (
            [r.hits for r in docs.search_batch(QUERIES, filter=filter, exact=True, **options)]
            for docs in (sharded, whole)
        )
        assert found == expected
        assert sharded.search(QUERIES[0], filter=filter, exact=True, **options).hits == expected[0]


@pytest.mark.parametrize("metric", ["cosine", "dot"])
def test_the_other_metrics_merge_alike(single, nodes, metric):
    pair = fill(single, metric, metric), fill(nodes, metric, metric, shards=5, replicas=1)
    expected, found = ([r.hits for r in d.search_batch(QUERIES, 50, exact=True)] for d in pair)
    assert found == expected


def test_search_by_id_is_the_same(whole, sharded):
    for id in range(6):
        assert sharded.search_by_id(id, exact=True).hits == whole.search_by_id(id, exact=True).hits
    for id in ("missing", "bare"):
        with pytest.raises(Exception) as expected:
            whole.search_by_id(id)
        with pytest.raises(expected.type, match=id):
            sharded.search_by_id(id)


def test_max_distance_is_the_same(whole, sharded):
    within = len(whole.search(QUERIES[1], 1000, max_distance=3, exact=True).ids)
    assert 9 < within < 1000
    # At one less, no shard alone has too many.
    for k in (1, within - 1, within, within + 1):
        found, expected = (
            d.search(QUERIES[1], k, max_distance=3, exact=True) for d in (sharded, whole)
        )
        assert (found.hits, found.truncated) == (expected.hits, k < within)


def test_diagnostics_are_those_of_the_whole(whole, sharded):
    found, expected = (
        docs.search(QUERIES[1], 20, {"kind": 3}, exact=True, diagnostics=True).diagnostics
        for docs in (sharded, whole)
    )
    assert found.seconds > 0
    # The mean distance behind the contrast comes from a sample.
    assert found.relative_contrast == pytest.approx(expected.relative_contrast, rel=0.05)
    same = {"seconds": 0, "relative_contrast": 0, "hops": 0}
    assert vars(replace(found, **same)) == pytest.approx(vars(replace(expected, **same)))


@pytest.mark.parametrize("filter", FILTERS)
def test_scroll_export_and_count_are_the_same(whole, sharded, filter):
    expected = list(whole.scroll(filter))
    assert list(sharded.scroll(filter)) == list(sharded.export(filter)) == expected
    assert sharded.count(filter) == len(expected)
    assert list(sharded.scroll(filter, after="2")) == [p for p in expected if p.id > "2"]


def test_get_keeps_the_order_of_the_ids(whole, sharded):
    ids = ["é", 17, "missing", 2999, "bare", 17, *range(100, 0, -1)]
    assert sharded.get(ids) == whole.get(ids)


def test_writes_change_the_same_points(single, nodes, shared_cluster):
    def change(docs):
        replace = [Delete(filter={"kind": 2}), Upsert(["x", "y", "z"], QUERIES[:3])]
        counts = [
            docs.upsert([1, 2, 1, "new"], QUERIES[:4]),
            docs.upsert([5, "newer"], QUERIES[:2], mode="skip_existing"),
            docs.update_payload({"kind": None, "seen": True}, filter={"kind": 1}),
            docs.update_payload({"row": -1}, [*range(20), "missing"]),
            docs.delete([*range(10, 30), "missing"]),
            docs.delete(filter={"row": {"$gte": 2900}}),
            docs.batch(replace, atomic_per_shard=True),
        ]
        return counts, list(docs.scroll())

    assert change(fill(nodes, "changed", shards=4)) == change(fill(single, "changed"))
    assert_replicas_agree(shared_cluster, "changed")


def test_approximate_search_meets_its_target(nodes):
    rows, k = 18_000, 10
    generator = np.random.default_rng(2)
    vectors = generator.standard_normal((rows + 200, 24), np.float32)
    base, queries = vectors[:rows], vectors[rows:]
    docs = nodes.create_collection("large", 24, "l2", shards=3, replicas=1, graph_threshold=0)
    docs.upsert(range(rows), base)
    truth = np.argsort((base**2).sum(axis=1) - 2 * queries @ base.T, axis=1)[:, :k].astype(str)
    for target in (0.9, 0.99):
        docs.update(target_recall=target)
        docs.wait_indexed()
        results = docs.search_batch(queries, k, diagnostics=True)
        found = [len(set(r.ids) & set(ids)) for r, ids in zip(results, truth, strict=True)]
        assert np.mean(found) / k >= target - 0.01
        assert all(result.diagnostics.plan != "exact" for result in results)
    walked = docs.search(queries[0], k, ef=32, diagnostics=True).diagnostics
    assert (walked.plan, walked.vector_count) == ("walk", rows)
    assert walked.distance_count < rows / 2


def test_a_backup_moves_a_collection_either_way(single, nodes, whole, filled, shared_cluster):
    def copy(source, db, name, **options):
        source.backup(backup := io.BytesIO())
        docs = db.restore(name, io.BytesIO(backup.getvalue()), **options)
        assert list(docs.scroll()) == expected
        assert not docs.verify().problems
        return docs

    expected = list(whole.scroll())
    spread = copy(whole, nodes, "spread", shards=4, replicas=3)
    assert (spread.describe().shards, spread.describe().replicas) == (4, 3)
    assert_replicas_agree(shared_cluster, "spread")
    assert copy(filled, nodes, "alike").describe().shards == 3
    gathered = copy(spread, single, "gathered")
    assert gathered.describe().shards == 1
    assert gathered.search(QUERIES[0], exact=True).hits == whole.search(QUERIES[0], exact=True).hits


def test_a_backup_that_is_cut_short_leaves_nothing(nodes, whole):
    whole.backup(backup := io.BytesIO())
    with pytest.raises(Exception, match=r"cut short|ends|damaged|incomplete"):
        nodes.restore("half", io.BytesIO(backup.getvalue()[:-50]), shards=3)
    with pytest.raises(NotFoundError):
        nodes.collection("half").count()
    assert nodes.restore("half", io.BytesIO(backup.getvalue())).count() == ROWS + 2


def test_a_write_that_could_not_be_atomic_is_refused(nodes):
    docs = nodes.create_collection("atomic", DIMENSION, "l2", shards=3)
    ids, vectors = range(30), VECTORS[:30]
    for write in (
        lambda: docs.batch([Delete(all=True), Upsert(ids, vectors)]),
        lambda: docs.upsert(ids, vectors, mode="insert_only"),
        lambda: docs.upsert(ids, vectors, mode="update_only"),
    ):
        with pytest.raises(FailedPreconditionError, match="atomic_per_shard"):
            write()
    assert docs.count() == 0
    assert docs.batch([Delete([0]), Upsert([0], vectors[:1], mode="insert_only")]) == [0, 1]
    with pytest.raises(AlreadyExistsError, match="other shards"):
        docs.upsert(ids, vectors, mode="insert_only", atomic_per_shard=True)
    assert 1 < docs.count() < 30


def test_calls_that_need_all_points_in_one_place_are_refused(filled):
    for call in (
        filled.measure_recall,
        filled.measure_hardness,
        filled.describe_graph,
        lambda: filled.generate_queries(1, 2.0),
        lambda: filled.sketch(64),
        lambda: list(filled.find_duplicates(0.1)),
    ):
        with pytest.raises(FailedPreconditionError, match="has 3 shards"):
            call()


def test_impossible_placements_are_refused(single, nodes, filled):
    before = nodes.cluster_status().shards
    holder = next(s for s in before if s.collection == "docs").replicas[0].node
    for call, words in [
        (lambda: nodes.create_collection("x", 2, "l2", replicas=4), "too few active nodes"),
        (lambda: nodes.create_collection("x", 2, "l2", shards=0), "shards"),
        (lambda: nodes.create_collection("x", 2, "l2", shards=1_000_000), "shards"),
        (lambda: filled.update(shards=4), "restore"),
        (lambda: nodes.move_shard("docs", 3, "a", from_node="b"), "shard"),
        (lambda: nodes.move_shard("docs", 0, "z", from_node=holder), "not in the cluster"),
        (lambda: nodes.move_shard("docs", 0, holder, from_node=holder), "already"),
        (lambda: nodes.retire_node("z"), "not in the cluster"),
        (lambda: single.create_collection("x", 2, "l2", shards=2), "cluster"),
        (single.cluster_status, "cluster"),
    ]:
        with pytest.raises(
            (FailedPreconditionError, InvalidArgumentError, NotFoundError), match=words
        ):
            call()
    assert len(nodes.cluster_status().shards) == len(before)


def test_the_number_of_replicas_can_change(nodes, shared_cluster):
    docs = fill(nodes, "copied", shards=2, replicas=1)
    for replicas in (3, 1):
        docs.update(replicas=replicas)
        shards = [s for s in shared_cluster.settle().shards if s.collection == "copied"]
        assert [len(shard.replicas) for shard in shards] == [replicas] * 2
        assert_replicas_agree(shared_cluster, "copied")
        assert docs.count() == ROWS + 2
