"""Separate lanes that are refused together, and so may be one server.

Two sites that always refuse us are retried on the same schedule, and so are refused together
too. What counts is that lanes which were answering began to refuse at the same times, more
often than chance would have it among so many lanes.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from stillopen.model.findings import Finding, Topic
from stillopen.model.lanes import LaneSetting, find_lane
from stillopen.model.plurals import counted
from stillopen.model.times import DAY
from stillopen.model.traffic import PERIOD, Traffic
from stillopen.model.vendors import VENDOR_DOMAINS
from stillopen.review.advice import as_toml, first_few, lane_table
from stillopen.settings import Settings
from stillopen.store.hosts import HostRecord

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


def groups(
    periods: Mapping[str, Mapping[float, Traffic]], troubled: Mapping[float, float]
) -> list[Group]:
    """`troubled` is, by period, the share of all lanes asked that refused or failed."""
    everywhere = {at for at, share in troubled.items() if share >= _NEARLY_ALL}
    vendors = Counter(
        at
        for lane in periods.keys() & VENDOR_DOMAINS.keys()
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
        name = min(lanes, key=lambda x: (x not in VENDOR_DOMAINS, x not in settings.lanes))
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
        is_vendor = each.lane in VENDOR_DOMAINS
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
    """Of how many such clusters so many lanes would form if each kept to its own times."""
    first, *others = cluster
    exact = first.onsets
    # Lanes that are read at different times meet the start of one refusal a period apart.
    near = {at + step for at in exact for step in (-PERIOD, 0.0, PERIOD)}
    return math.log(math.comb(lanes, len(cluster))) + sum(
        min(_log_tail(each.onsets, times) for times in (exact, frozenset(near))) for each in others
    )


def _log_tail(onsets: frozenset[float], times: frozenset[float]) -> float:
    """Of the chance that at least so many of the onsets fall on these of a day's periods."""
    count, share = len(onsets), min(len(times) * PERIOD / DAY, 1.0)
    chance = sum(
        math.comb(count, hits) * share**hits * (1 - share) ** (count - hits)
        for hits in range(len(onsets & times), count + 1)
    )
    return math.log(max(chance, 1e-300))


def _lane_now(host: HostRecord, settings: Settings) -> str:
    vendor = host.lane if host.lane in VENDOR_DOMAINS else None
    return find_lane(host.chain, settings.lanes, vendor).name


def _merging(
    name: str, lanes: list[str], hosts: Mapping[str, Sequence[HostRecord]], settings: Settings
) -> str:
    owns = [settings.lanes.get(lane, LaneSetting()) for lane in lanes]
    covered = {host for own in owns for host in own.hosts}
    for lane in lanes:
        names = [each.host for each in hosts[lane]]
        if lane not in VENDOR_DOMAINS:
            # A domain also covers its other subdomains, which may be at other servers.
            covered.update(names if len(names) <= _HOSTS_NAMED or "." not in lane else [lane])
    values = {"hosts": as_toml(sorted(covered))}
    if any(own.rate for own in owns):
        values["rate"] = f"{min(map(settings.rate_of, lanes)):g}"
    if (in_flight := min(own.in_flight for own in owns)) != LaneSetting().in_flight:
        values["in_flight"] = str(in_flight)
    return lane_table(name, values)
