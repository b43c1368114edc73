"""Routes for admin keys. They only schedule work, which the checker does within its budgets."""

from collections.abc import Iterable
from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from stillopen.service import following
from stillopen.service.importing.rows import SheetRow
from stillopen.service.jobs import require_job
from stillopen.service.repair import Recheck, request_recheck
from stillopen.web.api.jobs import MAX_BATCH_SIZE, Text
from stillopen.web.dependencies import Actor, State, require_admin
from stillopen.web.errors import COMMON_ERRORS, ApiError, documented
from stillopen.web.query import NO_PARAMETERS

router = APIRouter(
    prefix="/v1",
    dependencies=[Depends(require_admin), Depends(NO_PARAMETERS)],
    responses=documented(*COMMON_ERRORS, 400, 403, 413),
)

CallerId = Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")]


class NewBoards(BaseModel):
    model_config = ConfigDict(extra="forbid")

    urls: list[Text] = Field(min_length=1, max_length=MAX_BATCH_SIZE)


class Link(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: Text
    title: Annotated[str, Field(max_length=500)] | None = None
    id: CallerId | None = None
    company: Annotated[str, Field(max_length=200)] | None = None
    posted_at: Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\d.{0,30}$")] | None = None


class NewLinks(BaseModel):
    model_config = ConfigDict(extra="forbid")

    jobs: list[Link] = Field(min_length=1, max_length=MAX_BATCH_SIZE)


class Result(TypedDict):
    url: str
    id: str | None
    outcome: str
    reason: str | None
    board: str | None


class Results(TypedDict):
    data: list[Result]


@router.post("/boards", summary="Follow boards or career sites")
def add_boards(state: State, new: NewBoards, by: Actor) -> Results:
    return _results(following.add(state.db, state.settings, new.urls, state.clock, by=by))


@router.post("/tracked", summary="Follow single jobs, under your own ids")
def track_jobs(state: State, new: NewLinks, by: Actor) -> Results:
    links = [
        SheetRow(each.url, each.title, each.id, each.company, posted=each.posted_at)
        for each in new.jobs
    ]
    return _results(following.track(state.db, links, state.settings, state.clock, by=by))


@router.post(
    "/jobs/{id_or_slug}/recheck",
    summary="Have a job looked at as soon as its lane's budget allows",
    status_code=202,
    responses=documented(404, 409),
)
def recheck_job(state: State, id_or_slug: str, by: Actor) -> Recheck:
    recheck = state.db.transact(
        lambda conn: request_recheck(conn, require_job(conn, id_or_slug), state.clock(), by)
    )
    if recheck is None:
        raise ApiError(409, "not_followed", "nothing checks this job any more")
    return recheck


def _results(results: Iterable[following.Result]) -> Results:
    return Results(
        data=[
            Result(
                url=each.url,
                id=each.id,
                outcome=each.outcome,
                reason=each.reason or None,
                board=each.board.url if each.board else None,
            )
            for each in results
        ]
    )
