"""LangChain's own suite on a sharded collection. --cluster runs it on one shard."""

import pytest
from langchain_tests.integration_tests import VectorStoreIntegrationTests

from sixhop.langchain import SixhopVectorStore


class TestMakersSuite(VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, shared_cluster):
        addresses = ",".join(node.address for node in shared_cluster.nodes.values())
        yield SixhopVectorStore(self.get_embeddings(), address=addresses, shards=3, replicas=2)
        db = shared_cluster.client()
        for info in db.list_collections():
            assert info.shards == 3
            db.drop_collection(info.name)
