"""Every vendor's source, by name."""

import pkgutil
from collections.abc import Mapping
from importlib import import_module

from yarl import URL

from stillopen.model.boards import Located
from stillopen.model.vendors import vendor_of
from stillopen.sources import vendors
from stillopen.sources.base import Source

SOURCES: Mapping[str, Source] = {
    module.name: import_module(f"{vendors.__name__}.{module.name}").SOURCE
    for module in pkgutil.iter_modules(vendors.__path__)
}


def locate(url: URL) -> Located | None:
    """The board, and perhaps the job, that a URL names; None if it is no known vendor's.

    Raises `BadInputError` for a vendor's own URL that names no board. Does no I/O.
    """
    by_host = SOURCES.get(vendor_of(url.raw_host or "") or "")
    for source in [by_host] if by_host else SOURCES.values():
        if located := source.locate(url):
            return located
    return None
