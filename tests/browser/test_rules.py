"""The decisions of rendering, without a browser."""

import pytest
from yarl import URL

from stillopen.browser import renderer, rules
from stillopen.browser.rules import Action
from stillopen.model.http import Response
from stillopen.model.rendering import RenderError, Rendering
from stillopen.parsing.html.document import Document
from stillopen.sources.careers.scripts import doubt_about, needs_scripts
from stillopen.verdicts.page import judge
from tests.support.script_site import ADVERT

JOB = "https://acme.example/jobs/1001-baker"
APP = '<script src="/app.js"></script>'
INTRO = (
    "<h1>Work with us</h1><p>" + "We have baked bread in this town for many years. " * 8 + "</p>"
)


@pytest.mark.parametrize(
    ("kind", "method", "url", "action"),
    [
        ("script", "GET", "https://cdn.example/app.js", Action.SEND),
        ("stylesheet", "GET", "https://acme.example/app.css", Action.SEND),
        ("fetch", "POST", "https://acme.example/graphql", Action.SEND),
        ("xhr", "GET", "https://notsegment.com/jobs", Action.SEND),
        ("xhr", "DELETE", "https://acme.example/api/jobs/1", Action.SKIP),
        ("script", "GET", "https://www.googletagmanager.com/gtm.js", Action.SKIP),
        ("script", "GET", "https://acme.example/stats/matomo.js", Action.SKIP),
        ("script", "GET", "https://acme.example/cdn-cgi/challenge-platform/a.js", Action.SKIP),
        ("script", "GET", "https://js.hcaptcha.com/1/api.js", Action.SKIP),
        ("document", "GET", "https://acme.example/frame", Action.SKIP),
        ("eventsource", "GET", "https://acme.example/events", Action.SKIP),
        ("stylesheet", "GET", "https://fonts.googleapis.com/css", Action.IGNORE),
        *((kind, "GET", JOB, Action.IGNORE) for kind in ("image", "font", "media", "prefetch")),
    ],
)
def test_only_scripts_styles_and_data_are_sent(kind, method, url, action):
    assert rules.action_for(kind, method, URL(url)) is action


@pytest.mark.parametrize(
    ("resource_type", "headers", "kind"),
    [
        ("fetch", {"next-router-prefetch": "1"}, "prefetch"),
        ("other", {"sec-purpose": "prefetch"}, "prefetch"),
        ("other", {"accept": "image/avif,*/*"}, "image"),
        ("other", {"accept": "*/*"}, "fetch"),
    ],
)
def test_preloaded_data_is_told_from_what_the_page_may_never_use(resource_type, headers, kind):
    assert rules.kind_of(resource_type, headers) == kind


def test_a_page_chooses_neither_our_identity_nor_our_cookies():
    own = ("user-agent", "cookie", "sec-ch-ua", "host", "if-none-match", "x-forwarded-for")
    headers = {"accept": "a", "x-api-key": "b", **dict.fromkeys(own, "c")}
    assert rules.headers_to_send(headers) == {"Accept": "a", "X-Api-Key": "b"}


def test_the_browser_is_told_to_connect_nowhere_and_keeps_its_origin_policy():
    headers = dict.fromkeys(("link", "location", "refresh", "alt-svc", "content-encoding"), "x")
    shown = rules.headers_to_show("fetch", Response(JOB, 200, headers))
    assert shown == {"access-control-allow-origin": "https://nobody.invalid"}
    assert rules.headers_to_show("xhr", Response(JOB, 200, dict.fromkeys(shown, "*"))) == {
        "access-control-allow-origin": "*"
    }


@pytest.mark.parametrize(
    ("kind", "status", "headers", "fails"),
    [
        ("fetch", 200, {"content-type": "text/html"}, False),
        ("fetch", 404, {}, False),
        ("xhr", 410, {}, False),
        ("fetch", 404, {"cf-mitigated": "challenge"}, True),
        *(("fetch", status, {}, True) for status in (304, 400, 401, 403, 429, 500)),
        ("script", 404, {}, True),
        ("script", 200, {"content-type": "text/html"}, True),
    ],
)
def test_a_404_for_data_is_the_only_error_that_is_an_answer(kind, status, headers, fails):
    assert bool(rules.failure_of(kind, Response(JOB, status, headers))) is fails


