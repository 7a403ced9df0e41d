"""Haystack's own tests of a document store."""

from dataclasses import replace

import numpy as np
import pytest
from haystack import Document
from haystack.document_stores.errors import DuplicateDocumentError
from haystack.testing import document_store as suite
from haystack.testing import document_store_async as async_suite

from sixhop.haystack import SixhopDocumentStore


class Store:
    @pytest.fixture
    def document_store(self, db, shared_server):
        return SixhopDocumentStore(address=shared_server.address)

    @staticmethod
    def assert_documents_are_equal(received, expected):
        """Haystack's hook: Sixhop returns documents in order of id, with float32 embeddings."""
        rounded = [
            replace(document, embedding=np.float32(document.embedding).tolist())
            if document.embedding
            else document
            for document in expected
        ]
        assert received == sorted(rounded, key=lambda document: document.id)


class TestBlocking(
    Store,
    suite.DocumentStoreBaseExtendedTests,
    suite.CountDocumentsByFilterTest,
    suite.CountUniqueMetadataByFilterTest,
    suite.GetMetadataFieldsInfoTest,
    suite.GetMetadataFieldMinMaxTest,
    suite.GetMetadataFieldUniqueValuesTest,
):
    def test_write_documents(self, document_store):
        """The suite leaves the default policy to each store."""
        assert document_store.write_documents([Document(id="1")]) == 1
        with pytest.raises(DuplicateDocumentError):
            document_store.write_documents([Document(id="1")])


class TestAsync(
    Store,
    async_suite.FilterDocumentsAsyncTest,
    async_suite.CountDocumentsAsyncTest,
    async_suite.CountDocumentsByFilterAsyncTest,
    async_suite.CountUniqueMetadataByFilterAsyncTest,
    async_suite.DeleteAllAsyncTest,
    async_suite.DeleteByFilterAsyncTest,
    async_suite.DeleteDocumentsAsyncTest,
    async_suite.GetMetadataFieldsInfoAsyncTest,
    async_suite.GetMetadataFieldMinMaxAsyncTest,
    async_suite.GetMetadataFieldUniqueValuesAsyncTest,
    async_suite.UpdateByFilterAsyncTest,
    async_suite.WriteDocumentsAsyncTest,
):
    async def test_write_documents_async(self, document_store):
        """The suite leaves the default policy to each store."""
        assert await document_store.write_documents_async([Document(id="1")]) == 1
        with pytest.raises(DuplicateDocumentError):
            await document_store.write_documents_async([Document(id="1")])
