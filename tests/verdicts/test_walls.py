import json

import pytest

from stillopen.verdicts.walls import find_wall
from tests.verdicts.pages import answer, job, page

WORDS = (
    "Just a moment... Sorry, you have been blocked. Access Denied, Reference #18. Press & Hold. "
    "Pardon Our Interruption. Incapsula incident ID. Sucuri Website Firewall. _cf_chl_opt, "
    "gokuProps, px-captcha, anubis_challenge, captcha-delivery.com/c.js. Verify you are human."
)
BEACONS = (
    '<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>'
    '<script src="/_Incapsula_Resource?SWJIYLWA=1"></script>'
    '<script src="https://a.awswaf.com/challenge.js"></script>'
    '<script>window._pxAppId="PX1";window.__CF$cv$params={}</script>'
)


@pytest.mark.parametrize("status", [200, 403, 404, 503])
@pytest.mark.parametrize(
    ("name", "body", "headers"),
    [
        ("cloudflare", "", {"cf-mitigated": "challenge"}),
        ("cloudflare", "<title>Just a moment&hellip;</title>", {}),
        ("cloudflare", "<script>window._cf_chl_opt={}</script>", {}),
        ("aws_waf", "", {"x-amzn-waf-action": "captcha"}),
        ("aws_waf", "<script>window.gokuProps={}</script>", {}),
        ("akamai", "<h1>Access Denied</h1><p>Reference&#32;&#35;18.1</p>", {}),
        ("datadome", "", {"x-dd-b": "1"}),
        ("datadome", '<script src="https://ct.captcha-delivery.com/c.js"></script>', {}),
        ("perimeterx", '<div id="px-captcha"></div>', {}),
        ("imperva", '<html><script src="/_Incapsula_Resource?SWJIYLWA=1"></script></html>', {}),
        ("vercel", "", {"x-vercel-mitigated": "challenge"}),
        ("anubis", '<script id="anubis_challenge"></script>', {}),
        ("sucuri", "<title>Sucuri WebSite Firewall - Access Denied</title>", {}),
        ("cloudfront", "<title>ERROR: The request could not be satisfied</title>", {}),
        ("challenge", "<h1>Are you a robot?</h1>", {}),
    ],
)
def test_a_wall_is_named_at_any_status(name, body, headers, status):
    assert find_wall(answer(body, status, headers=headers)) == name


@pytest.mark.parametrize(
    "body",
    [
        job(end=f"<p>{WORDS}</p>"),
        job(head=BEACONS),
        f'<div id="root"></div>{BEACONS}',
        page('<form><input name="email"><div class="g-recaptcha"></div></form>'),
        json.dumps({"jobs": [{"content": f"<title>Just a moment...</title>{WORDS}"}]}),
        f'<?xml version="1.0"?><jobs><title>Security check</title><text>{WORDS}</text></jobs>',
        "User-agent: *\nDisallow: /_Incapsula_Resource",
    ],
    ids=["quoted", "beacons", "shell", "form", "json", "xml", "robots"],
)
def test_a_served_answer_is_no_wall(body):
    headers = {"cf-ray": "1", "x-datadome": "protected", "x-iinfo": "1", "x-vercel-id": "1"}

    assert find_wall(answer(body, headers=headers)) is None
