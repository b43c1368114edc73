"""The list of employers, each one's page, and the forms that change one."""

from contextlib import suppress
from enum import StrEnum
from typing import TypeVar
from urllib.parse import urlencode

from fastapi import Request, Response

from stillopen.model import problems
from stillopen.model.errors import BadInputError
from stillopen.model.problems import Problem
from stillopen.model.times import MINUTE, format_time, parse_time
from stillopen.service import boards, diagnoses, employers
from stillopen.service.boards import UNCHANGED
from stillopen.service.employer_page import employer_report
from stillopen.service.parameters import BadParameterError
from stillopen.util import counted
from stillopen.web.dependencies import AppState, State
from stillopen.web.ops import tasks
from stillopen.web.ops.forms import Form, as_sentence, operator_router, redirect_with
from stillopen.web.ops.messages import Message
from stillopen.web.ops.page import show, show_missing
from stillopen.web.ops.sign_in import HOME, redirect
from stillopen.web.ops.tasks import Done
from stillopen.web.ops.views import PAGE_SIZE, OpsQuery, Query
from stillopen.web.rendering import GET_OR_HEAD

router = operator_router()

E = TypeVar("E", bound=StrEnum)

LIST = f"{HOME}/employers"
_WATCHED_FOR = 2 * MINUTE


@router.api_route("/employers", methods=GET_OR_HEAD)
def employer_list(state: State, params: Query) -> Response:
    chosen = _member(problems.State, params.text("state"))
    problem = _member(Problem, params.text("problem"))
    with state.db.reading() as conn:
        found = diagnoses.list_employers(
            conn,
            state.settings,
            state.clock(),
            state=chosen,
            problem=problem,
            search=params.text("q"),
            span=params.span,
        )
    values = {"found": found, "chosen": chosen, "problem": problem}
    return show(state, params, "employers", shown=params.cut(found.rows), **values)


@router.api_route("/employers/find", methods=GET_OR_HEAD)
def find_employer(state: State, request: Request, params: Query) -> Response:
    try:
        board_id = boards.board_at(state.db, params.text("url"), moved_too=True)
    except BadInputError:
        return redirect_with(request, Message("That board is no longer followed.", "info"), LIST)
    return redirect(f"{LIST}/{board_id}")


@router.api_route("/employers/{board_id:int}", methods=GET_OR_HEAD)
def employer(state: State, params: Query, board_id: int) -> Response:
    return _show_employer(state, params, "employer", board_id)


@router.api_route("/employers/{board_id:int}/remove", methods=GET_OR_HEAD)
def confirm_removal(state: State, params: Query, board_id: int) -> Response:
    return _show_employer(state, params, "remove_employer", board_id)


@router.post("/employers/{board_id:int}/rename")
def rename(state: State, form: Form, board_id: int) -> Response:
    name = form.text("name")

    def work() -> Done:
        changed = boards.rename(state.db, storable_id(board_id), name, state.clock, by=form.who)
        if changed.outcome == UNCHANGED:
            return Done("It has that name already.", tone="info")
        if not name:
            return Done("Its next read brings back the name that it publishes.")
        return Done(
            f"Renamed, with its {counted(changed.jobs, 'job')}." if changed.jobs else "Renamed."
        )

    return tasks.change(state, form, "Renaming the employer", work, f"{LIST}/{board_id}")


@router.post("/employers/{board_id:int}/move")
def move(state: State, form: Form, board_id: int) -> Response:
    url, asked_at = form.text("url"), state.clock()

    def work() -> Done:
        try:
            changed = boards.move(
                state.db, state.settings, storable_id(board_id), url, state.clock, by=form.who
            )
        except BadParameterError as error:
            typed = f"{LIST}/{board_id}?{urlencode({'url': url[:2000]})}"
            return Done(as_sentence(error.why), typed, "bad")
        if changed.outcome == UNCHANGED:
            return Done(f"Its address is {changed.url}.", f"{LIST}/{changed.id}", "info")
        withdrawn = f" Withdrew {counted(changed.jobs, 'job')} of the old one." * bool(changed.jobs)
        return Done(
            f"Its address is now {changed.url}.{withdrawn}", _watching(changed.id, asked_at)
        )

    return tasks.change(state, form, "Changing the address", work, LIST)


@router.post("/employers/{board_id:int}/retry")
def retry(state: State, form: Form, board_id: int) -> Response:
    asked_at = state.clock()
    changed = boards.retry(state.db, storable_id(board_id), state.clock, by=form.who)
    if changed.not_before:
        text = f"{changed.url} is read once its lane’s pause ends, on {changed.not_before}."
        return form.done(text, tone="info")
    to = _watching(board_id, asked_at) if form.is_ticked("watch") else None
    return form.done(f"{changed.url} is due now.", to)


@router.post("/employers/{board_id:int}/remove")
def remove(state: State, form: Form, board_id: int) -> Response:
    def work() -> Done:
        changed = boards.remove(state.db, storable_id(board_id), state.clock, by=form.who)
        if changed.outcome == UNCHANGED:
            return Done(f"{changed.url} is no longer followed.", tone="info")
        return Done(f"Removed {changed.url}, and withdrew {counted(changed.jobs, 'job')}.")

    return tasks.change(state, form, "Removing the employer", work, LIST)


def _show_employer(state: AppState, params: OpsQuery, template: str, board_id: int) -> Response:
    now = state.clock()
    with state.db.reading() as conn:
        report = employer_report(conn, state.settings, now, storable_id(board_id))
        labels = employers.labels_of_board(conn, storable_id(board_id), PAGE_SIZE)
    if report is None:
        text = "It was removed, or its address was corrected."
        return show_missing(state, params, "No such employer", text)
    is_awaited = False
    with suppress(BadInputError):
        asked_at = parse_time(params.text("asked"))
        is_awaited = now < asked_at + _WATCHED_FOR and report.awaits_read_since(asked_at)
    return show(state, params, template, report=report, labels=labels, is_awaited=is_awaited)


def _watching(board_id: int, asked_at: float) -> str:
    """The employer's page, which reloads until the read that was asked for is done."""
    return f"{LIST}/{board_id}?asked={format_time(asked_at, 'milliseconds')}"


def _member(kind: type[E], text: str) -> E | None:
    return next((each for each in kind if each == text), None)


def storable_id(board_id: int) -> int:
    """A number that no column can hold names no board."""
    return board_id if board_id < 2**63 else 0
