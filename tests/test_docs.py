"""The README and the docs have no broken links, and describe every command and setting."""

import dataclasses
import re
from functools import cache

from markdown_it import MarkdownIt

from stillopen.settings import Settings
from stillopen.sources.registry import SOURCES
from tests.release.surface import commands
from tests.support.samples import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
REFERENCE = ROOT / "docs" / "commands.md"


@cache
def rendered(page):
    return MarkdownIt().enable("table").render(page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"<h\d>(.*?)</h\d>", rendered(page))
    return {re.sub(r"<.*?>|&\w+;|[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def links(page):
    """Each relative link or image, as the file that it leads to and its anchor."""
    for link in re.findall(r'<(?:a href|img src)="([^":]+)"', rendered(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def broken_links(page):
    return [
        (target.name, anchor)
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


def code_in(page):
    return re.findall(r"<code>(.*?)</code>", rendered(page))


def test_a_missing_file_image_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `why` command\n\n```sh\n# comment\n```\n\n"
        "[fine](#the-why-command) [fine](https://acme.example/) [a](#comment) [b](other.md)\n\n"
        '<img src="lost.png">\n'
    )

    assert broken_links(page) == [("page.md", "comment"), ("other.md", ""), ("lost.png", "")]


def test_every_relative_link_and_anchor_resolves():
    broken = {str(page.relative_to(ROOT)): broken_links(page) for page in PAGES}

    assert {name: found for name, found in broken.items() if found} == {}


def test_the_readme_links_to_every_page():
    readme, *docs = PAGES

    assert set(docs) - {target for target, _ in links(readme)} == set()


def test_every_command_is_documented():
    names = [" ".join(subject.split()[2:]) for subject in commands()]
    usages = [f"{code} " for code in code_in(REFERENCE)]

    assert "keys create" in names
    assert [n for n in names if n and not any(u.startswith(f"{n} ") for u in usages)] == []


def test_every_setting_is_documented():
    settings = {field.name for field in dataclasses.fields(Settings)}

    assert settings - set(code_in(REFERENCE)) == set()


def test_every_source_path_in_the_docs_exists():
    package = ROOT / "src" / "stillopen"
    named = {
        path
        for page in (ROOT / "docs").rglob("*.md")
        for path in re.findall(r"`([a-z_]+/[a-z_/]*(?:\.py)?)`", page.read_text(encoding="utf-8"))
        if path.endswith((".py", "/"))
    }
    assert "model/closing.py" in named
    assert [
        path for path in named if not any((top / path).exists() for top in (package, ROOT))
    ] == []


def test_the_docs_count_every_source_and_say_what_each_was_tested_on():
    page = (ROOT / "docs" / "sources.md").read_text(encoding="utf-8")
    table = page.partition("| Tested on recordings |\n")[2].partition("\n\n")[0].splitlines()[1:]

    assert len([row for row in table if row.split("|")[5].strip()]) == len(SOURCES)
    assert f"[{len(SOURCES)} ATS vendors]" in (ROOT / "README.md").read_text(encoding="utf-8")
