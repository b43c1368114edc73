"""`/v1/export`, and feed links: URLs that download one export without a key in a header."""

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
from stillopen.web.errors import COMMON_ERRORS, ApiError, documented
from stillopen.web.public_url import public_address
from stillopen.web.query import QuerySpec, QueryValues, joined_query

_EXPORT = QuerySpec(Parameter("format", one_of(FORMATS), "Default: jsonl."), *FILTERS)
_LINK = QuerySpec(Parameter("format", one_of(FORMATS), "Default: xml."), *FILTERS)
_FILE_RESPONSE: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The whole export. `X-Change-Cursor` is the `since` that comes after it.",
        "content": {each.media_type.partition(";")[0]: {} for each in FORMATS.values()},
    }
}

router = APIRouter(responses=documented(*COMMON_ERRORS, 501))


class FeedLink(TypedDict):
    url: str


@router.get(
    "/v1/export",
    summary="Every matching job, from one snapshot",
    response_class=Response,
    responses=_FILE_RESPONSE | documented(402),
    openapi_extra=_EXPORT.openapi,
)
def export_jobs(
    state: State, client: Reader, params: Annotated[QueryValues, Depends(_EXPORT)]
) -> Response:
    return _download(
        state, client, _installed_format(params.get("format", "jsonl")), query_of(params)
    )


@router.get(
    "/v1/export/link",
    summary="A URL that opens this one export without a header",
    openapi_extra=_LINK.openapi,
)
def make_feed_link(
    state: State, client: Reader, request: Request, params: Annotated[QueryValues, Depends(_LINK)]
) -> FeedLink:
    assert client.access
    file_format = _installed_format(params.get("format", "xml"))
    query_for(file_format, query_of(params))
    filters = {name: text for name, text in joined_query(request).items() if name in params}
    filters.pop("format", None)
    with state.db.reading() as conn:
        token = make_feed_token(conn, client.access.key.id, file_format.name, filters)
    client.response.headers["Cache-Control"] = "no-store"
    return FeedLink(url=f"{public_address(state, request)}/feeds/{token}/jobs.{file_format.name}")


# The query string is ignored: importers add their own to get past caches.
@router.api_route("/feeds/{token}/jobs.{ending}", methods=["GET", "HEAD"], include_in_schema=False)
def open_feed_link(
    state: State, token: str, ending: str, request: Request, background: BackgroundTasks
) -> Response:
    access, filters = admit_feed_token(state.authenticator, token, ending)
    background.add_task(state.authenticator.flush)
    file_format, query = _installed_format(ending), parse_filters(filters)
    if request.method == "HEAD":
        response = Response(headers=_file_headers(file_format))
        del response.headers["Content-Length"]
        return response
    return _download(state, ApiClient(access, Response()), file_format, query)


def _installed_format(name: str) -> Format:
    if name not in FORMATS:
        raise ApiError(404, "not_found", "there is no such format")
    try:
        FORMATS[name].writer()
    except MissingExtraError as error:
        raise ApiError(501, "not_installed", str(error)) from None
    return FORMATS[name]


def _download(state: AppState, client: ApiClient, file_format: Format, query: JobQuery) -> Download:
    @contextmanager
    def open_content() -> Iterator[Content]:
        with open_export(
            state.db, file_format, query, state.settings.target, state.clock()
        ) as export:
            _charge_in_full(client, export.total)
            headers = {"X-Change-Cursor": export.cursor, "X-Total-Count": str(export.total)}
            yield Content(
                {**_file_headers(file_format), **headers, **client.headers}, export.chunks
            )

    assert client.access
    return Download(client.access.who, open_content)


def _charge_in_full(client: ApiClient, jobs: int) -> None:
    # An export is never truncated to the allowance: a job board would delist the missing jobs.
    left = client.access.remaining if client.access else None
    if left is not None and jobs > left:
        message = (
            f"this export has {counted(jobs, 'job')}; this month's allowance has {left:,} left"
        )
        raise ApiError(402, "record_quota_exhausted", message, client.headers)
    client.charge(jobs)


def _file_headers(file_format: Format) -> dict[str, str]:
    return {
        "Content-Type": file_format.media_type,
        "Content-Disposition": f'attachment; filename="jobs.{file_format.name}"',
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
