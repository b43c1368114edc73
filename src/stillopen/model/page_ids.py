"""Which addresses are the same page. Tracking parameters never make a new job."""

import hashlib
import re

from yarl import URL

_TRACKING = re.compile(
    r"(?:utm|mtm|pk|mc|hsa|matomo|piwik)_.*|_+(?:ga|gl|hs\w+)|\w{1,6}clid|[gw]braid|gad_\w+|srsltid"
    r"|mkt_tok|igshid|trk\w*|tracking_?id|li_fat_id|ref|referr?er|referral|src|source(?:_?type)?"
    r"|campaign|medium|gh_src|lever-\w+(?:\[\]|%5b%5d)?|iis|iisn|rx_\w+|(?:j|php|asp)?sess(?:ion)?_?id",
    re.IGNORECASE,
)
# `ref=linkedin` says where a visitor came from, but `ref=4711` may be the job.
_MAY_NAME_A_JOB = re.compile(r"ref=.*\d", re.IGNORECASE)
_NAMES_A_JOB = re.compile(
    r"p|ref|id|.*(?:job|jid|req|post|vacan|position|opening|offer|offre|stelle).*", re.IGNORECASE
)
_SESSION_IN_PATH = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)
_SPECIFIC_SEGMENT = re.compile(r"\d{3}|\w-\w")


def without_tracking(url: URL) -> URL:
    """Everything else stays as the server spelt it."""
    path = _SESSION_IN_PATH.sub("", url.raw_path)
    pairs = [pair for pair in url.raw_query_string.split("&") if pair]
    specific = _SPECIFIC_SEGMENT.search(_last_segment(url))
    kept = [
        pair
        for pair in pairs
        if not _TRACKING.fullmatch(pair.partition("=")[0])
        or (_MAY_NAME_A_JOB.match(pair) and not specific)
    ]
    return URL(f"{url.origin()}{path}{'?' if kept else ''}{'&'.join(kept)}", encoded=True)


def tracked_url(url: URL) -> str:
    return str(without_tracking(url).with_fragment(url.fragment or None))


def page_id(url: URL, title: str | None = None) -> str:
    """Equal for addresses that differ only in scheme, `www.`, a last slash or tracking.

    Given the title of the job that the page shows, unknown parameters are dropped too, provided
    that the rest of the address names the job: sites put fresh tokens in their links.
    """
    clean = without_tracking(url)
    pairs = sorted(clean.query.items())
    naming = [pair for pair in pairs if _NAMES_A_JOB.fullmatch(pair[0])]
    if title is not None and _path_names(clean, title):
        pairs = naming
    elif title is not None and naming:
        # `id` may name the page and another small number the job.
        pairs = [pair for pair in pairs if pair in naming or re.fullmatch(r"\d{1,8}", pair[1])]
    host = (clean.host_port_subcomponent or "").removeprefix("www.")
    # A fragment such as `#/jobs/7` is a script's route, and so another page.
    route = url.fragment if re.search(r"[/=\d]", url.fragment) else ""
    return short_hash(host, clean.path.rstrip("/"), repr(pairs), route)


def names_same_job(one: URL, other: URL) -> bool:
    """Whether two addresses share a job's number, or end in the same words and query."""
    numbers, others = (
        set(re.findall(r"\d{3,}", without_tracking(u).path_qs)) for u in (one, other)
    )
    if numbers or others:
        return numbers == others
    same_query = without_tracking(one).query == without_tracking(other).query
    return same_query and _last_segment(one) == _last_segment(other)


def short_hash(*parts: str) -> str:
    return hashlib.blake2b("\n".join(parts).encode(errors="replace"), digest_size=8).hexdigest()


def _last_segment(url: URL) -> str:
    return url.path.rstrip("/").rpartition("/")[2].lower()


def _path_names(url: URL, title: str) -> bool:
    last = _last_segment(url)
    words = set(re.findall(r"\w{3,}", title.lower()))
    return re.search(r"\d{3}", last) is not None or bool(words & set(re.split(r"[\W_]+", last)))
