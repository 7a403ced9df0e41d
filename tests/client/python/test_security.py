"""API keys and TLS, through both clients and both frameworks."""

import io
import traceback
from dataclasses import replace

import pytest
from haystack import Document, Pipeline
from haystack.utils import Secret
from langchain_core.embeddings import DeterministicFakeEmbedding
from pydantic import SecretStr

from sixhop import Client, InvalidArgumentError, Tls, UnauthenticatedError, UnavailableError
from sixhop.haystack import SixhopDocumentStore, SixhopEmbeddingRetriever
from sixhop.langchain import SixhopVectorStore
from tests.e2e.certificates import make_certificate

KEY = "a-key-for-this-test-0123456789"


@pytest.fixture
def authority(tmp_path):
    return make_certificate(tmp_path, "authority")


@pytest.fixture
def tls(tmp_path, authority):
    client = make_certificate(tmp_path, "client", authority)
    return Tls(ca_cert=authority.cert, client_cert=client.cert, client_key=client.key)


@pytest.fixture
def address(start_server, tmp_path, authority):
    """A server that asks for the key and for a client's certificate."""
    flags = make_certificate(tmp_path, "server", authority).server_flags()
    return start_server("--api-key", KEY, "--tls-client-ca", authority.cert, *flags).address


def test_every_kind_of_call_carries_the_credentials(through_each_client, address, tls):
    def run(action):
        return through_each_client(action, address, api_key=KEY, tls=tls)

    backup = io.BytesIO()
    run(lambda db: db.create_collection("docs", 2, "l2"))
    run(lambda db: db.collection("docs").backup(backup))
    run(lambda db: db.restore("copy", io.BytesIO(backup.getvalue())))
    assert [info.name for info in run(lambda db: db.list_collections())] == ["copy", "docs"]


def test_wrong_credentials_are_explained(through_each_client, address, authority, tls):
    def attempt(api_key=KEY, **settings):
        through_each_client(
            lambda db: db.list_collections(), address, api_key=api_key, retries=0, **settings
        )

    attempt(tls=replace(tls, server_name="localhost"))
    for key in (None, KEY + "x"):
        with pytest.raises(UnauthenticatedError) as caught:
            attempt(key, tls=tls)
        assert KEY not in "".join(traceback.format_exception(caught.value))
    for wrong, message in [
        (False, "needs TLS"),
        (True, "give the authority"),
        (replace(tls, server_name="elsewhere"), "(?i)hostname|peer name"),
        (Tls(ca_cert=tls.ca_cert), "client certificate"),
        (replace(tls, client_key=authority.key), "belongs to"),
    ]:
        with pytest.raises(UnavailableError, match=message):
            attempt(tls=wrong)


def test_settings_that_cannot_work_are_refused_at_once(authority, tls):
    for settings, message in [
        ({"api_key": KEY + " "}, "character 31 of api_key"),
        ({"api_key": KEY.encode()}, "of type bytes"),
        ({"api_key": KEY * 200}, "at most 4096"),
        ({"tls": "ca.pem"}, "use True or a sixhop.Tls"),
        ({"tls": Tls(ca_cert="missing.pem")}, "cannot read missing.pem"),
        ({"tls": Tls(ca_cert=authority.key)}, "holds no certificate"),
        ({"tls": replace(tls, client_key=None)}, "needs both"),
        ({"tls": replace(tls, client_key=tls.client_key.read_text())}, "pass the path"),
    ]:
        with pytest.raises(InvalidArgumentError, match=message) as caught:
            Client(**settings)
        assert KEY not in str(caught.value) and "BEGIN" not in str(caught.value)


async def test_langchain(address, tls):
    embedding = DeterministicFakeEmbedding(size=4)
    store = SixhopVectorStore(embedding, address=address, api_key=SecretStr(KEY), tls=tls)
    store.add_texts(["tides"])
    retriever = store.as_retriever()
    assert [document.page_content for document in await retriever.ainvoke("sea")] == ["tides"]
    assert KEY not in f"{retriever!r} {retriever.to_json()} {vars(store)}"
    await store.aclose()


def test_a_saved_haystack_pipeline_connects_again(address, tls, monkeypatch):
    monkeypatch.setenv("STORE_KEY", KEY)
    key = Secret.from_env_var("STORE_KEY")
    store = SixhopDocumentStore(dimension=2, address=address, api_key=key, tls=tls)
    store.write_documents([Document("a", embedding=[1, 0])])
    pipeline = Pipeline()
    pipeline.add_component("retriever", SixhopEmbeddingRetriever(store))
    text = pipeline.dumps()
    assert KEY not in text and "BEGIN" not in text
    loaded = Pipeline.loads(text, allowed_modules=["sixhop.haystack"])
    assert loaded.run({"query_embedding": [1, 0]})["retriever"]["documents"][0].id == "a"
