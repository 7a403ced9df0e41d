import datetime

import grpc
import pytest
from haystack import Document, Pipeline
from haystack.components.writers import DocumentWriter
from haystack.dataclasses import ByteStream, SparseEmbedding
from haystack.document_stores.errors import DuplicateDocumentError
from haystack.document_stores.types import DuplicatePolicy
from haystack.errors import FilterError
from haystack.utils import Secret
from haystack.utils.filters import document_matches_filter

from sixhop import InvalidArgumentError
from sixhop.haystack import SixhopDocumentStore, SixhopEmbeddingRetriever
from sixhop.v1.collection_pb2 import CreateRequest
from sixhop.v1.point_pb2 import UpsertRequest

DOCUMENTS = [
    Document("a", "east", embedding=[2, 0], meta={"n": 1, "at": "2024-01-01T23:00:00-05:00"}),
    Document("b", "north", embedding=[0, 1], meta={"n": 2.5, "at": "2024-01-02T01:00:00Z"}),
    Document("c", "west", embedding=[-1, 0], meta={"n": None, "in": {"at": "2024-01-02"}}),
    Document("d", "nowhere", meta={"$odd\\": {"$id": 1}}),
]


@pytest.fixture
def make_store(db, shared_server):
    return lambda **more: SixhopDocumentStore(dimension=2, address=shared_server.address, **more)


@pytest.fixture
def store(make_store):
    store = make_store()
    store.write_documents(DOCUMENTS)
    return store


def where(field, operator, value):
    return {"field": field, "operator": operator, "value": value}


def ids_of(documents):
    return "".join(document.id for document in documents)


def test_filters_agree_with_haystacks_own_evaluator(store):
    for filters in [
        where("meta.at", ">", "2024-01-02T02:00:00Z"),
        where("meta.at", "==", "2024-01-02T04:00:00Z"),
        where("meta.at", "<=", datetime.datetime(2024, 1, 2, 1, tzinfo=datetime.UTC)),
        where("meta.at", "not in", ["2024-01-02T02:00:00+01:00", None]),
        where("meta.in.at", ">=", "2024-01-02T00:00:00"),
        where("n", "<", 2),
        where("meta.$odd\\.$id", "==", 1),
        where("meta.n", "in", []),
        where("id", "!=", "b"),
        where("content", "in", ["east", "west"]),
        {"operator": "NOT", "conditions": [where("meta.n", ">", 1)]},
        {"operator": "AND", "conditions": []},
        {"operator": "OR", "conditions": []},
    ]:
        expected = [d for d in DOCUMENTS if document_matches_filter(filters, d)]
        assert store.filter_documents(filters) == expected, filters


def test_filters_that_cannot_be_answered_are_refused(store):
    for filters in [where("embedding", "==", None), where("meta.n", "==", [1]), where("n", "~", 1)]:
        with pytest.raises(FilterError):
            store.filter_documents(filters)
    with pytest.raises(InvalidArgumentError):
        store.delete_by_filter({})
    assert store.count_documents() == 4


def test_an_update_keeps_dates_in_step(store):
    store.update_by_filter(where("id", "==", "a"), {"at": "unknown"})
    store.update_by_filter(where("id", "==", "d"), {"at": "2030-01-01"})
    assert ids_of(store.filter_documents(where("meta.at", ">", "2000-01-01"))) == "bd"


def test_every_field_of_a_document_comes_back(make_store):
    document = Document(
        blob=ByteStream(b"\x00\xff", {"name": "x"}, "image/png"),
        meta={"content": "not the text", "dates": 1},
        sparse_embedding=SparseEmbedding([3], [0.5]),
    )
    store = make_store()
    store.write_documents([document])
    assert store.filter_documents() == [document]


def test_a_wrong_dimension_leaves_no_collection_behind(db, make_store):
    with pytest.raises(InvalidArgumentError, match="set dimension=3"):
        make_store().write_documents([Document("a"), Document("b", embedding=[1, 2, 3])])
    assert db.list_collections() == []


def test_an_id_repeated_in_one_write_follows_the_policy(make_store):
    store, twins = make_store(), [Document("x", "first"), Document("x", "last")]
    with pytest.raises(DuplicateDocumentError):
        store.write_documents(twins, DuplicatePolicy.FAIL)
    assert store.write_documents(twins, DuplicatePolicy.SKIP) == 1
    assert store.filter_documents() == twins[:1]
    assert store.write_documents(twins, "overwrite") == 2
    assert store.filter_documents() == twins[1:]


@pytest.mark.parametrize(
    ("metric", "scores"), [("cosine", [1, 0, -1]), ("dot", [2, 0, -1]), ("l2", [-1, -(2**0.5), -2])]
)
async def test_scores_are_larger_for_nearer_documents(make_store, metric, scores):
    retriever = SixhopEmbeddingRetriever(make_store())  # Not told the metric.
    assert retriever.run([1, 0]) == {"documents": []}
    make_store(metric=metric).write_documents(DOCUMENTS)
    found = retriever.run([1, 0])["documents"]
    assert [document.score for document in found] == pytest.approx(scores, abs=1e-6)
    assert (ids_of(found), found[0].embedding) == ("abc", None)
    assert (await retriever.run_async([1, 0]))["documents"] == found


@pytest.mark.parametrize(("policy", "expected"), [("replace", "ac"), ("merge", "c")])
def test_the_options_of_a_run(store, policy, expected):
    retriever = SixhopEmbeddingRetriever(store, where("id", "!=", "a"), 1, filter_policy=policy)
    assert ids_of(retriever.run([1, 0])["documents"]) == "b"
    found = retriever.run([1, 0], where("content", "!=", "north"), 5, True)["documents"]
    assert (ids_of(found), found[-1].embedding) == (expected, [-1, 0])


def test_a_saved_pipeline_runs_and_holds_no_key(make_store, monkeypatch):
    monkeypatch.setenv("STORE_KEY", "hunter2")
    store = make_store(api_key=Secret.from_env_var("STORE_KEY"))
    DocumentWriter(store).run(DOCUMENTS)
    pipeline = Pipeline()
    pipeline.add_component("retriever", SixhopEmbeddingRetriever(store, top_k=2))
    text = pipeline.dumps()
    assert "hunter2" not in text and "sixhop.haystack.SixhopDocumentStore" in text
    loaded = Pipeline.loads(text, allowed_modules=["sixhop.haystack"])
    assert ids_of(loaded.run({"query_embedding": [-1, 0]})["retriever"]["documents"]) == "cb"


def test_a_key_is_never_saved_or_shown(make_store):
    with pytest.raises(InvalidArgumentError, match="Secret") as caught:
        make_store(api_key="hunter2")
    store = make_store(api_key=Secret.from_token("hunter2"))
    with pytest.raises(ValueError, match="token") as refused:
        store.to_dict()
    assert "hunter2" not in f"{caught.value} {refused.value} {store} {vars(store)}"


def test_a_new_collection_gets_the_stores_layout(stub):
    stub.fail("Upsert", grpc.StatusCode.NOT_FOUND, times=1)
    created = []
    stub.handlers["Create"] = lambda _: created.append(CreateRequest.FromString(stub.request))
    saved = SixhopDocumentStore(dimension=2, shards=3, replicas=1, address=stub.address).to_dict()
    SixhopDocumentStore.from_dict(saved).write_documents(DOCUMENTS)
    assert [(request.options.shards, request.options.replicas) for request in created] == [(3, 1)]
    assert UpsertRequest.FromString(stub.request).atomic_per_shard
