import pytest

from stillopen.model.http import MAX_PAGE_BYTES
from stillopen.model.observations import Outcome
from stillopen.parsing.html.document import Document
from stillopen.verdicts.page import is_shell, judge
from tests.verdicts import (
    cases_doubt,
    cases_fields,
    cases_idiom,
    cases_layout,
    cases_mixed,
    cases_wording,
)
from tests.verdicts.cases_layout import BOARD, ELSEWHERE, FILLED, SHELL
from tests.verdicts.pages import ADDRESS, DUTIES, TITLE, answer, job, markup, page, parsed, verdict

CASES = [
    case
    for batch in (cases_wording, cases_layout, cases_idiom, cases_mixed, cases_doubt, cases_fields)
    for case in batch.CASES
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.verdict}: {case.name}")
def test_a_page_gets_its_verdict_with_and_without_the_title(case):
    assert verdict(case.response, case.title) == case.verdict
    if not case.needs_title:
        assert verdict(case.response, None) == case.verdict
    brief = judge(case.response, title=case.title, verdict_only=True)
    assert brief.observation == judge(case.response, title=case.title).observation


@pytest.mark.parametrize(
    ("outcome", "rule", "response"),
    [
        ("blocked", "bot_wall", answer("", 202, headers={"x-amzn-waf-action": "challenge"})),
        *(("blocked", f"http_{n}", answer(job(), n)) for n in (401, 403, 406, 429, 451, 999)),
        ("blocked", "sign_in", answer(page(""), to="/login")),
        ("blocked", "access_denied", answer(page("<h1>Access denied</h1>"))),
        ("error", "http_4xx", answer(job(), 400)),
        ("error", "http_5xx", answer(job(), 503)),
        ("error", "http_other", answer(job(), 206)),
        ("error", "empty_page", answer(" \n")),
        ("error", "maintenance", answer(page("<h1>Down for maintenance</h1>"))),
        ("error", "error_page", answer(page("<h1>Something went wrong</h1>"))),
        ("gone", "http_404", answer("", 404)),
        ("gone", "closing_notice", answer(job(f"<p>{FILLED}</p>"))),
        ("gone", "not_found_route", answer(page(BOARD), to="/jobs?error=true")),
        ("gone", "soft_404", answer(page("<h1>Page not found</h1>"))),
        ("gone", "absent_from_list", answer(page(f"<p>All 3 jobs</p>{BOARD}"), to="/jobs")),
        ("open", "job_markup", answer(job(head=markup()))),
        ("open", "job_shown", answer(job())),
        ("unclear", "moved_host", answer("", 404, to=f"{ELSEWHERE}/48213")),
        ("unclear", "redirect_to_board", answer(page(BOARD), to="/jobs")),
        ("unclear", "redirect_to_board", answer(SHELL.format("Acme", ""), to="/")),
        ("unclear", "needs_javascript", answer(SHELL.format("Acme", ""))),
        ("unclear", "embed_frame", answer(page(f'<iframe src="{ELSEWHERE}"></iframe>'))),
        ("unclear", "meta_refresh", answer('<meta http-equiv=refresh content="0;url=/x">')),
        ("unclear", "parked_domain", answer(page("<h1>This domain is for sale</h1>"))),
        ("unclear", "different_job", answer(job(title="Forklift Driver"))),
        ("unclear", "doubtful_notice", answer(job(end=f"<p>{FILLED}</p>"))),
        ("gone", "http_404", answer("<h1>Oops</h1><p>You took a wrong turn.</p>", 404)),
        ("unclear", "strange_404", answer("<p>Drag the slider to go on.</p>", 404)),
        ("unclear", "job_list", answer(page(BOARD))),
        ("unclear", "not_html", answer("{}", headers={"content-type": "application/json"})),
        ("unclear", "no_job_seen", answer(page("<p>Hello</p>"))),
    ],
)
def test_a_verdict_names_its_rule_and_where_it_was_read(outcome, rule, response):
    probe = judge(response, title=TITLE)

    seen = probe.observation
    assert (seen.outcome, seen.rule) == (outcome, rule)
    assert (seen.url, seen.status) == (response.url, response.status)
    assert (probe.posting is not None) == (outcome == "open")


def test_the_detail_quotes_the_sentence_as_the_page_wrote_it():
    notice = "<p>Merci ! Cette offre n&rsquo;est plus disponible. À bientôt.</p>"

    detail = judge(answer(job(notice))).observation.detail

    assert detail == "the page says “Cette offre n’est plus disponible.”"


