"""One module for each suite, named after it. docs/benchmarks.md gives their methods and targets.

A module has `run(settings) -> Report`. Its tables go between the lines `<!-- begin NAME -->` and
`<!-- end NAME -->` of docs/benchmarks.md, or of the page that the module names in `PAGE`. It may
have `prepare(settings)`, which does ahead of time the work that needs no idle machine.
"""

import importlib
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.report import Report, replace_section
from bench.settings import Settings
from tests.e2e.server import ROOT

DEFAULT_PAGE = "docs/benchmarks.md"
# A trailing underscore lets a suite have the name of a Python keyword.
MODULES = {module.name.rstrip("_"): module.name for module in pkgutil.iter_modules(__path__)}


@dataclass(frozen=True)
class Suite:
    name: str

    def run(self, settings: Settings) -> Report:
        report: Report = importlib.import_module(self._module).run(settings)
        return report

    def prepare(self, settings: Settings) -> None:
        if prepare := getattr(importlib.import_module(self._module), "prepare", None):
            prepare(settings)

    def write(self, report: Report, versions: Sequence[str]) -> None:
        page: Path = ROOT / getattr(importlib.import_module(self._module), "PAGE", DEFAULT_PAGE)
        page.write_text(replace_section(page.read_text(), self.name, report.markdown(versions)))
        for name, text in report.pictures.items():
            page.with_name(name).write_text(text)

    @property
    def _module(self) -> str:
        return f"{__name__}.{MODULES[self.name]}"
