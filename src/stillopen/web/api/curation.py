"""Routes for admin keys that hide and edit jobs, and list those that are not listed."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import BaseModel, ConfigDict
from typing_extensions import TypedDict

from stillopen.model.listing import NotListed
from stillopen.service import curation
from stillopen.service.curation import Curated
from stillopen.service.jobs import require_job
from stillopen.service.listing_rules import rules_in_force
from stillopen.service.parameters import Parameter, list_of, one_of, whole_number
from stillopen.service.unlisted import UnlistedJob, count_unlisted, unlisted_jobs
from stillopen.web.api.jobs import DEFAULT_PAGE_SIZE, LIMIT, MAX_PAGE_SIZE, Text
from stillopen.web.dependencies import Actor, AppState, State, require_admin
from stillopen.web.errors import COMMON_ERRORS, documented
from stillopen.web.query import NO_PARAMETERS, QuerySpec, QueryValues

_UNLISTED = QuerySpec(
    Parameter("reason", list_of(one_of(NotListed)), "Why they are not listed. Default: any."),
    LIMIT,
    Parameter("offset", whole_number(0), "How many to skip."),
)

router = APIRouter(
    prefix="/v1",
    dependencies=[Depends(require_admin)],
    responses=documented(*COMMON_ERRORS, 403),
)


class JobEdits(BaseModel):
    """A field that is left out stays as it is, and null undoes its edit."""

    model_config = ConfigDict(extra="forbid")

    title: Text | None = None
    location: Text | None = None
    salary: Text | None = None
    remote: Text | None = None
    employment_type: Text | None = None
    seniority: Text | None = None
    category: Text | None = None
    kind: Text | None = None
    department: Text | None = None
    apply_url: Text | None = None


class CuratedJob(TypedDict):
    data: Curated


class UnlistedJobs(TypedDict):
    data: list[UnlistedJob]
    has_more: bool
    counts: dict[str, int]
    rules: dict[str, str]


@router.post(
    "/jobs/{id_or_slug}/hide",
    summary="Take a job off every list; it is still checked",
    dependencies=[Depends(NO_PARAMETERS)],
    responses=documented(404),
)
def hide_job(state: State, by: Actor, id_or_slug: str) -> CuratedJob:
    return CuratedJob(data=curation.hide(state.db, _id(state, id_or_slug), state.clock, by))


@router.post(
    "/jobs/{id_or_slug}/unhide",
    summary="List a hidden job again",
    dependencies=[Depends(NO_PARAMETERS)],
    responses=documented(404),
)
def unhide_job(state: State, by: Actor, id_or_slug: str) -> CuratedJob:
    return CuratedJob(data=curation.unhide(state.db, _id(state, id_or_slug), state.clock, by))


@router.patch(
    "/jobs/{id_or_slug}",
    summary="Correct a job's fields, or undo that",
    dependencies=[Depends(NO_PARAMETERS)],
    responses=documented(400, 404, 413),
)
def edit_job(state: State, by: Actor, id_or_slug: str, body: JobEdits) -> CuratedJob:
    given = body.model_dump(exclude_unset=True)
    values = {name: text for name, text in given.items() if text is not None}
    undo = [name for name in given if name not in values]
    job_id = _id(state, id_or_slug)
    return CuratedJob(data=curation.edit(state.db, job_id, values, undo, state.clock, by))


@router.get(
    "/unlisted",
    summary="Open jobs that are not listed, and why",
    openapi_extra=_UNLISTED.openapi,
)
def list_unlisted(state: State, params: Annotated[QueryValues, Depends(_UNLISTED)]) -> UnlistedJobs:
    limit = min(params.get("limit", DEFAULT_PAGE_SIZE), MAX_PAGE_SIZE)
    with state.db.reading() as conn:
        found = unlisted_jobs(conn, params.get("reason", ()), params.get("offset", 0), limit + 1)
        return UnlistedJobs(
            data=found[:limit],
            has_more=len(found) > limit,
            counts=count_unlisted(conn),
            rules=rules_in_force(conn),
        )


def _id(state: AppState, id_or_slug: str) -> str:
    with state.db.reading() as conn:
        return require_job(conn, id_or_slug).public_id
