"""Runs each finding module, then sorts the findings and limits their number."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from stillopen.model.findings import Finding, Topic
from stillopen.review.capacity import LanePlan
from stillopen.review.context import LANES_PER_TOPIC, ReviewContext
from stillopen.review.findings import audit, holds, lateness, parsing, refusals, turnover
from stillopen.review.findings.advice import first_few
from stillopen.settings import Settings
from stillopen.store.database import Database

_FINDERS = (refusals.find, parsing.find, lateness.find, turnover.find, holds.find)
_LANES_NAMED = 100


def examine(
    db: Database, settings: Settings, now: float, plans: Iterable[LanePlan], *, audit_all: bool
) -> Iterator[list[Finding]]:
    """The findings of each step. Each takes its own snapshot, so that none is held for long."""
    yield list(lateness.over_capacity(plans))
    context = ReviewContext(db, settings, now, audit_all=audit_all)
    for find in _FINDERS:
        yield list(find(context))
    yield from audit.find_in_steps(context)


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
