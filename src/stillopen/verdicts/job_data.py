"""Judges a job by its record in the data that the page embeds for its scripts.

Only a record that is tied to the requested address counts. It can show the job open, and its own
status can close it. A page without such a record is judged as if it had no data.
"""

import re
from collections.abc import Callable
from enum import Enum, auto
from urllib.parse import quote as percent_encode
from urllib.parse import unquote, urlsplit

from stillopen.model.boards import Probe
from stillopen.model.jobs import Posting
from stillopen.model.observations import Observation, Outcome
from stillopen.parsing.html.document import Document, Link
from stillopen.parsing.html.visibility import Zone
from stillopen.parsing.job_records import JobRecord, job_records
from stillopen.parsing.text import fold, quote, weight, word_set
from stillopen.parsing.values import plain_text
from stillopen.util import replace
from stillopen.verdicts import vocabulary
from stillopen.verdicts.find_job import has_apply_control
from stillopen.verdicts.redirects import UrlParts
from stillopen.verdicts.titles import similar_title, title_parts

_SHORTEST_DESCRIPTION = 60
_MAX_TIED = 20
_TEXT_SEARCHED = 100_000
_LINES_SEARCHED = 300

# The page's own rules found nothing, so its data may show the job.
_NOTHING_SEEN = frozenset({"needs_javascript", "no_job_seen", "job_list", "embed_frame"})
_SETTLED_BY_STATUS = _NOTHING_SEEN | {"doubtful_notice", "redirect_to_board"}

_STATUS_KEYS = (
    "status",
    "jobstatus",
    "postingstatus",
    "publicationstatus",
    "publishstatus",
    "state",
)
_ENDED = word_set(
    "expired closed paused draft archived filled cancelled canceled deleted removed inactive"
    " unpublished offline onhold suspended withdrawn ended"
)
_LIVE = word_set("open opened active live online hiring recruiting")
# These say that a record may be shown, which an expired job's record may be too.
_SHOWN = word_set("published publish public posted approved listed unlisted 1")
_LIVE_FLAGS = word_set("active live published acceptingapplications")
_FLAG_PREFIX = re.compile("^(?:is|has)(?:job)?")

_ID_IN_SEGMENT = re.compile(
    r"[0-9a-f]{8}-[0-9a-f-]{27}|(?<![a-z0-9])(?:[a-z]{1,4}[-_]?)?\d{3,}(?![a-z0-9])|\d{3,}"
    r"|(?<![a-z0-9])(?=[a-z]{0,40}\d)[a-z0-9]{6,40}(?![a-z0-9])"
)
_LETTER_OR_DIGIT = re.compile("[a-z0-9]")
_JOB_PARAMETER = re.compile(r"id|slug|\w*(?:job|jid|req|posting|vacancy|position)(?:_?id|_?slug)?")
VIEW_OF_A_JOB = re.compile(r"apply|application|details?|description|overview|view|job")
_NOT_BEFORE_A_JOB = re.compile(
    r"pages?|categor\w+|departments?|teams?|locations?|offices?|compan\w+|employers?|tags?|blog|news"
)
_CAREERS_HOST = re.compile(r"job|career|karriere|recruit|talent")
_SPEAKS_OF_JOBS = re.compile(
    r"[jJ]obs?[\"'\\&_A-Z:]|acanc|ositions|penings|ostings|mployment_?[tT]"
)


class _Status(Enum):
    LIVE = auto()
    ENDED = auto()
    SWITCHED_OFF = auto()
    """A flag such as `active` is false, which sites also use for other purposes."""
    UNKNOWN = auto()


