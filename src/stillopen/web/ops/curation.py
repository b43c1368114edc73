"""The operator's pages and forms that hide and edit jobs."""

from fastapi import Response

from stillopen.model.errors import BadInputError
from stillopen.model.listing import NotListed
from stillopen.service import curation
from stillopen.service.curation import Curated
from stillopen.service.edits import EDITABLE, edits_of
from stillopen.service.jobs import JobNotFoundError, require_job
from stillopen.service.listing_rules import rules_in_force
from stillopen.service.unlisted import count_unlisted, unlisted_jobs
from stillopen.web.dependencies import AppState, State
from stillopen.web.ops.forms import Form, as_sentence, operator_router
from stillopen.web.ops.page import show
from stillopen.web.ops.sign_in import HOME
from stillopen.web.ops.views import OpsQuery, Query
from stillopen.web.rendering import GET_OR_HEAD

router = operator_router()


@router.api_route("/unlisted", methods=GET_OR_HEAD)
def unlisted(state: State, params: Query) -> Response:
    reasons = [each for each in NotListed if each == params.text("reason")]
    with state.db.reading() as conn:
        shown = params.cut(unlisted_jobs(conn, reasons, *params.span))
        counts, rules = count_unlisted(conn), rules_in_force(conn)
    return show(state, params, "unlisted", shown=shown, counts=counts, rules=rules, reasons=reasons)


@router.post("/jobs/{job_id}/hide")
def hide(state: State, form: Form, job_id: str) -> Response:
    job = curation.hide(state.db, job_id, state.clock, form.who)
    return form.done(f"{job['title']} is hidden. It is still checked.")


@router.post("/jobs/{job_id}/unhide")
def unhide(state: State, form: Form, job_id: str) -> Response:
    job = curation.unhide(state.db, job_id, state.clock, form.who)
    return form.done(f"{job['title']} is no longer hidden.{_if_unlisted(job)}")


@router.api_route("/jobs/{job_id}/edit", methods=GET_OR_HEAD)
def edit_form(state: State, params: Query, job_id: str) -> Response:
    return _show_form(state, params, job_id)


@router.post("/jobs/{job_id}/edit")
def edit(state: State, params: Query, form: Form, job_id: str) -> Response:
    typed = {name: form.text(name) for name in EDITABLE}
    values = {name: text for name, text in typed.items() if text}
    undo = [name for name in typed if name not in values]
    try:
        job = curation.edit(state.db, job_id, values, undo, state.clock, form.who)
    except BadInputError as error:
        return _show_form(state, params, job_id, typed, as_sentence(error))
    done = "The job is saved." if job["changed"] else "Nothing was changed."
    return form.done(done + _if_unlisted(job), to=f"{HOME}/jobs/{job['id']}")


def _show_form(
    state: AppState,
    params: OpsQuery,
    job_id: str,
    typed: dict[str, str] | None = None,
    problem: str | None = None,
) -> Response:
    with state.db.reading() as conn:
        try:
            job = require_job(conn, job_id)
        except JobNotFoundError:
            return show(state, params, "find", 404, name=job_id)
    edits = edits_of(job)
    originals = {name: getattr(job, field.shown) for name, field in EDITABLE.items()}
    return show(
        state,
        params,
        "edit_job",
        422 if problem else 200,
        job=job,
        fields=EDITABLE,
        typed=typed or {each["field"]: each["value"] for each in edits},
        originals=originals | {each["field"]: each["original"] for each in edits},
        problem=problem,
    )


def _if_unlisted(job: Curated) -> str:
    return f" It is not listed. {job['not_listed']['detail']}" if job["not_listed"] else ""
