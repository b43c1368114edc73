"""What a board is likely to cost before it has been read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from stillopen.sources.careers import single, site
from stillopen.sources.registry import SOURCES

# A guess, for a source none of whose boards has been read.
_JOBS_PER_BOARD = 10.0


@dataclass(frozen=True, slots=True)
class Shape:
    """How a source reads. The default is one request, at a host of the board's own."""

    shared_host: str | None = None
    page_size: int | None = None
    extra: int = 0
    """Requests besides the pages."""
    probes_each_job: bool = False

    def reads(self, jobs: float) -> float:
        return self.extra + (max(math.ceil(jobs / self.page_size), 1) if self.page_size else 1)


SHAPES: Mapping[str, Shape] = {
    "ashby": Shape("api.ashbyhq.com"),
    "eightfold": Shape(page_size=10),
    "gem": Shape("api.gem.com"),
    "greenhouse": Shape("boards-api.greenhouse.io"),
    "icims": Shape(page_size=20),
    "join": Shape("join.com", page_size=100),
    "lever": Shape("api.lever.co"),
    "oracle": Shape(page_size=200, extra=1),
    "paylocity": Shape("recruiting.paylocity.com"),
    "rippling": Shape("api.rippling.com"),
    "smartrecruiters": Shape("careers.smartrecruiters.com", page_size=100, extra=1),
    "teamtailor": Shape(page_size=100),
    "workable": Shape("apply.workable.com"),
    "workday": Shape(page_size=20),
    single.NAME: Shape(probes_each_job=True),
    # The careers page, a sitemap or two, and the home page.
    site.NAME: Shape(extra=3, probes_each_job=True),
}


@dataclass(frozen=True, slots=True)
class Cost:
    """Of one board in one pass."""

    reads: float
    probes: float
    jobs: float


def shape_of(source: str) -> Shape:
    return SHAPES.get(source, Shape())


def fetches_details(source: str) -> bool:
    return source in SOURCES and SOURCES[source].detail is not None


def guess(source: str, measured: Cost | None, jobs: float | None = None) -> Cost:
    """`measured` is the mean of the source's boards that have been read."""
    if measured and jobs is None:
        return measured
    shape, jobs = shape_of(source), _JOBS_PER_BOARD if jobs is None else jobs
    reads = measured.reads if measured and not shape.page_size else shape.reads(jobs)
    return Cost(reads, jobs if shape.probes_each_job else 0.0, jobs)
