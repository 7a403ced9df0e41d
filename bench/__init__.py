"""Sixhop's benchmarks and demo. docs/benchmarks.md describes them."""