def judge_by_data(probe: Probe, document: Document, title: str | None) -> Probe | None:
    """What the job's record changes in the verdict of the page's own rules, if anything."""
    seen = probe.observation
    is_open = seen.outcome is Outcome.OPEN
    if document.response.status != 200 or not (is_open or seen.rule in _SETTLED_BY_STATUS):
        return None
    # Only a status can change anything about an open job whose posting is not wanted.
    only_if_ended = is_open and probe.posting is None
    url = document.response.requested_url
    records = _tied_records(document.source, url, lambda: document.base, only_if_ended)
    if not records:
        return None
    record = max(records, key=lambda one: len(one.description or ""))
    if title and not similar_title(title, record.title):
        detail = f"the page's data has {quote(record.title)}"
        is_silent = seen.rule in _NOTHING_SEEN
        return Probe(Observation(Outcome.UNCLEAR, "different_job", detail)) if is_silent else None
    if is_open and not _is_named(record.title, document):
        return None
    stated = {status: said for one in records for status, said in _statuses(one)}
    if ended := stated.get(_Status.ENDED) or stated.get(_Status.SWITCHED_OFF):
        detail = f"the page's data has {quote(record.title)} with {ended}"
        is_weak = _Status.ENDED not in stated and is_open and has_apply_control(document)
        if against := stated.get(_Status.LIVE) or (is_weak and "a way to apply on the page"):
            detail += f", but also {against}"
            return Probe(Observation(Outcome.UNCLEAR, "doubtful_status", detail))
        return Probe(Observation(Outcome.GONE, "job_status", detail))
    if is_open:
        return replace(probe, posting=probe.posting and _completed(probe, probe.posting, record))
    is_described = weight(plain_text(record.description) or "") >= _SHORTEST_DESCRIPTION
    is_shown = _Status.LIVE in stated or (is_described and _Status.UNKNOWN not in stated)
    if not is_shown or seen.rule not in _NOTHING_SEEN:
        return None
    detail = f"the page's data has the job {quote(record.title)}"
    return Probe(Observation(Outcome.OPEN, "job_data", detail), record.posting(document.url))


def embedded_job_links(document: Document) -> list[Link]:
    """Links to the jobs that the page's data lists, apart from those that have ended.

    A job that states no address, and is not written on the page, is looked for beneath the list.
    """
    here = UrlParts(document.url)
    folder = urlsplit(document.url)._replace(query="", fragment="").geturl().rstrip("/")
    shown = " ".join(line.text for line in document.content)[:_TEXT_SEARCHED]
    links: dict[str, Link] = {}
    for record in job_records(document.source, _SPEAKS_OF_JOBS.search):
        if not record.is_job(on_careers_site=_is_careers_site(here)):
            continue
        if any(status is _Status.ENDED for status, _ in _statuses(record)):
            continue
        urls = record.urls(document.base)
        if not urls and here.segments and here.is_board and record.title not in shown:
            urls = [f"{folder}/{percent_encode(one, '')}" for one in record.slugs + record.ids]
        if urls:
            links.setdefault(urls[0], Link(urls[0], record.title, Zone.MAIN))
    return list(links.values())


def _is_named(title: str, document: Document) -> bool:
    """Whether the page's tab, or a line that is no link, has this title."""
    lines = (line.text for line in document.content[:_LINES_SEARCHED] if not line.href)
    return any(similar_title(title, one) for one in (*title_parts(document.title), *lines))


def _is_careers_site(address: UrlParts) -> bool:
    return address.is_under_board or bool(_CAREERS_HOST.search(address.host.partition(".")[0]))


def _names_in(address: UrlParts) -> tuple[set[str], str]:
    """The ids and the slug by which the address may name a job."""
    pairs = (pair.partition("=") for pair in address.query)
    if named := {value for key, _, value in pairs if value and _JOB_PARAMETER.fullmatch(key)}:
        return named, ""
    segments = list(address.segments)
    if segments and VIEW_OF_A_JOB.fullmatch(segments[-1]):
        segments.pop()
    if not segments or vocabulary.BOARD_ROUTE.fullmatch(segments[-1]):
        return set(), ""
    # A job's id is in the last segment, or else just before a last segment that is its title.
    for at in range(len(segments) - 1, max(len(segments) - 3, -1), -1):
        segment = segments[at]
        if at and _NOT_BEFORE_A_JOB.fullmatch(segments[at - 1]):
            return set(), "" if at == len(segments) - 1 else segments[-1]
        has_id = _ID_IN_SEGMENT.search if at == len(segments) - 1 else _ID_IN_SEGMENT.fullmatch
        if segment.isdecimal() or has_id(segment):
            break
    else:
        return set(), segments[-1]
    # An id starts or ends its segment. A number in the middle is part of the title.
    parts = {*_ID_IN_SEGMENT.findall(segment), *re.findall(r"\d{3,}", segment)}
    return {segment, *(one for one in parts if _is_at_an_end(one, segment))}, segments[-1]


