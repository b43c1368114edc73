"""A day with many more refusals than the days before, and whose they were.

The penalty box stops a lane at its first 429, so a bad day holds tens of them, not thousands.
They are therefore counted, and not taken as a share of all requests. Trouble that was there from
the start would pass for usual, so earlier days excuse only so much.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from stillopen.model.findings import Finding, Topic
from stillopen.model.lanes import LaneSetting, find_lane
from stillopen.model.times import DAY
from stillopen.model.traffic import PERIOD, Traffic, period_of
from stillopen.model.vendors import VENDORS
from stillopen.review.context import ReviewContext
from stillopen.review.findings.advice import as_toml, command, first_few, lane_table
from stillopen.settings import Settings
from stillopen.store.hosts import HostRecord
from stillopen.store.reports import refusals
from stillopen.util import counted

Counts = Mapping[tuple[str, str], Traffic]
"""By lane and source."""

_TIMES_USUAL = 3
# A few earlier requests, scaled up to a day's, say nothing about what is usual.
_MOST_SCALED = 2.0
_SHARES_KEPT = 20
_LEAST_RATE = 0.005
# One employer's own site that turns us away is no threat to the rest.
_BOARDS_THAT_MATTER = 5


@dataclass(frozen=True, slots=True)
class _Sign:
    column: str
    words: str
    least: int
    least_share: float
    """Of one vendor's or lane's requests."""
    least_share_of_all: float
    never_usual_share: float = math.inf
    """Of one vendor's or lane's requests, whatever the earlier days were like."""


_SIGNS = (
    _Sign("throttled", "throttled (429)", 8, 0.0, 0.01, never_usual_share=0.10),
    _Sign("refused", "refused (403 or a bot wall)", 15, 0.02, 0.10),
    _Sign("failed", "failed (5xx or a timeout)", 25, 0.10, 0.20),
)


LEAST_REFUSALS = 3
LEAST_PERIODS = 3
_LEAST_OVERLAP = 0.5
_BY_CHANCE = 0.05
_NEARLY_ALL = 0.9
_HOSTS_NAMED = 10


@dataclass(frozen=True, slots=True)
class _History:
    lane: str
    refused: frozenset[float]
    onsets: frozenset[float]
    """Refused periods that held or followed a proper answer."""
    refusals: int


@dataclass(frozen=True, slots=True)
class Group:
    lanes: tuple[str, ...]
    periods: tuple[float, ...]
    """In which at least two of them were refused, in order."""

    @property
    def is_brief(self) -> bool:
        """Periods are then too coarse to show that they were refused at the same time."""
        return len(self.periods) < LEAST_PERIODS


def find(context: ReviewContext) -> Iterator[Finding]:
    """Finds spikes in refusals, and lanes that are refused together."""
    with context.db.reading() as conn:
        today = refusals.by_lane_and_source(conn, context.since, context.now + PERIOD)
        before = refusals.by_lane_and_source(conn, context.known_since, context.since)
        groups = list(_find_groups(context, conn, today))
        hosts = refusals.hosts_of(conn, [lane for group in groups for lane in group.lanes])
    boards = {name: lane.boards for name, lane in context.lanes.items()}
    yield from spikes(today, before, context.days_before, boards, context.settings)
    yield from refused_together(groups, hosts, context.settings)


def _find_groups(context: ReviewContext, conn: Connection, today: Counts) -> Iterator[Group]:
    counts: Counter[str] = Counter()
    for (lane, _), traffic in today.items():
        counts[lane] += traffic.throttled + traffic.refused
    often = [lane for lane, count in counts.items() if count >= LEAST_REFUSALS]
    if len(often) < 2:
        return
    periods = refusals.by_period(conn, often, context.since)
    for group in refused_groups(periods, refusals.troubled_shares(conn, context.since)):
        around = (group.periods[0] - PERIOD, group.periods[-1] + 2 * PERIOD)
        if not group.is_brief or overlap(group, refusals.blocked_spans(conn, *around)):
            yield group
    if len(always := always_throttled(periods)) > 1:
        yield from throttled_in_step(refusals.throttled_times(conn, always, context.since))


def spikes(
    today: Counts, before: Counts, days_before: float, boards: Mapping[str, int], settings: Settings
) -> Iterator[Finding]:
    """`boards` is by lane."""
    if days_before < 1:
        before, days_before = {}, 0.0
    for sign in _SIGNS:
        now, then = _Tally(today, sign.column), _Tally(before, sign.column)
        culprits = [
            party
            for party, count in now.by_party.most_common()
            if count >= max(sign.least, sign.never_usual_share * now.requests[party])
            or _is_spike(
                sign.least,
                sign.least_share,
                (count, now.requests[party]),
                (then.by_party[party], then.requests[party]),
                days_before,
            )
        ]
        # Refusals that are spread over many lanes must be twice as many to count as a spike.
        is_general = _is_spike(
            sign.least * 2, sign.least_share_of_all, now.totals, then.totals, days_before
        )
        if culprits or is_general:
            matters = is_general and len(now.by_party) > 1
            matters |= any(
                each in VENDORS or boards.get(each, 0) >= _BOARDS_THAT_MATTER for each in culprits
            )
            usual = then.by_party.total() / days_before if days_before else None
            yield _finding(sign, now, culprits, usual, matters, settings)


class _Tally:
    """A party is a vendor, over however many lanes, or else a lane."""

    def __init__(self, counts: Counts, column: str) -> None:
        self.requests: Counter[str] = Counter()
        self.by_party: Counter[str] = Counter()
        self.by_lane: Counter[str] = Counter()
        self.lanes_of: dict[str, Counter[str]] = {}
        for (lane, source), traffic in counts.items():
            party = source if source in VENDORS else lane
            self.requests[party] += traffic.requests
            if count := getattr(traffic, column):
                self.by_party[party] += count
                self.by_lane[lane] += count
                self.lanes_of.setdefault(party, Counter())[lane] += count
        self.totals = (self.by_party.total(), self.requests.total())


def _is_spike(
    least: int, least_share: float, now: tuple[int, int], then: tuple[int, int], days: float
) -> bool:
    """`now` and `then` are refusals and requests."""
    (count, requests), (earlier, earlier_requests) = now, then
    # After an import, more requests bring more refusals with nothing amiss.
    usual = earlier and earlier * max(1 / days, min(requests / earlier_requests, _MOST_SCALED))
    return count >= max(least, least_share * requests, _TIMES_USUAL * usual)


def _finding(
    sign: _Sign,
    now: _Tally,
    culprits: list[str],
    usual: float | None,
    matters: bool,
    settings: Settings,
) -> Finding:
    total, requests = now.totals
    against = "with no earlier day to compare" if usual is None else f"against {usual:,.1f} a day"
    named = dict.fromkeys([*culprits[:3], *(name for name, _ in now.by_party.most_common(3))])
    shares = ", ".join(f"{now.by_party[name] / total:.0%} from {name}" for name in named)
    summary = f"{total:,} of {requests:,} requests were {sign.words} in a day, {against}: {shares}."
    lanes = now.lanes_of[culprits[0]] if culprits else Counter()
    lane = lanes.most_common(1)[0][0] if lanes else None
    if len(lanes) > 1:
        parts = ", ".join(f"{name} {n / total:.0%}" for name, n in lanes.most_common(3))
        summary += f" {culprits[0]} is spread over {len(lanes):,} lanes: {parts}."
    advice, setting = _advice(sign, lane, settings)
    vendors = Counter({name: n for name, n in now.by_party.items() if name in VENDORS})
    return Finding(
        kind=Topic.REFUSAL_SPIKE,
        serious=matters and sign.column != "failed",
        summary=summary,
        advice=advice,
        setting=setting,
        lane=lane,
        facts={
            "outcome": sign.column,
            "count": total,
            "requests": requests,
            "usual": usual,
            "vendors": _shares("vendor", vendors, total),
            "lanes": _shares("lane", now.by_lane, total),
        },
    )


def _advice(sign: _Sign, lane: str | None, settings: Settings) -> tuple[str, str | None]:
    if lane is None:
        check = "this machine's network, and whether its address is blocked"
        return (
            f"No one server stands out. Check {check}; {command('lanes')} shows the pauses.",
            None,
        )
    if sign.column == "failed":
        return f"Lane {lane} backs off by itself. {command('boards')} shows each failure.", None
    contact = "" if settings.contact else "Set contact, so that the server's owner can reach you. "
    rate = f"{max(settings.rate_of(lane) / 2, _LEAST_RATE):g}"
    fits = command("plan", "--lane", lane, "--rate", rate)
    advice = f"{contact}See whether half the rate would do, with {fits}, and set in stillopen.toml:"
    return advice, lane_table(lane, {"rate": rate})


def _shares(name: str, counts: Counter[str], total: int) -> list[dict[str, Any]]:
    return [
        {name: each, "count": count, "share": round(count / total, 4)}
        for each, count in counts.most_common(_SHARES_KEPT)
    ]


# Separate lanes that are refused together, and so may be one server.
#
# Two sites that always refuse us are retried on the same schedule, and so are refused together
# too. What counts is that lanes which were answering began to refuse at the same times, more
# often than chance would have it among so many lanes.


def refused_groups(
    periods: Mapping[str, Mapping[float, Traffic]], troubled: Mapping[float, float]
) -> list[Group]:
    """`troubled` is, by period, the share of all lanes asked that refused or failed."""
    everywhere = {at for at, share in troubled.items() if share >= _NEARLY_ALL}
    vendors = Counter(
        at
        for lane in periods.keys() & VENDORS.keys()
        for at, traffic in periods[lane].items()
        if traffic.throttled
    )
    # A proxy in our way answers 403 for everyone. Its 429 shows only when two vendors get it.
    ours = {at for at in everywhere if vendors[at] > 1}
    histories = [_history(lane, each, everywhere, ours) for lane, each in periods.items()]
    histories = [each for each in histories if each.onsets and each.refusals >= LEAST_REFUSALS]
    return [
        Group(tuple(each.lane for each in cluster), _shared_periods(cluster))
        for cluster in _clusters(histories)
        if len(cluster) > 1 and _log_chance(cluster, len(histories)) < math.log(_BY_CHANCE)
    ]


def overlap(group: Group, spans: Mapping[str, tuple[float, float]]) -> bool:
    """`spans` holds the times of each lane's first and last refusal."""
    if not spans.keys() >= set(group.lanes):
        return False
    firsts, lasts = ([spans[lane][end] for lane in group.lanes] for end in (0, 1))
    return min(lasts) - max(firsts) > _LEAST_OVERLAP * (max(lasts) - min(firsts))


