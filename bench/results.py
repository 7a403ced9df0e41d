"""Results by data set, kept in the cache so that a page can be measured in several runs."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from bench import datasets
from bench.datasets import Dataset
from bench.settings import LARGE_ROWS, Settings, progress

# What JSON can hold.
type Result = dict[str, Any]
type Results = list[tuple[Dataset, Result]]


def chosen(settings: Settings) -> Iterator[Dataset]:
    for name in settings.datasets:
        data = datasets.load(name, settings.rows)
        progress(data.title)
        yield data


def is_large(data: Dataset, settings: Settings) -> bool:
    """In a run on part of the rows, every data set stands in for a large one."""
    return settings.rows is not None or data.rows >= LARGE_ROWS


def collect(
    suite: str, settings: Settings, measure: Callable[[Dataset, Settings], Result | None]
) -> Results:
    """Measures the chosen data sets; `measure` returns None for one that the suite leaves out.

    A run that writes the page keeps its results, and adds the kept ones of the other data sets.
    """
    results = {data.name: measure(data, settings) for data in chosen(settings)}
    if settings.write:
        results = dict.fromkeys(datasets.TITLES) | results
        for name, result in results.items():
            file = datasets.folder_of(name, settings.rows) / f"{suite}.json"
            if result:
                file.write_text(json.dumps(result))
            elif file.exists():
                results[name] = json.loads(file.read_text())
    return [(datasets.load(name, settings.rows), r) for name, r in results.items() if r]


@contextmanager
def noting_failure(failures: dict[str, str], title: str) -> Iterator[None]:
    """A contender that will not run is reported, and the others go on."""
    try:
        yield
    except Exception as error:
        failures[title] = " ".join(str(error).split()) or type(error).__name__
        progress(f"  {title} will not run: {failures[title]}")


def failure_notes(results: Results) -> list[str]:
    return [
        f"{title} will not run on {data.title}: `{reason.replace('`', '')}`"
        for data, result in results
        for title, reason in result["failures"].items()
    ]
