"""Which jobs on an employer's own site are the same as jobs on its vendor's board."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple


class JobSummary(NamedTuple):
    id: int
    title: str
    city: str | None
    url: str
    apply_url: str


def find_twins(on_site: Sequence[JobSummary], on_board: Sequence[JobSummary]) -> dict[int, int]:
    """Maps the ids of the site's jobs to those of their twins on the board.

    Jobs match by URL, or else by title unless they name different cities.
    """
    by_url = {url: job.id for job in on_board for url in (job.url, job.apply_url)}
    by_title = defaultdict(list)
    for job in on_board:
        by_title[_normalise(job.title)].append(job)
    twins = {}
    for job in on_site:
        same_title = (
            other.id
            for other in by_title[_normalise(job.title)]
            if not (job.city and other.city) or _normalise(job.city) == _normalise(other.city)
        )
        if twin := by_url.get(job.url) or by_url.get(job.apply_url) or next(same_title, None):
            twins[job.id] = twin
    return twins


def _normalise(text: str) -> str:
    return " ".join(re.findall(r"[\w+#]+", text.casefold()))
