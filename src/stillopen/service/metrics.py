"""Prometheus metrics. They come from the database, so any server reports on all processes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import Connection

from stillopen.model.closing import Hold
from stillopen.model.diagnosis import PACES
from stillopen.model.findings import Topic
from stillopen.model.jobs import Standing
from stillopen.model.listing import UNLISTED
from stillopen.model.problems import Problem
from stillopen.model.query import Facet
from stillopen.model.traffic import OTHER, LaneLabels, Traffic
from stillopen.service.diagnoses import Census
from stillopen.service.status import Survey, sum_of, troubles
from stillopen.settings import Settings
from stillopen.store import chores, reindexing, reviews, traffic
from stillopen.store.reports.freshness import LaneFreshness
from stillopen.store.search import counts as job_counts
from stillopen.version import __version__

_OUTCOMES = ("answered", "throttled", "refused", "failed")
_BY_LANE = {
    "boards": "Boards that are followed.",
    "overdue_boards": "Boards not verified within the target.",
    "live_jobs": "Live jobs.",
    "overdue_jobs": "Live jobs not verified within the target.",
    "held_jobs": "Jobs whose closing is held.",
}

Values = Mapping[tuple[str, ...], float]
"""A metric's samples, keyed by the values of its labels."""


def exposition(
    conn: Connection, survey: Survey, census: Census, settings: Settings, now: float
) -> bytes:
    """All the metrics, in Prometheus's text format."""

    class DatabaseCollector(Collector):
        def collect(self) -> Iterator[Metric]:
            yield _gauge("build_info", "Always 1.", {(__version__,): 1}, "version")
            yield from _checkers(conn, now)
            yield from _employers(census)
            yield from _jobs(conn, survey, settings.target, now)
            yield from _lanes(conn, survey, settings, now)
            yield from _review(conn)

    registry = CollectorRegistry()
    registry.register(DatabaseCollector())
    return generate_latest(registry)


def _checkers(conn: Connection, now: float) -> Iterator[Metric]:
    checkers = chores.checker_status(conn, now)
    yield _gauge("checkers_running", "Processes that are checking.", checkers.running)
    seen = checkers.last_seen_at or 0
    yield _gauge("checker_last_seen_timestamp_seconds", "When one last ran, or 0.", seen)


def _employers(census: Census) -> Iterator[Metric]:
    states: Values = {(state,): count for state, count in census.counts.items()}
    yield _gauge("employers", "Employers by their state.", states, "state")
    found = dict(census.problems)
    problems: Values = {(problem,): found.get(problem, 0) for problem in Problem}
    yield _gauge("failing_employers", "Employers that need a person.", problems, "problem")


def _jobs(conn: Connection, survey: Survey, target: float, now: float) -> Iterator[Metric]:
    standings, ages = job_counts.overall(conn, Facet.STANDING), survey.ages
    counts: Values = {(each,): standings[each] for each in (*Standing, UNLISTED)}
    yield _gauge("jobs", "Jobs by standing.", counts, "standing")
    yield _gauge("target_seconds", "The longest that a job should go unverified.", target)
    share = 1 - survey.total.overdue_jobs / (survey.total.live_jobs or 1)
    yield _gauge("within_target_ratio", "The share of live jobs that is not overdue.", share)
    limits = [f"{limit:.10g}" for limit in survey.age_limits]
    counts = {(limit,): jobs for limit, jobs in zip(limits, ages.within, strict=True)}
    yield _gauge("verified_jobs", "Live jobs verified so lately.", counts, "within_seconds")
    never = ages.never_verified
    yield _gauge("never_verified_jobs", "Live jobs that were not yet seen open.", never)
    oldest = max(now - (ages.oldest_verified_at or now), 0)
    yield _gauge("oldest_verification_age_seconds", "Of any live job.", oldest)
    at = reindexing.progress(conn)
    left = at.jobs_in_all - at.jobs_done if at else 0
    yield _gauge("jobs_to_reindex", "Jobs still to be reindexed after an upgrade.", left)
    held = Counter[tuple[str, ...]]({(hold,): 0 for hold in Hold})
    for board in survey.held:
        held[board.hold,] += board.jobs
    yield _gauge("holds", "Held jobs by the kind of hold.", held, "hold")


