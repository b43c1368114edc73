"""Where a database is. A location may hold a password, so no message repeats one."""

import re
from pathlib import Path

from stillopen.model.errors import BadInputError

_SERVER = re.compile(r"\s*postgres(?:ql)?(?:\+\w+)?://", re.IGNORECASE)
_SCHEME = re.compile(r"([a-z][a-z0-9+]*)://", re.IGNORECASE)
_MEANT_FOR_A_SERVER = re.compile(r"://|^postgres(ql)?:|^[^/]{2,}:.*@|\b(password|dbname)\s*=")
EXAMPLE = "postgresql://user:password@host:5432/name"


def server_url(location: str) -> str | None:
    """None unless the location is a PostgreSQL URL."""
    scheme = _SERVER.match(location)
    return scheme and "postgresql://" + location[scheme.end() :].strip()


def path_of(location: str) -> Path:
    if not location.startswith("sqlite:///") and _MEANT_FOR_A_SERVER.search(location):
        scheme = _SCHEME.match(location)
        other = f"; {scheme[1]}:// is not supported" if scheme else ""
        raise BadInputError(f"db must be the path of a SQLite file or a URL like {EXAMPLE}{other}")
    path = Path(location.removeprefix("sqlite:///")).expanduser().absolute()
    if path.is_dir():
        raise BadInputError(f"the database {path} is a folder, not a file")
    if not path.parent.is_dir():
        raise BadInputError(f"the database cannot be created: there is no folder {path.parent}")
    return path


def is_missing_file(location: str) -> bool:
    return server_url(location) is None and not path_of(location).exists()
