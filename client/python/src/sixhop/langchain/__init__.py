"""Sixhop for LangChain. Needs the extra "langchain"."""

from sixhop.langchain._store import SixhopVectorStore

__all__ = ["SixhopVectorStore"]
