"""The promises, as functions of what servers and consumers saw. Each returns its complaints."""

import math
from collections import defaultdict
from dataclasses import dataclass

from stillopen.model.times import parse_time


@dataclass(frozen=True)
class Arrival:
    """A busy machine keeps a server from its socket, so it knows only when it last looked."""

    earliest: float
    at: float


def over_budget(name, arrivals, rate):
    """Every window: n requests fit into W seconds only if n <= ceil(rate * W) + 1."""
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
    """`removed_at` has every title ever posted. No job is edited, and none comes back."""
    told, complaints = defaultdict(list), []
    for change in changes:
        title = change["job"]["title"]
        told[title].append(change["change"])
        # The API rounds to seconds.
        soonest = (removed_at[title] or math.inf) + confirm_after - 1
        if (closed_at := change["job"]["closed_at"]) and parse_time(closed_at) < soonest:
            complaints.append(f"{title} closed while it was live, or on one look")
    for title, gone in removed_at.items():
        # A job can come and go between two reads.
        allowed = ([], ["created", "delisted"]) if gone else (["created"],)
        if told[title] not in allowed:
            complaints.append(f"{'removed' if gone else 'live'} {title} had events {told[title]}")
    return complaints


def live_list(changes):
    """What a consumer of the change feed holds: titles, by id."""
    held = {}
    for change in changes:
        if change["change"] in ("created", "updated"):
            held[change["job"]["id"]] = change["job"]["title"]
        else:
            held.pop(change["job"]["id"], None)
    return held


def differences(name, titles, truth):
    if sorted(titles) == sorted(truth):
        return []
    lacks, extra = sorted({*truth} - {*titles}), sorted({*titles} - {*truth})
    return [f"{name} has {len(titles)} jobs for {len(truth)}: lacks {lacks}, adds {extra}"]