def refused_together(
    found: Sequence[Group], hosts: Mapping[str, Sequence[HostRecord]], settings: Settings
) -> Iterator[Finding]:
    for group in found:
        lanes = sorted(lane for lane in group.lanes if hosts.get(lane))
        records = [host for lane in lanes for host in hosts[lane]]
        is_merged = len({_lane_now(host, settings) for host in records}) < 2
        endpoints = {host.endpoint for host in records}
        if is_merged or (len(endpoints) == 1 and None not in endpoints):
            continue  # They share a budget and a penalty box already.
        name = min(lanes, key=lambda x: (x not in VENDORS, x not in settings.lanes))
        replaced = [lane for lane in lanes if lane in settings.lanes]
        instead = f", in place of the settings for {first_few(replaced)}" if replaced else ""
        yield Finding(
            kind=Topic.REFUSED_TOGETHER,
            serious=False,
            summary=f"Lanes {first_few(lanes)} were refused together in "
            f"{counted(len(group.periods), 'period')} of ten minutes. They may be one server, "
            "which then gets several budgets.",
            advice=f"To give them one, put in stillopen.toml{instead}:",
            setting=_merging(name, lanes, hosts, settings),
            lane=name,
            facts={"lanes": lanes, "periods": len(group.periods)},
        )


