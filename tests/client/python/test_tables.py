import datetime
import decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sixhop import InvalidArgumentError, _table


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(_table, "BLOCK_ROWS", 300)


@pytest.fixture
def table(ids, vectors):
    return pa.table({"id": ids, "vector": list(vectors), "n": range(len(ids))})


def to_parquet(table, folder):
    pq.write_table(table, folder / "t.parquet", row_group_size=450)
    return folder / "t.parquet"


def shuffled_frame_to_parquet(table, folder):
    table.to_pandas().sample(frac=1, random_state=1).to_parquet(folder / "t.parquet")
    return str(folder / "t.parquet")


def with_vector_type(kind):
    return lambda table, _: table.set_column(1, "vector", table["vector"].cast(kind))


def with_tensors(table, _):
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.stack(table["vector"].to_numpy()))
    return table.set_column(1, "vector", tensors)


@pytest.mark.parametrize(
    "convert",
    [
        to_parquet,
        shuffled_frame_to_parquet,
        lambda table, _: table,
        lambda table, _: table.to_reader(max_chunksize=77),
        lambda table, _: table.to_pandas(),
        lambda table, _: table.to_pandas().set_index("id"),
        lambda table, _: table.rename_columns(["ID", "Vector", "n"]),
        with_vector_type(pa.list_(pa.float32(), 4)),
        with_vector_type(pa.large_list(pa.float64())),
        with_tensors,
    ],
)
def test_every_kind_of_table(docs, table, ids, vectors, tmp_path, convert):
    done = []
    assert docs.upsert_table(convert(table, tmp_path), progress=done.append) == sum(done) == 1000
    points = list(docs.scroll())
    assert [(p.id, p.payload) for p in points] == [(id, {"n": int(id)}) for id in ids]
    np.testing.assert_array_equal([point.vector for point in points], vectors)


def test_chosen_columns_and_missing_values(docs):
    frame = pd.DataFrame(
        {
            "key": [7, 8],
            "embedding": [np.ones(4), None],
            "score": [0.5, np.nan],
            "seen": pd.to_datetime(["2024-01-02T03:04:05Z", None]),
            "price": [decimal.Decimal("0.10"), None],
            "more": [{"days": [datetime.date(2024, 1, 2)]}, None],
            "ignored": [object(), object()],
        }
    )
    columns = ["score", "seen", "price", "more"]
    docs.upsert_table(frame, id_column="key", vector_column="embedding", payload_columns=columns)
    full, empty = docs.get([7, 8])
    assert full.payload == {
        "score": 0.5,
        "seen": "2024-01-02T03:04:05+00:00",
        "price": "0.10",
        "more": {"days": ["2024-01-02"]},
    }
    assert (empty.vector, empty.payload) == (None, dict.fromkeys(columns))


def test_a_frames_cells_keep_their_own_keys_and_types(docs):
    cells = [{"a": 2**53 + 1}, {"a": 2.5, "b": ["x", 1]}, {}, "text"]
    docs.upsert_table(pd.DataFrame({"id": range(4), "vector": None, "meta": cells}))
    assert [point.payload["meta"] for point in docs.scroll()] == cells


@pytest.mark.parametrize("make", [pd.DataFrame, pa.table])
def test_nan_is_a_missing_value(docs, make):
    docs.upsert_table(make({"id": [1], "vector": [None], "x": [np.nan], "in": [{"x": np.nan}]}))
    assert docs.get([1])[0].payload == {"x": None, "in": {"x": None}}


def test_a_stream_is_written_as_it_is_read(docs, table):
    counts = []

    def batches():
        for batch in table.to_batches(max_chunksize=250):
            counts.append(docs.count())
            yield batch

    docs.upsert_table(pa.RecordBatchReader.from_batches(table.schema, batches()))
    assert counts == [0, 250, 500, 750]


@pytest.mark.parametrize("bad", [[1, 2, 3, None], [1, 2, 3], []])
def test_an_error_names_the_tables_row(docs, ids, vectors, bad):
    rows = vectors.tolist()
    rows[777] = bad
    with pytest.raises(InvalidArgumentError, match=r"^row 777\b.*600 points") as caught:
        docs.upsert_table(pa.table({"id": ids, "vector": rows}))
    assert caught.value.changed == caught.value.resume_row == docs.count() == 600


def test_bad_tables_are_named(docs, table, tmp_path):
    (tmp_path / "t.csv").write_text("id,vector\n1,2\n")
    for source, options, message in [
        (table, {"id_column": "key"}, "no columns named 'key'; set id_column from 'id', 'vector'"),
        (table, {"vector_column": "n"}, "vectors must be lists of numbers"),
        (tmp_path / "t.csv", {}, "cannot be read as Parquet"),
        ([{"id": "a"}], {}, "table is a list"),
        (tmp_path / "missing.parquet", {}, "No such file"),
        (pd.DataFrame({"id": ["a", None], "vector": None}), {}, "row 1: id is None"),
        (pd.DataFrame({"id": ["a"], "vector": None, "c": [1j]}), {}, "cannot be read"),
        (pd.DataFrame({"id": ["a"], "vector": None, "n": [2**70]}), {}, "beyond 64 bits"),
        (pa.table({"id": ["a"], "vector": [None], "b": [b"x"]}), {}, r"payload\['b'\].*bytes"),
    ]:
        with pytest.raises(InvalidArgumentError, match=message):
            docs.upsert_table(source, **options)
    assert docs.count() == 0
