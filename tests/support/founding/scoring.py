"""Scores a checker's run against what really happened, and lists the goals that it must meet."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from stillopen.model.times import HOUR
from stillopen.sim.web import most_within

WINDOWS = (1, 10, 60, 600, 3600)


@dataclass
class Record:
    requests: list = field(default_factory=list)
    """When each request reached the server, according to the server."""
    listings: dict = field(default_factory=lambda: defaultdict(list))
    """For each board, when a listing verified its jobs."""
    probes: dict = field(default_factory=lambda: defaultdict(list))
    """For each job, when a probe found it open."""
    closings: list = field(default_factory=list)
    """Pairs of a job's number and the time that it was closed."""


@dataclass
class Result:
    per_second: float
    busiest_second: int
    busiest_minute: int
    over_budget: float
    """The most that any window held, as a share of the ⌈rate × W⌉ + 1 allowed."""
    longest_unverified: float
    served: list
    """For each job removed in the period, the hours until it closed, or infinity."""
    expected_served: float | None
    """The mean of `served` if every job had been removed at every moment, which has less noise."""
    last_closed_at: float
    live_jobs_closed: int

    @property
    def mean_served(self):
        return sum(self.served) / len(self.served)


def score(workload, record, begins_at, removals_until, ends_at):
    """Jobs removed after `removals_until` are left out, having had too little time to close."""
    times = record.requests
    within = times[bisect_left(times, begins_at) : bisect_left(times, ends_at)]
    closed_at, wrongly = {}, set()
    for number, at in record.closings:
        if at < workload.jobs[number].removed_at:
            wrongly.add(number)
        closed_at[number] = at
    seen = {job.number: _verifications(job, record) for job in workload.jobs}
    removed = [
        job
        for job in workload.jobs
        if begins_at <= job.removed_at < removals_until and seen[job.number]
    ]
    closings = [closed_at.get(job.number, math.inf) for job in removed]
    return Result(
        per_second=len(within) / (ends_at - begins_at),
        busiest_second=most_within(times, 1),
        busiest_minute=most_within(times, 60),
        over_budget=max(
            most_within(times, w) / (math.ceil(workload.rate * w) + 1) for w in WINDOWS
        ),
        longest_unverified=max(
            _longest_gap(job, seen[job.number], begins_at, ends_at) for job in workload.jobs
        )
        / HOUR,
        served=[(at - job.removed_at) / HOUR for job, at in zip(removed, closings, strict=True)],
        expected_served=_expected_served(workload, record, closed_at, begins_at, removals_until),
        last_closed_at=max(closings),
        live_jobs_closed=len(wrongly),
    )


def _verifications(job, record):
    listings = record.listings.get(job.board, ())
    held = [at for at in listings if job.opened_at <= at < job.removed_at]
    return sorted([*held, *record.probes.get(job.number, ())])


def _expected_served(workload, record, closed_at, begins_at, until):
    """The wait for the next listing, averaged over all live jobs and moments, plus confirming."""
    waited = watched = 0.0
    confirmations = []
    for job in workload.jobs:
        listings = record.listings.get(job.board, [])
        for read_at, next_at in pairwise(listings[bisect_left(listings, job.opened_at) :]):
            start, end = max(read_at, begins_at), min(next_at, until, job.removed_at)
            if start < end:
                watched += end - start
                waited += (end - start) * (next_at - (start + end) / 2)
        missed_at = listings[bisect_right(listings, job.removed_at) :][:1]
        if missed_at and begins_at <= job.removed_at < until and job.number in closed_at:
            confirmations.append(closed_at[job.number] - missed_at[0])
    return (waited / watched + fmean(confirmations)) / HOUR if confirmations else None


def _longest_gap(job, verified, begins_at, ends_at):
    if not verified:
        # A job that was open from the start counts as unverified from then. A new one does not.
        verified = [begins_at] if job.opened_at == -math.inf else []
    spans = pairwise([*verified, min(job.removed_at, ends_at)])
    return max((end - start for start, end in spans if begins_at <= end <= ends_at), default=0)


def goals(comparison, healthy, faulty, first_pass, warm_pass, most_unverified=7.5):
    """For each goal: its description, the measured value and the allowed maximum.

    A run that was not made is None, and has no goals.
    """
    found = []
    if healthy:
        found += [
            ("the busiest window, as a share of its budget", healthy.over_budget, 1),
            ("live jobs closed", healthy.live_jobs_closed, 0),
            ("hours that a live job went unverified", healthy.longest_unverified, most_unverified),
            ("mean hours that a removed job was served", healthy.mean_served, 2.15),
        ]
    if faulty:
        found += [
            ("with faults, the busiest window", faulty.over_budget, 1),
            ("with faults, live jobs closed", faulty.live_jobs_closed, 0),
            ("with faults, hours that a live job went unverified", faulty.longest_unverified, 18),
            (
                "hours from the faults' end until the last job removed before it closed",
                (faulty.last_closed_at - comparison.faults_end_at) / HOUR,
                24,
            ),
        ]
    passes = {"the first pass": first_pass, "warm passes": warm_pass}
    return found + [
        (f"the plan's error on {name}", each.error, 0.05) for name, each in passes.items() if each
    ]
