"""Single searches for each server core under load, against hnswlib and other servers."""

import importlib
from contextlib import ExitStack, closing
from functools import partial
from types import ModuleType

from bench import contenders
from bench.datasets import Dataset
from bench.indexes import Build, build_once
from bench.indexes.sixhop import DEFAULT, SPARE_STEPS
from bench.libraries import PEERS
from bench.machine import CORES
from bench.report import Report
from bench.results import Result, chosen, collect, failure_notes, is_large, noting_failure
from bench.servers import SERVERS
from bench.servers.sixhop import Served
from bench.settings import Settings, progress
from bench.sweeps import HEADLINE, Contender, Sweep, cached_sweeps, measure, sweep
from bench.timing import seconds_of
from bench.truth import K

TITLES = {"hnswlib": "hnswlib in-process", **SERVERS}
MIN_SPEEDUPS = {"hnswlib": 2, "pgvector": 15, "chroma": 15}


def module_of(name: str) -> ModuleType:
    return importlib.import_module(f"bench.servers.{name}")


def prepare_server(name: str, data: Dataset, settings: Settings) -> dict[int, Sweep]:
    module, folder = module_of(name), data.folder / name

    def build() -> Build:
        progress(f"  Building {SERVERS[name]}")
        return Build(seconds_of(partial(module.build, data, folder)), CORES)

    def make() -> dict[int, Sweep]:
        progress(f"  Sweeping {SERVERS[name]}")
        with closing(module.Served(folder)) as index:
            return {K: sweep(index, data, HEADLINE)}

    build_once(folder, settings.rebuild_peers, build)
    return cached_sweeps(folder / "sweeps.json", module.version(), make)


def prepare(settings: Settings) -> None:
    for data in chosen(settings):
        for name in SERVERS:
            if name in settings.peers and is_large(data, settings):
                with noting_failure({}, SERVERS[name]):
                    prepare_server(name, data, settings)


def measure_one(data: Dataset, settings: Settings) -> Result | None:
    if not is_large(data, settings):
        return None
    failures: dict[str, str] = {}
    versions = [PEERS["hnswlib"].version]
    with ExitStack() as stack:
        loaded = contenders.load(["hnswlib"], data, settings, stack)
        for name in (name for name in SERVERS if name in settings.peers):
            with noting_failure(failures, SERVERS[name]):
                sweeps = prepare_server(name, data, settings)
                index = stack.enter_context(closing(module_of(name).Served(data.folder / name)))
                loaded[name] = Contender(index, sweeps)
                versions.append(module_of(name).version())
        sweeps = contenders.prepare(DEFAULT, data, settings)
        served = stack.enter_context(closing(Served(data, settings)))
        ours = Contender(served, sweeps, spare_steps=SPARE_STEPS)
        speeds = measure({DEFAULT: ours, **loaded}, data, [HEADLINE])
    at_goal = {name: each.at_goal.get(str(HEADLINE)) for name, each in speeds.items()}
    return {"speeds": at_goal, "failures": failures, "versions": versions}


def run(settings: Settings) -> Report:
    results = collect("serving", settings, measure_one)
    report = Report(versions=[version for _, result in results for version in result["versions"]])
    rows = []
    ratios: dict[str, list[float]] = {name: [] for name in TITLES}
    for data, result in results:
        speeds = result["speeds"]
        row = [data.label, f"{speeds[DEFAULT]:,.0f}" if speeds[DEFAULT] else "not reached"]
        for name in TITLES:
            if speeds.get(name):
                ratios[name].append((speeds[DEFAULT] or 0) / speeds[name])
                row.append(f"{speeds[name]:,.0f} ({ratios[name][-1]:.1f}x)")
            else:
                row.append("not reached" if name in speeds else "not run")
        rows.append(row)
    report.add_table(["Queries a core-second", "Sixhop over gRPC", *TITLES.values()], rows)
    report.tables += failure_notes(results)
    for name, title in TITLES.items():
        report.mean_at_least(f"Speed a core over {title}", MIN_SPEEDUPS[name], ratios[name])
    return report
