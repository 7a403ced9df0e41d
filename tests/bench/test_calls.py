"""The calls suite leaves out no RPC and no command."""

import importlib
import pkgutil
import re
import subprocess

import pytest

import sixhop.v1
from bench.report import Report
from bench.suites.calls import CALLS, NAMES, TIMED_ELSEWHERE, WORKS, cases
from bench.suites.calls.points import Points
from bench.suites.calls.table import add_table, cell


def rpcs():
    for module in pkgutil.iter_modules(sixhop.v1.__path__):
        file = importlib.import_module(f"sixhop.v1.{module.name}").DESCRIPTOR
        for service in file.services_by_name.values():
            yield from (f"{service.name}/{method.name}" for method in service.methods)


def commands(bin_dir, *parents):
    text = subprocess.check_output([bin_dir / "sixhop", *parents, "--help"], text=True)
    listed = text.partition("\nCommands:\n")[2].partition("\n\n")[0]
    if not (names := re.findall(r"^  (\w[\w-]*)", listed, re.MULTILINE)):
        yield " ".join(parents)
    for name in names:
        yield from commands(bin_dir, *parents, name)


def timed_here(names):
    return {name for name in names if re.split("[/ ]", name)[0] not in TIMED_ELSEWHERE}


def test_every_rpc_has_a_row_or_a_reason():
    assert {row.rpc for row in [*CALLS, *WORKS]} - {None, "Health/Check"} == timed_here(rpcs())


def test_every_command_has_a_row_or_a_reason(bin_dir):
    assert {row.command for row in [*CALLS, *WORKS]} - {None} == timed_here(commands(bin_dir))


def test_only_narrows_the_kinds_that_it_names():
    assert len(set(NAMES)) == len(NAMES)
    assert len(cases(["search"])) == 6
    assert cases(["1000", "grpc"]) == [Points(1000, "small"), Points(1000, "4KB")]
    with pytest.raises(SystemExit, match=r"'serch'.*search"):
        cases(["serch"])


def test_a_cell_gives_both_times_in_one_unit_and_marks_a_miss():
    assert cell(0.00123, 0.00051) == "1.2 / 0.51 ms"
    assert cell(301e-6, 100e-6) == "301 / 100 µs !"


def test_a_ratio_that_grows_with_the_points_misses_its_target():
    def verdicts(large_seconds):
        report = Report()
        seconds = {1000: 1.0, 10_000: large_seconds}
        columns = {Points(n, "small"): {"gRPC": {"Get": (s, 1.0)}} for n, s in seconds.items()}
        add_table(report, "gRPC", ["Get"], columns)
        return [check.met for check in report.checks]

    assert verdicts(1.5) == [True, True]
    assert verdicts(2.5) == [True, False]
    assert verdicts(3.5) == [False, False]