def _history(
    lane: str, periods: Mapping[float, Traffic], everywhere: set[float], ours: set[float]
) -> _History:
    refused, onsets, was_served = set(), set(), False
    for at, traffic in periods.items():
        is_served = traffic.answered > traffic.robots
        if (traffic.throttled and at not in ours) or (traffic.refused and at not in everywhere):
            refused.add(at)
            # A page that is always forbidden is no news. A 429 amid proper answers is.
            if was_served or (is_served and traffic.throttled):
                onsets.add(at)
        was_served = is_served and at not in refused
    if len(refused) == len(periods) >= LEAST_PERIODS:
        onsets.clear()  # Refused whenever it is asked, so the times are only our own schedule's.
    refusals = sum(periods[at].throttled + periods[at].refused for at in refused)
    return _History(lane, frozenset(refused), frozenset(onsets), refusals)


def _clusters(histories: list[_History]) -> list[list[_History]]:
    """Each lane joins the first lane of the cluster that it is most like, or starts its own."""
    clusters: list[list[_History]] = []
    refused_at: defaultdict[float, list[int]] = defaultdict(list)
    with_vendor: set[int] = set()
    for each in sorted(histories, key=lambda each: (-len(each.refused), each.lane)):
        is_vendor = each.lane in VENDORS
        shared = Counter(number for at in each.refused for number in refused_at[at])
        likeness, best = max(
            (
                (count / len(each.refused | clusters[number][0].refused), number)
                for number, count in shared.items()
                # Two vendors are known to be two servers.
                if not (is_vendor and number in with_vendor)
            ),
            default=(0.0, 0),
        )
        if likeness < _LEAST_OVERLAP:
            best = len(clusters)
            clusters.append([])
            for at in each.refused:
                refused_at[at].append(best)
        clusters[best].append(each)
        if is_vendor:
            with_vendor.add(best)
    return clusters


