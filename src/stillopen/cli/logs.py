"""Log lines on standard error: text for people, or one JSON object a line for machines.

A message can quote an employer, so in neither format may it start a line or reach the terminal
as anything but text.
"""

import json
import logging
import math
import re
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from types import TracebackType

from stillopen.model.times import format_time

# Uvicorn adds the last one, a copy of the message with escape codes in it.
_NOT_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_SECRETS = re.compile(
    # A database's password may hold anything, since it is often pasted without being escaped.
    r"(postgres[\w+]{0,20}://[^\s:/@]*:)\S*(?=@)"
    r"|(://[^\s:/@]*:)[^\s/]*(?=@)"
    r"|(password=)[^\s&']+"
    r"|(so_[0-9a-f]{8})[0-9a-f]{40}"
)


def masked(text: str) -> str:
    """An error may quote what was typed, and that may be a password or a key in the wrong place."""
    return _SECRETS.sub(lambda found: f"{found[found.lastindex or 0]}***", text)


def printable(value: object) -> str:
    text = "" if value is None else str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        when = time.strftime("%H:%M:%S", time.localtime(record.created))
        lines = [f"{when} {record.getMessage()}"]
        lines += [f"  | {line}" for line in _traceback_of(record)]
        return "\n".join(printable(masked(line)) for line in lines)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": format_time(record.created, "milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": masked(record.getMessage()),
        }
        if lines := list(_traceback_of(record)):
            entry["exception"] = masked("\n".join(lines))
        for name, value in vars(record).items():
            if name not in _NOT_FIELDS:
                entry.setdefault(name, _plain(value))
        # ASCII, so that no reader finds a line break or an escape code in it. JSON allows DEL.
        return json.dumps(entry).replace("\x7f", "\\u007f")


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            # Through whatever `sys.stderr` is now, since a progress bar replaces it.
            sys.stderr.write(self.format(record) + "\n")
            sys.stderr.flush()
        except Exception:
            # A log that cannot be written is no reason to stop checking.
            self.handleError(record)


_HANDLER = _Handler()


def start_logging() -> None:
    _HANDLER.setFormatter(_Text())
    logging.basicConfig(handlers=[_HANDLER], level=logging.WARNING)
    logging.getLogger("stillopen").setLevel(logging.INFO)


def use_format(name: str) -> None:
    """For a command that runs unattended. What Python itself would print is logged as well."""
    _HANDLER.setFormatter(_Json() if name == "json" else _Text())
    sys.excepthook = _log_crash
    if is_json():
        logging.captureWarnings(True)
        threading.excepthook = lambda of: _log_crash(of.exc_type, of.exc_value, of.exc_traceback)
        sys.unraisablehook = lambda of: _log_crash(of.exc_type, of.exc_value, of.exc_traceback)


def is_json() -> bool:
    return isinstance(_HANDLER.formatter, _Json)


def write(level: str, message: str, fields: dict[str, object]) -> None:
    """Whatever the loggers' levels are."""
    record = {"name": "stillopen", "levelname": level, "msg": message}
    _HANDLER.handle(logging.makeLogRecord(fields | record))


def _log_crash(
    kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
) -> None:
    details = (kind, error or kind(), trace)
    logging.getLogger("stillopen").critical("an error was not handled", exc_info=details)


def _traceback_of(record: logging.LogRecord) -> Iterator[str]:
    if record.exc_info and record.exc_info[1]:
        yield from "".join(traceback.format_exception(record.exc_info[1])).splitlines()


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {str(name): _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float) and math.isfinite(value):
        return value
    return value if value is None or isinstance(value, int) else masked(str(value))
