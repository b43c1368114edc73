"""`/metrics`, for Prometheus."""

from fastapi import APIRouter, Response

from stillopen.service.access import ScopeError, key_of
from stillopen.service.metrics import exposition
from stillopen.web.access import Bearer, Here
from stillopen.web.rendering import GET_OR_HEAD

_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"

router = APIRouter(include_in_schema=False)


@router.api_route("/metrics", methods=GET_OR_HEAD)
def metrics(site: Here, given: Bearer) -> Response:
    """A read key will do, so that Prometheus need not hold one that can change things.

    A scrape is not counted against the key: it must work when nothing can be written.
    """
    key = key_of(site.db, given.credentials if given else None)
    if not key.may_read_metrics:
        raise ScopeError("this needs a key from the operator: `stillopen keys create NAME`")
    survey = site.monitor.survey()
    with site.db.reading() as conn:
        body = exposition(conn, survey, site.settings, site.clock())
    return Response(body, headers={"Cache-Control": "no-store"}, media_type=_TEXT_FORMAT)
