"""A board's rows as postings, such that one bad row neither loses the rest nor looks gone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from stillopen.model.jobs import Posting
from stillopen.sources import fields
from stillopen.sources.fields import Row


@dataclass(frozen=True, slots=True)
class Jobs:
    postings: tuple[Posting, ...] = ()
    also_listed: frozenset[str] = frozenset()
    incomplete: str | None = None

    def __len__(self) -> int:
        return len(self.postings) + len(self.also_listed)


def id_field(row: Row) -> str | None:
    return fields.identifier(row.get("id"))


def collect(
    rows: Sequence[object],
    to_posting: Callable[[str, Row], Posting | None],
    id_of: Callable[[Row], str | None] = id_field,
) -> Jobs:
    """`to_posting` gives None for a row that is on the board but is not to be stored."""
    found: dict[str, Posting | None] = {}
    nameless = 0
    for row in map(fields.record, rows):
        job_id = id_of(row)
        if job_id is None:
            nameless += 1
        elif found.get(job_id) is None:
            found[job_id] = to_posting(job_id, row)
    return Jobs(
        tuple(posting for posting in found.values() if posting),
        frozenset(job_id for job_id, posting in found.items() if posting is None),
        f"{nameless} of {len(rows)} rows had no usable id" if nameless else None,
    )
