"""The operator's changes to employers: renaming, merging, and setting tags and logos."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection
from typing_extensions import TypedDict

from stillopen.model.employers import NamedBy, parse_logo, parse_tags
from stillopen.model.errors import BadInputError
from stillopen.model.times import Clock
from stillopen.service.employer_jobs import update_jobs
from stillopen.service.following import MAX_NAME_LENGTH, find_board, tidy_name
from stillopen.service.importing.labels import in_words
from stillopen.service.logos import LogoFailure, failures_at
from stillopen.service.parameters import BadParameterError
from stillopen.store import audit_log, locks
from stillopen.store.audit_log import LIBRARY
from stillopen.store.checking import corrections
from stillopen.store.database import Database
from stillopen.store.employers import directory, records, slugs
from stillopen.store.sql import AnyRow
from stillopen.util import batches, storable


class EmployerNotFoundError(BadInputError):
    """No employer has the slug or id that was given."""


class Employer(TypedDict):
    id: str
    slug: str
    name: str
    tags: list[str]
    logo: str | None
    open_roles: int
    boards: list[str]
    former_slugs: list[str]


class Changes(TypedDict, total=False):
    """What is left out stays as it is. For tags and logo, None goes back to the sheet's."""

    name: str
    tags: str | None
    """Parted by commas."""
    logo: str | None


def all_employers(db: Database, words: str | None = None) -> Iterator[Employer]:
    """By name. `words` are the starts of words in the name."""
    with db.reading() as conn:
        found = directory.employer_ids(conn, words)
    for batch in batches(found):
        with db.reading() as conn:
            page = _described(conn, batch)
        yield from page


def of_board(conn: Connection, board_id: int, limit: int) -> list[Employer]:
    """The employers whose jobs this board has, or the boards found on it have."""
    return _described(conn, records.on_boards(conn, [board_id])[:limit])


class BoardLabels(NamedTuple):
    employers: list[Employer]
    tags: list[str]
    logo: str | None
    logo_failures: list[LogoFailure]


def labels_of_board(conn: Connection, board_id: int, limit: int) -> BoardLabels:
    """What a form for the board starts from: what its only employer shows, or else its own."""
    found, labelled = of_board(conn, board_id, limit), corrections.load(conn, board_id)
    if len(found) == 1:
        labelled = _require(conn, found[0]["id"])
    return BoardLabels(
        found,
        (labelled and labelled.tags) or [],
        labelled.logo if labelled else None,
        failures_at(conn, (each["logo"] for each in found)),
    )


def find(conn: Connection, who: str) -> Employer:
    return _described(conn, [_require(conn, who).id])[0]


def is_board_address(who: str) -> bool:
    return "." in who or "/" in who


def edit(db: Database, who: str, changes: Changes, clock: Clock, *, by: str = LIBRARY) -> Employer:
    """Renames or tags an employer, and updates its jobs. Its old slug keeps working."""
    name = _checked_name(changes["name"]) if "name" in changes else None
    labels = _checked_labels(changes)

    def work(conn: Connection) -> int:
        employer = records.lock(conn, _require(conn, who).id)
        if name and (name, NamedBy.OPERATOR) != (employer.name, employer.named_by):
            records.rename(conn, employer, name, NamedBy.OPERATOR)
            detail = f"from {employer.name} to {name}"
            audit_log.record(conn, by, "rename", employer.slug, clock(), detail)
        if new := {n: v for n, v in labels.items() if getattr(employer, f"chosen_{n}") != v}:
            records.choose(conn, employer.id, **{f"chosen_{n}": v for n, v in new.items()})
            audit_log.record(conn, by, "edit", employer.slug, clock(), in_words(new))
        return int(employer.id)

    return _after_updating(db, db.transact(work), clock)


def label_board(
    db: Database, board_id: int, changes: Changes, clock: Clock, *, by: str = LIBRARY
) -> bool:
    """Sets a board's tags or logo, as its row in a sheet does. It need not have been read yet."""
    labels = {name: value or None for name, value in _checked_labels(changes).items()}

    def work(conn: Connection) -> bool:
        locks.lock_boards(conn, [board_id])
        board = corrections.load(conn, board_id)
        if board is None or board.removed_at:
            raise BadInputError("no followed board has that id")
        new = {name: value for name, value in labels.items() if getattr(board, name) != value}
        records.label_boards(conn, {board_id: labels})
        if new:
            audit_log.record(conn, by, "edit", board.url, clock(), in_words(new), board_id)
        return bool(new)

    has_changed = db.transact(work)
    return bool(update_jobs(db, clock)) or has_changed


def merge(db: Database, who: str, into: str, clock: Clock, *, by: str = LIBRARY) -> Employer:
    """Makes two employers one, under the name and slug of `into`. Repeating it changes nothing."""

    def work(conn: Connection) -> int:
        ids = _require(conn, who).id, _require(conn, into).id
        locked = {each: records.lock(conn, each) for each in sorted(ids)}
        merged, kept = (locked[each] for each in ids)
        if merged.id != kept.id:
            records.merge(conn, merged, kept)
            records.rename(conn, records.lock(conn, kept.id), kept.name, NamedBy.OPERATOR)
            audit_log.record(conn, by, "merge", merged.slug, clock(), f"into {kept.slug}")
        return int(kept.id)

    return _after_updating(db, db.transact(work), clock)


def _require(conn: Connection, who: str) -> AnyRow:
    """`who` is a slug, an id, or the address of a board that has one employer."""
    who = storable(who).strip()
    if not is_board_address(who):
        if employer := slugs.employer_with(conn, who.lower()):
            return employer
        if directory.awaits_upgrade(conn, who.lower()):
            raise BadInputError(
                f"the jobs of {who} are still to be reindexed after the upgrade; a sweep does that"
            )
        raise EmployerNotFoundError(f'no employer has the slug or id "{who[:100]}"')
    found = of_board(conn, find_board(conn, who, moved_too=True), 10)
    if not found:
        raise BadInputError(f"{who} has had no job yet, so it has no employer")
    if len(found) > 1:
        names = ", ".join(each["slug"] for each in found)
        raise BadInputError(f"{who} has the jobs of several employers; give one's slug: {names}")
    return _require(conn, found[0]["id"])


def _checked_name(text: str) -> str:
    if len(text) > MAX_NAME_LENGTH or not (name := tidy_name(text)):
        raise BadParameterError("name", f"give 1 to {MAX_NAME_LENGTH} characters")
    return name


def _checked_labels(changes: Changes) -> dict[str, Any]:
    labels: dict[str, Any] = {}
    given: Mapping[str, Any] = changes
    for name in (name for name in ("tags", "logo") if name in given):
        try:
            if (text := given[name]) is None:
                labels[name] = None
            elif name == "tags":
                labels[name] = list(parse_tags(text))
            else:
                labels[name] = text.strip() and parse_logo(text)
        except BadInputError as error:
            raise BadParameterError(name, str(error)) from None
    return labels


def _after_updating(db: Database, employer_id: int, clock: Clock) -> Employer:
    update_jobs(db, clock)
    with db.reading() as conn:
        return _described(conn, [employer_id])[0]


def _described(conn: Connection, ids: Sequence[int]) -> list[Employer]:
    rows, urls, all_slugs = directory.load(conn, ids)
    return [
        Employer(
            id=row.public_id,
            slug=row.slug,
            name=row.name,
            tags=row.tags or [],
            logo=row.logo or row.published_logo,
            open_roles=row.open_roles or 0,
            boards=urls[row.id],
            former_slugs=[slug for slug in all_slugs[row.id] if slug != row.slug],
        )
        for row in rows
    ]
