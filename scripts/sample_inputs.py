"""The distinct titles and places in the recorded responses, whichever vendor wrote them.

It does not use the sources, so that the measured inputs stay the same when a source changes.
"""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from selectolax.lexbor import LexborHTMLParser

SAMPLES = Path(os.environ.get("SAMPLES", ""))

# Paths into JSON, with `*` for a list's items.
TITLE = re.compile(
    r"(jobs|jobPostings|offers|items|data|opportunities|requisitionList)\.\*\.[tT]itle$"
    r"|(jobOpeningName|[jJ]obTitle|position_name)$|^(\*|content\.\*|data\.positions\.\*)\.name$"
    r"|^\*\.(text|title)$"
)
PLACE = re.compile(
    r"(\.location|location\.name|locations\.\*(\.name)?|Locations\.\*|formattedAddress|fullLocation"
    r"|location_display|PrimaryLocation|workLocation\.label|locationsText|LocationName"
    r"|Locations\.\*\.(LocalizedName|DisplayName)|facets\.\*\.values\.\*\.values\.\*\.descriptor)$"
)
ADDRESS_KEYS = (
    ("city", "City", "cityName", "addressLocality"),
    ("state", "State", "region", "addressRegion"),
    ("country", "Country", "countryName", "addressCountry"),
)
MARKUP = {
    "successfactors/search.html": ("a.jobTitle-link", "span.jobLocation"),
    "icims/search*.html": (".title h3, .title h2", ".header.left span:not(.sr-only)"),
    "jazzhr/jobs-table.html": ("a.job_title_link", "tr[class$=_row] td:nth-child(2)"),
    "jazzhr/careers-page-2019.html": (".list-group-item h4 a", ".list-group-item li:first-child"),
    "personio/*.xml": ("position > name", "office"),
    "homerun/feed.xml": ("entry > title", "location name"),
}


def titles_and_places() -> tuple[list[str], list[str]]:
    found: dict[str, set[str]] = {"title": set(), "place": set()}
    for kind, text in (*_in_json(), *_in_markup()):
        found[kind].add(" ".join(text.split()))
    return sorted(found["title"] - {""}), sorted(found["place"] - {""})


def descriptions() -> list[str]:
    return sorted(
        {
            value
            for document in _documents()
            for path, value in _walk(document, "")
            if isinstance(value, str)
            and len(value) > 1000
            and re.search(r"(description(Html)?|jobDescription|content(_html)?)$", path)
        }
    )


def _documents() -> Iterator[Any]:
    for path in sorted(SAMPLES.glob("*/*.json")):
        yield json.loads(path.read_bytes())
    for path in sorted(SAMPLES.glob("paylocity/board-*.html")):
        script = path.read_text(encoding="utf-8").partition("pageData = ")[2]
        yield json.JSONDecoder().raw_decode(script)[0]


def _walk(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    yield path.lstrip("."), value
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else (("*", item) for item in value)
        for key, item in items:
            yield from _walk(item, f"{path}.{key}")


def _in_json() -> Iterator[tuple[str, str]]:
    for document in _documents():
        for path, value in _walk(document, ""):
            if isinstance(value, str) and TITLE.search(path):
                yield "title", value
            elif isinstance(value, str) and PLACE.search(path):
                yield "place", value
            elif isinstance(value, dict) and (address := _address(value)):
                yield "place", address


def _address(fields: dict[str, Any]) -> str | None:
    """The address fields joined into one line, which is the harder input for the parser."""
    values = [next((fields[key] for key in keys if fields.get(key)), "") for keys in ADDRESS_KEYS]
    names = [value.get("Name") if isinstance(value, dict) else value for value in values]
    return ", ".join(filter(None, names)) if names[0] else None


def _in_markup() -> Iterator[tuple[str, str]]:
    for pattern, selectors in MARKUP.items():
        for path in sorted(SAMPLES.glob(pattern)):
            page = LexborHTMLParser(path.read_text(encoding="utf-8"))
            for kind, selector in zip(("title", "place"), selectors, strict=True):
                yield from ((kind, node.text()) for node in page.css(selector))


def further_titles() -> list[str]:
    """The titles of the recorded pages, and those that Workday spells out in its job URLs."""
    cases = (SAMPLES / "real-pages/cases.jsonl").read_text(encoding="utf-8").splitlines()
    of_pages = (json.loads(case).get("title") for case in cases)
    urls = (SAMPLES / "job-urls/urls.csv").read_text(encoding="utf-8")
    slugs = re.findall(r"myworkdayjobs\.com/[^,\s]*/job/[^,\s]*/([^/_,\s]+)_", urls)
    in_urls = (re.sub("-{2,}", " \0 ", each).replace("-", " ").replace("\0", "-") for each in slugs)
    return sorted({each.strip(" -") for each in (*of_pages, *in_urls) if each})
