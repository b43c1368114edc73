"""Which of a page's requests are sent, and what their answers mean. It does no I/O."""

import re
from collections.abc import Mapping
from enum import Enum, auto

from yarl import URL

from stillopen.model.http import Response
from stillopen.model.times import DAY, MINUTE
from stillopen.model.urls import suffixes
from stillopen.verdicts.statuses import NOT_FOUND_STATUSES, find_refusal
from stillopen.verdicts.walls import find_wall

FILES = frozenset({"script", "stylesheet"})
"""The kinds of request that are cached. Styles are needed to tell what the page hides."""
MAY_NOT_FETCH = frozenset({"robots", "non_public_address", "bad_url"})
"""The rules by which the gate declines to send a request."""

_DATA = frozenset({"xhr", "fetch"})
NEEDED = FILES | _DATA
# No script can read a job out of these.
_DECORATION = frozenset({"image", "font", "media", "texttrack", "manifest", "ping", "prefetch"})
_FONT_HOSTS = frozenset({"fonts.googleapis.com", "fonts.bunny.net", "typekit.net"})
_TRACKERS = frozenset(
    """
    google-analytics.com analytics.google.com googletagmanager.com googleadservices.com
    googlesyndication.com doubleclick.net connect.facebook.net snap.licdn.com ads.linkedin.com
    ads-twitter.com analytics.tiktok.com bat.bing.com clarity.ms hotjar.com hotjar.io segment.com
    segment.io mixpanel.com amplitude.com heapanalytics.com fullstory.com mouseflow.com
    i.posthog.com plausible.io matomo.cloud cloudflareinsights.com mc.yandex.ru hm.baidu.com
    adobedtm.com omtrdc.net demdex.net tiqcdn.com hs-analytics.net hs-scripts.com hs-banner.com
    munchkin.marketo.net sentry.io sentry-cdn.com nr-data.net js-agent.newrelic.com
    datadoghq-browser-agent.com browser-intake-datadoghq.com intercom.io intercomcdn.com
    cookielaw.org onetrust.com cookiebot.com usercentrics.eu trustarc.com criteo.com criteo.net
    """.split()  # noqa: SIM905
)
_TRACKER_PATH = re.compile(r"/(?:(?:matomo|piwik)\.(?:js|php)$|cdn-cgi/(?:rum|zaraz)|_vercel/)")
_CHALLENGE_HOSTS = frozenset(
    """
    challenges.cloudflare.com hcaptcha.com recaptcha.net awswaf.com captcha-delivery.com
    datadome.co px-cdn.net px-cloud.net perimeterx.net arkoselabs.com friendlycaptcha.com
    """.split()  # noqa: SIM905
)
_CHALLENGE_PATH = re.compile(
    r"/(?:recaptcha/|cdn-cgi/challenge-platform/|_Incapsula_Resource|akam/|\.within\.website/)"
)
# The gate sets these itself. A cookie that a script made may be the answer to a challenge.
_NOT_PASSED_ON = re.compile(
    r"(?:sec|proxy|if|x-forwarded)-.*|user-agent|cookie|host|accept-encoding|content-length"
    r"|connection|range|upgrade.*|te|transfer-encoding|forwarded"
)
_NUMBER = re.compile(r"\d+")
_MAX_AGE = re.compile(r"\bmax-age=(\d{1,10})")
_SHORTEST_CACHING = 10 * MINUTE


class Action(Enum):
    SEND = auto()
    SKIP = auto()
    """It is not sent, and the page may miss it."""
    IGNORE = auto()
    """It is not sent, and could not have changed what the page says."""


def kind_of(resource_type: str, headers: Mapping[str, str]) -> str:
    """The browser's name for the type of resource, made more exact."""
    # Routers fetch the data of every page that this one links to, in case it is opened.
    purpose = headers.get("sec-purpose") or headers.get("purpose", "")
    if "prefetch" in purpose or "next-router-prefetch" in headers:
        return "prefetch"
    if resource_type == "other":
        # Apart from icons this is preloaded data, whose answer the page's own request will get.
        return "image" if headers.get("accept", "").startswith("image/") else "fetch"
    return resource_type


def action_for(kind: str, method: str, url: URL) -> Action:
    domains = set(suffixes(url.raw_host or ""))
    if kind in _DECORATION or (kind == "stylesheet" and domains & _FONT_HOSTS):
        return Action.IGNORE
    is_tracker = domains & _TRACKERS or _TRACKER_PATH.search(url.path)
    is_challenge = domains & _CHALLENGE_HOSTS or _CHALLENGE_PATH.match(url.path)
    # Searches and GraphQL read by POST.
    is_read = method == "GET" or (method == "POST" and kind in _DATA)
    is_needed = kind in NEEDED and not (is_tracker or is_challenge)
    return Action.SEND if is_read and is_needed else Action.SKIP


def headers_to_send(headers: Mapping[str, str]) -> dict[str, str]:
    return {
        name.title(): value
        for name, value in headers.items()
        if not _NOT_PASSED_ON.fullmatch(name.lower()) and value.isprintable()
    }


def headers_to_show(kind: str, response: Response) -> dict[str, str]:
    """The headers for the browser, without those that would make it connect, store or decode."""
    shown = {
        name: value
        for name, value in response.headers.items()
        if name == "content-type" or name.startswith(("access-control-", "x-"))
    }
    if kind in FILES:
        # A cached file may have been fetched for another site.
        return {"content-type": shown.get("content-type", "")}
    # Without this header, Playwright would let the page read any other site's data.
    return {"access-control-allow-origin": "https://nobody.invalid", **shown}


def failure_of(kind: str, response: Response) -> str | None:
    """Why the request counts as failed. A 404 for data does not, since it may be the answer."""
    if refusal := find_refusal(response):
        return refusal.detail
    if kind in _DATA and response.status in NOT_FOUND_STATUSES:
        return None
    if not 200 <= response.status < 300:
        return f"the server answered {response.status}"
    if kind in FILES and "html" in response.headers.get("content-type", "").lower():
        return f"the server sent a page instead of a {kind}"
    return None


def may_show_error(kind: str, response: Response) -> bool:
    return kind in _DATA and response.status >= 400 and find_wall(response) is None


def cache_time(response: Response) -> float:
    """Even a file that asks not to be cached is kept for a while, to spare its server."""
    stated = _MAX_AGE.search(response.headers.get("cache-control", ""))
    return min(max(int(stated[1]) if stated else 0, _SHORTEST_CACHING), DAY)


def job_names(page: URL) -> set[str]:
    """The parts of a page's address that may tell its job from the site's others."""
    parts = [part for part in (*page.parts[1:], *re.split("[/?&=!]", page.fragment)) if part]
    numbered = [part for part in (*parts, *page.query.values()) if _NUMBER.search(part)]
    # Short numbers in a longer name, as in `v2`, would match by chance.
    numbers = {number for name in numbered for number in _NUMBER.findall(name) if len(number) > 2}
    return {*numbered, *numbers} or set(parts[-1:])


def is_about_job(url: URL, page: URL) -> bool:
    parts = {*url.parts, *(part.rpartition(".")[0] for part in url.parts), *url.query.values()}
    return bool(parts & job_names(page))


def pattern_of(url: URL, page: URL) -> str:
    """The address without what is particular to the page's job, to compare it with a sibling's."""
    names = job_names(page)
    parts = ("*" if {part, part.rpartition(".")[0]} & names else part for part in url.parts[1:])
    return "/".join((url.raw_host or "", *parts))[:200]
