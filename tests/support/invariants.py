"""Checks our promises against what servers and consumers saw. Each check lists its violations."""

import math
from collections import defaultdict
from dataclasses import dataclass

from stillopen.model.times import parse_time


@dataclass(frozen=True)
class Arrival:
    """A request arrived between these times. On a busy machine, the server may read it late."""

    earliest: float
    at: float


def over_budget(name, arrivals, rate):
    """In every window, n requests may arrive within W seconds only if n <= ceil(rate * W) + 1."""
    first, most = 0, -math.inf
    for last, arrival in enumerate(arrivals):
        if rate * arrival.at - (last - 1) <= most:
            span = arrival.at - arrivals[first].earliest
            return [f"{name} got {last - first + 1} requests in {span:.3f} s"]
        if (lead := rate * arrival.earliest - last) > most:
            first, most = last, lead
    return []


def during_pause(name, arrivals, since, until):
    count = sum(since < each.earliest and each.at < until for each in arrivals)
    return [f"{name} got {count} requests during its pause"] if count else []


def wrong_events(changes, removed_at, confirm_after):
    """`removed_at` has every title ever posted. This assumes no job is edited or reposted."""
    events, violations = defaultdict(list), []
    for change in changes:
        title = change["job"]["title"]
        events[title].append(change["change"])
        # The API rounds to seconds.
        soonest = (removed_at[title] or math.inf) + confirm_after - 1
        if (closed_at := change["job"]["closed_at"]) and parse_time(closed_at) < soonest:
            violations.append(f"{title} closed while it was live, or after one check")
    for title, gone in removed_at.items():
        # A job can come and go between two reads.
        allowed = ([], ["created", "delisted"]) if gone else (["created"],)
        if events[title] not in allowed:
            violations.append(f"{'removed' if gone else 'live'} {title} had events {events[title]}")
    return violations


def live_list(changes):
    """The live titles, by id, that a consumer of the change feed ends up with."""
    titles = {}
    for change in changes:
        if change["change"] in ("created", "updated"):
            titles[change["job"]["id"]] = change["job"]["title"]
        else:
            titles.pop(change["job"]["id"], None)
    return titles


def differences(name, titles, truth):
    if sorted(titles) == sorted(truth):
        return []
    lacks, extra = sorted({*truth} - {*titles}), sorted({*titles} - {*truth})
    return [f"{name} has {len(titles)} jobs for {len(truth)}: lacks {lacks}, adds {extra}"]
