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


def judge_detail(
    response: Response,
    job: JobRef,
    to_posting: Callable[[str, Row], Posting | None],
    *,
    at: tuple[str, ...] = (),
    id_of: Callable[[Row], str | None] = id_field,
) -> Probe:
    """Read the answer of an endpoint that returns one job as a JSON object, `at` these keys."""
    if not answers.has_document(response):
        return Probe(answers.failure(response))
    try:
        row = fields.record(parse_json(response.body), *at)
    except MalformedError as problem:
        return Probe(answers.malformed(response, problem))
    return judge_row(response, row, job, to_posting, id_of)


def judge_row(
    response: Response,
    row: Row,
    job: JobRef,
    to_posting: Callable[[str, Row], Posting | None],
    id_of: Callable[[Row], str | None] = id_field,
) -> Probe:
    job_id = id_of(row)
    if job_id is None:
        return Probe(answers.malformed(response, "is not a job"))
    if job_id.lower() != job.handle.lower():
        detail = f"the API answered with another job, {job_id}"
        return Probe(answers.observe(response, Outcome.UNCLEAR, "other_job", detail))
    seen = answers.observe(response, Outcome.OPEN, "api_detail", "the API returns this job")
    return Probe(seen, to_posting(job_id, row))
