"""What a suite found, and its place in docs/benchmarks.md."""

import statistics
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from bench.machine import processor


@dataclass(frozen=True)
class Check:
    target: str
    measured: str
    met: bool

    def __str__(self) -> str:
        return f"{'PASS' if self.met else 'FAIL'}  {self.target}: {self.measured}"


@dataclass
class Report:
    tables: list[str] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    # The versions of the peers and libraries that this suite alone uses.
    versions: list[str] = field(default_factory=list)
    # The text of the pictures that the tables refer to, by their names beside the page.
    pictures: dict[str, str] = field(default_factory=dict)

    def add_table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        """Adds a Markdown table, padded to be readable on a terminal too."""
        body = list(rows)
        widths = [max(3, *map(len, column)) for column in zip(header, *body, strict=True)]
        textual = [not any(row[i][:1].isdigit() for row in body) for i in range(len(header))]
        rule = ["-" * (w - 1) + ("-" if t else ":") for w, t in zip(widths, textual, strict=True)]
        lines = (
            " | ".join(
                cell.ljust(width) if left else cell.rjust(width)
                for cell, width, left in zip(row, widths, textual, strict=True)
            )
            for row in (header, rule, *body)
        )
        self.tables.append("\n".join(f"| {line} |" for line in lines))

    def check(self, target: str, measured: str, met: bool) -> None:
        self.checks.append(Check(target, measured, met))

    def at_least(self, what: str, bound: float, values: Mapping[str, float]) -> None:
        """Checks every one of the labelled values."""
        self._bound(f"{what} is at least {bound:g}", values, lambda value: value - bound)

    def at_most(self, what: str, bound: float, values: Mapping[str, float]) -> None:
        self._bound(f"{what} is at most {bound:g}", values, lambda value: bound - value)

    def mean_at_least(self, what: str, bound: float, ratios: Collection[float]) -> None:
        """Checks the geometric mean of the ratios, if there are any."""
        if ratios:
            mean = statistics.geometric_mean(ratios) if all(ratios) else 0
            self.check(f"{what} is at least {bound:g}x", f"{mean:.2f}x", mean >= bound)

    def _bound(
        self, target: str, values: Mapping[str, float], margin: Callable[[float], float]
    ) -> None:
        """Names the values that miss the target, or else the closest."""
        missed = [label for label, value in values.items() if not margin(value) >= 0]
        shown = missed or [min(values, key=lambda label: margin(values[label]))]
        measured = "; ".join(f"{values[label]:.4g} ({label})" for label in shown)
        self.check(target, measured, not missed)

    def markdown(self, versions: Sequence[str]) -> str:
        missed = [f"- {check.target}: {check.measured}" for check in self.checks if not check.met]
        verdict = ["Targets missed:", "\n".join(missed)] if missed else ["Every target is met."]
        software = ", ".join(dict.fromkeys([*versions, *self.versions]))
        machine = f"Measured on {processor()}, with {software}."
        return "\n\n".join([*self.tables, machine, *verdict])


def replace_section(page: str, suite: str, markdown: str) -> str:
    """The page with new text between the suite's markers."""
    begin, end = f"<!-- begin {suite} -->", f"<!-- end {suite} -->"
    return f"{page[: page.index(begin)]}{begin}\n\n{markdown}\n\n{page[page.index(end) :]}"
