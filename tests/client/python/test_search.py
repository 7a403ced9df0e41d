import numpy as np
import pytest

from sixhop import InvalidArgumentError, NotFoundError


@pytest.fixture
def docs(docs, ids, vectors):
    docs.upsert(ids, vectors, [{"n": n, "odd": n % 2 == 1} for n in range(len(ids))])
    return docs


def nearest(vectors, query):
    distances = np.linalg.norm(vectors.astype(float) - query, axis=1)
    order = distances.argsort()
    return order, distances[order]


def test_the_views_of_a_result_agree_with_brute_force(docs, ids, vectors):
    rows, distances = nearest(vectors, [0, 1, 0, 1])
    result = docs.search([0, 1, 0, 1], k=np.int64(5), exact=True, with_vectors=True)
    assert result.ids == [hit.id for hit in result] == [ids[row] for row in rows[:5]]
    assert result.distances.dtype == np.float32
    np.testing.assert_allclose(result.distances, distances[:5], rtol=1e-5)
    assert (len(result), result[0].distance) == (5, result.distances[0])
    assert [hit.payload["n"] for hit in result.hits] == rows[:5].tolist()
    np.testing.assert_array_equal([hit.vector for hit in result.hits], vectors[rows[:5]])


def test_results_compare_by_their_hits(docs, vectors):
    result = docs.search(vectors[0], with_vectors=True)
    assert result == docs.search(vectors[0].astype(object), with_vectors=True, diagnostics=True)
    assert result != docs.search(vectors[0] + 1e-3, with_vectors=True)


def test_defaults(docs, vectors):
    result = docs.search(vectors[3], target_recall=None)
    assert (len(result), result[0].payload["n"], result[0].vector) == (10, 3, None)
    assert (result.diagnostics, result.truncated) == (None, False)
    assert docs.search(vectors[3], with_payload=False)[0].payload is None


def test_filter_and_max_distance(docs, vectors):
    assert docs.search(vectors[0], filter={"n": {"$in": [0, 5]}}).ids == ["0000", "0005"]
    assert docs.search(vectors[0], filter={"n": -1}).distances.shape == (0,)
    radius = nearest(vectors, vectors[0])[1][3:5].mean()
    wide, cut = (docs.search(vectors[0], k, max_distance=radius) for k in (10, 2))
    assert (len(wide), wide.truncated, len(cut), cut.truncated) == (4, False, 2, True)


def test_diagnostics(docs, vectors):
    exact = docs.search(vectors[0], exact=True, diagnostics=True).diagnostics
    assert (exact.plan, exact.match_count) == ("exact", 1000)
    docs.update(graph_threshold=0)
    docs.wait_indexed()
    walk = docs.search(vectors[0], ef=20, diagnostics=True).diagnostics
    assert walk.plan == "walk"
    assert 0 < walk.hops[0] < walk.distance_count < exact.distance_count


def test_search_by_id_leaves_the_point_out(docs, vectors):
    assert docs.search_by_id("0007", 3, exact=True).ids == docs.search(vectors[7], 4).ids[1:]
    with pytest.raises(NotFoundError):
        docs.search_by_id("missing")


def test_search_batch_keeps_the_order_across_parts(docs, ids, vectors):
    done = []
    results = docs.search_batch(vectors, 1, exact=True, progress=done.append)
    assert [result.ids for result in results] == [[id] for id in ids]
    assert len(done) > 1 and sum(done) == len(vectors)
    assert docs.search_batch(vectors[:2], filter={"odd": True})[1].ids[0] == "0001"


def test_search_batch_passes_the_servers_limit_of_hits(docs, vectors):
    results = docs.search_batch(vectors[:101], k=10_000, filter={"n": {"$lt": 3}})
    assert [len(result) for result in results] == [3] * 101


def test_search_batch_names_the_callers_row(docs, vectors):
    vectors[777, 2] = np.nan
    with pytest.raises(InvalidArgumentError, match=r"^row 777\b.*NaN"):
        docs.search_batch(vectors)
    with pytest.raises(InvalidArgumentError, match="dimension"):
        docs.search_batch(np.ones((2, 2)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"vector": [1, 2]}, "dimension is 4"),
        ({"vector": np.ones((2, 2))}, r"shape \(2, 2\)"),
        ({"vector": "text"}, "vector is 'text'"),
        ({"vector": None}, "vector is None"),
        ({"k": 0}, "k is 0"),
        ({"k": -1}, "k cannot be -1"),
        ({"filter": "n > 1"}, "use a dict"),
        ({"filter": {"n": {"$near": 1}}}, r"\$near"),
        ({"filter": {"n": float("nan")}}, "NaN"),
        ({"ef": 10, "exact": True}, "exact"),
        ({"ef": 10, "target_recall": 0.9}, "together with ef"),
        ({"target_recall": 0}, "target_recall is 0"),
    ],
)
def test_bad_searches_are_named(docs, arguments, message):
    with pytest.raises(InvalidArgumentError, match=message):
        docs.search(**{"vector": [1, 2, 3, 4], **arguments})
