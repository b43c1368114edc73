"""Builds small pages and responses."""

import json
from dataclasses import dataclass

from stillopen.model.http import Response
from stillopen.parsing.html.document import Document
from stillopen.verdicts.page import judge

SITE = "https://careers.acme.example"
ADDRESS = f"{SITE}/jobs/48213"
TITLE = "Payroll Specialist"
DUTIES = (
    "<p>You will run weekly and monthly pay for four hundred colleagues on three sites.</p>"
    "<p>Two years of payroll experience are required. The post is full-time.</p>"
)
APPLY = '<a class="btn" href="/jobs/48213/apply">Apply now</a>'


def page(main: str, *, tab: str = "Acme", head: str = "", after: str = "") -> str:
    return (
        f"<!doctype html><html><head><title>{tab}</title>{head}</head><body>"
        '<header><nav><a href="/">Home</a> <a href="/jobs">Jobs</a></nav></header>'
        f"<main>{main}</main>{after}<footer>© Acme Ltd</footer></body></html>"
    )


def job(
    top: str = "", end: str = "", *, title: str = TITLE, text: str = DUTIES, **rest: str
) -> str:
    main = f"{top}<h1>{title}</h1><div>{text}{end}</div>{APPLY}"
    return page(main, tab=f"{title} | Acme", **rest)


def markup(title: str = TITLE, **more: object) -> str:
    item = {"@type": "JobPosting", "title": title, "description": DUTIES} | more
    return f'<script type="application/ld+json">{json.dumps(item)}</script>'


def next_data(**props):
    state = json.dumps({"props": {"pageProps": props}})
    return f'<script id="__NEXT_DATA__" type="application/json">{state}</script>'


def data_shell(**props):
    return f'<div id="__next"></div>{next_data(**props)}<script src="/a.js"></script>'


def answer(
    body: str | bytes,
    status: int = 200,
    *,
    at: str = ADDRESS,
    to: str | None = None,
    headers: dict[str, str] | None = None,
) -> Response:
    """A response to a request for `at`, which was redirected to `to` if that is given."""
    data = body.encode() if isinstance(body, str) else body
    if to is None:
        return Response(at, status, headers or {}, data)
    return Response(SITE + to if to[0] == "/" else to, status, headers or {}, data, (at,))


def parsed(body: str | bytes, **rest: str) -> Document:
    return Document(answer(body, headers=rest))


@dataclass(frozen=True)
class Case:
    name: str
    verdict: str
    """`open`, `gone` or `unknown`."""
    response: Response
    title: str
    needs_title: bool


def cases(
    verdict: str, listed: dict[str, str | Response | tuple[str | Response, str]]
) -> list[Case]:
    """A name ending in `*` marks a case that cannot be decided without the job's title."""
    built = []
    for name, value in listed.items():
        given, title = value if isinstance(value, tuple) else (value, TITLE)
        response = answer(given) if isinstance(given, str) else given
        built.append(Case(name.rstrip("*"), verdict, response, title, name.endswith("*")))
    return built


def verdict(response: Response, title: str | None) -> str:
    outcome = judge(response, title=title).observation.outcome
    return outcome.value if outcome in ("open", "gone") else "unknown"
