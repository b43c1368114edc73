"""Every vendor's source, by name."""

import pkgutil
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from types import ModuleType

from yarl import URL

from stillopen.model.boards import Board, Located
from stillopen.model.http import Response
from stillopen.model.vendors import VENDORS, vendor_of
from stillopen.sources import vendors
from stillopen.sources.source import Source

_LOCATE_OTHER_HOSTS = tuple(name for name, vendor in VENDORS.items() if vendor.locates_other_hosts)


class _Sources(Mapping[str, Source]):
    """Imports a vendor's module on first use, because most commands need few of them."""

    def __init__(self) -> None:
        self._names = dict.fromkeys(each.name for each in pkgutil.iter_modules(vendors.__path__))

    def __getitem__(self, name: str) -> Source:
        if name not in self._names:
            raise KeyError(name)
        source: Source = _module(name).SOURCE
        return source

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


@cache
def _module(name: str) -> ModuleType:
    return import_module(f"{vendors.__name__}.{name}")


SOURCES: Mapping[str, Source] = _Sources()


def locate(url: URL) -> Located | None:
    """The board, and perhaps the job, that a URL names; None if it is no known vendor's.

    Raises `BadInputError` for a vendor's own URL that names no board. Does no I/O.
    """
    vendor = vendor_of(url.raw_host or "") or ""
    for name in (vendor,) if vendor in SOURCES else _LOCATE_OTHER_HOSTS:
        if located := SOURCES[name].locate(url):
            return located
    return None


def marked_board(page: Response) -> Board | None:
    """The vendor's board that this page on an employer's own host is part of, by its markup."""
    host = URL(page.url).raw_host
    searches = (each.embeds for each in SOURCES.values() if each.embeds and each.locate_custom)
    return next((board for find in searches for board in find(page) if board.host == host), None)


def locate_custom(vendor: str | None, url: URL) -> Located | None:
    """Locates a URL on an employer's own host, once DNS has shown which vendor serves it."""
    source = SOURCES.get(vendor or "")
    if source is None or source.locate_custom is None or vendor_of(url.raw_host or ""):
        return None
    return source.locate_custom(url)
