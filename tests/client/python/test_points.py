import datetime
import decimal
from types import MappingProxyType

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from sixhop import (
    AlreadyExistsError,
    Delete,
    InvalidArgumentError,
    NotFoundError,
    ResourceExhaustedError,
    UpdatePayload,
    Upsert,
)

ONE = [1, 2, 3, 4]


def payloads_of(docs):
    return {point.id: point.payload for point in docs.scroll()}


def test_points_come_back_as_given(docs):
    vector = np.array([-0.0, 1e-45, 0.1, -3e17], np.float32)
    payload = {"big": 2**63 - 1, "text": "é\n😀", "deep": {"list": [1, 2.5, None, True]}}
    assert docs.upsert(["007", "é", "bare"], [vector, ONE, None], [payload, {}, None]) == 3
    bare, first, second = docs.get(["bare", "missing", "007", "é"])
    assert (bare.id, bare.vector, bare.payload) == ("bare", None, None)
    assert (first.vector.tobytes(), first.payload) == (vector.tobytes(), payload)
    assert (second.vector.dtype, second.payload) == (np.float32, {})
    (plain,) = docs.get(["007"], with_vectors=False, with_payload=False)
    assert (plain.vector, plain.payload) == (None, None)


@pytest.mark.parametrize(
    "convert",
    [
        lambda m: m.astype(np.float16),
        lambda m: m.astype(np.float64),
        lambda m: m.astype(">f4"),
        lambda m: m.astype(np.uint8),
        np.asfortranarray,
        lambda m: np.repeat(m, 2, axis=1)[:, ::2],
        lambda m: m.tolist(),
        lambda m: (row for row in m),
        lambda m: pd.Series(list(m), index=[9, 8, 7]),
        pd.DataFrame,
        lambda m: pd.DataFrame(m).convert_dtypes(),
        lambda m: pa.chunked_array([m[:1].tolist(), m[1:].tolist()]),
    ],
)
def test_vectors_in_any_layout(docs, convert):
    matrix = np.arange(12, dtype=np.float32).reshape(3, 4)
    docs.upsert(["a", "b", "c"], convert(matrix))
    np.testing.assert_array_equal([point.vector for point in docs.scroll()], matrix)


@pytest.mark.parametrize(
    "ids",
    [range(2), np.arange(2), np.array(["0", "1"]), pd.Series([0, 1]), pa.chunked_array([[0], [1]])],
)
def test_ids_in_any_container(docs, ids):
    docs.upsert(ids, [ONE, ONE])
    assert [point.id for point in docs.get(ids)] == ["0", "1"]


@pytest.mark.parametrize("ids", [pd.DataFrame({"a": ["x"]}), np.array("ab"), np.array(5)])
def test_what_is_not_a_list_of_ids_deletes_nothing(docs, ids):
    docs.upsert(["a"], None)
    with pytest.raises(InvalidArgumentError, match=r"^ids is"):
        docs.delete(ids)
    assert docs.count() == 1


def test_points_compare_by_value(docs):
    docs.upsert(["a"], [ONE])
    before = docs.get(["a"])
    assert before == docs.get(["a"]) != docs.get(["a"], with_vectors=False)
    docs.upsert(["a"], [[1, 2, 3, 5]])
    assert before != docs.get(["a"])


def test_payloads_and_filters_take_numpy_values(docs):
    payload = {"i": np.int64(2**53 + 1), "f": np.float32(0.5), "b": np.True_, "a": np.arange(2)}
    docs.upsert(["a"], None, [MappingProxyType(payload)])
    assert payloads_of(docs) == {"a": {"i": 2**53 + 1, "f": 0.5, "b": True, "a": [0, 1]}}
    assert docs.count({"i": {"$in": np.array([2**53 + 1])}}) == 1
    assert docs.count({"i": np.int64(2**53)}) == 0


def test_numbers_come_back_with_their_type_and_every_digit(docs):
    numbers = [2**64 - 1, -(2**63), 2**53 + 1, 1.0, -0.0, 1e16, 5e-324, 0.1 + 0.2, True, None]
    # A tuple or an integer key takes the other of the two encoders.
    docs.upsert(["a", "b"], [ONE, ONE], [{"1": numbers}, {1: tuple(numbers)}])
    for points in (docs.get(["a", "b"]), docs.search(ONE), docs.export()):
        assert [repr(point.payload) for point in points] == [repr({"1": numbers})] * 2


