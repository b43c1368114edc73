"""The ways of writing one job's address, as far as they can be told from the text alone."""

import re
from urllib.parse import quote

from yarl import URL

from stillopen.model.lanes import registrable_domain
from stillopen.model.urls import without_tracking

_MAX_HANDLES = 40
# No two tenants of a vendor share such an id by chance.
_UNIQUE_ID = re.compile(r"\d{6,}|(?=.*\d)[0-9a-f-]{20,}", re.IGNORECASE)


def stems(url: URL) -> list[list[str]]:
    """The address up to its query, with either scheme, and with or without `www.` and a last `/`.

    There is one list of eight for each way of encoding its path.
    """
    clean = without_tracking(url)
    host = (clean.host_port_subcomponent or "").removeprefix("www.")
    origins = [f"{scheme}://{www}{host}" for scheme in ("https", "http") for www in ("", "www.")]
    encoded = quote(clean.path, errors="replace")
    lower = re.sub("%..", lambda escape: escape[0].lower(), encoded)
    plain = clean.path if clean.path.isprintable() else encoded
    paths = dict.fromkeys(each.rstrip("/") for each in (clean.raw_path, encoded, lower, plain))
    return [[origin + path + end for origin in origins for end in ("", "/")] for path in paths]


def rarest_word(url: URL) -> str:
    """A part of the query or fragment that any spelling has, and few other jobs' addresses do."""
    words = re.findall(r"[A-Za-z0-9]+", " ".join([*without_tracking(url).query.values()]))
    words += re.findall(r"\d+", url.fragment)
    return max(words, key=lambda word: (word.isdigit(), len(word)), default="")


def possible_handles(url: URL) -> list[str]:
    """The parts of an address that could be a vendor's name for its job."""
    parts = [*reversed(url.parts[1:]), *without_tracking(url).query.values()]
    numbers = [number for part in parts for number in re.findall(r"\d+", part)]
    found = dict.fromkeys(each for each in (*parts, *numbers) if each and each.isprintable())
    return list(found)[:_MAX_HANDLES]


def is_unique_id(handle: str) -> bool:
    return _UNIQUE_ID.fullmatch(handle) is not None


def names_tenant(custom_host: str, vendor_host: str) -> bool:
    """Whether hosts are named alike, as `careers.acme.com` and `acme.teamtailor.com` are."""
    employer = registrable_domain(custom_host).partition(".")[0]
    tenant = vendor_host.partition(".")[0]
    return employer.replace("-", "") == tenant.replace("-", "")
