"""`/metrics`, for Prometheus."""

from fastapi import APIRouter, Response

from stillopen.service.access import InvalidKeyError, ScopeError
from stillopen.service.metrics import exposition
from stillopen.store import keys
from stillopen.web.access import Bearer, Here

_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"

router = APIRouter(include_in_schema=False)


@router.api_route("/metrics", methods=["GET", "HEAD"])
def metrics(site: Here, given: Bearer) -> Response:
    """A read key will do, so that Prometheus need not hold one that can change things.

    A scrape is not counted against the key: it must work when nothing can be written.
    """
    if given is None:
        raise InvalidKeyError("send `Authorization: Bearer <key>`")
    with site.db.reading() as conn:
        key = keys.authenticate(conn, given.credentials)
    if key is None:
        raise InvalidKeyError("unknown or revoked key")
    if key.name.partition(":")[0] == "sign-up":
        raise ScopeError("this needs a key from the operator: `stillopen keys create NAME`")
    survey = site.monitor.survey()
    with site.db.reading() as conn:
        body = exposition(conn, survey, site.settings, site.clock())
    return Response(body, headers={"Cache-Control": "no-store"}, media_type=_TEXT_FORMAT)
