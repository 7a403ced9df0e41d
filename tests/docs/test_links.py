import re

import pytest

from tests.docs.pages import PAGES, prose
from tests.e2e.server import ROOT


def links(page):
    """The files and anchors in the project that a page points to."""
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        name, _, anchor = target.partition("#")
        yield ((ROOT / page).parent / name).resolve() if name else ROOT / page, anchor


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path), path


def test_the_readme_lists_every_page():
    assert {ROOT / page for page in PAGES[1:]} <= {path for path, _ in links("README.md")}
