"""URLs as people paste them."""

import ipaddress
import re
from collections.abc import Callable
from urllib.parse import quote, unquote, urljoin, urlsplit

from yarl import URL

from stillopen.model.errors import BadInputError

MAX_URL_LENGTH = 4096
_SCHEME = re.compile(r"[a-z][a-z0-9+-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_HOST = re.compile(r"(?:[a-z0-9_-]{1,63}\.)+[a-z][a-z0-9-]{1,62}|localhost")
# An address that needs no mending, as nearly every request's is.
_READY = re.compile(r"https?://[a-z0-9.-]+/[\w%/:=&@+,;~.-]*(?:\?[\w%/:=&@+,;~.-]+)?", re.ASCII)
_WRAPPING = " \t\r\n\u00a0\u200b\ufeff<>\"'"


def parse_url(text: str) -> URL:
    """Read a web address, forgiving a missing scheme and stray spaces or quotes around it."""
    typed = text.strip(_WRAPPING)
    has_scheme = _SCHEME.match(typed)
    return _checked(lambda: URL(typed if has_scheme else "https://" + typed.lstrip("/")), typed)


def join_url(reference: str, base: URL | None = None) -> URL:
    """An address as a server wrote it, with its percent-encoding left alone and no fragment."""
    # A server that spells an address one way may well redirect every other way back to it.
    plain = reference.strip().partition("#")[0]

    def build() -> URL:
        if base is None and _READY.fullmatch(plain):
            return URL(plain, encoded=True)
        escaped = quote(plain, safe="%/:?=&@!$'()*+,;[]~|", errors="surrogateescape")
        parts = urlsplit(urljoin(str(base), escaped) if base else escaped)
        origin = URL(f"{parts.scheme}://{unquote(parts.netloc)}")
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        return URL(str(origin).rstrip("/") + target, encoded=True)

    return _checked(build, plain)


def _checked(build: Callable[[], URL], typed: str) -> URL:
    shown = repr(typed if len(typed) <= 80 else typed[:80] + "…")
    if len(typed) > MAX_URL_LENGTH:
        raise BadInputError(f"{shown} is longer than {MAX_URL_LENGTH} characters")
    try:
        url = build()
        host = (url.raw_host or "").rstrip(".")
    except ValueError as error:
        raise BadInputError(f"{shown} is not a URL: {error}") from None
    if len(url.raw_path_qs) > MAX_URL_LENGTH - 300:
        raise BadInputError(f"{shown} is too long once it is encoded")
    if url.scheme not in ("http", "https"):
        raise BadInputError(f"{shown} is not an http or https URL")
    if url.raw_user or url.raw_password:
        raise BadInputError("a URL with a user name or password, or an e-mail address, is no use")
    if not is_host(host):
        raise BadInputError(f"{shown} is not a URL: it has no valid host name")
    return url if host == url.raw_host else url.with_host(host)


def is_host(host: str) -> bool:
    return (len(host) <= 253 and _HOST.fullmatch(host) is not None) or is_address(host)


def is_address(host: str) -> bool:
    if not (host[-1:].isdigit() or ":" in host):
        return False
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def is_under(host: str, domain: str) -> bool:
    return host == domain or host.endswith("." + domain)
