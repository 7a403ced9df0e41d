import numpy as np
import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_tests.integration_tests import VectorStoreIntegrationTests

from sixhop import InvalidArgumentError
from sixhop.langchain import SixhopVectorStore

DIRECTIONS = {"east": [1, 0], "eastish": [1, 0.01], "north": [0, 1], "west": [-1, 0]}


class TestMakersSuite(VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, db, shared_server):
        return SixhopVectorStore(self.get_embeddings(), address=shared_server.address)


class Compass(Embeddings):
    def embed_documents(self, texts):
        return [DIRECTIONS[text] for text in texts]

    def embed_query(self, text):
        return DIRECTIONS[text]


@pytest.fixture
def make_store(db, shared_server):
    def make(**settings):
        metadatas = [{"n": n, "source": {"page": n // 2}} for n in range(4)]
        return SixhopVectorStore.from_texts(
            list(DIRECTIONS), Compass(), metadatas, address=shared_server.address, **settings
        )

    return make


def texts(documents):
    return [document.page_content for document in documents]


async def test_filters_name_metadata(make_store):
    store = make_store()
    retriever = store.as_retriever(search_kwargs={"filter": {"source.page": 1}})
    assert texts(retriever.invoke("east")) == ["north", "west"]
    assert texts(await retriever.ainvoke("west")) == ["west", "north"]
    store.delete(filter={"n": {"$lt": 2}})
    await store.adelete(filter={"n": 2})
    assert texts(store.similarity_search("east")) == ["west"]


async def test_no_text_is_dropped(db, shared_server):
    store = SixhopVectorStore(Compass(), address=shared_server.address)
    with pytest.raises(InvalidArgumentError, match="4 documents but 1 ids"):
        store.add_texts(list(DIRECTIONS), ids=["a"])
    with pytest.raises(InvalidArgumentError, match="4 texts but 1 metadatas"):
        store.add_texts(list(DIRECTIONS), [{}])
    with pytest.raises(InvalidArgumentError, match="texts is 'east'"):
        store.add_texts("east")
    assert store.add_texts(iter(["east", "north"]), ids=np.arange(2)) == ["0", "1"]
    await store.aadd_texts(iter(["west"]))
    assert texts(store.similarity_search("east")) == ["east", "north", "west"]


def test_deleting_everything_must_be_asked_for(make_store):
    store = make_store()
    with pytest.raises(InvalidArgumentError, match="all=True"):
        store.delete()
    assert len(store.similarity_search("east")) == 4
    store.delete(all=True)
    assert store.similarity_search("east") == []


@pytest.mark.parametrize(
    ("metric", "distances", "relevances"),
    [
        ("cosine", [0, 1, 2], [1, 0.5, 0]),
        ("l2", [0, 2**0.5, 2], [1, 1 / (1 + 2**0.5), 1 / 3]),
        ("dot", [-1, 0, 1], [1 / (1 + np.exp(-1)), 0.5, 1 / (1 + np.e)]),
    ],
)
async def test_scores(make_store, shared_server, metric, distances, relevances):
    make_store(metric=metric)
    store = SixhopVectorStore(Compass(), address=shared_server.address)  # Not told the metric.
    options = {"query": "east", "filter": {"n": {"$ne": 1}}}
    for found, expected in [
        (store.similarity_search_with_score(**options), distances),
        (await store.asimilarity_search_with_score(**options), distances),
        (store.similarity_search_with_relevance_scores(**options), relevances),
        (await store.asimilarity_search_with_relevance_scores(**options), relevances),
    ]:
        assert [score for _, score in found] == pytest.approx(expected, abs=1e-6)


def test_score_threshold(make_store):
    found = make_store().search("east", "similarity_score_threshold", score_threshold=0.9)
    assert texts(found) == ["east", "eastish"]


async def test_mmr_passes_over_a_near_copy(make_store):
    store = make_store()
    options = {"k": 2, "lambda_mult": 0.1, "filter": {"n": {"$lt": 3}}}
    for found in [
        store.max_marginal_relevance_search("east", **options),
        await store.amax_marginal_relevance_search("east", **options),
        store.max_marginal_relevance_search_by_vector([1, 0], **options),
        await store.amax_marginal_relevance_search_by_vector([1, 0], **options),
    ]:
        assert texts(found) == ["east", "north"]
    assert store.max_marginal_relevance_search("east", filter={"n": 9}) == []


def test_it_reads_a_collection_that_it_did_not_write(db, shared_server):
    db.create_collection("notes", 2, "l2").upsert(["a"], [[1, 0]], [{"text": "hi", "year": 2024}])
    store = SixhopVectorStore(Compass(), "notes", content_key="text", address=shared_server.address)
    assert store.similarity_search("east") == [Document("hi", id="a", metadata={"year": 2024})]
    with pytest.raises(InvalidArgumentError, match="another content_key"):
        store.add_texts(["east"], [{"text": "clash"}])
    with pytest.raises(InvalidArgumentError, match=r"set content_key to one of \['text', 'year'\]"):
        SixhopVectorStore(Compass(), "notes", address=shared_server.address).get_by_ids(["a"])
