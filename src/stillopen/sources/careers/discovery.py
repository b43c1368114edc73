"""Which boards an employer's pages point to.

A board is accepted only on the employer's own evidence: a redirect, a CNAME, an embed or a link.
Names are used only to choose among boards that have such evidence, never to find one.
"""

import re
from contextlib import suppress
from dataclasses import replace

from yarl import URL

from stillopen.model.aggregators import aggregator_of
from stillopen.model.boards import Board
from stillopen.model.errors import BadInputError
from stillopen.model.http import Response
from stillopen.model.lanes import registrable_domain
from stillopen.model.urls import join_url
from stillopen.model.vendors import vendor_of
from stillopen.sources.careers import scope, site
from stillopen.sources.lookup import locate_custom
from stillopen.sources.registry import SOURCES, locate
from stillopen.verdicts.document import Document, Link

# More than this, and the page is somebody's list of other employers.
_MOST_EMBEDS = 3
_SOMEBODY_ELSES = re.compile(
    r"partner|portfolio|friend|sponsor|client|customer|investor|sister|powered by"
    r"|our (companies|network)",
    re.IGNORECASE,
)

Name = tuple[str, str]


class Discovery:
    def __init__(self, employer: Board) -> None:
        self._employer = employer
        self._on_vendor = vendor_of(employer.host) is not None
        self._domain = registrable_domain(employer.host)
        self._embedded: dict[Name, Board] = {}
        self._linked: dict[Name, Board] = {}
        self._unsure: dict[Name, Board] = {}
        self._aggregator: str | None = None
        self._name: str | None = None

    def may_follow(self, target: str) -> bool:
        """A redirect that already says where the jobs are need not be followed."""
        url = join_url(target)
        self._aggregator = self._aggregator or aggregator_of(url.raw_host or "")
        board = self._board_at(url, any_site=False)
        _note(self._embedded, board)
        return board is None and aggregator_of(url.raw_host or "") is None

    def is_hosted(self, page: Response) -> bool:
        """Whether the page is itself a vendor's, under the employer's own name."""
        located = locate_custom(page.vendor, join_url(page.url))
        marked = (board for board in self._marked(page) if board.host == URL(page.url).raw_host)
        board = located.board if located else next(marked, None)
        _note(self._embedded, board)
        return board is not None

    def read(self, document: Document, *, is_careers_page: bool) -> bool:
        """Says whether the page adds to what is known."""
        known = len(self._embedded) + len(self._linked)
        self._name = self._name or _stated_name(document)
        for board in self._marked(document.response):
            _note(self._embedded, board)
        for address in (*document.frames, *document.scripts, *filter(None, [document.refresh])):
            with suppress(BadInputError):
                any_site = address not in document.scripts
                _note(self._embedded, self._board_at(join_url(address), any_site=any_site))
        for link in document.links:
            with suppress(BadInputError):
                self._read_link(link, document, is_careers_page)
        return len(self._embedded) + len(self._linked) > known

    def boards(self) -> tuple[Board, ...]:
        evident = self._embedded if len(self._embedded) <= _MOST_EMBEDS else {}
        everything = self._embedded | self._linked | self._unsure
        namesakes = {name: board for name, board in everything.items() if self._resembles(board)}
        lone = self._linked if len(self._linked | self._unsure) == 1 else {}
        chosen = (evident | namesakes) or lone
        # An embed may name by a number the very board that a link names by its slug.
        named = {source for source, key in chosen if not key.isdigit()}
        chosen = {
            name: b for name, b in chosen.items() if not (b.key.isdigit() and b.source in named)
        }
        website = None if self._on_vendor else f"https://{self._domain}"
        return tuple(
            replace(board, name=self._name or board.name, website=website)
            for board in chosen.values()
        )

    def advice(self) -> str | None:
        """Why no board was accepted, where a person could settle it."""
        if self.boards():
            return None
        if others := [
            board.url for board in (self._embedded | self._linked | self._unsure).values()
        ]:
            shown = ", ".join(others[:3])
            return f"it points to boards that may be other employers' ({shown}); add the right one"
        if self._aggregator:
            return f"it points to {self._aggregator}, an aggregator, which stillopen does not read"
        return None

    def _read_link(self, link: Link, document: Document, is_careers_page: bool) -> None:
        url = join_url(link.url)
        about_jobs = scope.speaks_of_jobs(link.text[:80])
        if about_jobs:
            self._aggregator = self._aggregator or aggregator_of(url.raw_host or "")
        board = self._board_at(url, any_site=about_jobs)
        if board is None:
            return
        # The words around a link may say that the jobs are somebody else's.
        around = (line.text for line in document.lines if link.text and link.text in line.text)
        words = next(around, "")[:300]
        borrowed = _SOMEBODY_ELSES.search(words if about_jobs else words.replace(link.text, "", 1))
        trusted = (about_jobs or is_careers_page) and not borrowed
        _note(self._linked if trusted else self._unsure, board)

    def _board_at(self, url: URL, *, any_site: bool) -> Board | None:
        """With `any_site`, also a career site elsewhere that is plainly a home for jobs."""
        host = url.raw_host or ""
        if host == self._employer.host:
            return None
        with suppress(BadInputError):
            if located := locate(url):
                return located.board
        vendor = vendor_of(host)
        if not any_site or aggregator_of(host) or vendor in SOURCES:
            return None
        domain = registrable_domain(host)
        if vendor:
            is_marketing = host.removeprefix("www.") == domain and url.path == "/"
            return None if is_marketing else site.board_at(url)
        label = _letters(self._domain.partition(".")[0])
        is_own = domain != self._domain and label in _letters(host) and scope.speaks_of_jobs(host)
        return site.board_at(url) if is_own else None

    def _marked(self, page: Response) -> list[Board]:
        sources = (source for source in SOURCES.values() if source.embeds)
        return [board for source in sources if source.embeds for board in source.embeds(page)]

    def _resembles(self, board: Board) -> bool:
        label, name = _letters(self._domain.partition(".")[0]), _letters(board.name)
        shorter = min(label, name, key=len)
        return label == name or (
            len(shorter) >= 4 and (label.startswith(name) or name.startswith(label))
        )


def _note(boards: dict[Name, Board], board: Board | None) -> None:
    if board is not None:
        boards.setdefault((board.source, board.key), board)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def _stated_name(document: Document) -> str | None:
    node = document.tree.css_first('meta[property="og:site_name"], meta[name="application-name"]')
    name = " ".join((node.attributes.get("content") or "").split()) if node else ""
    return name if 0 < len(name) <= 80 and not scope.speaks_of_jobs(name) else None