def _lanes(conn: Connection, survey: Survey, settings: Settings, now: float) -> Iterator[Metric]:
    labels, sent = LaneLabels(settings.lanes), traffic.load_totals(conn)
    troubled = troubles(conn, settings.target, now)
    slowed, ongoing = troubled.paces, troubled.incidents
    members: defaultdict[str, list[LaneFreshness]] = defaultdict(list)
    for lane, counts in survey.lanes.items():
        members[labels.of(lane)].append(counts)
    # Each label in use gets every series, since `increase` misses one that starts above 0.
    used = sorted({OTHER, *members, *sent, *map(labels.of, (*slowed, *ongoing))})
    yield from _requests({label: sent.get(label, Traffic()) for label in used})
    rates: Values = {(label,): settings.rate_of(label) for label in used if label != OTHER}
    yield _gauge("budget_requests_per_second", "The lane's rate.", rates, "lane")

    sums = {label: sum_of(members[label]) for label in used}
    for name, text in _BY_LANE.items():
        yield _gauge(name, text, {(label,): getattr(sums[label], name) for label in used}, "lane")

    paces = Counter[tuple[str, ...]]({(label, pace): 0 for label in used for pace in PACES})
    paces.update((labels.of(lane), "ok") for lane in survey.lanes if lane not in slowed)
    waits: dict[tuple[str, ...], float] = {(label,): 0 for label in used}
    for lane, pace in slowed.items():
        label = labels.of(lane)
        paces[label, pace] += 1
        waits[label,] = max(waits[label,], (troubled.diagnosis_of(lane).next_try_at or now) - now)
    yield _gauge("lanes", "Lanes by their place in the penalty box.", paces, "lane", "state")
    yield _gauge("pause_remaining_seconds", "Of the longest pause.", waits, "lane")

    lanes = Counter[tuple[str, ...]]({(label,): 0 for label in used})
    lanes.update((labels.of(lane),) for lane in ongoing)
    yield _gauge("incidents", "Lanes in an incident, which close nothing.", lanes, "lane")
    failing = len(troubled.own.lanes) if troubled.own else 0
    yield _gauge("own_trouble_lanes", "Lanes failing together: check this network.", failing)


def _requests(sent: Mapping[str, Traffic]) -> Iterator[Metric]:
    counts: Values = {
        (lane, each): getattr(sent[lane], each) for lane in sent for each in _OUTCOMES
    }
    yield _counter("requests", "Requests sent to employers.", counts, "lane", "outcome")
    counts = {(lane,): each.robots for lane, each in sent.items()}
    yield _counter("robots_requests", "Those of them that were for robots.txt.", counts, "lane")
    counts = {(lane,): each.seconds for lane, each in sent.items()}
    yield _counter("request_seconds", "The time that they took.", counts, "lane")


def _review(conn: Connection) -> Iterator[Metric]:
    review = reviews.latest(conn)
    at = review.at if review else 0
    yield _gauge("review_timestamp_seconds", "When the last review ran, or 0.", at)
    found = Counter[tuple[str, ...]](
        {(kind, severity): 0 for kind in Topic for severity in ("serious", "minor")}
    )
    for finding in review.findings if review else ():
        found[finding.kind, "serious" if finding.serious else "minor"] += 1
    yield _gauge("review_findings", "What the last review found.", found, "kind", "severity")


def _gauge(name: str, text: str, values: Values | float, *labels: str) -> Metric:
    if not isinstance(values, Mapping):
        return GaugeMetricFamily(f"stillopen_{name}", text, values)
    return _filled(GaugeMetricFamily(f"stillopen_{name}", text, labels=labels), values)


def _counter(name: str, text: str, values: Values, *labels: str) -> Metric:
    return _filled(CounterMetricFamily(f"stillopen_{name}", text, labels=labels), values)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, values: Values) -> Metric:
    for labels, value in values.items():
        family.add_metric(labels, value)
    return family
