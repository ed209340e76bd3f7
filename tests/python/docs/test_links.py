"""Checks that the manual's relative links and anchors resolve."""

import re

import pytest
from page_inputs import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]


def read_prose(page):
    """Returns the text of `page` without its fenced code blocks."""
    return re.sub(r"(?ms)^ *```.*?^ *```$", "", page.read_text())


def get_anchors(page):
    """Returns the anchors that GitHub generates for the headings of `page`."""
    headings = re.findall(r"(?m)^#+ (.*)", read_prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def find_broken_links(page):
    """Yields each relative link of `page` whose file or anchor does not exist."""
    for link in re.findall(r"\]\(([^)\s]+)\)", read_prose(page)):
        if "://" in link:
            continue
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in get_anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert list(find_broken_links(page)) == []


def test_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text()
    paths = [page.relative_to(ROOT) for page in ROOT.glob("docs/**/*.md")]
    assert [path for path in paths if f"]({path})" not in readme] == []


def test_missing_file_and_anchor_are_reported(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `title`\n[a](#the-title) [b](absent.md) [c](page.md#absent)\n")
    assert list(find_broken_links(page)) == ["absent.md", "page.md#absent"]
