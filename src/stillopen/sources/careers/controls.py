"""Whether a page shows that an employer's site is working. It does no I/O.

In an outage something often still answers 200: a server's default page, a note that the site is
moving, a Wi-Fi portal. So a page is a control only if we recognise it. It must look like what its
address showed before or, with no such history, introduce the employer.
"""

import re

import msgspec
from yarl import URL

from stillopen.model.boards import Board
from stillopen.model.urls import join_url, page_id, short_hash, valid_urls
from stillopen.parsing.html.document import Document
from stillopen.parsing.html.visibility import Zone
from stillopen.parsing.text import fold
from stillopen.sources.careers.ownership import Names, main_heading
from stillopen.sources.careers.scope import Scope, speaks_of_jobs
from stillopen.verdicts.lists import is_careers_page
from stillopen.verdicts.titles import is_role
from stillopen.verdicts.vocabulary import NO_OPENINGS, STAND_IN

# A page's first and last lines are its header and footer, which outlast any change of jobs.
_LINES_AT_EACH_END = 25
_LEAST_SHARED = 0.5
_OPENING_LINES = 3
_EMPTY_LIST = "main :is(ul, ol, tbody):not(:has(*))"
_NUMBER = re.compile(r"\d+")


class Look(msgspec.Struct, array_like=True, frozen=True):
    """What a page looks like, as short hashes."""

    address: str
    """Where it was found, after any redirects."""
    headings: frozenset[str]
    """Its title and its main heading."""
    lines: frozenset[str]


def look_of(page: Document) -> Look:
    # The links in a page's main part are left out, since on a list those are the jobs.
    lines = [line.text for line in page.lines if not (line.href and line.zone is Zone.MAIN)]
    ends = lines[:_LINES_AT_EACH_END] + lines[-_LINES_AT_EACH_END:]
    headings = _hashes([page.title, *main_heading(page)])
    return Look(page_id(join_url(page.url)), headings, _hashes(ends))


def is_recognised(page: Document, before: Look | None, employer: Board) -> bool:
    """`before` is what the address showed while the site's jobs were open, if that is known."""
    if is_stand_in(page):
        return False
    if before is None:
        return names_employer(page, employer) or bool(careers_links(page))
    return looks_alike(before, look_of(page))


def looks_alike(before: Look, now: Look) -> bool:
    # A redirect to the home page would otherwise pass, on a site whose pages share one title.
    if before.address != now.address or (before.headings and not before.headings & now.headings):
        return False
    # The shorter page is the measure, because a list shrinks to its frame when its jobs go.
    shorter = min(len(before.lines), len(now.lines))
    shared = len(before.lines & now.lines)
    return shared >= _LEAST_SHARED * shorter if shorter else bool(before.headings)


def is_stand_in(page: Document) -> bool:
    """Whether the page says that it stands in for the site, even if in the site's own design."""
    opening = [line.text for line in page.content if line.zone is Zone.MAIN and not line.href]
    texts = [page.title, *opening[:_OPENING_LINES]]
    return any(STAND_IN.search(fold(text[:300])) for text in texts)


def is_empty_list(page: Document) -> bool:
    """Whether a careers page shows that it has no jobs. A lack of links alone does not show it."""
    here, main = page_id(join_url(page.url)), (one for one in page.links if one.zone is Zone.MAIN)
    leads_on = any(
        page_id(url) != here and (speaks_of_jobs(str(url)) or is_role(link.text))
        for link in main
        for url in valid_urls([link.url], None)
    )
    if leads_on or page.frames or not is_careers_page(page):
        return False
    # A script may fill an empty list.
    is_blank = page.has(_EMPTY_LIST) and not page.has("script")
    return is_blank or any(NO_OPENINGS.search(line.folded[:300]) for line in page.content)


def names_employer(page: Document, employer: Board) -> bool:
    return Names(employer).are_mentioned_in(
        " | ".join([page.title, *main_heading(page), *page.site_names])
    )


def careers_links(page: Document) -> list[URL]:
    """The page's links to jobs on its own site, those with the shortest path first."""
    here = join_url(page.url)
    scope = Scope(here)
    found = {
        url: None
        for link in page.links
        for url in valid_urls([link.url], here)
        if scope.holds(url) and (speaks_of_jobs(url.path) or speaks_of_jobs(link.text[:40]))
    }
    return sorted(found, key=lambda url: len(url.path_qs))


def _hashes(texts: list[str]) -> frozenset[str]:
    # Counts and dates change from day to day.
    return frozenset(short_hash(_NUMBER.sub("", fold(text[:200])))[:6] for text in texts if text)
