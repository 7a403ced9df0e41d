"""Sixhop for Haystack. Needs the extra "haystack"."""

from sixhop.haystack._retriever import SixhopEmbeddingRetriever
from sixhop.haystack._store import SixhopDocumentStore

__all__ = ["SixhopDocumentStore", "SixhopEmbeddingRetriever"]
