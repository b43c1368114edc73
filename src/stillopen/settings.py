"""Settings: a flag, `STILLOPEN_<NAME>` or a key in `stillopen.toml`, in that order."""

import difflib
import math
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from ipaddress import ip_network
from pathlib import Path
from typing import Any

from stillopen.model.addresses import Network
from stillopen.model.api_limits import Limits
from stillopen.model.errors import BadInputError
from stillopen.model.lanes import LaneSetting
from stillopen.model.schedule import Timing
from stillopen.model.times import DAY, MINUTE, parse_duration
from stillopen.model.urls import parse_url
from stillopen.version import __version__

FILE_NAME = "stillopen.toml"
_TIMING = Timing()
_SWITCHES = dict.fromkeys(("true", "1", "yes", "on"), True)
_SWITCHES |= dict.fromkeys(("false", "0", "no", "off"), False)


@dataclass(frozen=True, kw_only=True)
class Settings:
    db: str = field(default="stillopen.db", repr=False)
    contact: str | None = None
    rate: float = 1.0
    target: float = _TIMING.target
    min_interval: float = _TIMING.min_interval
    confirm_after: float = _TIMING.confirm_after
    first_pause: float = MINUTE
    allow_networks: tuple[Network, ...] = ()
    host: str = "127.0.0.1"
    port: int = 8000
    sign_up: bool = False
    sign_ups_per_address: int = 3
    free_per_minute: int = 60
    free_per_day: int = 5000
    free_per_month: int | None = None
    public_jobs: bool = False
    cors_origins: tuple[str, ...] = ()
    trusted_proxies: tuple[Network, ...] = ()
    public_url: str | None = None
    job_markup: tuple[str, ...] = ()
    review_webhook: str | None = None
    review_secret: str | None = field(default=None, repr=False)
    log_format: str = "text"
    thin_after: float = 7 * DAY
    lanes: Mapping[str, LaneSetting] = field(default_factory=dict)

    @property
    def timing(self) -> Timing:
        return Timing(self.target, self.min_interval, self.confirm_after)

    @property
    def free_limits(self) -> Limits:
        return Limits(self.free_per_minute, self.free_per_day, self.free_per_month)

    @property
    def user_agent(self) -> str:
        return f"stillopen/{__version__}" + (f" (+{self.contact})" if self.contact else "")

    def rate_of(self, lane: str) -> float:
        return self.lanes.get(lane, LaneSetting()).rate or self.rate

    def in_flight_of(self, lane: str) -> int:
        return self.lanes.get(lane, LaneSetting()).in_flight


def load_settings(flags: Mapping[str, object], config: str | None = None) -> Settings:
    config = config or os.environ.get("STILLOPEN_CONFIG")
    path = Path(config or FILE_NAME)
    in_file = _read_file(path) if config or path.exists() else {}
    _refuse_unknown(in_file, _PARSERS, str(path))
    values = {}
    for name, parse in _PARSERS.items():
        variable = f"STILLOPEN_{name.upper()}"
        given = (
            ("--" + name.replace("_", "-"), flags.get(name)),
            (variable, os.environ.get(variable) or None),
            (f"{name} in {path}", in_file.get(name)),
        )
        for origin, value in given:
            if value is not None:
                try:
                    values[name] = parse(value)
                except ValueError as error:
                    raise BadInputError(f"{origin}: {error}") from None
                break
    return Settings(**values)


