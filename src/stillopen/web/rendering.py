"""Turns templates into pages that run no script and load nothing from elsewhere."""

import hashlib
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from stillopen.model.times import DAY, HOUR, MINUTE, format_duration, format_time, parse_time
from stillopen.util import counted

GET_OR_HEAD = ["GET", "HEAD"]
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    # Not `no-referrer`, under which our own forms would be posted with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    # A job can close or reopen at any time, and a 410 is otherwise cached for good.
    "Cache-Control": "no-cache",
}
_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_SPANS = (
    ("year", 365 * DAY, 2),
    ("month", 30 * DAY, 2),
    ("day", DAY, 2),
    ("hour", HOUR, 1),
    ("minute", MINUTE, 1),
)
"""Each unit, its length in seconds, and the smallest count that is shown in that unit."""

Instant = float | str
"""Unix seconds, or a time as the API writes it."""

router = APIRouter(include_in_schema=False)


def render(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(TEMPLATES.get_template(template).render(values), status, HEADERS)


def notice(status: int, heading: str, text: str) -> HTMLResponse:
    return render("notice.html", status, code=status, heading=heading, text=text)


@router.api_route("/static/{name}", methods=GET_OR_HEAD)
async def static_file(name: str, v: str = "") -> Response:
    if name not in _assets():
        raise HTTPException(404)
    content, version = _assets()[name]
    # During an upgrade, an old process may be asked for the new version: do not cache that.
    cache_control = "public, max-age=31536000, immutable" if v == version else "no-cache"
    media_type = _MEDIA_TYPES[name.rpartition(".")[2]]
    return Response(content, 200, {**HEADERS, "Cache-Control": cache_control}, media_type)


def asset(name: str) -> str:
    """The address of a file in `static/`. It changes whenever the file does."""
    return f"/static/{name}?v={_assets()[name][1]}"


def when(instant: Instant) -> Markup:
    moment = _moment(instant)
    return _time(instant, f"{moment.day} {moment:%B %Y, %H:%M} UTC")


def day(instant: Instant) -> Markup:
    moment = _moment(instant)
    return _time(instant, f"{moment.day} {moment:%B %Y}")


def ago(instant: Instant, now: float, past: bool = False) -> Markup:
    """Relative time. With `past`, a future time, from a clock that is ahead, shows as now."""
    seconds = now - _moment(instant).timestamp()
    seconds = max(seconds, 0) if past else seconds
    if abs(seconds) < MINUTE:
        return _time(instant, "just now" if seconds > -1 else "in under a minute")
    return _time(instant, f"{span(seconds)} ago" if seconds > 0 else f"in {span(-seconds)}")


def span(seconds: float) -> str:
    """In whole units, rounded down: "3 hours"."""
    for unit, length, min_count in _SPANS:
        if seconds >= min_count * length:
            return counted(int(seconds // length), unit)
    return counted(int(seconds), "second")


def _moment(instant: Instant) -> datetime:
    return datetime.fromtimestamp(parse_time(instant) if isinstance(instant, str) else instant, UTC)


def _time(instant: Instant, shown: str) -> Markup:
    moment = _moment(instant)
    return Markup('<time datetime="{}" title="{}">{}</time>').format(
        format_time(moment.timestamp()), f"{moment:%Y-%m-%d %H:%M:%S} UTC", shown
    )


@cache
def _assets() -> dict[str, tuple[bytes, str]]:
    """Each file's content and version."""
    contents = {
        file.name: file.read_bytes()
        for file in (files("stillopen.web") / "static").iterdir()
        if file.name.rpartition(".")[2] in _MEDIA_TYPES
    }
    return {name: (data, hashlib.sha256(data).hexdigest()[:10]) for name, data in contents.items()}


TEMPLATES = Environment(
    loader=PackageLoader("stillopen.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["asset"] = asset
TEMPLATES.filters |= {
    "when": when,
    "day": day,
    "ago": ago,
    "span": span,
    "duration": format_duration,
    "counted": counted,
    "number": "{:,}".format,
}
