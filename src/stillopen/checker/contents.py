"""From what a source read to what is stored, doing no work for what has not changed."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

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
