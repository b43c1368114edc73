"""The cookies of one visit. They are held in memory, and forgotten when the visit ends."""

from email.message import Message
from http.client import HTTPResponse
from http.cookiejar import CookieJar, DefaultCookiePolicy
from io import BytesIO
from typing import cast
from urllib.request import Request
from urllib.response import addinfourl

from yarl import URL

from stillopen.model.lanes import is_public_suffix

# These are the limits that browsers set.
_MAX_COOKIES, _MAX_COOKIE_BYTES = 180, 4096
# A cookie that names no domain goes back to its own host only, and not to its subdomains.
_HOST_ONLY = DefaultCookiePolicy.DomainStrictNonDomain


class Cookies:
    def __init__(self) -> None:
        self._jar: CookieJar | None = None

    def keep(self, url: URL, set_cookie: str) -> None:
        """`set_cookie` holds the values of a response's Set-Cookie headers, one to a line."""
        if self._jar is None:
            self._jar = CookieJar(DefaultCookiePolicy(strict_ns_domain=_HOST_ONLY))
        headers = Message()
        for line in set_cookie.split("\n"):
            if line.partition(";")[0].isprintable() and len(line) <= _MAX_COOKIE_BYTES:
                headers["Set-Cookie"] = line.encode(errors="replace").decode()
        request = Request(str(url))
        with addinfourl(BytesIO(), headers, str(url)) as response:
            cookies = self._jar.make_cookies(cast(HTTPResponse, response), request)
        for cookie in cookies:
            if not (cookie.domain_specified and is_public_suffix(cookie.domain.lstrip("."))):
                self._jar.set_cookie_if_ok(cookie, request)
        for cookie in list(self._jar)[:-_MAX_COOKIES]:
            self._jar.clear(cookie.domain, cookie.path, cookie.name)

    def header_for(self, url: URL) -> str:
        """The value of the Cookie header for a request to this URL, which may be empty."""
        if not self._jar:
            return ""
        request = Request(str(url))
        self._jar.add_cookie_header(request)
        return request.get_header("Cookie", "")
