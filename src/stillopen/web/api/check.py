"""`POST /v1/check`: the only API route that sends requests to employers."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from stillopen.model.checks import CheckResult, JobLink, OutcomeName, Verdict
from stillopen.service.live_checks import BusyError, was_checked
from stillopen.web.api.admin import CallerId
from stillopen.web.api.jobs import MAX_BATCH_SIZE, Text
from stillopen.web.dependencies import State, require_admin
from stillopen.web.disconnects import while_connected
from stillopen.web.errors import COMMON_ERRORS, ApiError, documented
from stillopen.web.query import NO_PARAMETERS

router = APIRouter(
    prefix="/v1",
    dependencies=[Depends(require_admin), Depends(NO_PARAMETERS)],
    responses=documented(*COMMON_ERRORS, 400, 403, 413),
)


class LinkToCheck(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: Text
    title: Annotated[str, Field(max_length=500)] | None = None
    id: CallerId | None = None


class LinksToCheck(BaseModel):
    model_config = ConfigDict(extra="forbid")

    jobs: list[LinkToCheck] = Field([], max_length=MAX_BATCH_SIZE)
    urls: list[Text] = Field([], max_length=MAX_BATCH_SIZE)
    deadline: float = Field(20, gt=0, le=120, strict=True)


class CheckedLink(TypedDict):
    url: str
    id: str | None
    title: str | None
    checked: bool
    verdict: Verdict
    outcome: OutcomeName
    reason: str
    rule: str
    status: int | None


class CheckedLinks(TypedDict):
    data: list[CheckedLink]
    not_checked: int


@router.post("/check", summary="Ask the employers now whether these jobs are open")
async def check_links(state: State, request: Request, asked: LinksToCheck) -> CheckedLinks:
    if bool(asked.jobs) == bool(asked.urls):
        message = "jobs: give either `jobs` or `urls`, with at least one link"
        raise ApiError(422, "bad_jobs", message, field="jobs")
    links = [JobLink(each.url, each.title, each.id) for each in asked.jobs]
    links += map(JobLink, asked.urls)
    try:
        results = await while_connected(request, state.live_checks.run(links, asked.deadline))
    except BusyError as error:
        raise ApiError(429, "rate_limited", str(error), {"Retry-After": "5"}) from None
    rows = list(map(_row, links, results))
    return CheckedLinks(data=rows, not_checked=sum(not row["checked"] for row in rows))


def _row(link: JobLink, result: CheckResult) -> CheckedLink:
    return CheckedLink(
        url=link.url,
        id=link.id,
        title=link.title,
        checked=was_checked(result),
        verdict=result.verdict,
        outcome=result.outcome,
        reason=result.reason,
        rule=result.rule,
        status=result.status,
    )
