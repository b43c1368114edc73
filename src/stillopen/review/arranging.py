"""The order of a review's findings, and a bound on their number."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from stillopen.model.findings import Finding, Topic
from stillopen.review.advice import first_few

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
