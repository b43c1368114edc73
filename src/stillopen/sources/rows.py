"""A board's rows as postings, such that one bad row neither loses the rest nor looks gone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from stillopen.model.jobs import Place, Posting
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
    *,
    row_per_place: bool = False,
) -> Jobs:
    """`to_posting` gives None for a row that is on the board but is not to be stored."""
    found: dict[str, Posting | None] = {}
    more_places: dict[str, list[Place]] = {}
    nameless = 0
    for row in map(fields.record, rows):
        job_id = id_of(row)
        if job_id is None:
            nameless += 1
        elif found.get(job_id) is None:
            found[job_id] = to_posting(job_id, row)
        elif row_per_place and (repeat := to_posting(job_id, row)):
            more_places.setdefault(job_id, []).extend(repeat.places)
    for job_id, more in more_places.items():
        if first := found[job_id]:
            found[job_id] = replace(first, places=fields.places([*first.places, *more]))
    return Jobs(
        tuple(posting for posting in found.values() if posting),
        frozenset(job_id for job_id, posting in found.items() if posting is None),
        f"{nameless} of {len(rows)} rows had no usable id" if nameless else None,
    )


def against_total(jobs: Jobs, total: object) -> Jobs:
    """For a listing that is complete only if it holds as many jobs as it states."""
    if jobs.incomplete:
        return jobs
    if type(total) is not int:
        return replace(jobs, incomplete="the listing states no total")
    if total != len(jobs):
        return replace(jobs, incomplete=f"the listing holds {len(jobs)} jobs but states {total}")
    return jobs
