"""`/v1/export`, and the feed links that open one export without a header."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import APIRouter, BackgroundTasks, Depends, Request, Response
from typing_extensions import TypedDict

from stillopen.model.query import JobQuery
from stillopen.service.access import admit_feed_token, make_feed_token
from stillopen.service.export.formats import FORMATS, Format, MissingExtraError
from stillopen.service.export.snapshot import open_export, query_for
from stillopen.service.filters import FILTERS, parse_filters, query_of
from stillopen.service.parameters import Parameter, one_of
from stillopen.util import counted
from stillopen.web.api.download import Content, Download
from stillopen.web.dependencies import ApiClient, AppState, Reader, State
from stillopen.web.errors import REFUSALS, ApiError, documented
from stillopen.web.query import QuerySpec, QueryValues, joined

_EXPORT = QuerySpec(Parameter("format", one_of(FORMATS), "Default: jsonl."), *FILTERS)
_LINK = QuerySpec(Parameter("format", one_of(FORMATS), "Default: xml."), *FILTERS)
_A_FILE: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The whole export. `X-Change-Cursor` is the `since` that comes after it.",
        "content": {each.media_type.partition(";")[0]: {} for each in FORMATS.values()},
    }
}

router = APIRouter(responses=documented(*REFUSALS, 501))


class FeedLink(TypedDict):
    url: str


@router.get(
    "/v1/export",
    summary="Every matching job, from one snapshot",
    response_class=Response,
    responses=_A_FILE | documented(402),
    openapi_extra=_EXPORT.openapi,
)
def export_jobs(
    site: State, caller: Reader, asked: Annotated[QueryValues, Depends(_EXPORT)]
) -> Response:
    return _download(site, caller, _available(asked.get("format", "jsonl")), query_of(asked))


@router.get(
    "/v1/export/link",
    summary="A URL that opens this one export without a header",
    openapi_extra=_LINK.openapi,
)
def make_feed_link(
    site: State, caller: Reader, request: Request, asked: Annotated[QueryValues, Depends(_LINK)]
) -> FeedLink:
    assert caller.access
    form = _available(asked.get("format", "xml"))
    query_for(form, query_of(asked))
    filters = {name: text for name, text in joined(request).items() if name in asked}
    filters.pop("format", None)
    with site.db.reading() as conn:
        token = make_feed_token(conn, caller.access.key.id, form.name, filters)
    caller.response.headers["Cache-Control"] = "no-store"
    return FeedLink(url=str(request.url_for("open_feed_link", token=token, ending=form.name)))


# The query string is ignored: importers add their own to get past caches.
@router.api_route("/feeds/{token}/jobs.{ending}", methods=["GET", "HEAD"], include_in_schema=False)
def open_feed_link(
    site: State, token: str, ending: str, request: Request, later: BackgroundTasks
) -> Response:
    access, filters = admit_feed_token(site.doorkeeper, token, ending)
    later.add_task(site.doorkeeper.flush)
    form, query = _available(ending), parse_filters(filters)
    if request.method == "HEAD":
        answer = Response(headers=_file_headers(form))
        del answer.headers["Content-Length"]
        return answer
    return _download(site, ApiClient(access, Response()), form, query)


def _available(name: str) -> Format:
    if name not in FORMATS:
        raise ApiError(404, "not_found", "there is no such format")
    try:
        FORMATS[name].writer()
    except MissingExtraError as error:
        raise ApiError(501, "not_installed", str(error)) from None
    return FORMATS[name]


def _download(site: AppState, caller: ApiClient, form: Format, query: JobQuery) -> Download:
    @contextmanager
    def open_content() -> Iterator[Content]:
        with open_export(site.db, form, query, site.settings.target, site.clock()) as export:
            _charge_in_full(caller, export.total)
            about = {"X-Change-Cursor": export.cursor, "X-Total-Count": str(export.total)}
            yield Content({**_file_headers(form), **about, **caller.headers}, export.chunks)

    assert caller.access
    return Download(caller.access.who, open_content)


def _charge_in_full(caller: ApiClient, jobs: int) -> None:
    # Never cut to fit: a job board would delist the rest.
    left = caller.access.remaining if caller.access else None
    if left is not None and jobs > left:
        message = (
            f"this export has {counted(jobs, 'job')}; this month's allowance has {left:,} left"
        )
        raise ApiError(402, "record_quota_exhausted", message, caller.headers)
    caller.charge(jobs)


def _file_headers(form: Format) -> dict[str, str]:
    return {
        "Content-Type": form.media_type,
        "Content-Disposition": f'attachment; filename="jobs.{form.name}"',
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
