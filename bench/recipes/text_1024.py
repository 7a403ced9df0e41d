"""The text set with 1,024 dimensions."""

from bench.recipes import Rows, text


def make() -> tuple[Rows, Rows]:
    return text.make(dimension=1024)
