"""The README, the pages of docs/, and their blocks of code."""

import re
import textwrap
from dataclasses import dataclass

from tests.e2e.server import ROOT

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
FENCED = re.compile(
    r"^(?: *<!-- (?P<mark>(?:not run:|run by) .+?) -->\n)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<code>(?s:.*?))^(?P=indent)```$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Block:
    language: str
    code: str
    # From a comment on the line above the fence: "not run: REASON" or "run by FILE".
    mark: str | None


def blocks(page):
    text = (ROOT / page).read_text()
    return [
        Block(match["language"], textwrap.dedent(match["code"]), match["mark"])
        for match in FENCED.finditer(text)
    ]


def code(page, language, containing=""):
    """The page's one block of this language that contains the text."""
    (found,) = (b.code for b in blocks(page) if b.language == language and containing in b.code)
    return found


def prose(page):
    return FENCED.sub("", (ROOT / page).read_text())
