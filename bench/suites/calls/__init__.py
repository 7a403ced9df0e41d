"""Every call and command through each interface, beside its floor."""

import itertools
import json
from collections.abc import Iterable, Sequence

from bench.report import Report
from bench.serving import python_versions
from bench.settings import Settings, progress
from bench.suites.calls import catalog, copies, measures, reads, writes
from bench.suites.calls.floors import Floors
from bench.suites.calls.lifetime import WORKS
from bench.suites.calls.points import TEXT_BYTES, Points, calibrate
from bench.suites.calls.site import Site
from bench.suites.calls.table import Column, add_table, cell
from bench.suites.calls.turns import INTERFACES, time_call

PAGE = "docs/timings.md"

SIZES = ["1000", "100000", "1000000"]
SERVER = "Server"
# Writes come last, so that all the others see the same points.
CALLS = [*catalog.CALLS, *reads.CALLS, *measures.CALLS, *copies.CALLS, *writes.CALLS]
EMPTY_CALL = CALLS[0]
# Every floor rests on the empty call, so it is the best of several medians.
EMPTY_ROUNDS = 3
NAMES = [*(call.name for call in CALLS), *(work.name for work in WORKS)]
# The services and commands that have no row, and why.
TIMED_ELSEWHERE = dict.fromkeys(["ClusterService", "cluster"], "the cluster suite times it")


def chosen(only: Sequence[str], choices: Iterable[str]) -> list[str]:
    """Those that --only names, or all if it names none of their kind."""
    return [choice for choice in choices if choice in only] or list(choices)


def cases(only: Sequence[str]) -> list[Points]:
    words = [*SIZES, *TEXT_BYTES, *INTERFACES, *NAMES]
    if unknown := [word for word in only if word not in words]:
        raise SystemExit(f"--only has {unknown[0]!r}: choose from {', '.join(words)}")
    pairs = itertools.product(chosen(only, SIZES), chosen(only, TEXT_BYTES))
    return [Points(int(size), payload) for size, payload in pairs]


def prepare(settings: Settings) -> None:
    for points in cases(settings.only):
        points.prepare(settings.bin_dir, settings.reuse)


def measure(site: Site, floors: Floors, only: Sequence[str]) -> Column:
    column: Column = {}

    def wanted(name: str, meets_payloads: bool) -> bool:
        return name in chosen(only, NAMES) and (meets_payloads or site.points.payload == "small")

    def note(table: str, title: str, seconds: float, floor: float) -> None:
        column.setdefault(table, {})[title] = (seconds, floor)
        progress(f"  {title} ({table}): {cell(seconds, floor)}")

    calibrate(site.client, site.points.queries)
    site.settle()
    empty = {}
    for interface in INTERFACES:
        rounds = (
            time_call(site, EMPTY_CALL, interface, itertools.count()) for _ in range(EMPTY_ROUNDS)
        )
        seconds = empty[interface] = min(timing[0] for timing in rounds if timing)
        note(INTERFACES[interface], EMPTY_CALL.title, seconds, seconds)
    for call in (call for call in CALLS[1:] if wanted(call.name, call.meets_payloads)):
        work_seconds, turns = call.work(floors), itertools.count()
        for interface in chosen(only, INTERFACES):
            if timing := time_call(site, call, interface, turns):
                seconds, client = timing
                note(INTERFACES[interface], call.title, seconds, empty[client] + work_seconds)
    for work in (work for work in WORKS if wanted(work.name, work.meets_payloads)):
        pairs = work.measure(site, floors, empty["grpc"])
        for title, pair in zip(work.titles, pairs, strict=True):
            note(SERVER, title, *pair)
    return column


def with_earlier(points: Points, column: Column) -> Column:
    """Adds the cells of earlier runs that wrote the page, and keeps the new ones for later runs."""
    file = points.folder.with_suffix(".json")
    kept: Column = json.loads(file.read_text()) if file.exists() else {}
    for table, rows in column.items():
        kept[table] = kept.get(table, {}) | rows
    file.write_text(json.dumps(kept))
    return kept


def run(settings: Settings) -> Report:
    prepare(settings)
    columns = {}
    for points in cases(settings.only):
        progress(str(points))
        with (
            Site.open(points, settings.bin_dir) as site,
            Floors.open(points, settings.bin_dir, site.server.address) as floors,
        ):
            columns[points] = measure(site, floors, settings.only)
    if settings.write:
        columns = {points: with_earlier(points, columns.get(points, {})) for points in cases([])}

    report = Report(versions=python_versions())
    for name in INTERFACES.values():
        add_table(report, name, [call.title for call in CALLS], columns)
    add_table(report, SERVER, [title for work in WORKS for title in work.titles], columns)
    return report
