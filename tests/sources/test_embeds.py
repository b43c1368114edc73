import pytest

from stillopen.model.http import Response
from stillopen.sources.registry import SOURCES
from tests.sources.vendors import UUID

HOST = "careers.acme.example"
CDN = '<script src="https://careers.recruiteecdn.com/app.js"></script>'
MARKS = {
    ("greenhouse", "acme"): [
        'fetch("https://boards-api.greenhouse.io/v1/boards/acme/jobs")',
        r'{"feed": "https:\/\/api.greenhouse.io\/v1\/boards\/Acme\/departments"}',
        's.src = "//boards.greenhouse.io/embed/job_board/js?for=acme"',
    ],
    ("lever", "Acme.io"): [
        "window.leverJobsOptions = {includeCss: true,\n accountName: 'Acme.io'};",
        'leverJobsOptions={"accountName":"Acme.io"}',
        "fetch(`https://api.eu.lever.co/v0/postings/Acme.io?mode=json`)",
    ],
    ("ashby", "acme co"): [
        'get("https://api.ashbyhq.com/posting-api/job-board/Acme%20Co")',
        's.src = "https://jobs.ashbyhq.com/Acme%20Co/embed?version=2"',
    ],
    ("personio", "acme"): ['load("https://acme.jobs.personio.de/xml")'],
    ("recruitee", "acme"): ['fetch("https://acme.recruitee.com/api/offers/")'],
    ("recruitee", HOST): [
        f'{CDN}<a href="/o/cook">',
        f'{CDN}<a href="https://{HOST}/l/nl/o/kok">',
    ],
    ("workable", "123"): ['whr(document).ready(function(){whr_embed(123, {detail: "titles"})})'],
    ("workable", "acme"): ['get("https://apply.workable.com/api/v1/widget/accounts/acme")'],
    ("bamboohr", "acme"): [
        '<div id="BambooHR" data-domain="acme.bamboohr.com">',
        'fetch("https://acme.bamboohr.com/careers/list")',
    ],
    ("rippling", "acme"): ['get("https://api.rippling.com/platform/api/ats/v1/board/acme/jobs")'],
    ("breezy", "acme"): ['fetch("https://acme.breezy.hr/json")'],
    ("breezy", HOST): ['<a href="/p/0a1b2c3d4e5f-cook"><a href="https://breezy.hr">'],
    ("pinpoint", "acme"): ['fetch("https://acme.pinpointhq.com/postings.json")'],
    ("pinpoint", HOST): [f'<a href="/en/postings/{UUID}"><a href="https://www.pinpointhq.com">'],
    ("gem", "acme-"): ['fetch("https://api.gem.com/job_board/v0/acme-/job_posts/")'],
}


def embedded(markup, url=f"https://{HOST}/"):
    page = Response(url, 200, body=f"<html><body>{markup}</body></html>".encode())
    searches = [source.embeds for source in SOURCES.values() if source.embeds]
    return [(board.source, board.key) for embeds in searches for board in embeds(page)]


@pytest.mark.parametrize(
    ("markup", "board"), [(markup, board) for board, marks in MARKS.items() for markup in marks]
)
def test_a_vendors_mark_gives_its_board_once(markup, board):
    assert embedded(f"{markup}\n{markup}") == [board]


@pytest.mark.parametrize(
    "markup",
    [
        "Acme hires through Greenhouse, Lever, Workable and BambooHR.",
        "fetch(`https://boards-api.greenhouse.io/v1/boards/${token}/jobs`)",
        "fetch(`https://api.lever.co/v0/postings/acme-${region}`)",
        'fetch("https://api.lever.co/v0/postings/" + site)',
        "function whr_embed(account, options) {}",
        '<div data-domain="www.bamboohr.com">',
        '<div data-domain="acme.bamboohr.com.example">',
        f"{CDN}<script>new RTWidget({{companies:[123]}})</script>",
        f'{CDN}<a href="https://other.example/o/cook">',
        '<a href="/p/0a1b2c3d4e5f-frying-pan">',
    ],
)
def test_a_mention_a_template_or_a_lookalike_gives_no_board(markup):
    assert embedded(markup) == []


def test_a_hosted_job_page_needs_no_link_to_show_its_board():
    assert embedded(CDN, f"https://{HOST}/o/cook") == [("recruitee", HOST)]


def test_a_page_on_the_vendors_own_host_is_no_second_board():
    assert embedded(f'{CDN}<a href="/o/cook">', "https://acme.recruitee.com/") == []
