"""From boards, followed or only imagined, to the load on each lane."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from stillopen.model.vendors import PUBLISHED_LIMITS, VENDORS, RequestPattern
from stillopen.review.capacity import Load, SlowHost
from stillopen.sources.careers import page, site
from stillopen.sources.registry import SOURCES
from stillopen.store.reports.capacity import BoardLoad

# What a board is likely to cost before it has been read.

# A guess, for a source none of whose boards has been read.
_JOBS_PER_BOARD = 10.0


_OWN_PAGES = {
    page.NAME: RequestPattern(probes_each_job=True),
    # A crawl also requests the home page and a sitemap or two.
    site.NAME: RequestPattern(extra_requests=3, probes_each_job=True),
}


@dataclass(frozen=True, slots=True)
class Cost:
    """Of one board in one pass."""

    reads: float
    probes: float
    jobs: float


def shape_of(source: str) -> RequestPattern:
    if source in VENDORS:
        return VENDORS[source].requests
    return _OWN_PAGES.get(source, RequestPattern())


def fetches_details(source: str) -> bool:
    return source in SOURCES and SOURCES[source].detail is not None


def estimate_cost(source: str, measured: Cost | None, jobs: float | None = None) -> Cost:
    """`measured` is the mean of the source's boards that have been read."""
    if measured and jobs is None:
        return measured
    shape, jobs = shape_of(source), _JOBS_PER_BOARD if jobs is None else jobs
    reads = measured.reads if measured and not shape.page_size else shape.reads(jobs)
    return Cost(reads, jobs if shape.probes_each_job else 0.0, jobs)


@dataclass(frozen=True, slots=True)
class More:
    """Boards that might be added, all alike."""

    lane: str
    source: str
    boards: int
    jobs: int | None = None
    """On all of them together."""
    host: str | None = None
    """None if each has a host of its own, as yet unnamed."""


@dataclass(slots=True)
class _Host:
    boards: int = 0
    requests: float = 0.0


class Workload:
    def __init__(self, crawl_delays: Mapping[str, float], endpoints: Mapping[str, str]) -> None:
        """Both are by host. `endpoints` holds only those that several lanes share."""
        self._delays, self._endpoints = crawl_delays, endpoints
        self._loads: defaultdict[str, Load] = defaultdict(Load)
        self._hosts: defaultdict[tuple[str, str], _Host] = defaultdict(_Host)
        self._jobs: defaultdict[str, float] = defaultdict(float)
        self._sources: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._means: dict[str, Cost] = {}

    def follow(self, boards: Iterable[BoardLoad]) -> None:
        rows = list(boards)
        self._means = _means(rows)
        for row in rows:
            unread = row.is_read and row.read_cost is None
            cost = Cost((row.read_cost or 0.0) if row.is_read else 0.0, row.probes, row.jobs)
            if unread:
                likely = estimate_cost(row.source, self._means.get(row.source), row.jobs or None)
                # A listing will verify the tracked jobs that for now wait for a probe.
                cost = Cost(likely.reads, likely.probes, row.jobs)
            self._add(row.lane, row.source, row.host, 1, cost, unread)
            self._loads[row.lane].details += row.details

    def imagine(self, more: More) -> None:
        each = None if more.jobs is None else more.jobs / more.boards
        cost = estimate_cost(more.source, self._means.get(more.source), each)
        self._add(more.lane, more.source, more.host, more.boards, cost, unread=True)
        self._loads[more.lane].details += more.boards * cost.jobs * fetches_details(more.source)

    def imagine_jobs(self, lane: str, source: str, jobs: int) -> None:
        """More jobs on the boards that the lane has."""
        load, shape = self._loads[lane], shape_of(source)
        before = load.reads + load.probes
        load.reads += jobs / shape.page_size if shape.page_size else 0
        load.probes += jobs * shape.probes_each_job
        load.details += jobs * fetches_details(source)
        self._jobs[lane] += jobs
        for (its_lane, _), host in self._hosts.items():
            if its_lane == lane and before:
                host.requests *= (load.reads + load.probes) / before

    def main_source(self, lane: str) -> str | None:
        return self._sources[lane].most_common(1)[0][0] if lane in self._sources else None

    def loads(self, latencies: Mapping[str, float]) -> dict[str, Load]:
        """Call it once, last."""
        requests: defaultdict[str, float] = defaultdict(float)
        origins: Counter[str] = Counter()
        ends: list[tuple[str, str]] = []
        for (lane, name), host in self._hosts.items():
            if name in self._delays or name in PUBLISHED_LIMITS:
                slow = SlowHost(name, host.boards, host.requests, self._delays.get(name, 0.0))
                self._loads[lane].slow_hosts.append(slow)
            if endpoint := self._endpoints.get(name):
                requests[endpoint] += host.requests
                origins[endpoint] += 1
                ends.append((lane, endpoint))
        for lane, endpoint in ends:
            load = self._loads[lane]
            if requests[endpoint] > load.endpoint_requests:
                load.endpoint, load.endpoint_requests = endpoint, requests[endpoint]
                load.endpoint_origins = origins[endpoint]
        for lane, load in self._loads.items():
            load.latency, load.jobs = latencies.get(lane), round(self._jobs[lane])
        return dict(self._loads)

    def _add(
        self, lane: str, source: str, host: str | None, boards: int, cost: Cost, unread: bool
    ) -> None:
        load = self._loads[lane]
        load.boards += boards
        load.unread_boards += boards * unread
        load.reads += boards * cost.reads
        load.probes += boards * cost.probes
        load.longest_read = max(load.longest_read, cost.reads)
        self._jobs[lane] += boards * cost.jobs
        self._sources[lane][source] += boards
        if host is None:
            load.origins += boards
            return
        load.origins += (lane, host) not in self._hosts
        at_host = self._hosts[lane, host]
        at_host.boards += boards
        at_host.requests += boards * (cost.reads + cost.probes)


def _means(boards: Sequence[BoardLoad]) -> dict[str, Cost]:
    by_source = defaultdict(list)
    for board in boards:
        if board.read_cost is not None:
            by_source[board.source].append((board.read_cost, board.probes, board.jobs))
    return {
        source: Cost(*(sum(column) / len(rows) for column in zip(*rows, strict=True)))
        for source, rows in by_source.items()
    }
