"""From what a source read to what is stored, doing no work for what has not changed."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

import msgspec

from stillopen.enrich.describe import describe, digest_of
from stillopen.model.boards import Board
from stillopen.model.content import Content
from stillopen.model.jobs import Posting


def branded(posting: Posting, board: Board) -> Posting:
    """The name and website that the operator or the employer's own site gave come first."""
    if not (board.company or board.website):
        return posting
    return replace(
        posting,
        company=board.company or posting.company,
        company_website=board.website or posting.company_website,
    )


def changed(postings: Iterable[Posting], digests: Mapping[str, str], board: Board) -> list[Posting]:
    stored = (branded(posting, board) for posting in postings)
    return [each for each in stored if digests.get(each.external_id) != digest_of(each)]


def completed(row: Posting, detail: Posting, board: Board, now: float) -> Content:
    given: dict[str, Any] = {each.name: getattr(detail, each.name) for each in fields(Posting)}
    # The row names the job, so that the next listing still finds it.
    own: dict[str, Any] = {"external_id": row.external_id, "handle": row.handle, "partial": False}
    whole = replace(row, **{name: value for name, value in given.items() if value} | own)
    # Under the row's digest, so that only a change in the row fetches the detail again.
    return replace(describe(branded(whole, board), board, now), digest=digest_of(row))


def without_detail(row: Posting, stored: Content, board: Board, now: float) -> Content:
    """For when the detail fails: what the row says, and what was stored where it says nothing."""
    kept = _stated_in(stored)
    if row.places or row.location not in (None, stored.location):
        del kept["location"], kept["places"]
    if row.salary or row.salary_text:
        del kept["salary"], kept["salary_text"]
    missing = {name: value for name, value in kept.items() if not getattr(row, name)}
    whole = msgspec.convert(msgspec.to_builtins(row) | missing, Posting)
    return replace(describe(whole, board, now), digest=digest_of(row))


def _stated_in(stored: Content) -> dict[str, Any]:
    """The posting's fields that the employer stated. Whatever we inferred is inferred again."""
    published = {name for name, source in stored.field_sources.items() if source == "published"}
    salary = {
        "minimum": stored.salary_min,
        "maximum": stored.salary_max,
        "currency": stored.salary_currency,
        "period": stored.salary_period if "salary_period" in published else None,
    }
    always = ("company_logo", "location", "department", "team", "salary_text", "description_html")
    return {
        **{name: getattr(stored, name) for name in (*always, "updated_at", "expires_at")},
        **{n: getattr(stored, n) for n in published & {"company", "remote", "employment_type"}},
        "apply_url": None if stored.apply_url == stored.url else stored.apply_url,
        "company_website": stored.employer_website,
        "places": [
            {part: value for part, value in place.items() if part in {"text", *published}}
            for place in stored.places
        ],
        "salary": salary if "salary_numbers" in published else None,
        "posted_at": stored.published_at,
    }
