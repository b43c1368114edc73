"""Connections to PostgreSQL, and what their errors mean."""

import os
import re
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader
from psycopg.conninfo import conninfo_to_dict

from stillopen.model.errors import BadInputError
from stillopen.store.engines.base import Setback, StorageError, UnavailableError
from stillopen.store.engines.locations import EXAMPLE

Driver = psycopg.Connection[Any]

# The URL overrides these. A server that vanishes without a word is noticed within 15 seconds.
_DEFAULTS = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "5",
    "tcp_user_timeout": "15000",
}
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# By SQLSTATE, or by its first two characters.
_SETBACKS = {
    "55P03": Setback.LOCKED,
    "40P01": Setback.LOCKED,
    "40001": Setback.LOCKED,
    "23505": Setback.OVERTAKEN,
    "08": Setback.DISCONNECTED,
    **dict.fromkeys(("25P03", "57P01", "57P02", "57P03", "57P05"), Setback.DISCONNECTED),
}
_CAUSES = {
    "25006": "is read-only",
    "3F000": "has no schema to create tables in",
    "42501": "does not let this user in",
    "53100": "cannot grow: the disk is full",
    "53": "is short of resources",
    "58": "met a disk error",
    "XX": "is damaged",
}
# A failure to connect has no SQLSTATE, only words.
_REFUSALS = {
    r"authentication failed|no password supplied|pg_hba\.conf|role \".*\" (does not|is not)"
    r"|permission denied for database": "refused the login",
    r"database \".*\" does not exist": "does not exist; create it first",
    r"invalid .*value|does not support SSL|certificate": "cannot be reached as its URL says",
}


class Address:
    def __init__(self, url: str) -> None:
        self._parts = _parsed(url)
        user, host, port, name = (
            self._parts.get(n, "") for n in ("user", "host", "port", "dbname")
        )
        host = f"[{host}]" if ":" in host else host.replace("/", "%2F")
        self.name = f"postgresql://{user and f'{user}@'}{host}{port and f':{port}'}/{name}"

    def connect(self, settings: str = "") -> Driver:
        """In autocommit mode: whoever wants a transaction begins it."""
        parts: dict[str, Any] = {**_DEFAULTS, **self._parts, "client_encoding": "utf8"}
        try:
            driver = psycopg.connect(**parts, autocommit=True)
        except psycopg.Error as error:
            # The error's own frames hold the password.
            raise self._refusal(error) from None
        try:
            if (encoding := driver.info.parameter_status("server_encoding")) != "UTF8":
                raise StorageError(
                    f"the database {self.name} is encoded in {encoding}, not UTF-8; "
                    "create one with: createdb --encoding UTF8 --template template0"
                )
            driver.execute(f"SET application_name = 'stillopen'; {settings}".encode())
        except BaseException:
            driver.close()
            raise
        driver.adapters.register_dumper(str, _TextDumper)
        driver.adapters.register_loader("numeric", _NumberLoader)
        return driver

    def explain(self, error: BaseException) -> StorageError | None:
        if not isinstance(error, psycopg.Error):
            return None
        setback, state = setback_of(error), error.sqlstate or ""
        if setback is Setback.LOCKED:
            return UnavailableError(f"the database {self.name} is locked by another process")
        if setback is Setback.DISCONNECTED or state == "57014":
            return UnavailableError(self._message("stopped answering", error))
        cause = _CAUSES.get(state) or _CAUSES.get(state[:2])
        return StorageError(self._message(cause, error)) if cause else None

    def _refusal(self, error: psycopg.Error) -> StorageError:
        for words, cause in _REFUSALS.items():
            if re.search(words, str(error)):
                return StorageError(self._message(cause, error))
        return UnavailableError(self._message("cannot be reached", error))

    def _message(self, cause: str, error: psycopg.Error) -> str:
        said = str(error).partition("\n")[0].rpartition("failed: ")[2].removeprefix("FATAL:")
        for secret in filter(None, (self._parts.get("password"), os.environ.get("PGPASSWORD"))):
            said = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", said)
        return f"the database {self.name} {cause} ({said.strip()})"


def setback_of(error: BaseException) -> Setback | None:
    if not isinstance(error, psycopg.Error):
        return None
    if state := error.sqlstate:
        return _SETBACKS.get(state) or _SETBACKS.get(state[:2])
    is_lost = isinstance(error, psycopg.OperationalError) and "parameters" not in str(error)
    return Setback.DISCONNECTED if is_lost else None


def _parsed(url: str) -> dict[str, str]:
    unreadable = BadInputError(
        f"db is not a URL like {EXAMPLE}; "
        "in a password, write @ as %40, / as %2F, ? as %3F, & as %26 and % as %25"
    )
    # With a bare @ or / in a password, part of it would pass for the host, and be printed.
    if not re.fullmatch(r"postgresql://([^@/]*@)?[^@\0]*", url):
        raise unreadable
    try:
        parts = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, UnicodeError):
        raise unreadable from None
    if not re.fullmatch(r"[0-9,]*", parts.get("port", "")):
        raise unreadable
    return parts


class _TextDumper(Dumper):
    """PostgreSQL's text holds neither NUL nor half a surrogate pair."""

    def dump(self, obj: str) -> bytes:
        if "\0" not in obj:
            try:
                return obj.encode()
            except UnicodeEncodeError:
                pass
        return _UNSTORABLE.sub("\ufffd", obj).encode()


class _NumberLoader(Loader):
    """Sums and averages of integers come as `numeric`, where SQLite gives plain numbers."""

    def load(self, data: Buffer) -> int | float:
        digits = bytes(data)
        return int(digits) if digits.lstrip(b"-").isdigit() else float(digits)
