"""Our templates, and the headers that let a page run no script and load only from us."""

from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from stillopen.model.times import DAY, HOUR, MINUTE, format_duration, format_time, parse_time
from stillopen.util import counted

GET_OR_HEAD = ["GET", "HEAD"]
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; "
    "font-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    # Not `no-referrer`, under which our own forms would be posted with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    # A job can close or reopen at any time, and a 410 is otherwise cached for good.
    "Cache-Control": "no-cache",
}
DEFAULT = "default"
"""The folder under which an owner's templates find ours."""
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


class _Templates(Environment):
    def join_path(self, template: str, parent: str) -> str:
        """An owner's template that extends or imports its own name means the one it replaces."""
        return f"{DEFAULT}/{template}" if template == parent else template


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


LOADER = PackageLoader("stillopen.web")
TEMPLATES = _Templates(
    loader=LOADER,
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "when": when,
    "day": day,
    "ago": ago,
    "span": span,
    "duration": format_duration,
    "counted": counted,
    "number": "{:,}".format,
}
