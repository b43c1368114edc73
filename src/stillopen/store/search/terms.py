"""The terms that a job is indexed under, and the terms that a query looks for.

Both words and filters become terms, so one pass over the index answers any mix of them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any
from urllib.parse import quote

from stillopen.enrich.place_tags import place_tags, points_of
from stillopen.enrich.places import place_names
from stillopen.model.geography import Point
from stillopen.model.jobs import Kind, Standing
from stillopen.model.listing import UNLISTED
from stillopen.model.query import NEVER, NOT_STATED, UNCATEGORISED, Facet
from stillopen.model.reposts import MOST_FILTERED, open_since
from stillopen.model.search_text import (
    Phrase,
    phrases,
    search_words,
    stem_of,
    unspaced_runs,
    vocabulary,
)
from stillopen.model.stats import opening_tags
from stillopen.store.sql import AnyRow
from stillopen.store.tables import Watch

INDEX_VERSION = 5
"""Raise it when a job's tags or terms change, and `store.reindexing` indexes every job again.

Until that has finished, older jobs have only their old terms, so queries must still find those.
"""

Tag = tuple[str, str]
"""A facet and one of its values."""

# A term's prefix names its field. The headline is the title, company and places, which `q`
# searches.
_HEADLINE, _TITLE, _DESCRIPTION = "w:", "t:", ""
# The words that only the pages' name for a place has, such as its country's.
_PLACE_NAME = "p:"
# The stem of a word in the title, where it differs from the word.
_STEM = "s:"
_HOST = re.compile(r"(?:[a-z][a-z0-9+.-]*://)?(?:www\.)?([^/:?#\s]*)")


@dataclass(frozen=True, slots=True)
class Scale:
    """Indexes a number as buckets of several widths, so that a few terms cover any range.

    The narrowest bucket is `unit` wide, and each of the `levels` is 8 times wider than the last.
    Values are capped at `top`. A bucket is not exact, so bounds are also checked on the job's row.
    """

    name: str
    unit: int
    levels: int
    top: int

    def terms(self, value: float) -> tuple[str, ...]:
        return _buckets(self.name, self.levels, self._step(value))

    def between(self, least: float, most: float) -> list[str]:
        """Returns the fewest buckets that cover the range."""
        start, end, cover = self._step(least), self._step(most) + 1, []
        while start < end:
            level = max(
                level
                for level in range(self.levels)
                if start % 8**level == 0 and start + 8**level <= end
            )
            cover.append(f"{self.name}{level}:{start >> 3 * level}")
            start += 8**level
        return cover

    def _step(self, value: float) -> int:
        return int(min(max(value, 0), self.top - 1) // self.unit)


@lru_cache(maxsize=256)
def _buckets(name: str, levels: int, step: int) -> tuple[str, ...]:
    return tuple(f"{name}{level}:{step >> 3 * level}" for level in range(levels))


PAY_FROM = Scale("from", 1000, 3, 512_000)
PAY_TO = Scale("to", 1000, 3, 512_000)
LISTED = Scale("listed", 16, 8, 2**32)
OPEN_SINCE = Scale("since", 2**17, 4, 2**32)
# Live jobs omit these two. Their sort key holds the posting time, and their verification time
# changes with every check.
POSTED = Scale("posted", 1024, 6, 2**32)
LAST_VERIFIED = Scale("verified", 1024, 6, 2**32)

CELL_SHIFTS = (7, 5, 3)
"""The grid's cells, the widest first. Each is two to this power hundredths of a degree wide."""


def tags_of(job: Any) -> list[Tag]:
    places = [{"country": job.country, "region": job.region, "city": job.city}, *job.places]
    tags = [
        (Facet.STANDING, UNLISTED if job.not_listed else job.standing),
        (Facet.BOARD, str(job.board_id)),
        (Facet.REMOTE, job.remote or NOT_STATED),
        (Facet.EMPLOYMENT_TYPE, job.employment_type or NOT_STATED),
        (Facet.SENIORITY, job.seniority or NOT_STATED),
        (Facet.CATEGORY, job.category or UNCATEGORISED),
        (Facet.COMPANY, job.company_slug),
        *((Facet.TAG, tag) for tag in job.tags or ()),
        (Facet.DOMAIN, domain_of(job.employer_website)),
        (Facet.PROVIDER, job.source),
        (Facet.CLOSED_REASON, job.closed_reason),
        (Facet.KIND, None if job.kind == Kind.JOB else job.kind),
        (Facet.REPOST_OF, job.repost_of),
        *((Facet.REPOSTS, str(count + 1)) for count in range(min(job.reposts, MOST_FILTERED + 1))),
        *((Facet.OPENED, tag) for tag in _opening_tags(job)),
        *((Facet.PUBLISHED, name) for name in _stated_fields(job)),
    ]
    for place in places:
        country = (place.get("country") or "").upper()
        tags += [
            (Facet.COUNTRY, country if len(country) == 2 else None),
            (Facet.STATE, place.get("region") if country == "US" else None),
            (Facet.CITY, place.get("city")),
        ]
    tags += place_tags(job.places, job.location)
    tags += [(Facet.POINT, point_value(point)) for point in points_of(job.places)]
    if job.standing == Standing.LIVE and job.verified_at is None and job.watch != Watch.BOARD:
        tags.append((Facet.SEEN, NEVER))
    if job.salary_min is not None or job.salary_max is not None:
        tags.append((Facet.PUBLISHED, "salary_amount"))
    return list(dict.fromkeys((facet, value) for facet, value in tags if value))


