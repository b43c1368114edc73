"""Lanes that are throttled on every visit, and always at the same moment.

That is how a limit that they share looks when they are always read together, as by `sweep`.
Periods cannot tell it from separate limits, so this goes by the exact times.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from stillopen.model.traffic import Traffic, period_of
from stillopen.model.vendors import VENDOR_DOMAINS
from stillopen.review.siblings import LEAST_PERIODS, Group

_LEAST_SHARE = 0.75


def always_throttled(periods: Mapping[str, Mapping[float, Traffic]]) -> list[str]:
    """Though they do let us in."""
    return [
        lane
        for lane, each in periods.items()
        if len(each) >= LEAST_PERIODS
        and all(traffic.throttled for traffic in each.values())
        and any(traffic.answered > traffic.robots for traffic in each.values())
    ]


def groups(times: Mapping[str, Sequence[float]]) -> list[Group]:
    """`times` are those of each lane's 429s. A lane joins the first that it keeps step with."""
    seconds = {lane: {round(at) for at in each} for lane, each in times.items()}
    members: dict[str, list[str]] = {}
    firsts_near: defaultdict[int, set[str]] = defaultdict(set)
    for lane in sorted(seconds, key=lambda lane: (-len(seconds[lane]), lane)):
        shared = Counter(first for at in seconds[lane] for first in sorted(firsts_near[at]))
        for first, count in shared.most_common(1):
            vendors = VENDOR_DOMAINS.keys() & {lane, *members[first]}
            if count >= _LEAST_SHARE * len(seconds[first]) and len(vendors) < 2:
                members[first].append(lane)
                break
        else:
            members[lane] = [lane]
            for at in seconds[lane]:
                for step in (-1, 0, 1):
                    firsts_near[at + step].add(lane)
    found = (
        Group(tuple(lanes), tuple(sorted({period_of(at) for at in times[first]})))
        for first, lanes in members.items()
    )
    return [group for group in found if len(group.lanes) > 1 and not group.is_brief]