def test_empty_inputs(docs):
    assert docs.upsert([], []) == docs.upsert([], np.empty((0, 4)), []) == docs.delete([]) == 0
    assert docs.get([]) == docs.search_batch([]) == list(docs.scroll()) == []


@pytest.mark.parametrize(
    ("ids", "vectors", "payloads", "message"),
    [
        ("ab", [ONE, ONE], None, "ids is 'ab'; pass a list"),
        (["a", None], [ONE, ONE], None, "row 1: id is None"),
        (["a", 1.0], [ONE, ONE], None, "row 1: id is 1.0"),
        (["a", ""], [ONE, ONE], None, "row 1: id has 0 bytes"),
        (["a", "é" * 257], [ONE, ONE], None, "row 1: id has 514 bytes"),
        (["a", "\udcff"], [ONE, ONE], None, "row 1: id holds a lone surrogate"),
        (["a", "b"], [ONE], None, "2 ids but 1 vectors"),
        (["a"], ONE, None, r"vectors has shape \(4,\)"),
        (["a"], [[]], None, r"vectors has shape \(1, 0\)"),
        (["a", "b"], [ONE, [1, 2]], None, "row 1: vector has 2 components"),
        (["a", "b"], [[1, 2], [3, 4]], None, "dimension"),
        (["a"], [["1", "2", "3", "4"]], None, "row 0: vector is .*real numbers"),
        (["a"], np.ones((1, 4), complex), None, "row 0: vector is .*real numbers"),
        (["a", "b"], [ONE, [1, 2, 3, np.nan]], None, r"row 1 \(id 'b'\): vector\[3\] is NaN"),
        (["a"], [[1, 1e300, 3, 4]], None, r"vector\[1\] is 1e\+300.*float32"),
        (["a"], [[1e30, 0, 0, 0]], None, "overflow"),
        (["a", "b"], None, [{}], "2 ids but 1 payloads"),
        (["a"], None, {"x": 1}, "payloads is .*pass a list"),
        (["a"], None, [[1]], r"payload is \[1\]; use a dict"),
        (["a"], None, [{"x": 1, "y": [float("nan")]}], r"row 0 .*payload\['y'\].*NaN"),
        (["a"], None, [{"y": np.float32("inf")}], r"payload\['y'\].*infinity"),
        (["a"], None, [{"y": datetime.date(2020, 1, 1)}], r"payload\['y'\].*date"),
        (["a"], None, [{"y": pd.Timestamp(2020, 1, 1)}], r"payload\['y'\].*Timestamp"),
        (["a"], None, [{"y": [{"z": b""}]}], r"payload\['y'\].*bytes"),
        (["a"], None, [{"y": {1}}], r"payload\['y'\].*set"),
        (["a"], None, [{"y": decimal.Decimal(1)}], r"payload\['y'\].*Decimal"),
        (["a"], None, [{"y": -float("inf")}], r"payload\['y'\].*infinity"),
        (["a"], None, [{"y": "\ud800"}], "row 0: payload holds a lone surrogate"),
        (["a"], None, [{"y": np.datetime64(1, "ns")}], r"payload\['y'\].*datetime64"),
        (["a"], None, [{"y": "x" * 2**20}], "row 0: payload has 1048584 bytes"),
    ],
)
def test_bad_points_are_named(docs, ids, vectors, payloads, message):
    with pytest.raises(InvalidArgumentError, match=message):
        docs.upsert(ids, vectors, payloads)
    assert docs.count() == 0


def test_the_clients_limits_are_not_stricter_than_the_servers(docs):
    assert docs.upsert(["é" * 256], [[9.9e17, 0, 0, 0]], [{"y": "x" * (2**20 - 8)}]) == 1