def test_an_open_job_comes_from_its_markup_under_the_address_that_answered():
    head = markup(url="/elsewhere/1", identifier="R-1", hiringOrganization="Acme Ltd")

    posting = judge(answer(job(head=head))).posting

    assert (posting.external_id, posting.url, posting.company) == (ADDRESS, ADDRESS, "Acme Ltd")


def test_without_markup_the_job_is_its_visible_title_and_text():
    end = "<p hidden>Secret</p><ul><li>Pay &lt;b&gt;</li></ul><h2>Similar jobs</h2><p>Baker</p>"

    posting = judge(answer(job(end=end))).posting

    assert posting.title == TITLE
    assert posting.description_html == f"{DUTIES}<ul><li>Pay &lt;b&gt;</li></ul>"


def test_a_parsed_page_gets_the_same_verdict_as_its_response():
    response = answer(job())

    assert judge(Document(response)) == judge(response)


def test_a_complete_list_proves_nothing_if_we_could_not_tell_the_job_on_it():
    renamed = BOARD.replace("/jobs/5100", "/careers/role-")
    response = answer(page(f"<p>All 3 jobs</p>{renamed}"), to="/careers")

    assert verdict(response, None) == "unknown"
    assert verdict(response, "Tax Analyst") == "unknown"
    assert verdict(response, TITLE) == "gone"


def test_a_page_hidden_whole_until_its_script_runs_still_shows_its_job():
    cloaked = f'<div style="display:none"><main><h1>{TITLE}</h1>{DUTIES}</main></div>'

    assert verdict(answer(cloaked), TITLE) == "open"
    assert verdict(answer(cloaked.replace(DUTIES, FILLED)), TITLE) == "unknown"


def test_a_page_with_scripts_and_content_is_no_shell():
    assert is_shell(parsed(SHELL.format("Jobs", "")))
    assert not is_shell(parsed(page(BOARD, head='<script src="a.js"></script>')))


HOSTILE = {
    "too_large": [b"a" * (MAX_PAGE_BYTES + 1)],
    "binary": [b"\0" * 100, bytes(range(1, 32)) * 9],
    "too_complex": [
        b"<div>" * 100_000,
        b"<div>" * 500,
        b"<li><dd>" * 20_000,
        b"<div><object></div></object>" * 5000,
        b"<svg><style>" + b"<div>" * 20_000,
        b"<xmp><!--</xmp>" + b"<div>" * 20_000,
        b"<p " + b" ".join(b"a%d=1" % n for n in range(20_000)) + b">",
        b"".join(b"<body a%d>" % n for n in range(5000)),
        b'<p><b a="' + b"x" * 100_000 + b'"></p>' + b"<p>x" * 5000,
        b"<select>" + b"<option selected>x" * 20_000,
        b"<br>" * 200_000,
        # These have no more tags than an ordinary page, and close many of them.
        b'<p><b a="' + b"x" * 100_000 + b'"></p>' + b"<p>x</p>" * 1000,
        b'<p><a href="' + b"x" * 100_000 + b'"></p>' + b"<p>x</p>" * 1000,
        b'<svg><style><p><b a="' + b"x" * 100_000 + b'"></p>' + b"<p>x</p>" * 1000,
        b"<p>x</p>" * 1000 + b"<p " + b" ".join(b'a%d=">"' % n for n in range(20_000)) + b">",
        b"<p>x</p>" * 1000 + b"".join(b"<body a%d>" % n for n in range(1000)),
        b"<div>" * 2000 + b"</div>" * 2000,
    ],
}


@pytest.mark.parametrize("status", [200, 404])
@pytest.mark.parametrize(
    ("rule", "index"), [(rule, n) for rule, bodies in HOSTILE.items() for n in range(len(bodies))]
)
def test_garbage_is_an_error_even_beside_a_notice(rule, index, status):
    body = f"<p>{FILLED}</p>".encode() + HOSTILE[rule][index]

    seen = judge(answer(body, status)).observation

    assert (seen.outcome, seen.rule) == (Outcome.ERROR, rule)


def test_a_long_page_that_omits_optional_end_tags_is_still_read():
    rows = "<tr><td><font size=2>Shift<td><p>Nights<svg><path d='M0'/></svg>" * 2000

    assert verdict(answer(job(end=f"<table>{rows}</table>")), TITLE) == "open"