def _is_at_an_end(part: str, segment: str) -> bool:
    if segment.startswith(part) and not _LETTER_OR_DIGIT.match(segment, len(part)):
        return True
    return segment.endswith(part) and not segment[: -len(part)][-1:].isdecimal()


def record_filter(url: str) -> Callable[[bytes], bool] | None:
    """A test for the scripts that may hold this address's record. None if it names no job."""
    ids, slug = _names_in(UrlParts(url))
    names = [name.encode(errors="replace") for name in {*ids, slug} - {""}]
    if not names:
        return None
    # A name that is not ASCII may be written in many ways, so no script can be ruled out.
    is_plain = unquote(url).isascii()
    return lambda script: not is_plain or any(map(script.lower().__contains__, names))


def record_summary(page: str, url: str, base: str) -> str:
    """All that a verdict and a posting take from the record of the job at this address."""
    records = _tied_records(page, url, lambda: base, only_if_ended=False)
    return repr([(one.posting(url), _statuses(one)) for one in records])


def _tied_records(
    page: str, url: str, base: Callable[[], str], only_if_ended: bool
) -> list[JobRecord]:
    """The records of the job at this address. If they are of several jobs, there are none."""
    may_hold_record = record_filter(url)
    if may_hold_record is None:
        return []
    # Bytes are put in lower case many times quicker than text that is not ASCII.
    records = job_records(page, lambda script: may_hold_record(script.encode()))
    if not records or (only_if_ended and not any(map(_may_have_ended, records))):
        return []
    address = UrlParts(url)
    (ids, slug), by_id, by_name = _names_in(address), [], []
    for record in records:
        own_ids, slugs = set(map(fold, record.ids)), set(map(fold, record.slugs))
        # In `/jobs/123/cook`, a record with the slug "cook" may be that of another vacancy.
        has_slug = slug in own_ids | slugs and not (own_ids and ids)
        if (own_ids | slugs) & ids:
            by_id.append(record)
        elif has_slug or any(UrlParts(one).same_as(address) for one in record.urls(base())):
            by_name.append(record)
    on_careers_site = _is_careers_site(address)
    jobs = [one for one in by_id + by_name if one.is_job(on_careers_site=on_careers_site)]
    is_one_job = len({one.ids[0] for one in jobs if one.ids}) <= 1 and all(
        similar_title(jobs[0].title, one.title) for one in jobs[1:_MAX_TIED]
    )
    return jobs if is_one_job and len(jobs) <= _MAX_TIED else []


def _may_have_ended(record: JobRecord) -> bool:
    return any(status in (_Status.ENDED, _Status.SWITCHED_OFF) for status, _ in _statuses(record))


def _statuses(record: JobRecord) -> list[tuple[_Status, str]]:
    """What the record's status fields and flags say, each with the words that say it."""
    stated = []
    for key in _STATUS_KEYS:
        if key not in record.fields:
            continue
        value = record.text(key) or ""
        word, said = re.sub(r"[\W_]", "", fold(value)), f"the {key} {quote(value)}"
        if word in _ENDED or word in _LIVE:
            stated.append((_Status.ENDED if word in _ENDED else _Status.LIVE, said))
        # A state is often part of an address.
        elif word and word not in _SHOWN and key != "state":
            stated.append((_Status.UNKNOWN, said))
    for key, value in record.fields.items():
        if not isinstance(value, bool):
            continue
        word = _FLAG_PREFIX.sub("", key)
        # `hasDraft` means that an edit is waiting, and `offline` may mean on-site work.
        if value and word in _ENDED and key not in ("hasdraft", "offline", "isoffline"):
            stated.append((_Status.ENDED, f"{key} set to true"))
        elif not value and word in _LIVE_FLAGS:
            stated.append((_Status.SWITCHED_OFF, f"{key} set to false"))
    return stated


def _completed(probe: Probe, posting: Posting, record: JobRecord) -> Posting:
    """The page's posting, with the fields that it lacks taken from the record."""
    if not similar_title(posting.title, record.title):
        return posting
    if probe.observation.rule == "job_shown":
        # A heading often adds the place or the company to the title.
        posting = replace(posting, title=record.title)
    stated = record.posting(posting.url)
    if posting.location:
        stated = replace(stated, places=())
    lacking = (name for name in posting.__struct_fields__ if not getattr(posting, name))
    return replace(posting, **{name: getattr(stated, name) for name in lacking})
