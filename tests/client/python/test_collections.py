import pickle

import grpc
import pytest

from sixhop import AlreadyExistsError, InvalidArgumentError, NotFoundError, SixhopError


def test_create_describe_list_and_drop(db):
    db.create_collection("b", 3, "dot", m=8, ef_construction=40, graph_threshold=7)
    db.create_collection("a", dimension=5, metric="cosine", lsh=False).upsert(["x"], None)
    a, b = db.list_collections()
    assert (a.name, a.dimension, a.metric, a.state) == ("a", 5, "cosine", "ready")
    assert (a.point_count, a.vector_count) == (1, 0)
    assert (b.metric, b.m, b.ef_construction, b.graph_threshold) == ("dot", 8, 40, 7)
    db.drop_collection("a")
    assert [info.name for info in db.list_collections()] == ["b"]


def test_update_changes_only_what_is_given(docs):
    before = docs.describe()
    after = docs.update(graph_threshold=0)
    assert (after.graph_threshold, after.m) == (0, before.m)


def test_the_target_the_prefilter_and_the_memory_mode(db, docs):
    def settings(info):
        return info.target_recall, info.lsh, info.memory

    assert settings(docs.describe()) == (0.98, False, "resident")
    made = db.create_collection("made", 4, "l2", lsh=True, target_recall=0.9, memory="compact")
    assert settings(made.describe()) == (0.9, True, "compact")
    assert settings(made.update(target_recall=0.95)) == (0.95, True, "compact")
    assert settings(made.update(lsh=False, memory="resident")) == (0.95, False, "resident")


def test_rebuild_and_wait_indexed(docs, ids, vectors):
    docs.update(graph_threshold=0)
    docs.upsert(ids, vectors)
    assert docs.wait_indexed().pending_count == 0
    docs.rebuild()
    assert docs.wait_indexed(timeout=60).indexed
    assert docs.search(vectors[7], k=1, ef=50).ids == ["0007"]


def test_aliases_move_together(db, docs):
    db.create_collection("next", 4, "l2").upsert(["x"], None)
    db.update_aliases({"live": "docs"})
    assert db.collection("live").count() == 0
    with pytest.raises(NotFoundError):
        db.update_aliases({"live": "next", "old": "missing"})
    assert docs.describe().aliases == ["live"]
    db.update_aliases({"live": "next", "old": "docs"})
    assert db.collection("live").count() == 1
    db.update_aliases({"old": None})
    assert docs.describe().aliases == []


def test_exceptions_follow_the_status(db, docs):
    with pytest.raises(AlreadyExistsError):
        db.create_collection("docs", 4, "l2")
    with pytest.raises(NotFoundError, match="missing") as caught:
        db.collection("missing").count()
    copy = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(copy, SixhopError)
    assert (copy.code, str(copy)) == (grpc.StatusCode.NOT_FOUND, str(caught.value))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"metric": "euclid"}, "metric is 'euclid'; use one of cosine, l2, dot"),
        ({"dimension": 0}, "dimension is 0"),
        ({"dimension": -1}, "dimension cannot be -1"),
        ({"dimension": "4"}, "dimension cannot be '4'"),
        ({"name": 7}, "name cannot be 7"),
        ({"m": 2.5}, "m cannot be 2.5"),
        ({"lsh": "no"}, "lsh cannot be 'no'"),
        ({"memory": "small"}, "memory is 'small'; use one of resident, compact"),
        ({"target_recall": 98}, "target_recall is 98"),
    ],
)
def test_bad_settings_are_named(db, settings, message):
    with pytest.raises(InvalidArgumentError, match=message):
        db.create_collection(**{"name": "a", "dimension": 4, "metric": "l2", **settings})
    assert db.list_collections() == []
