"""The SDK's side of the measuring calls: requests, rounds and results."""

import numpy as np
import pytest

from sixhop import FailedPreconditionError, InvalidArgumentError


@pytest.fixture
def docs(docs, ids, vectors):
    docs.update(graph_threshold=0)
    docs.upsert(ids, vectors, [{"n": n} for n in range(len(ids))])
    docs.wait_indexed()
    return docs


def contrast(vectors, queries, k=10):
    distances = np.sort(np.linalg.norm(vectors.astype(float) - queries[:, None], axis=2))
    return distances.mean(axis=1) / distances[:, k - 1]


def test_searches_report_their_contrast_and_are_counted(docs, vectors):
    before = docs.describe()
    query = vectors[:1] + 0.1
    found = docs.search(query[0], exact=True, diagnostics=True).diagnostics
    assert found.relative_contrast == pytest.approx(contrast(vectors, query)[0], rel=1e-4)
    assert found.local_intrinsic_dimension > 0
    assert docs.search(vectors[0], k=1, diagnostics=True).diagnostics.relative_contrast is None
    after = docs.describe()
    assert (before.measured_recall, before.plan_counts["exact"]) == (None, 0)
    assert (after.plan_counts["exact"], sum(after.plan_counts.values())) == (1, 2)
    assert (sum(after.distance_counts.counts), sum(after.relative_contrast.counts)) == (2, 1)


def test_recall_at_chosen_efforts(docs, vectors):
    report = docs.measure_recall(vectors[:7] + 0.1, 5, target_recalls=[0.9], efs=np.array([500]))
    assert [(row.target_recall, row.ef) for row in report.measurements] == [
        (0.9, None),
        (None, 500),
    ]
    assert (report.query_count, report.measurements[1].mean_recall) == (7, 1)
    sampled = docs.measure_recall(filter={"n": {"$lt": 100}}, sample_size=20, efs=[10])
    assert (sampled.query_count, sampled.match_count, sampled.vector_count) == (20, 100, 1000)


def test_hardness_of_each_query(docs, vectors):
    queries = vectors[:5] + 0.1
    report = docs.measure_hardness(queries, k=3)
    measured = [query.relative_contrast for query in report.queries]
    np.testing.assert_allclose(measured, contrast(vectors, queries, 3), rtol=1e-4)
    assert 0 < report.queries[0].empirical.share < 1
    assert docs.measure_hardness(vectors[:1], k=1).queries[0].relative_contrast is None


def test_generated_queries_come_in_rounds(docs, vectors):
    done = []
    queries = docs.generate_queries(70, 3.0, seed=1, progress=done.append)
    assert (queries.shape, queries.dtype) == ((70, 4), np.float32)
    assert len(done) > 1 and sum(done) == len(np.unique(queries, axis=0)) == 70
    np.testing.assert_allclose(contrast(vectors, queries), 3, rtol=0.0101)
    (first,) = docs.generate_workload(1, 3.0, seed=1)
    np.testing.assert_array_equal(first.vector, queries[0])
    assert first.neighbor_ids == docs.search(first.vector, exact=True).ids


def test_a_miss_is_never_passed_off(docs):
    with pytest.raises(FailedPreconditionError, match=r"query 0 .* of 1000 \(the nearest was \d"):
        docs.generate_queries(1, 1000)
    assert not docs.generate_workload(1, 1000)[0].reached


def test_the_graph_and_its_picture(docs):
    plain = docs.describe_graph()
    assert (plain.layers[0].node_count, plain.picture) == (1000, None)
    assert plain.layers[0].measured.clustering > plain.layers[0].random.clustering
    picture = docs.describe_graph(picture_nodes=500, id="0007").picture
    assert len(picture.layers[-1].nodes) == plain.layers[1].node_count
    assert picture.route[0].distance >= picture.route[-1].distance


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda docs: docs.measure_recall([]), "queries is empty"),
        (lambda docs: docs.measure_recall(np.ones((2, 2))), "dimension"),
        (lambda docs: docs.measure_recall(efs=64), "efs is 64; pass a list"),
        (lambda docs: docs.measure_hardness([[1, 2, 3, 4], None]), "row 1: vector is None"),
        (lambda docs: docs.generate_queries(0, 2), "count is 0"),
        (lambda docs: docs.generate_queries(1, 2, empirical_hardness=0.1), "either"),
        (lambda docs: docs.describe_graph(vector=[1, 2, 3, 4], id="a"), "not both"),
    ],
)
def test_bad_arguments_are_named(db, action, message):
    with pytest.raises(InvalidArgumentError, match=message):
        action(db.create_collection("empty", 4, "l2"))
