"""How a made-up employer's board is described to the contract test."""

import json
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from importlib import import_module
from xml.sax.saxutils import escape

from stillopen.model.boards import Board
from stillopen.model.http import Request, Response
from tests.sources import fixtures
from tests.sources.fakes import Web, reply

UUID = "0b6f6c1e-5a0d-4c57-9d3b-7e2a41c8f001"
JAN_2 = 1_767_312_000
DAY = 86_400


@dataclass(frozen=True)
class VendorFixture:
    name: str
    board: Board
    list_url: str
    """The listing's first page."""
    row: dict
    """A job titled "Head Cook", with every field that the vendor publishes."""
    title_key: str
    wrap: Callable[[list], str]
    """The body of a listing that holds just these rows, which may be anything."""
    _: KW_ONLY
    id_key: str = "id"
    identify: Callable[[int], dict] | None = None
    """The fields that make a row job number n, where `{id_key: n}` is not enough."""
    id_of: Callable[[dict], str] | None = None
    """A row's external id, where that is not the value under `id_key`."""
    handle: str | None = None
    """What a probe calls `row`, where that is not its id."""
    own_host: bool = False
    """Set where the vendor has no one host for all listings, yet this host's name lacks "acme"."""
    conditional: bool = True
    """Whether it is read through `read_listing`, and so can answer `Unchanged`."""
    markup: bool = False
    """The listing is an HTML page: rows are always dicts, and a cut-off page still parses."""
    setup: Mapping[str, object] = field(default_factory=dict)
    """Responses, in the form that `Web` takes, to a read's requests other than the listing."""
    requests: tuple[int, int] = (1, 1)
    """The number of requests that a board of one job takes: on the first read, and on later ones.
    """
    pages: Callable[[list, Request], Response] | None = None
    """For a paged listing: answers any request for a page of a board with these rows."""
    page_size: int = 0
    detail: Mapping[str, object] = field(default_factory=dict)
    """Answers, as for `Web`, that show `row` open to the probe and to `Source.detail`."""
    short_list_url: str | None = None
    """The URL of a listing without descriptions, which is read while the board is unchanged."""
    waived: Mapping[str, str] = field(default_factory=dict)
    """Contract tests, by name, that cannot hold of this vendor, and why."""

    @property
    def job_id(self):
        return self.external_id(self.row)

    @property
    def job_handle(self):
        return self.handle or self.job_id

    def external_id(self, row):
        return self.id_of(row) if self.id_of else str(row[self.id_key])

    def identity(self, number):
        return self.identify(number) if self.identify else {self.id_key: number}

    def other(self, number=2):
        return self.row | self.identity(number)

    def body(self, *rows):
        return self.wrap(list(rows)).encode()

    def serving(self, *rows, **headers):
        if self.pages and not headers:
            return self.answering(lambda request: self.pages(list(rows), request))
        urls = (self.list_url, self.short_list_url or self.list_url)
        return Web({**self.setup, **dict.fromkeys(urls, reply(self.body(*rows), **headers))})

    def answering(self, answer):
        """Once any set-up is over, every request gets this answer."""
        return Web(self.setup, otherwise=answer)

    def posting(self, **changes):
        [posting] = self.serving(self.row | changes).read(self.board).postings
        return posting


def all_vendors():
    found = {
        value.name: value
        for module in pkgutil.iter_modules(fixtures.__path__)
        for value in vars(import_module(f"{fixtures.__name__}.{module.name}")).values()
        if isinstance(value, VendorFixture)
    }
    return list(found.values())


def xml(tag, value):
    if isinstance(value, list):
        return "".join(xml(tag, item) for item in value)
    if isinstance(value, dict):
        return f"<{tag}>{''.join(xml(*pair) for pair in value.items())}</{tag}>"
    text = json.dumps(value) if isinstance(value, bool) else "" if value is None else str(value)
    return f"<{tag}>{escape(text)}</{tag}>"
