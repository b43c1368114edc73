"""`/v1/jobs`."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from stillopen.model.errors import BadInputError
from stillopen.model.standing import Standing
from stillopen.service.jobs import Job, JobPage, job_of, page_of_jobs
from stillopen.store.job_lists import JobQuery, Order, Status, find_job
from stillopen.web.access import Db, require_key
from stillopen.web.errors import ApiError, documented

MAX_PAGE_SIZE = 200
MAX_PAGE_SIZE_WITH_DESCRIPTIONS = 50

router = APIRouter(
    prefix="/v1/jobs", dependencies=[Depends(require_key)], responses=documented(401, 422)
)


class Paging(BaseModel):
    model_config = ConfigDict(extra="forbid")

    limit: int = Field(25, ge=1, description="Cut to 200, or to 50 with descriptions.")
    cursor: str | None = Field(None, description="The previous page's `next_cursor`.")
    include_description: bool = False


class ListParameters(Paging):
    status: Status = Status.LIVE


class JobDetail(TypedDict):
    data: Job
    description: str | None
    description_html: str | None


@router.get("", summary="Jobs, newest first")
def list_jobs(db: Db, asked: Annotated[ListParameters, Query()]) -> JobPage:
    return _page(db, JobQuery(asked.status, Order.POSTED, asked.include_description), asked)


@router.get("/closed", summary="Closed jobs, latest closure first")
def list_closed_jobs(db: Db, asked: Annotated[Paging, Query()]) -> JobPage:
    return _page(db, JobQuery(Status.CLOSED, Order.CLOSED, asked.include_description), asked)


@router.get("/{id_or_slug}", summary="One job; 410 once closed", responses=documented(404, 410))
def get_job(db: Db, id_or_slug: str, include_closed: bool = False) -> JobDetail:
    with db.reading() as conn:
        row = find_job(conn, id_or_slug)
    if row is None:
        raise ApiError(404, "not_found", "no job has that id or slug")
    job = job_of(row)
    if row.standing == Standing.REMOVED:
        raise ApiError(410, "gone", "this job is no longer followed")
    if row.standing == Standing.CLOSED and not include_closed:
        message = "this job has closed; include_closed=true still shows it"
        raise ApiError(
            410, "gone", message, closed_at=job["closed_at"], closed_reason=job["closed_reason"]
        )
    return JobDetail(data=job, description=row.description, description_html=row.description_html)


def _page(db: Db, query: JobQuery, paging: Paging) -> JobPage:
    most = MAX_PAGE_SIZE_WITH_DESCRIPTIONS if query.with_description else MAX_PAGE_SIZE
    try:
        with db.reading() as conn:
            return page_of_jobs(conn, query, paging.cursor, min(paging.limit, most))
    except BadInputError as error:
        raise ApiError(422, "bad_cursor", str(error)) from None
