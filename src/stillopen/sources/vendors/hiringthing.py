"""HiringThing: one RSS feed, under its own domain or that of a partner who resells it."""

import re
from functools import partial

from yarl import URL

from stillopen.model.boards import Board, Located, Probe, Reading
from stillopen.model.http import Fetch, Request
from stillopen.model.jobs import JobRef, Posting
from stillopen.parsing import job_terms
from stillopen.parsing.documents import rss_items
from stillopen.parsing.values import plain_text, rich_text
from stillopen.sources.kit import embeds, fields, responses, urls
from stillopen.sources.kit.fields import Row
from stillopen.sources.kit.listings import Jobs, collect, read_listing
from stillopen.sources.kit.probes import vouch_with_posting
from stillopen.sources.source import Source

NAME = "hiringthing"
_JOB = re.compile(r"/job/([0-9]{1,30})(?:[/?#]|$)")
_IS_TENANT = responses.not_to_vendor_site(NAME)
_job_id = partial(urls.handle_in, _JOB)


def locate(url: URL) -> Located | None:
    board = urls.tenant_of_any_domain(url, NAME, "HiringThing", reserved=("assets", "blog"))
    return Located(board, _job_id(url.raw_path)) if board else None


def locate_custom(url: URL) -> Located:
    return Located(urls.custom_board(NAME, url), _job_id(url.raw_path))


async def read(fetch: Fetch, board: Board) -> Reading:
    def parse(body: bytes) -> Jobs:
        items = rss_items(body)
        return collect(items, partial(_posting, board), lambda item: _job_id(item.get("link")))

    url = f"{board.url}/api/rss.xml"
    return await read_listing(fetch, url, parse, board.validator, follow=_IS_TENANT)


async def probe(fetch: Fetch, board: Board, job: JobRef) -> Probe:
    request = Request(_job_page(board, job.handle, job.url), follow=_IS_TENANT)
    return await vouch_with_posting(fetch, request, job, _job_id)


def _job_page(board: Board, job_id: str, given: object) -> str:
    link = fields.link(given)
    return link if link and _job_id(link) == job_id else f"{board.url}/job/{urls.encode(job_id)}"


def _posting(board: Board, job_id: str, item: Row) -> Posting | None:
    title, location = plain_text(item.get("title")), plain_text(item.get("location"))
    if title is None:
        return None
    # The teaser, `description`, and the whole text, `media:description`, are read under one name.
    texts = filter(None, map(rich_text, fields.as_list(item.get("description"))))
    return Posting(
        external_id=job_id,
        title=title,
        url=_job_page(board, job_id, item.get("link")),
        location=location,
        places=fields.places([fields.place(location)]),
        remote=job_terms.workplace(location),
        department=plain_text(item.get("category")),
        description_html=max(texts, key=len, default=None),
        partial=True,
    )


SOURCE = Source(
    name=NAME,
    locate=locate,
    read=read,
    probe=probe,
    trusted_probe=False,
    detail=probe,
    embeds=embeds.embeds_on_own_host(locate_custom, "HiringThing.Components.", "/job/[0-9]"),
    locate_custom=locate_custom,
    from_description=True,
)
