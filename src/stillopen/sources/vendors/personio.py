"""Personio: one XML feed, served under both .de and .com, which the employer must switch on."""

import re
from functools import partial

from yarl import URL

from stillopen.model.boards import Board, Located, Probe, Reading
from stillopen.model.http import Fetch, Request, UnreachableError
from stillopen.model.jobs import JobRef, Posting
from stillopen.model.observations import Observation, Outcome
from stillopen.model.urls import is_under
from stillopen.parsing import job_terms
from stillopen.parsing.documents import xml_rows
from stillopen.sources.kit import embeds, fields, responses, urls
from stillopen.sources.kit.fields import Row
from stillopen.sources.kit.listings import Jobs, collect, feed_switched_off, read_listing
from stillopen.sources.kit.probes import vouch_from_page
from stillopen.sources.source import Source

_HOST = re.compile(r"(?:www\.)?(?!www\.)([^.]+)\.jobs\.personio\.(de|com)")
_IN_SCRIPT = rf"//({embeds.LABEL}\.jobs\.personio\.(?:de|com))(?![\w.-])"


def locate(url: URL) -> Located | None:
    host = url.raw_host or ""
    if not (is_under(host, "personio.de") or is_under(host, "personio.com")):
        return None
    match = _HOST.fullmatch(host)
    if match is None:
        raise urls.no_board_error(url, "Personio", "https://acme.jobs.personio.de")
    account, host = match[1], _host(match[1], match[2])
    path = urls.PathSegments(url)
    board = Board(
        source="personio",
        key=account,
        host=host,
        url=f"https://{host}",
        name=urls.display_name(account),
    )
    return Located(board, urls.numeric_handle(path[1]) if path.has("job") else None)


async def read(fetch: Fetch, board: Board) -> Reading:
    preferred, fallback = _tlds(board)
    first = await _read_feed(fetch, board, preferred)
    if not isinstance(first, Observation):
        return first
    if first.outcome is Outcome.BLOCKED or not responses.is_route_failure(first):
        return first
    second = await _read_feed(fetch, board, fallback)
    if not isinstance(second, Observation):
        return second
    verdict = responses.combine_failures(first, second)
    if verdict.outcome is not Outcome.GONE:
        return verdict

    # A feed that is switched off answers 404 too; only the careers page tells them apart.
    tried = {preferred: first, fallback: second}
    doubtful = [
        tld for tld, observation in tried.items() if observation.rule != responses.REDIRECTED_AWAY
    ]
    for tld in doubtful or [preferred]:
        host = _host(board.key, tld)
        follow = responses.stay_on(host)
        page = await fetch(Request(f"https://{host}/", follow=follow))
        failed = responses.page_failure(page, follow)
        if failed is None:
            why = "the careers page is live, but its XML feed is switched off"
            return feed_switched_off(page, why, {"ending": tld})
        if failed.outcome is not Outcome.GONE:
            return responses.combine_failures(verdict, failed)
    return verdict


async def probe(fetch: Fetch, board: Board, job: JobRef) -> Probe:
    host = _host(board.key, _tlds(board)[0])
    url = _job_page(host, job.handle)
    return await vouch_from_page(fetch, url, job, follow=responses.stay_on(host))


def _host(account: str, tld: str) -> str:
    return f"{account}.jobs.personio.{tld}"


def _tlds(board: Board) -> tuple[str, str]:
    preferred = board.memo.get("ending") or board.host.rpartition(".")[2]
    return ("com", "de") if preferred == "com" else ("de", "com")


def _job_page(host: str, job_id: str) -> str:
    return f"https://{host}/job/{urls.encode(job_id)}"


async def _read_feed(fetch: Fetch, board: Board, tld: str) -> Reading:
    host = _host(board.key, tld)

    def parse(body: bytes) -> Jobs:
        return collect(xml_rows(body, "workzag-jobs", "position"), partial(_posting, host))

    try:
        return await read_listing(
            fetch,
            # We send no `language`, because it empties descriptions that have no translation.
            f"https://{host}/xml",
            parse,
            board.validator,
            # Unknown accounts redirect to the marketing site, whose 429s would pause the lane.
            follow=responses.stay_on(host),
            memo={"ending": tld},
        )
    except UnreachableError as error:
        return error.observation


def _posting(host: str, job_id: str, row: Row) -> Posting | None:
    title = fields.text(row.get("name"))
    if title is None:
        return None
    others = fields.as_list(fields.record(row, "additionalOffices").get("office"))
    parts = fields.records(fields.record(row, "jobDescriptions").get("jobDescription"))
    pay = fields.record(row, "salaryInformation")
    return Posting(
        external_id=job_id,
        title=title,
        url=_job_page(host, job_id),
        company=fields.text(row.get("subcompany")),
        location=fields.text(row.get("office")),
        places=fields.places(map(fields.place, [row.get("office"), *others])),
        remote=job_terms.workplace(row.get("office")),
        employment_type=job_terms.employment_type(row.get("employmentType"), row.get("schedule")),
        department=fields.text(row.get("department")),
        salary=job_terms.salary(
            pay.get("min"), pay.get("max"), pay.get("currencyCode"), pay.get("type")
        ),
        description_html=fields.sections((part.get("name"), part.get("value")) for part in parts),
        posted_at=fields.moment(row.get("createdAt")),
    )


SOURCE = Source(
    name="personio",
    locate=locate,
    read=read,
    probe=probe,
    trusted_probe=False,
    embeds=embeds.embeds_by_name(locate, ".jobs.personio.", _IN_SCRIPT),
)
