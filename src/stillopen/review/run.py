"""One review: reads what each finding needs, and asks the module that decides on it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from sqlalchemy import Connection

from stillopen.model.findings import Finding, Topic
from stillopen.model.penalties import Penalty
from stillopen.model.times import DAY
from stillopen.model.traffic import PERIOD, period_of
from stillopen.review.capacity import LanePlan
from stillopen.review.findings import audit, holds, lateness, parsing, refusals, turnover
from stillopen.review.findings.advice import first_few
from stillopen.settings import Settings
from stillopen.store import budgets, reviews
from stillopen.store.checking import incidents
from stillopen.store.database import Database
from stillopen.store.reports import audit as closed_jobs
from stillopen.store.reports import freshness
from stillopen.store.reports import freshness as held_jobs
from stillopen.store.reports import parsing as answers
from stillopen.store.reports import refusals as refusal_reports
from stillopen.store.reports import turnover as moves
from stillopen.util import batches

# The order of a review's findings, and a bound on their number.

LANES_PER_TOPIC = 10
_LANES_NAMED = 100


def arranged(found: Iterable[Finding]) -> list[Finding]:
    """The serious ones first."""
    topics = list(Topic)
    findings = sorted(found, key=lambda each: (topics.index(each.kind), not each.serious))
    bounded = [x for _, alike in groupby(findings, lambda x: x.kind) for x in _bounded(list(alike))]
    return sorted(bounded, key=lambda each: not each.serious)


def _bounded(findings: list[Finding]) -> list[Finding]:
    """With thousands of lanes, the same finding for each would bury the rest."""
    shown, rest = findings[:LANES_PER_TOPIC], findings[LANES_PER_TOPIC:]
    if len(rest) < 2:
        return findings
    lanes = [each.lane or each.facts["vendor"] for each in rest]
    more = replace(
        rest[0],
        summary=f"The same holds of {len(rest):,} more: {first_few(lanes)}.",
        advice="Deal with those above, and run `stillopen review` again.",
        setting=None,
        lane=None,
        facts={"more": len(rest), "lanes": lanes[:_LANES_NAMED]},
    )
    return [*shown, more]


_DAYS_BEFORE = 7
_OLDER_JOBS_AUDITED = 20_000


def examine(
    db: Database, settings: Settings, now: float, plans: Iterable[LanePlan], *, audit_all: bool
) -> Iterator[list[Finding]]:
    """The findings of each step. Each takes its own snapshot, so that none is held for long."""
    yield list(lateness.over_capacity(plans))
    it = _Examination(db, settings, now)
    for step in (it.refused, it.parsing, it.lateness, it.turnover, it.holds):
        yield list(step())
    yield from it.evidence(audit_all)


class _Examination:
    def __init__(self, db: Database, settings: Settings, now: float) -> None:
        self._db, self._settings, self._now = db, settings, now
        self._since = period_of(now - DAY)
        self._known_since = self._since - _DAYS_BEFORE * DAY
        with db.reading() as conn:
            self._lanes = freshness.by_lane(conn, now, settings.target)
            first = refusal_reports.first_period(conn, self._known_since)
        self._days_before = max(self._since - (first or now), 0.0) / DAY

    def refused(self) -> Iterator[Finding]:
        with self._db.reading() as conn:
            today = refusal_reports.by_lane_and_source(conn, self._since, self._now + PERIOD)
            before = refusal_reports.by_lane_and_source(conn, self._known_since, self._since)
            groups = list(self._refused_together(conn, today))
            hosts = refusal_reports.hosts_of(
                conn, [lane for group in groups for lane in group.lanes]
            )
        boards = {name: lane.boards for name, lane in self._lanes.items()}
        yield from refusals.spikes(today, before, self._days_before, boards, self._settings)
        yield from refusals.refused_together(groups, hosts, self._settings)

    def _refused_together(
        self, conn: Connection, today: refusals.Counts
    ) -> Iterator[refusals.Group]:
        counts: Counter[str] = Counter()
        for (lane, _), traffic in today.items():
            counts[lane] += traffic.throttled + traffic.refused
        often = [lane for lane, count in counts.items() if count >= refusals.LEAST_REFUSALS]
        if len(often) < 2:
            return
        periods = refusal_reports.by_period(conn, often, self._since)
        for group in refusals.refused_groups(
            periods, refusal_reports.troubled_shares(conn, self._since)
        ):
            around = (group.periods[0] - PERIOD, group.periods[-1] + 2 * PERIOD)
            if not group.is_brief or refusals.overlap(
                group, refusal_reports.blocked_spans(conn, *around)
            ):
                yield group
        if len(always := refusals.always_throttled(periods)) > 1:
            yield from refusals.throttled_in_step(
                refusal_reports.throttled_times(conn, always, self._since)
            )

    def lateness(self) -> Iterator[Finding]:
        now, target, late = self._now, self._settings.target, lateness.late_lanes(self._lanes)
        with self._db.reading() as conn:
            if late and refusal_reports.first_period(conn, period_of(now - target)) is None:
                yield lateness.idle(self._lanes, target)
                return
            for number, lane in enumerate(late):
                oldest, penalty = None, Penalty()
                # The others are only counted.
                if number <= LANES_PER_TOPIC:
                    key = budgets.lane_key(lane)
                    penalty = budgets.load(conn, [key])[key].penalty
                    oldest = next(iter(freshness.overdue_boards(conn, now, target, lane, 1)), None)
                yield lateness.over_target(lane, self._lanes[lane], oldest, penalty, target, now)
            unverified = freshness.unverified_since(conn, now - lateness.LONG * target)
        yield from lateness.long_unverified(unverified, target, now)

    def holds(self) -> Iterator[Finding]:
        with self._db.reading() as conn:
            ongoing, held = incidents.current(conn, self._now), held_jobs.held_boards(conn)
        yield from holds.incidents(each for each in ongoing.values() if each.lane in self._lanes)
        yield from holds.holds(held, ongoing, self._settings.target, self._now)

    def parsing(self) -> Iterator[Finding]:
        with self._db.reading() as conn:
            unreadable = answers.unreadable_boards(conn, self._since, self._known_since)
            read, probes = answers.boards_read(conn, self._since), answers.probes(conn, self._since)
        yield from parsing.listings(unreadable, read)
        yield from parsing.probes(probes)

    def turnover(self) -> Iterator[Finding]:
        since, days = self._since, max(self._days_before, 1.0)
        live = Counter({name: lane.live_jobs for name, lane in self._lanes.items()})
        with self._db.reading() as conn:
            closed = moves.closed(conn, since, max(2 * self._settings.target, DAY))
            closed = {x: n for x, n in closed.items() if turnover.closes_many(n, live[x])}
            closed_before = moves.closings(conn, closed, self._known_since, since)
            reopened = moves.reopened(conn, since, self._now + PERIOD)
            reopened = {x: n for x, n in reopened.items() if turnover.reopens_many(n)}
            reopened_before = moves.reopened(conn, self._known_since, since, reopened)
            closed_lately = moves.closings(conn, reopened, since - DAY, self._now + PERIOD)
        findings = [
            turnover.closure_rate(
                lane, n, live[lane], closed_before.get(lane, 0) / days, since - DAY
            )
            for lane, n in sorted(closed.items(), key=lambda each: -each[1].jobs)
        ]
        for lane, n in sorted(reopened.items(), key=lambda each: -each[1].jobs):
            usual = reopened_before[lane].jobs / days if lane in reopened_before else 0.0
            findings.append(
                turnover.reopening_rate(
                    lane, n, closed_lately.get(lane, 0), usual, self._settings.confirm_after
                )
            )
        yield from filter(None, findings)

    def evidence(self, audit_all: bool) -> Iterator[list[Finding]]:
        faults, audited = [], 0
        for batch in batches(self._to_audit(audit_all)):
            with self._db.reading() as conn:
                last_days = closed_jobs.last_days(conn, batch)
                for job in closed_jobs.closed_jobs(conn, batch):
                    audited += 1
                    if audit.lacking(last_days.get(job.id, ()), job.closed_at):
                        history, retracted = closed_jobs.whole_history(conn, job)
                        if lacks := audit.lacking(history, None if retracted else job.closed_at):
                            faults.append(audit.Fault(job, lacks))
            yield []
        if faults:
            yield [audit.missing_evidence(faults, audited)]

    def _to_audit(self, everything: bool) -> list[int]:
        """Those closed since the last review, those that it faulted, and older ones in turn."""
        with self._db.reading() as conn:
            slices = math.ceil(closed_jobs.count_closed(conn) / _OLDER_JOBS_AUDITED)
            last = reviews.latest(conn)
            if everything or slices < 2:
                return sorted(closed_jobs.closed_slice(conn, 0, 1))
            faulted = [
                job["id"]
                for finding in (last.findings if last else ())
                if finding.kind is Topic.MISSING_EVIDENCE
                for job in finding.facts["jobs"]
            ]
            return sorted(
                {
                    *closed_jobs.closed_since(conn, last.at if last else self._since),
                    *closed_jobs.with_public_ids(conn, faulted),
                    *closed_jobs.closed_slice(conn, (last.id if last else 0) % slices, slices),
                }
            )
