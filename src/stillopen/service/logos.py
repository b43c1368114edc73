"""The logos that the pages show: those that the checker has fetched, and the site's own file."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from stillopen.checker.redrawing import redraw_apart
from stillopen.model.errors import BadInputError
from stillopen.model.logos import BadImageError, Logo, LogoFile
from stillopen.store import logos
from stillopen.store.database import Database


class LogoFailure(NamedTuple):
    url: str
    problem: str
    retry_at: float


def of_companies(db: Database, slugs: Iterable[str]) -> dict[str, Logo]:
    """By slug. A company whose logo we do not have is left out."""
    with db.reading() as conn:
        return logos.of_companies(conn, set(slugs))


def at_address(db: Database, url: str) -> Logo | None:
    with db.reading() as conn:
        return logos.at_address(conn, url)


def png_with(db: Database, digest: str) -> bytes | None:
    if not re.fullmatch("[0-9a-f]+", digest):
        return None
    with db.reading() as conn:
        return logos.png_with(conn, digest)


def failures_at(conn: Connection, urls: Iterable[str | None]) -> list[LogoFailure]:
    found = ((url, logos.failure_at(conn, url)) for url in dict.fromkeys(urls) if url)
    return [LogoFailure(url, *row) for url, row in found if row]


def read_site_logo(path: Path) -> LogoFile:
    try:
        return redraw_apart(path.read_bytes())
    except OSError as error:
        raise BadInputError(
            f"site_logo: cannot read {path.absolute()}: {error.strerror}. "
            "Give an image file, or an address that starts with https://"
        ) from None
    except BadImageError as error:
        raise BadInputError(f"site_logo: {path} cannot be shown: {error}") from None
