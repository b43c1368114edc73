"""Estimates a check's requests and time from its URLs alone, with no DNS and no database."""

from collections import Counter
from collections.abc import Iterable

from stillopen.model.budget import usable_rate
from stillopen.model.checks import Cost, Estimate, JobLink
from stillopen.service.check import Group, group_by_board
from stillopen.settings import Settings
from stillopen.sources.locate import hosted_by, likely_lane, source_of
from stillopen.sources.spot_check import wants_listing

# The home page, a careers page and another job before the second looks, and a control after them.
_CONTROL_OF_A_SITE = 5


def estimate(links: Iterable[JobLink], settings: Settings, confirm: float | None) -> Estimate:
    given, unusable = list(links), []
    first, if_gone, second = Counter[str](), Counter[str](), Counter[str]()
    hosts: dict[str, set[str]] = {}
    for group in group_by_board(enumerate(given), lambda position, _: unusable.append(position)):
        lane = likely_lane(group.board, settings.lanes)
        known = hosts.setdefault(lane, set())
        for_robots = group.board.host not in known
        known.add(group.board.host)
        when_open, when_gone, again = _requests(group)
        first[lane] += for_robots + when_open
        if_gone[lane] += for_robots + when_gone
        second[lane] += again

    def seconds(lane: str, requests: Counter[str]) -> float:
        host = min(hosts[lane]) if len(hosts[lane]) == 1 else None
        return requests[lane] / usable_rate(settings.rate_of(lane), 1, 0.0, 0.0, host)

    def cost(*rounds: Counter[str], wait: float = 0.0) -> Cost:
        # Lanes are checked side by side, so each round takes as long as its slowest.
        longest = (max((seconds(lane, each) for lane in each), default=0.0) for each in rounds)
        return Cost(sum(each.total() for each in rounds), round(sum(longest) + wait, 1))

    return Estimate(
        links=len(given),
        unusable=len(unusable),
        lanes=len(hosts),
        slowest_lane=max(first, key=lambda lane: seconds(lane, first), default=None),
        if_all_open=cost(first),
        if_all_gone=cost(if_gone, second, wait=confirm) if confirm and hosts else cost(if_gone),
    )


def _requests(group: Group) -> tuple[int, int, int]:
    """For the first look if all the board's jobs are open, and for each look if all are gone."""
    source, jobs = source_of(group.board), len(group.jobs)
    if not hosted_by(group.board):
        return jobs, jobs, jobs + _CONTROL_OF_A_SITE
    return 1 if wants_listing(source, jobs) else jobs, jobs + 1, jobs + 1
