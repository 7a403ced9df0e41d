"""Runs benchmark suites and checks their targets.

A run on the whole data, with every peer and a new Sixhop index, rewrites the suites' tables in
docs/. Any other run only prints, unless --write is given.
The exit status is 1 if a target is missed.
"""

import argparse
import sys
from pathlib import Path

from bench import datasets
from bench.driver import Driver
from bench.indexes import PEERS
from bench.settings import Settings, progress
from bench.suites import MODULES, Suite
from tests.e2e.server import RELEASE_BIN_DIR

# Smaller collections have no graph by default.
MIN_ROWS = 10_000


def parse_arguments() -> tuple[list[str], Settings]:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(MODULES)} (default: all)")
    add("--rows", type=int, help="use only the first ROWS vectors of each data set")
    add("--write", action="store_true", help="rewrite the tables in docs/ after a partial run too")
    add("--bin-dir", type=Path, default=RELEASE_BIN_DIR, help="run the programs in this folder")
    add = parser.add_argument_group("the engine suite").add_argument
    add("--datasets", nargs="+", choices=datasets.TITLES, default=list(datasets.TITLES))
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="no name: Sixhop alone")
    add("--reuse", action="store_true", help="search the Sixhop index of the last run")
    add("--rebuild-peers", action="store_true", help="build and time the peers' indexes again")
    add("--perf", type=Path, metavar="FILE", help="record Sixhop's timed searches with perf")
    options = vars(parser.parse_args())
    suites = options.pop("suites") or list(MODULES)
    if unknown := [suite for suite in suites if suite not in MODULES]:
        parser.error(f"no suite {unknown[0]!r}: choose from {', '.join(MODULES)}")
    if options["rows"] is not None and options["rows"] < MIN_ROWS:
        parser.error(f"--rows must be at least {MIN_ROWS}")
    return suites, Settings(**options)


def is_full(settings: Settings) -> bool:
    return (
        set(settings.datasets) == set(datasets.TITLES)
        and set(settings.peers) == set(PEERS)
        and not (settings.rows or settings.reuse or settings.perf)
    )


def main() -> int:
    suites, settings = parse_arguments()
    with Driver(settings.bin_dir) as driver:
        versions = driver.call("versions")
    checks = []
    for suite in suites:
        progress(f"Running {suite}")
        report = Suite(suite).run(settings)
        print(f"\n## {suite}", *report.tables, "", sep="\n\n", end="")
        print(*report.checks, "", sep="\n", flush=True)
        checks += report.checks
        if settings.write or is_full(settings):
            Suite(suite).write(report.markdown(versions))
    print(f"{sum(check.met for check in checks)} of {len(checks)} targets met")
    return 0 if all(check.met for check in checks) else 1


if __name__ == "__main__":
    sys.exit(main())
