"""Adding employers: pasted addresses or an uploaded sheet, a preview, and a confirmation."""

from collections import Counter
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.types import Scope

from stillopen.model.errors import BadInputError
from stillopen.model.times import MINUTE
from stillopen.service import tasks, uploads
from stillopen.service.following import REFUSED
from stillopen.service.tasks import Progress
from stillopen.service.uploads import Report, Upload
from stillopen.web.buffering import BodyLimit
from stillopen.web.dependencies import State
from stillopen.web.ops.forms import Form, as_sentence, operator_router, redirect_with
from stillopen.web.ops.messages import Message
from stillopen.web.ops.page import show
from stillopen.web.ops.previews import Previews
from stillopen.web.ops.sign_in import HOME, is_operator
from stillopen.web.ops.views import Query
from stillopen.web.rendering import GET_OR_HEAD

router = operator_router()

UPLOAD_PATH = f"{HOME}/employers/add"
MAX_UPLOAD_BYTES = 10 * 2**20
_IMPORTS = Previews("import", UPLOAD_PATH, unit="row")
_WATCHED_FOR = 10 * MINUTE


async def upload_limit(scope: Scope) -> BodyLimit | None:
    """Only an operator may send more than the usual limit, so that strangers cannot fill a disk."""
    if (scope["method"], scope["path"]) != ("POST", UPLOAD_PATH):
        return None
    request = Request(scope)
    if not await run_in_threadpool(is_operator, request):
        return None
    text = (
        f"That is over {MAX_UPLOAD_BYTES >> 20} MB, so nothing was changed. "
        "Split it, or use `stillopen add --from FILE`."
    )
    # The form's other fields and its boundaries need a little room too.
    max_bytes = MAX_UPLOAD_BYTES + 2**16
    return BodyLimit(max_bytes, lambda: redirect_with(request, Message(text, "bad"), UPLOAD_PATH))


async def _upload(request: Request) -> Upload:
    async with request.form(max_files=1, max_part_size=MAX_UPLOAD_BYTES) as form:
        texts = {name: value for name, value in form.items() if isinstance(value, str)}
        sheet, name, content = form.get("sheet"), "", b""
        if isinstance(sheet, UploadFile) and sheet.filename:
            name, content = sheet.filename, await sheet.read()
    return Upload(
        pasted=texts.get("urls", ""),
        file_name=name,
        content=content,
        list_name=texts.get("list", "").strip(),
        sync="sync" in texts,
    )


@router.api_route("/employers/add", methods=GET_OR_HEAD)
def add_form(state: State, params: Query) -> Response:
    upload = Upload()
    if earlier := params.text("again"):
        with suppress(BadInputError):
            upload = _IMPORTS.previewed(state, earlier, Report).upload
    return show(state, params, "add_employers", upload=upload, problem=None)


@router.post("/employers/add")
def preview(state: State, upload: Annotated[Upload, Depends(_upload)]) -> Response:
    def work(progress: Progress) -> Report:
        try:
            return uploads.preview(state.db, state.settings, upload, state.clock, progress)
        except BadInputError as error:
            return Report(upload, problem=as_sentence(error))

    return _IMPORTS.start(state, work, title="Reading the rows", back=UPLOAD_PATH)


@router.api_route("/employers/add/{task_id}", methods=GET_OR_HEAD)
def rows(state: State, request: Request, params: Query, task_id: str) -> Response:
    step = _IMPORTS.step(state, request, params, task_id)
    if isinstance(step, Response):
        return step
    report = tasks.result_of(state.db, step.task, Report)
    if report.problem:
        return show(
            state, params, "add_employers", 422, upload=report.upload, problem=report.problem
        )
    chosen = params.text("outcome")
    matching = [row for row in report.rows if row.outcome == chosen or not chosen]
    matching.sort(key=lambda row: row.outcome != REFUSED)
    first_reads = uploads.first_reads(state.db, state.clock()) if step.is_done else None
    is_recent = state.clock() < step.task.seen_at + _WATCHED_FOR
    return show(
        state,
        params,
        "import",
        step=step,
        report=report,
        counts=Counter(row.outcome for row in report.rows),
        shown=params.page_of(matching),
        dropped=params.page_of(report.dropped),
        first_reads=first_reads,
        is_watched=is_recent and not params.given,
        again=f"{UPLOAD_PATH}?again={task_id}",
    )


@router.post("/employers/add/{task_id}")
def confirm(state: State, form: Form, task_id: str) -> Response:
    previewed = _IMPORTS.previewed(state, task_id, Report)

    with_removals = form.is_ticked("remove")
    if with_removals and previewed.warning and not form.is_ticked("sure"):
        raise BadInputError("tick the box to remove so many; nothing was changed")

    def work(progress: Progress) -> Report:
        return uploads.apply(
            state.db,
            state.settings,
            previewed,
            state.clock,
            progress,
            with_removals=with_removals,
            by=form.who,
        )

    return _IMPORTS.confirm(state, task_id, work, title="Adding the employers")
