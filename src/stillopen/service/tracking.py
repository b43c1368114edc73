"""Following single jobs by their URLs."""

from collections.abc import Iterable, Iterator

from stillopen.checker.tracking import wanted_for
from stillopen.model.errors import BadInputError
from stillopen.model.links import JobLink
from stillopen.model.times import Clock
from stillopen.service.boards import REFUSED, Result
from stillopen.service.sheets.rows import SheetRow
from stillopen.settings import Settings
from stillopen.store import tracking
from stillopen.store.database import Database
from stillopen.store.statements import batches


def track(
    db: Database,
    links: Iterable[JobLink],
    settings: Settings,
    clock: Clock,
    *,
    dry_run: bool = False,
) -> Iterator[Result]:
    """One result for each link, in order. Sends nothing: looking is the checker's work."""
    for batch in batches(links):
        found = [_wanted_or_reason(link, settings) for link in batch]
        with db.writing() as conn:
            wanted = [each for each in found if not isinstance(each, str)]
            outcomes = iter(tracking.track(conn, wanted, clock()))
            if dry_run:
                conn.rollback()
        for link, each in zip(batch, found, strict=True):
            row = link.number if isinstance(link, SheetRow) else None
            if isinstance(each, str):
                yield Result(link.url, REFUSED, each, id=link.id, row=row)
            else:
                yield Result(link.url, next(outcomes), board=each.board, id=link.id, row=row)


def _wanted_or_reason(link: JobLink, settings: Settings) -> tracking.Wanted | str:
    try:
        return wanted_for(link, settings)
    except BadInputError as error:
        return str(error)