def _shared_periods(cluster: list[_History]) -> tuple[float, ...]:
    lanes = Counter(at for each in cluster for at in each.refused)
    return tuple(sorted(at for at, count in lanes.items() if count > 1))


def _log_chance(cluster: list[_History], lanes: int) -> float:
    """The log of the number of such clusters expected if the lanes were independent."""
    first, *others = cluster
    exact = first.onsets
    # Lanes that are read at different times meet the start of one refusal a period apart.
    near = {at + step for at in exact for step in (-PERIOD, 0.0, PERIOD)}
    return math.log(math.comb(lanes, len(cluster))) + sum(
        min(_log_tail(each.onsets, times) for times in (exact, frozenset(near))) for each in others
    )


def _log_tail(onsets: frozenset[float], times: frozenset[float]) -> float:
    """The log of the chance that at least this many onsets fall in these periods of a day."""
    count, share = len(onsets), min(len(times) * PERIOD / DAY, 1.0)
    chance = sum(
        math.comb(count, hits) * share**hits * (1 - share) ** (count - hits)
        for hits in range(len(onsets & times), count + 1)
    )
    return math.log(max(chance, 1e-300))


def _lane_now(host: HostRecord, settings: Settings) -> str:
    vendor = host.lane if host.lane in VENDORS else None
    return find_lane(host.chain, settings.lanes, vendor).name


def _merging(
    name: str, lanes: list[str], hosts: Mapping[str, Sequence[HostRecord]], settings: Settings
) -> str:
    owns = [settings.lanes.get(lane, LaneSetting()) for lane in lanes]
    covered = {host for own in owns for host in own.hosts}
    for lane in lanes:
        names = [each.host for each in hosts[lane]]
        if lane not in VENDORS:
            # A domain also covers its other subdomains, which may be at other servers.
            covered.update(names if len(names) <= _HOSTS_NAMED or "." not in lane else [lane])
    values = {"hosts": as_toml(sorted(covered))}
    if any(own.rate for own in owns):
        values["rate"] = f"{min(map(settings.rate_of, lanes)):g}"
    if (in_flight := min(own.in_flight for own in owns)) != LaneSetting().in_flight:
        values["in_flight"] = str(in_flight)
    return lane_table(name, values)


# Lanes that are throttled on every visit, and always at the same moment.
#
# That is how a limit that they share looks when they are always read together, as by `sweep`.
# Periods cannot tell it from separate limits, so this goes by the exact times.

_LEAST_SHARE = 0.75


def always_throttled(periods: Mapping[str, Mapping[float, Traffic]]) -> list[str]:
    """Returns the lanes that got a 429 in every period, but also some successful responses."""
    return [
        lane
        for lane, each in periods.items()
        if len(each) >= LEAST_PERIODS
        and all(traffic.throttled for traffic in each.values())
        and any(traffic.answered > traffic.robots for traffic in each.values())
    ]


def throttled_in_step(times: Mapping[str, Sequence[float]]) -> list[Group]:
    """`times` are those of each lane's 429s. A lane joins the first that it keeps step with."""
    seconds = {lane: {round(at) for at in each} for lane, each in times.items()}
    members: dict[str, list[str]] = {}
    firsts_near: defaultdict[int, set[str]] = defaultdict(set)
    for lane in sorted(seconds, key=lambda lane: (-len(seconds[lane]), lane)):
        shared = Counter(first for at in seconds[lane] for first in sorted(firsts_near[at]))
        for first, count in shared.most_common(1):
            vendors = VENDORS.keys() & {lane, *members[first]}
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