@pytest.mark.parametrize(
    ("page", "path", "pattern", "is_about_job"),
    [
        (JOB, "/api/jobs/1001", "/api/jobs/*", True),
        (JOB, "/data/1001-baker.json", "/data/*", True),
        (JOB, "/api/job?id=1001", "/api/job", True),
        (JOB, "/api/jobs/config", "/api/jobs/config", False),
        ("https://acme.example/#/jobs/baker", "/api/baker", "/api/*", True),
        ("https://acme.example/job?id=x7&lang=en", "/api/x7", "/api/*", True),
        ("https://acme.example/job?id=x7&lang=en", "/texts/en.json", "/texts/en.json", False),
        ("https://acme.example/job?id=x7", "/api/job/config", "/api/job/config", False),
    ],
)
def test_a_request_is_compared_without_the_name_of_its_job(page, path, pattern, is_about_job):
    url = URL(f"https://acme.example{path}")
    assert rules.pattern_of(url, URL(page)) == f"acme.example{pattern}"
    assert rules.is_about_job(url, URL(page)) is is_about_job


@pytest.mark.parametrize(
    ("body", "is_needed"),
    [
        (f'<div id="root"></div>{APP}', True),
        (f'<div id="root"></div><iframe src="/chat"></iframe>{APP}', True),
        (f'{INTRO}<div id="vacancies"> </div>{APP}', True),
        (f'{INTRO}<div id="job-list">Loading...</div>{APP}', True),
        (f'{INTRO}<div id="vacancies"></div>', False),
        (f'{INTRO}<div id="map"></div>{APP}', False),
        (f'<iframe src="/list"></iframe>{APP}', False),
        (f'<h1>Baker</h1>{ADVERT}<div id="app"></div>{APP}', False),
        (f"<h1>This job is no longer available</h1>{APP}", False),
        (f'<title>Just a moment...</title><div id="root"></div>{APP}', False),
        (
            '<div id="grnhse_app"></div>'
            '<script src="https://boards.greenhouse.io/embed/job_board/js?for=acme"></script>',
            False,
        ),
    ],
)
def test_only_a_page_that_shows_nothing_is_rendered(body, is_needed):
    page = Document(Response(JOB, 200, body=f"<html><body>{body}</body></html>".encode()))
    assert needs_scripts(page, judge(page).observation) is is_needed


def test_a_gap_is_excused_by_a_sibling_and_a_failure_by_nothing():
    tracker, both = Rendering(gaps=frozenset("t")), Rendering(gaps=frozenset("ta"))
    assert doubt_about(Rendering(), []) is None
    assert doubt_about(tracker, [Rendering(), both]) is None
    assert doubt_about(tracker, [])
    assert doubt_about(both, [tracker])
    failed = Rendering(failure="HTTP 500")
    assert doubt_about(failed, [failed]) == "HTTP 500"
    assert doubt_about(failed.and_then(Rendering()), []) == "HTTP 500"


def test_files_are_kept_until_they_expire_or_are_crowded_out():
    now = 0
    cache = renderer.FileCache(lambda: now, max_bytes=250_000)
    lasting = Response(JOB, 200, {"cache-control": "public, max-age=31536000"}, bytes(100_000))
    cache.keep("a", lasting)
    cache.keep("b", lasting)
    assert cache.get("a").from_cache
    cache.keep("c", Response(JOB, 200, body=bytes(100_000)))
    assert [name for name in "abc" if cache.get(name)] == ["a", "c"]
    now = 601
    assert [name for name in "abc" if cache.get(name)] == ["a"]
    now = 86_401
    assert cache.get("a") is None


def test_the_error_names_all_that_is_missing(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RenderError, match=r"^the setting `chromium` names no program \(edge\)"):
        renderer.find_chromium("edge")
    monkeypatch.setattr(renderer, "find_spec", lambda name: None)
    with pytest.raises(RenderError, match=r"extra `browser`.*Chromium is not on the PATH"):
        renderer.find_chromium(None)