def _read_file(path: Path) -> dict[str, Any]:
    try:
        return _underscored(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise BadInputError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise BadInputError(f"{path} is not valid UTF-8 TOML: {error}") from None


def _underscored(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in table.items()}


def _refuse_unknown(keys: Iterable[str], known: Iterable[str], where: str) -> None:
    for key in keys:
        if key not in known:
            close = difflib.get_close_matches(key, list(known), n=1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise BadInputError(f"{where} has no setting {key!r}{hint}")


def _text(value: object) -> str:
    if not isinstance(value, str | os.PathLike) or not str(value).strip():
        raise ValueError(f"{value!r} is not text")
    return str(value).strip()


def _location(value: object) -> str:
    try:
        return _text(value)
    except ValueError:
        # It may hold a password.
        raise ValueError("it must be a path or a postgresql:// URL, as text") from None


def _contact(value: object) -> str:
    text = _text(value)
    # It goes into a header, inside parentheses.
    fits = text.isascii() and text.isprintable() and not set(text) & set("()\\")
    if not fits or not set(text) & set(".@"):
        raise ValueError(f"{text!r} is not a URL or an e-mail address in plain ASCII")
    return text


def _rate(value: object) -> float:
    try:
        rate = float(str(value))
    except ValueError:
        rate = math.nan
    # Any slower, and one request would book its lane for longer than anyone means to wait.
    if not 0.005 <= rate < math.inf:
        raise ValueError(f"{value!r} is not a number of requests a second above 0.005")
    return rate


def _duration(value: object) -> float:
    return parse_duration(str(value))


def _positive_duration(value: object) -> float:
    if (seconds := _duration(value)) >= 0.001:
        return seconds
    raise ValueError("the duration must be above 0, and at least 0.001s")


def _whole_number(least: int, most: int) -> Callable[[object], int]:
    def parse(value: object) -> int:
        text = str(value).strip()
        if not text.isdecimal() or not least <= int(text) <= most:
            raise ValueError(f"{value!r} is not a whole number from {least} to {most}")
        return int(text)

    return parse


def _switch(value: object) -> bool:
    text = str(value).strip().lower()
    if text not in _SWITCHES:
        raise ValueError(f"{value!r} is neither true nor false")
    return _SWITCHES[text]


def _words(value: object) -> list[str]:
    parts = value if isinstance(value, list | tuple) else [value]
    return [word for part in parts for word in str(part).replace(",", " ").split()]


def _networks(value: object) -> tuple[Network, ...]:
    return tuple(ip_network(word, strict=False) for word in _words(value))


def _origins(value: object) -> tuple[str, ...]:
    origins = tuple(word.lower().rstrip("/") for word in _words(value))
    for origin in origins:
        if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[a-z0-9.:\[\]-]+", origin):
            raise ValueError(f"{origin!r} is neither * nor an origin such as https://example.com")
    return origins


def _web_address(value: object) -> str:
    text = _text(value)
    if not text.lower().startswith(("http://", "https://")):
        raise ValueError(f"{text!r} does not start with http:// or https://")
    return str(parse_url(text))


def _log_format(value: object) -> str:
    text = str(value).strip().lower()
    if text not in ("text", "json"):
        raise ValueError(f"{value!r} is neither text nor json")
    return text


def _hosts(value: object) -> tuple[str, ...]:
    return tuple(parse_url(word.lstrip("*.")).raw_host or "" for word in _words(value))


def _lanes(value: object) -> dict[str, LaneSetting]:
    lanes = {}
    for name, table in _lane_tables("", value):
        _refuse_unknown(table, _LANE_PARSERS, f"lane {name}")
        lanes[name] = LaneSetting(**{key: _LANE_PARSERS[key](table[key]) for key in table})
    return lanes


def _lane_tables(name: str, table: object) -> Iterator[tuple[str, dict[str, Any]]]:
    """TOML nests `[lanes.acme.com]` at the dot, though the name meant is `acme.com`."""
    if not isinstance(table, dict):
        raise ValueError("lanes are tables in the settings file, such as [lanes.recruitee]")
    own = {key: value for key, value in table.items() if name and not isinstance(value, dict)}
    if own:
        yield name, _underscored(own)
    for key in table.keys() - own.keys():
        yield from _lane_tables(f"{name}.{key.lower()}".lstrip("."), table[key])


_LANE_PARSERS: dict[str, Callable[[object], Any]] = {
    "rate": _rate,
    "in_flight": _whole_number(1, 256),
    "hosts": _hosts,
}

_PARSERS: dict[str, Callable[[object], Any]] = {
    "db": _location,
    "contact": _contact,
    "rate": _rate,
    "target": _positive_duration,
    "min_interval": _duration,
    "confirm_after": _duration,
    "first_pause": _positive_duration,
    "allow_networks": _networks,
    "host": _text,
    "port": _whole_number(0, 65535),
    "sign_up": _switch,
    "sign_ups_per_address": _whole_number(1, 10**12),
    "free_per_minute": _whole_number(1, 10**12),
    "free_per_day": _whole_number(1, 10**12),
    "free_per_month": _whole_number(1, 10**12),
    "public_jobs": _switch,
    "cors_origins": _origins,
    "trusted_proxies": _networks,
    "public_url": lambda value: _web_address(value).rstrip("/"),
    "job_markup": lambda value: tuple(word.lower() for word in _words(value)),
    "review_webhook": _web_address,
    "review_secret": _text,
    "log_format": _log_format,
    "thin_after": _positive_duration,
    "lanes": _lanes,
}
