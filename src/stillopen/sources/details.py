"""A look at one job through a vendor's data about it."""

from collections.abc import Callable

from stillopen.model.boards import Probe
from stillopen.model.http import Response
from stillopen.model.jobs import JobRef, Posting
from stillopen.model.observations import Outcome
from stillopen.sources import answers, fields
from stillopen.sources.documents import MalformedError, parse_json
from stillopen.sources.fields import Row
from stillopen.sources.rows import id_field

_LIVE = frozenset({"open", "published"})
_ENDED = frozenset({"archived", "canceled", "cancelled", "closed", "filled"})


def judge_detail(
    response: Response,
    job: JobRef,
    to_posting: Callable[[str, Row], Posting | None],
    *,
    at: tuple[str, ...] = (),
    id_of: Callable[[Row], str | None] = id_field,
    status_key: str | None = None,
    follow: answers.Follow | None = None,
) -> Probe:
    """Read the answer of an endpoint that returns one job as a JSON object, `at` these keys."""
    if not answers.has_document(response):
        return Probe(answers.failure(response, follow))
    try:
        row = fields.record(parse_json(response.body), *at)
    except MalformedError as problem:
        return Probe(answers.malformed(response, problem))
    return judge_row(response, row, job, to_posting, id_of, status_key)


def judge_row(
    response: Response,
    row: Row,
    job: JobRef,
    to_posting: Callable[[str, Row], Posting | None],
    id_of: Callable[[Row], str | None] = id_field,
    status_key: str | None = None,
) -> Probe:
    job_id = id_of(row)
    if job_id is None:
        return Probe(answers.malformed(response, "is not a job"))
    if job_id.lower() != job.handle.lower():
        detail = f"the API answered with another job, {job_id}"
        return Probe(answers.observe(response, Outcome.UNCLEAR, "other_job", detail))
    status = fields.text(row.get(status_key)) if status_key else None
    if status and status.lower() not in _LIVE:
        detail = f'the API gives the job\'s status as "{status[:50]}"'
        if status.lower() in _ENDED:
            ended = answers.observe(response, Outcome.GONE, "api_status", detail)
            return Probe(ended, by_status=True)
        return Probe(answers.observe(response, Outcome.UNCLEAR, "unknown_status", detail))
    seen = answers.observe(response, Outcome.OPEN, "api_detail", "the API returns this job")
    return Probe(seen, to_posting(job_id, row))


def only_in_own_words(look: Probe, response: Response, words: str, key: str | None = None) -> Probe:
    """A 404 is about the job only if its body, or this field of it, is the vendor's `words`."""
    if look.observation.outcome is not Outcome.GONE or response.status not in (404, 410):
        return look
    if says(response, words, key):
        detail = f'the API answers "{words}"'
        return Probe(answers.observe(response, Outcome.GONE, "api_not_found", detail))
    detail = f'HTTP {response.status} came without the vendor\'s own "{words}"'
    return Probe(answers.observe(response, Outcome.UNCLEAR, "foreign_not_found", detail))


def says(response: Response, words: str, key: str | None = None) -> bool:
    said: object = response.body[:200].decode(errors="replace")
    if key:
        try:
            said = fields.record(parse_json(response.body)).get(key)
        except MalformedError:
            return False
    return (fields.text(said) or "").lower() == words.lower()
