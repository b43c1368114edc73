"""A day with many more refusals than the days before, and whose they were.

The penalty box stops a lane at its first 429, so a bad day holds tens of them, not thousands.
They are therefore counted, and not taken as a share of all requests. Trouble that was there from
the start would pass for usual, so earlier days excuse only so much.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from stillopen.model.findings import Finding, Topic
from stillopen.model.traffic import Traffic
from stillopen.model.vendors import VENDOR_DOMAINS
from stillopen.review.advice import command, lane_table
from stillopen.settings import Settings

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
        # Spread thinly over many lanes, it takes twice as many.
        is_general = _is_spike(
            sign.least * 2, sign.least_share_of_all, now.totals, then.totals, days_before
        )
        if culprits or is_general:
            matters = is_general and len(now.by_party) > 1
            matters |= any(
                each in VENDOR_DOMAINS or boards.get(each, 0) >= _BOARDS_THAT_MATTER
                for each in culprits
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
            party = source if source in VENDOR_DOMAINS else lane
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
    vendors = Counter({name: n for name, n in now.by_party.items() if name in VENDOR_DOMAINS})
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
