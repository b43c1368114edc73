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
    """By address, or else by title wherever the cities do not differ."""
    by_url = {url: job.id for job in on_board for url in (job.url, job.apply_url)}
    by_title = defaultdict(list)
    for job in on_board:
        by_title[_plain(job.title)].append(job)
    twins = {}
    for job in on_site:
        namesakes = (
            other.id
            for other in by_title[_plain(job.title)]
            if not (job.city and other.city) or _plain(job.city) == _plain(other.city)
        )
        if twin := by_url.get(job.url) or by_url.get(job.apply_url) or next(namesakes, None):
            twins[job.id] = twin
    return twins


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[\w+#]+", text.casefold()))
