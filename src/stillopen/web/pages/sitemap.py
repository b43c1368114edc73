"""What search engines read: robots.txt and the sitemap of live jobs."""

import re
from collections.abc import Iterable
from html import escape

from fastapi import APIRouter, HTTPException, Request, Response

from stillopen.model.times import format_time
from stillopen.service.pages import sitemap_entries, sitemap_parts
from stillopen.web.dependencies import LARGE_ANSWER, State
from stillopen.web.public_url import public_address
from stillopen.web.rendering import GET_OR_HEAD, HEADERS

_NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"
# Filters make endless URLs to crawl, and the sitemap already lists every job.
_NOT_FOR_CRAWLERS = (
    "/*?q=",
    "/?",
    "/check?",
    "/closed",
    "/feeds/",
    "/mcp",
    "/ops",
    "/public/",
    "/v1/",
)

router = APIRouter(include_in_schema=False)


@router.api_route("/robots.txt", methods=GET_OR_HEAD)
async def robots(state: State, request: Request) -> Response:
    rules = "".join(f"Disallow: {path}\n" for path in _NOT_FOR_CRAWLERS)
    text = f"User-agent: *\n{rules}\nSitemap: {public_address(state, request)}/sitemap.xml\n"
    return Response(text, 200, HEADERS, "text/plain")


@router.api_route("/sitemap.xml", methods=GET_OR_HEAD)
def index(state: State, request: Request) -> Response:
    base = escape(public_address(state, request))
    parts = sitemap_parts(state.db)
    entries = (f"<sitemap><loc>{base}/sitemap-{part}.xml</loc></sitemap>" for part in parts)
    return _document("sitemapindex", entries)


@router.api_route("/sitemap-{number}.xml", methods=GET_OR_HEAD, dependencies=[LARGE_ANSWER])
def part(state: State, request: Request, number: str) -> Response:
    if not re.fullmatch("0|[1-9][0-9]{0,8}", number):
        raise HTTPException(404)
    if not (jobs := sitemap_entries(state.db, int(number), state.clock())):
        raise HTTPException(404)
    base = escape(public_address(state, request))
    entries = (
        f"<url><loc>{base}/jobs/{slug}</loc><lastmod>{format_time(changed_at)}</lastmod></url>"
        for slug, changed_at in jobs
    )
    return _document("urlset", entries)


def _document(root: str, entries: Iterable[str]) -> Response:
    head = f'<?xml version="1.0" encoding="UTF-8"?>\n<{root} xmlns="{_NAMESPACE}">'
    return Response("\n".join((head, *entries, f"</{root}>\n")), 200, HEADERS, "application/xml")
