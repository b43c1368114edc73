"""Which pages of a career site are one job, and which of its jobs are also on a vendor's board."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Identity(NamedTuple):
    """What a job's page says about which job it is. Anything that it does not say is ""."""

    page: str = ""
    """The id of its address, after any redirects."""
    stated: str = ""
    """The job's number, from its markup or a labelled field."""
    in_address: str = ""
    """The longest number in its address."""
    family: str = ""
    """A hash of the addresses of the page and its translations, which each of them shares."""
    language: str = ""
    advert: str = ""
    """A hash of its title and place."""


class Numbering:
    """Which of a site's numbers name one job each, judging by the pages that it shows now.

    Some sites stamp one identifier on every job, and a number in an address may be a postcode. Such
    a number shows itself by standing on two different adverts in one language.
    """

    def __init__(self, pages: Iterable[Identity]) -> None:
        adverts: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        stated = set()
        for page in pages:
            stated.add(page.stated)
            for mark in _marks(page) if page.advert else ():
                adverts[mark, page.language].add(page.advert)
        self._stamps = {mark for (mark, _), shown in adverts.items() if len(shown) > 1}
        self._varies = len({one for one in stated if one and f"#{one}" not in self._stamps}) > 1

    def marks(self, page: Identity) -> list[str]:
        """Two pages can be one job only if they share one of these."""
        return [*filter(None, [page.page]), *(m for m in _marks(page) if m not in self._stamps)]

    def is_one_job(self, one: Identity, other: Identity) -> bool:
        shared = set(self.marks(one)) & set(self.marks(other))
        if one.page in shared or (f"~{one.family}" in shared and one.language != other.language):
            return True
        if are_two_requisitions(one, other):
            return False
        has_same_address = f"/{one.in_address}" in shared
        if f"#{one.stated}" in shared:
            return has_same_address or self._varies
        return has_same_address and bool(one.advert) and one.advert == other.advert


def are_two_requisitions(one: Identity, other: Identity) -> bool:
    """Whether they state different numbers, however alike their titles and addresses are."""
    return bool(one.stated and other.stated) and one.stated != other.stated


def _marks(page: Identity) -> list[str]:
    kinds = {"#": page.stated, "/": page.in_address, "~": page.family}
    return [sign + value for sign, value in kinds.items() if value]


class JobSummary(NamedTuple):
    id: int
    title: str
    city: str | None
    url: str
    apply_url: str


def find_twins(on_site: Sequence[JobSummary], on_board: Sequence[JobSummary]) -> dict[int, int]:
    """Maps the ids of the site's jobs to those of their twins on the board.

    Jobs match by URL, or else by title unless they name different cities. Two jobs of the site
    with one title and city are two requisitions, so they cannot both have the same twin by title.
    """
    by_url = {url: job.id for job in on_board for url in (job.url, job.apply_url)}
    by_title = defaultdict(list)
    for job in on_board:
        by_title[_normalise(job.title)].append(job)
    twins = {
        job.id: twin
        for job in on_site
        if (twin := by_url.get(job.url) or by_url.get(job.apply_url))
    }
    taken = {(twins[job.id], job.city) for job in on_site if job.id in twins}
    for job in on_site:
        same_title = (
            other.id
            for other in by_title[_normalise(job.title)]
            if (other.id, job.city) not in taken
            and (not (job.city and other.city) or _normalise(job.city) == _normalise(other.city))
        )
        if job.id not in twins and (twin := next(same_title, None)):
            twins[job.id] = twin
            taken.add((twin, job.city))
    return twins


def board_reference(source: str, key: str) -> str:
    """How a front's job names its original's board, which may not be followed yet."""
    return f"{source}:{key}"


def _normalise(text: str) -> str:
    return " ".join(re.findall(r"[\w+#]+", text.casefold()))
