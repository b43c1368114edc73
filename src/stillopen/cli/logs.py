"""Log lines on standard error: text for people, or one JSON object a line for machines.

A message can quote an employer's text. Both formats therefore escape or remove line breaks and
control characters, so that such text cannot forge a log line or control the terminal.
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

# Record attributes to omit from JSON logs. Uvicorn adds `color_message`, which has escape codes.
_BUILT_IN_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_SECRETS = re.compile(
    # A database's password may hold anything, since it is often pasted without being escaped.
    r"(postgres[\w+]{0,20}://[^\s:/@]*:)\S*(?=@)"
    r"|(://[^\s:/@]*:)[^\s/]*(?=@)"
    r"|(password=)[^\s&']+"
    r"|(so_[0-9a-f]{8})[0-9a-f]{40}"
)


def masked(text: str) -> str:
    """Hides passwords and API keys, since an error message may quote whatever the user typed."""
    return _SECRETS.sub(lambda match: f"{match[match.lastindex or 0]}***", text)


def printable(value: object) -> str:
    text = "" if value is None else str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        when = time.strftime("%H:%M:%S", time.localtime(record.created))
        lines = [f"{when} {record.getMessage()}"]
        lines += [f"  | {line}" for line in _traceback_of(record)]
        return "\n".join(printable(masked(line)) for line in lines)


class _JsonFormatter(logging.Formatter):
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
            if name not in _BUILT_IN_FIELDS:
                entry.setdefault(name, _json_safe(value))
        # `json.dumps` escapes all control and non-ASCII characters except DEL.
        return json.dumps(entry).replace("\x7f", "\\u007f")


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            # Look up `sys.stderr` each time, because a progress bar replaces it.
            sys.stderr.write(self.format(record) + "\n")
            sys.stderr.flush()
        except Exception:
            # A log that cannot be written is no reason to stop checking.
            self.handleError(record)


_HANDLER = _StderrHandler()


def start_logging() -> None:
    _HANDLER.setFormatter(_TextFormatter())
    logging.basicConfig(handlers=[_HANDLER], level=logging.WARNING)
    logging.getLogger("stillopen").setLevel(logging.INFO)


def use_format(name: str) -> None:
    """Sets the format of an unattended command, and sends uncaught exceptions to the log."""
    _HANDLER.setFormatter(_JsonFormatter() if name == "json" else _TextFormatter())
    sys.excepthook = _log_crash
    if is_json():
        logging.captureWarnings(True)
        threading.excepthook = lambda args: _log_crash(
            args.exc_type, args.exc_value, args.exc_traceback
        )
        sys.unraisablehook = lambda args: _log_crash(
            args.exc_type, args.exc_value, args.exc_traceback
        )


def is_json() -> bool:
    return isinstance(_HANDLER.formatter, _JsonFormatter)


def write(level: str, message: str, fields: dict[str, object]) -> None:
    """Writes a log line directly, regardless of the loggers' levels."""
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


def _json_safe(value: object) -> object:
    if isinstance(value, dict):
        return {str(name): _json_safe(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_json_safe(each) for each in value]
    if isinstance(value, float) and math.isfinite(value):
        return value
    return value if value is None or isinstance(value, int) else masked(str(value))
