"""Runs benchmark suites and checks their targets.

A run on all the data, with every peer and a new Sixhop index, rewrites the suites' tables in docs/.
Any other run only prints, unless --write is given. The exit status is 1 if a target is missed.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from bench import datasets
from bench.driver import Driver
from bench.libraries import PEERS
from bench.servers import SERVERS
from bench.settings import Settings, progress
from bench.suites import MODULES, Suite
from tests.e2e.server import RELEASE_BIN_DIR

ALL_PEERS = [*PEERS, *SERVERS]
# Smaller collections have no graph by default.
MIN_ROWS = 10_000

QUICK_SUITES = ["engine", "exact", "build", "serving"]
# The others take minutes to make.
QUICK_DATASETS = ["fashion", "text"]
QUICK_ROWS = 20_000


def data_set(name: str) -> str:
    if name not in datasets.TITLES and not Path(name).is_file():
        choices = ", ".join(datasets.TITLES)
        raise argparse.ArgumentTypeError(f"{name!r} is neither a file nor one of {choices}")
    return name


def parse_arguments() -> tuple[list[str], Settings]:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(MODULES)} (default: all)")
    add("--quick", action="store_true", help="compare with the peers on small data, in 5 minutes")
    add("--rows", type=int, help="use only the first ROWS vectors of each data set")
    add(
        "--datasets",
        nargs="*",
        type=data_set,
        metavar="NAME",
        help=f"{', '.join(datasets.TITLES)}, or an ann-benchmarks HDF5 file",
    )
    add("--peers", nargs="*", choices=ALL_PEERS, default=ALL_PEERS, help="no name: Sixhop alone")
    add(
        "--only",
        nargs="+",
        default=[],
        metavar="WORD",
        help="the sizes, payloads, interfaces and calls of the calls suite (docs/timings.md)",
    )
    add("--write", action="store_true", help="rewrite the tables in docs/ after a partial run too")
    add("--prepare", action="store_true", help="only build and sweep indexes, and time nothing")
    add("--reuse", action="store_true", help="search the Sixhop indexes of the last run")
    add("--rebuild-peers", action="store_true", help="build and time the peers' indexes again")
    add("--perf", type=Path, metavar="FILE", help="record the engine suite's searches with perf")
    add("--bin-dir", type=Path, default=RELEASE_BIN_DIR, help="run the programs in this folder")
    options = vars(parser.parse_args())
    quick = options.pop("quick")
    suites = options.pop("suites") or (QUICK_SUITES if quick else list(MODULES))
    if unknown := [suite for suite in suites if suite not in MODULES]:
        parser.error(f"no suite {unknown[0]!r}: choose from {', '.join(MODULES)}")
    if options["datasets"] is None:
        options["datasets"] = QUICK_DATASETS if quick else list(datasets.TITLES)
    if options["rows"] is None and quick:
        options["rows"] = QUICK_ROWS
    if options["rows"] is not None and options["rows"] < MIN_ROWS:
        parser.error(f"--rows must be at least {MIN_ROWS}")
    settings = Settings(**options)
    return suites, replace(settings, write=settings.write or is_full(settings))


def is_full(settings: Settings) -> bool:
    return (
        set(settings.datasets) == set(datasets.TITLES)
        and set(settings.peers) == set(ALL_PEERS)
        and not (settings.rows or settings.reuse or settings.perf or settings.only)
    )


def main() -> int:
    names, settings = parse_arguments()
    if settings.prepare:
        for name in names:
            Suite(name).prepare(settings)
        return 0
    with Driver(settings.bin_dir) as driver:
        versions = driver.call("versions")
    checks = []
    for name in names:
        progress(f"Running {name}")
        report = Suite(name).run(settings)
        print(f"\n## {name}", *report.tables, "", sep="\n\n", end="")
        print(*report.checks, "", sep="\n", flush=True)
        checks += report.checks
        if settings.write:
            Suite(name).write(report, versions)
    print(f"{sum(check.met for check in checks)} of {len(checks)} targets met")
    return 0 if all(check.met for check in checks) else 1


if __name__ == "__main__":
    sys.exit(main())
