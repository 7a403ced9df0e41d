import tracemalloc

import numpy as np
import pytest

from sixhop import AlreadyExistsError, InvalidArgumentError


def test_more_than_one_request_can_hold_goes_in_and_comes_back(db, tmp_path):
    shape = (4500, 4096)  # 70 MiB as float32.
    matrix = np.lib.format.open_memmap(tmp_path / "m.npy", "w+", np.int8, shape)
    matrix[:] = np.random.default_rng(2).integers(-100, 100, shape, np.int8)
    wide = db.create_collection("wide", shape[1], "l2")
    tracemalloc.start()
    try:
        assert wide.upsert(range(shape[0]), matrix) == shape[0]
        assert tracemalloc.get_traced_memory()[1] < 40 << 20, "the input was converted whole"
    finally:
        tracemalloc.stop()
    order = np.random.default_rng(3).permutation(shape[0])
    np.testing.assert_array_equal([point.vector for point in wide.get(order)], matrix[order])
    assert len(wide.search(matrix[0], k=1000, with_vectors=True)) == 1000  # A reply of 16 MiB.


def test_payloads_count_towards_a_requests_size(docs):
    payloads = [{"text": "é" * 500_000}] * 70
    assert docs.upsert(range(70), None, payloads) == 70
    assert [point.payload for point in docs.get(range(70))] == payloads


@pytest.mark.parametrize("mode", ["upsert", "insert_only", "skip_existing"])
def test_the_last_of_a_repeated_id_wins_across_parts(docs, vectors, small_parts, mode):
    ids = np.random.default_rng(4).integers(0, 400, len(vectors))
    last = {str(id): vector.tolist() for id, vector in zip(ids, vectors, strict=True)}
    done = []
    assert docs.upsert(ids, vectors, mode=mode, progress=done.append) == len(last)
    assert {point.id: point.vector.tolist() for point in docs.scroll()} == last
    assert sum(done) == len(vectors)


def test_rows_without_vectors_survive_a_split(docs, ids, vectors, small_parts):
    rows = [None if 250 <= n < 420 else vector.tolist() for n, vector in enumerate(vectors)]
    docs.upsert(ids, rows)
    assert [None if p.vector is None else p.vector.tolist() for p in docs.scroll()] == rows


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e19, 0])
def test_a_bad_vector_is_found_before_anything_is_sent(db, ids, vectors, small_parts, value):
    docs = db.create_collection("docs", 4, "cosine")
    vectors[957] = value
    with pytest.raises(InvalidArgumentError, match=r"row 957 \(id '0957'\).*nothing was changed"):
        docs.upsert(ids, vectors)
    assert docs.count() == 0


def test_a_zero_vector_is_fine_under_l2(docs, ids, vectors, small_parts):
    vectors[957] = 0
    assert docs.upsert(ids, vectors) == 1000


def test_a_refused_part_says_where_and_how_much_went_in(docs, ids, vectors, small_parts):
    docs.upsert(["0457"], None)
    ids[3] = ids[4]  # Row 3 is never sent, which shifts the parts by one row.
    with pytest.raises(AlreadyExistsError, match=r"^row 457\b.*resume at row 401") as caught:
        docs.upsert(ids, vectors, mode="insert_only")
    error = caught.value
    assert (error.row, error.resume_row) == (457, 401)
    assert 400 <= error.changed == docs.count() - 1 < 900
    docs.upsert(ids[error.resume_row :], vectors[error.resume_row :])
    assert docs.count() == 999


def test_long_id_lists_are_split(docs, ids, small_parts):
    docs.upsert(ids, None)
    assert docs.update_payload({"x": 1}, ids * 2) == 1000
    assert [point.id for point in docs.get(ids[::-1] * 2)] == ids[::-1] * 2
    assert docs.delete(ids[1:]) == 999


def test_a_progress_bar_is_drawn_only_on_request(docs, ids, vectors, capsys):
    docs.upsert(ids, vectors)
    assert capsys.readouterr().err == ""
    docs.upsert(ids, vectors, progress=True)
    assert "100%" in capsys.readouterr().err
