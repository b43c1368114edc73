"""`add`, `track` and `remove`."""

import time
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING

import typer

from stillopen.cli.options import From, Invocation, Json, Urls
from stillopen.cli.output import print_json, progress, say, tell
from stillopen.model.errors import BadInputError
from stillopen.model.links import JobLink

if TYPE_CHECKING:
    from stillopen.service.boards import Result

_SUCCESSES_SHOWN = 20


def add(call: Invocation, urls: Urls = None, from_: From = None, json: Json = False) -> None:
    """Follow boards or career sites. Sends nothing: the checker reads them."""
    from stillopen.service import boards

    given = (link.url for link in links_given(urls, from_))
    with call.open_database() as db:
        report(boards.add(db, call.settings, given, time.time), json=json, strict=from_ is None)


def track(call: Invocation, urls: Urls = None, from_: From = None, json: Json = False) -> None:
    """Follow just these jobs. A file's `id` column is kept with each, and its `title` helps."""
    from stillopen.service import tracking

    links = links_given(urls, from_)
    with call.open_database() as db:
        report(tracking.track(db, links, call.settings, time.time), json=json, strict=from_ is None)


def remove(call: Invocation, urls: Urls = None, from_: From = None, json: Json = False) -> None:
    """Stop following boards or tracked jobs. Jobs are withdrawn; the evidence is kept."""
    from stillopen.service import boards

    given = (link.url for link in links_given(urls, from_))
    with call.open_database() as db:
        report(boards.remove(db, given, time.time), json=json, strict=from_ is None)


def report(results: Iterable["Result"], *, json: bool, strict: bool) -> None:
    """Exits 2 if nothing could be used or, when strict, if anything could not."""
    from stillopen.service.boards import REFUSED

    counts: Counter[str] = Counter()
    with progress("URLs") as advance:
        for result in results:
            counts[result.outcome] += 1
            advance()
            board = result.board
            if json:
                row = {
                    "url": result.url,
                    "id": result.id,
                    "outcome": result.outcome,
                    "reason": result.reason or None,
                }
                print_json(
                    [{**row, "source": board and board.source, "board": board and board.url}]
                )
            elif board is None:
                tell(f"stillopen: {result.reason}")
            elif counts.total() <= _SUCCESSES_SHOWN:
                shown = result.url if "tracked" in result.outcome else board.url
                note = f"; {result.reason}" if result.reason else ""
                say(f"{result.outcome.replace('_', ' ')}: {shown} ({board.source}){note}")
    if counts.total() > 1:
        tell(", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items()))
    if counts[REFUSED] and (strict or len(counts) == 1):
        raise typer.Exit(2)


def links_given(urls: list[str] | None, file: str | None) -> Iterable[JobLink]:
    from stillopen.service.sheets.reading import read_links

    if not urls and file is None:
        raise BadInputError("give at least one URL, or --from FILE")
    return chain(map(JobLink, urls or ()), () if file is None else read_links(file))
