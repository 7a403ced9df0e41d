"""Every form of input gives the same sketches, however it is split."""

import numpy as np
import pytest
import scipy.sparse

from sixhop import InvalidArgumentError


@pytest.fixture
def ratings():
    random = np.random.default_rng(2)
    matrix = random.integers(1, 6, (300, 40)) * (random.random((300, 40)) < 0.2)
    matrix[[0, 150, 299]] = 0
    return matrix


def test_dense_and_sparse_forms_agree(db, ratings, small_parts):
    expected = np.vstack([db.sketch(ratings[row : row + 10], 70, 5) for row in range(0, 300, 10)])
    assert (expected.shape, expected.dtype) == ((300, 9), np.uint8)
    dicts = [{int(place): row[place] for place in np.flatnonzero(row)[::-1]} for row in ratings]
    sparse = scipy.sparse.csr_array(ratings)
    halves = scipy.sparse.csr_matrix(
        (np.repeat(sparse.data / 2, 2), np.repeat(sparse.indices, 2), 2 * sparse.indptr)
    )
    for form in (ratings, ratings.tolist(), dicts, iter(dicts), sparse, sparse.tocoo(), halves):
        done = []
        np.testing.assert_array_equal(db.sketch(form, 70, 5, progress=done.append), expected)
        assert len(done) > 1
    assert halves.nnz == 2 * sparse.nnz
    assert not np.array_equal(db.sketch(ratings, 70, seed=6), expected)


def test_the_largest_index_and_no_rows(db):
    sketches = db.sketch([{2**32 - 1: 1}, {2**32 - 1: -1}], 64)
    np.testing.assert_array_equal(sketches[0], ~sketches[1])
    assert db.sketch([], 9).shape == db.sketch(scipy.sparse.csr_array((0, 5)), 9).shape == (0, 2)


def test_more_sketches_than_one_reply_holds(db, docs):
    vectors = np.random.default_rng(3).standard_normal((8200, 4), np.float32)
    ids = [f"{row:04}" for row in range(len(vectors))]
    docs.upsert(ids, vectors)
    docs.upsert(["no vector"], None)
    stored = docs.sketch(4096, seed=1)
    assert stored.ids == ids
    np.testing.assert_array_equal(stored.sketches, db.sketch(vectors, 4096, seed=1))
    assert docs.sketch(8, filter={"$id": "0007"}).ids == ["0007"]


@pytest.mark.parametrize(
    ("vectors", "bits", "message"),
    [
        ([[1, 2]], 0, "bits is 0"),
        ([[1, 2]], 10**9, "bits is 1000000000"),
        ([1, 2], 8, r"shape \(2,\)"),
        ([{0: 1}, {}, {2**32: 1}], 8, "row 2: an index is 4294967296"),
        ([{-1: 1}], 8, "row 0: an index is -1"),
        ([{0.5: 1}], 8, "must be integers"),
        ([{0: "a"}], 8, "must be real numbers"),
        ([{0: 1}, [1]], 8, "row 1: vector is"),
        ([{0: 1}] * 777 + [{0: np.nan}], 8, "^row 777"),
        ([[1]] * 777 + [[np.nan]], 8, "^row 777"),
    ],
)
def test_bad_input_is_named(db, small_parts, vectors, bits, message):
    with pytest.raises(InvalidArgumentError, match=message):
        db.sketch(vectors, bits)