def test_upsert_modes(docs):
    docs.upsert(["a"], None, [{"v": 1}])
    with pytest.raises(AlreadyExistsError) as caught:
        docs.upsert(["b", "a"], None, mode="insert_only")
    assert caught.value.row == 1
    with pytest.raises(NotFoundError):
        docs.upsert(["a", "b"], None, mode="update_only")
    assert docs.upsert(["a", "b"], None, [{"v": 2}] * 2, mode="skip_existing") == 1
    assert docs.upsert(["b"], None, [{"v": 3}], mode="update_only") == 1
    assert payloads_of(docs) == {"a": {"v": 1}, "b": {"v": 3}}


def test_update_payload_and_delete(docs):
    docs.upsert(["a", "b", "c", "d"], None, [{"n": n, "old": 1} for n in range(4)])
    assert docs.update_payload({"old": None}, all=True) == 4
    assert docs.update_payload({"x": 1}, ["a", "missing"]) == 1
    assert docs.update_payload({"y": 1}, filter={"n": 1}) == 1
    assert docs.delete(["c", "missing"]) == docs.delete(filter={"n": {"$gte": 2}}) == 1
    assert payloads_of(docs) == {"a": {"n": 0, "x": 1}, "b": {"n": 1, "y": 1}}
    assert docs.delete(all=True) == 2


@pytest.mark.parametrize(
    "selection",
    [{}, {"ids": "a"}, {"filter": {}}, {"ids": [], "filter": {"n": 1}}, {"ids": [], "all": True}],
)
def test_an_unclear_selection_deletes_nothing(docs, selection):
    docs.upsert(["a"], None, [{"n": 1}])
    with pytest.raises(InvalidArgumentError):
        docs.delete(**selection)
    assert docs.count() == 1


def test_a_number_under_id_is_refused(docs):
    docs.upsert([1, 2, 3], [ONE] * 3)
    with pytest.raises(InvalidArgumentError, match='ids are text: "1"'):
        docs.delete(filter={"$or": [{"$id": {"$nin": [1, 2]}}]})
    assert docs.delete(filter={"$id": {"$nin": ["1", "2"], "$exists": True}}) == 1


@pytest.mark.parametrize("depth", [2_000, 200_000])
def test_a_filter_too_deep_to_walk_or_encode_is_refused(docs, depth):
    deep = {"$id": "a"}
    for _ in range(depth):
        deep = {"$not": deep}
    with pytest.raises(InvalidArgumentError, match="filter"):
        docs.count(filter=deep)


def test_a_batch_applies_in_order_or_not_at_all(docs):
    docs.upsert(["old1", "old2"], [ONE, ONE], [{"doc": 1}] * 2)
    replace = [Delete(filter={"doc": 1}), Upsert(["new"], [ONE], [{"doc": 1}])]
    with pytest.raises(NotFoundError):
        docs.batch([*replace, Upsert(["absent"], None, mode="update_only")])
    with pytest.raises(InvalidArgumentError, match="operation 2: row 0"):
        docs.batch([*replace, Upsert([""], None)])
    assert list(payloads_of(docs)) == ["old1", "old2"]
    assert docs.batch([*replace, UpdatePayload({"seen": True}, ["new"])]) == [2, 1, 1]
    assert payloads_of(docs) == {"new": {"doc": 1, "seen": True}}


def test_a_batch_is_never_split(docs):
    huge = np.broadcast_to(np.float32(1), (1100, 16_384))
    with pytest.raises(ResourceExhaustedError, match="use upsert"):
        docs.batch([Upsert(range(len(huge)), huge)])


def test_scroll_crosses_pages(docs):
    ids = [f"{n:04}" for n in range(2500)]
    docs.upsert(ids, None, [{"odd": n % 2 == 1} for n in range(2500)])
    assert [point.id for point in docs.scroll({"odd": True})] == ids[1::2]
    assert [point.id for point in docs.scroll(after="0099")] == ids[100:]
    assert [point.id for point in docs.scroll(after=1999)] == ids[2000:]


def test_an_export_is_one_state(docs, ids, vectors):
    docs.upsert(ids, vectors, [{"odd": row % 2} for row in range(len(ids))])
    before = list(docs.scroll({"odd": 1}))
    points = docs.export({"odd": 1})
    first = next(points)
    docs.delete(all=True)
    assert [first, *points] == before
    assert len(before) == 500