def _stated_fields(job: Any) -> Iterator[str]:
    """The fields that the employer published, or that the operator vouches for by an edit."""
    yield from (name for name, how in job.field_sources.items() if how == "published")
    for edit in (job.edits or {}).values():
        yield from (name for name, how in edit["field_sources"].items() if how != "absent")


def _opening_tags(job: Any) -> list[str]:
    # A tracked job has no digest until its page has been read.
    was_seen = bool(job.digest or job.verified_at)
    return opening_tags(job.first_seen_at, job.already_open is not False, was_seen)


def terms_of(job: AnyRow, tags: list[Tag]) -> str:
    cities = (value for facet, value in tags if facet == Facet.CITY)
    places = (job.location, *cities, *(place.get("text") for place in job.places))
    terms = {tag_term(*tag) for tag in tags}
    if all(facet != Facet.COUNTRY for facet, _ in tags):
        terms.add(tag_term(Facet.COUNTRY, NOT_STATED))
    for facet, value in tags:
        if facet == Facet.POINT:
            terms.update(cell_terms(value))
    terms.update(_with_pairs(_TITLE, job.title), LISTED.terms(job.listed_at))
    terms.update(
        _STEM + stem for word in search_words(job.title) if (stem := stem_of(word)) != word
    )
    for text in filter(None, {job.title, job.company, *places}):
        terms.update(_with_pairs(_HEADLINE, text))
    terms.update(
        OPEN_SINCE.terms(open_since(job.posted_at, job.first_seen_at, job.first_opened_at))
    )
    for name in place_names(job.places, job.location):
        terms.update(
            in_place_name(each) for each in _with_pairs(_HEADLINE, name) if each not in terms
        )
    words, runs = vocabulary(job.description) if job.description else ("", [])
    for run in runs:
        terms.update(_phrase_terms(_DESCRIPTION, run))
    if pay := [x for x in (job.salary_min_annual_eur, job.salary_max_annual_eur) if x is not None]:
        terms.update(PAY_FROM.terms(pay[0]), PAY_TO.terms(pay[-1]))
    if job.standing != Standing.LIVE:
        terms.update(POSTED.terms(job.posted_at), LAST_VERIFIED.terms(job.verified_at or 0))
    # The description's words have no prefix or pair, so none of them is among the other terms.
    return " ".join([*sorted(terms), words]).rstrip()


@lru_cache(maxsize=16_384)
def tag_term(facet: str, value: str) -> str:
    plain = "-".join(search_words(value)) if facet == Facet.CITY else value.casefold()
    return f"{facet}:{quote(plain[:200], safe='', errors='replace')}"


def grid_position(point: Point) -> tuple[int, int]:
    """Hundredths of a degree from the south pole, and from longitude -180."""
    return round((point.latitude + 90) * 100), round((point.longitude + 180) * 100)


def point_value(point: Point) -> str:
    return "{:05}{:05}".format(*grid_position(point))


def point_at(value: str) -> Point:
    return Point((int(value[:5]) - 9000) / 100, (int(value[5:]) - 18_000) / 100)


@lru_cache(maxsize=16_384)
def cell_terms(value: str) -> tuple[str, ...]:
    row, column = int(value[:5]), int(value[5:])
    return tuple(f"cell{shift}:{row >> shift}_{column >> shift}" for shift in CELL_SHIFTS)


def headline_terms(text: str) -> list[str]:
    return [term for phrase in phrases(text) for term in _phrase_terms(_HEADLINE, phrase)]


def in_place_name(headline_term: str) -> str:
    return _PLACE_NAME + headline_term.removeprefix(_HEADLINE)


def other_forms(word: str) -> list[str]:
    """The terms of a title that has this word with another ending."""
    stem = stem_of(word)
    # A job that has not been indexed again since an upgrade has no stems. Plurals still find it.
    forms = {stem, word.removesuffix("s"), f"{word}s"} - {word}
    return [_STEM + stem, *(_TITLE + each for each in sorted(forms) if stem_of(each) == stem)]


def title_terms(text: str) -> list[str]:
    return [term for phrase in title_phrases(text) for term in phrase]


def title_phrases(text: str) -> list[list[str]]:
    return [_phrase_terms(_TITLE, phrase) for phrase in phrases(text)]


def description_terms(text: str) -> list[str]:
    """Matches a phrase by its words alone, since word pairs would double the index."""
    pairs = (term for run in unspaced_runs(text) for term in _phrase_terms(_DESCRIPTION, run))
    return list(dict.fromkeys([*pairs, *search_words(text)]))


def domain_of(website: str | None) -> str | None:
    host = _HOST.match((website or "").strip().lower())
    return (host[1].rstrip(".") or None) if host else None


def _phrase_terms(field: str, phrase: Phrase) -> list[str]:
    """The index stores no positions, so a phrase is matched as its pairs of adjacent words."""
    return [f"{field}{a}_{b}" for a, b in pairwise(phrase)] or [field + phrase[0]]


def _with_pairs(field: str, text: str) -> list[str]:
    return [field + each for each in _words_and_pairs(text)]


# A board's jobs share their company and a few places, and a title is indexed in two fields.
@lru_cache(maxsize=256)
def _words_and_pairs(text: str) -> tuple[str, ...]:
    found = search_words(text)
    return (*found, *map("_".join, pairwise(found)))
