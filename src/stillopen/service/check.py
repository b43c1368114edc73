"""Checks whether given jobs are open now, within the shared budget. No evidence is stored."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from itertools import islice

from yarl import URL

from stillopen.aio import for_each
from stillopen.browser.renderer import VisitRenderer
from stillopen.checker.context import Context
from stillopen.checker.pauses import is_short_wait
from stillopen.gate.gate import Caller
from stillopen.gate.limits import find_shortage
from stillopen.gate.network import Network
from stillopen.model.boards import Board, Located
from stillopen.model.checks import CheckResult, JobLink, result_of
from stillopen.model.errors import BadInputError
from stillopen.model.http import PausedError, PostponedError, UnreachableError
from stillopen.model.jobs import JobRef
from stillopen.model.lanes import find_lane
from stillopen.model.observations import Observation, Outcome
from stillopen.model.times import format_time
from stillopen.model.urls import parse_url
from stillopen.settings import Settings
from stillopen.sources.locate import hosted_by, locate_job, source_of
from stillopen.sources.registry import locate_custom
from stillopen.sources.spot_check import SpotCheck, wants_listing
from stillopen.store.database import Database
from stillopen.util import batches

# URLs are grouped by lane and board in windows of this size, which bounds memory use.
_WINDOW = 250_000
_LANES_AT_ONCE = 500
_MAX_SIBLINGS = 100
# A refused URL waits this much longer, so that the first request after a pause is for another.
_REFUSED_URL_DELAY = 0.5

Emit = Callable[[int, CheckResult], None]
"""Receives each result as it comes, with its link's position in the input."""


@dataclass(slots=True)
class _Group:
    """The links that belong to one board. A job that is named twice is checked once."""

    board: Board
    jobs: dict[tuple[str, str | None], list[tuple[int, JobLink]]] = field(default_factory=dict)

    def job_ref(self, key: tuple[str, str | None]) -> JobRef:
        url = parse_url(self.jobs[key][0][1].url)
        return JobRef(key[0], str(url), key[1], verdict_only=True)


class Check:
    def __init__(self, db: Database, network: Network, settings: Settings, emit: Emit) -> None:
        self._context = Context(db, network, settings)
        self._gate, self._clock = self._context.gate, self._context.clock
        self._settings, self._emit = settings, emit
        self._awaited_pauses: dict[str, float] = {}
        """For each lane, the end of the pause that we last waited for, until a request works."""

    async def run(self, links: Iterable[JobLink]) -> None:
        async with aclosing(self._context.renderer):
            for window in batches(enumerate(links), _WINDOW):
                lanes: defaultdict[str, list[_Group]] = defaultdict(list)
                for group in self._group_by_board(window, locate_job):
                    lanes[find_lane([group.board.host], self._settings.lanes).name].append(group)
                await for_each(lanes.items(), lambda lane: self._check_lane(*lane), _LANES_AT_ONCE)
                await self._gate.traffic.save()

    def _group_by_board(
        self, links: Iterable[tuple[int, JobLink]], locate: Callable[[URL], Located]
    ) -> list[_Group]:
        groups: dict[tuple[str, str], _Group] = {}
        for position, link in links:
            try:
                located = locate(parse_url(link.url))
            except BadInputError as error:
                observation = Observation(Outcome.ERROR, "bad_url", str(error))
                self._emit(position, result_of(link, observation))
                continue
            board = located.board
            group = groups.setdefault((board.source, board.key), _Group(board))
            group.jobs.setdefault((located.handle or "", link.title), []).append((position, link))
        return list(groups.values())

    async def _check_lane(self, lane: str, groups: list[_Group]) -> None:
        await self._context.admission.wait()
        await for_each(groups, self._check_host, self._settings.in_flight_of(lane))

    async def _check_host(self, group: _Group) -> None:
        board, groups = group.board, [group]
        lane = find_lane([board.host], self._settings.lanes)
        # If the host is unreachable, each job's check will fail in the same way and report it.
        with suppress(UnreachableError, PostponedError):
            lane = (await self._gate.resolve(board.host, _caller(board))).lane
        if lane.vendor and not hosted_by(board):

            def locate(url: URL) -> Located:
                custom = locate_custom(lane.vendor, url)
                return custom if custom and custom.handle else locate_job(url)

            groups = self._group_by_board(
                (each for job in group.jobs.values() for each in job), locate
            )
        for each in groups:
            await self._check_board(each, lane.name)

    async def _check_board(self, group: _Group, lane: str) -> None:
        source = source_of(group.board)
        renderer = VisitRenderer(self._context.renderer, self._gate.fetcher(_caller(group.board)))
        if self._context.renderer.is_on:
            renderer.siblings = list(map(group.job_ref, islice(group.jobs, _MAX_SIBLINGS)))
        spot_check = SpotCheck(source, renderer.fetch, group.board)
        listing_failure = None
        if wants_listing(source, len(group.jobs)):
            observation = await self._retry_after_pause(lane, spot_check.read_listing)
            listing_failure = observation if observation.outcome.is_failure else None

        async def check_job(key: tuple[str, str | None]) -> None:
            links, job = group.jobs[key], group.job_ref(key)

            async def attempt() -> Observation:
                return (await spot_check.ask(job)).observation

            observation = listing_failure or await self._retry_after_pause(lane, attempt)
            for position, link in links:
                self._emit(position, result_of(link, observation))

        await for_each(group.jobs, check_job, self._settings.in_flight_of(lane))

    async def _retry_after_pause(
        self, lane: str, attempt: Callable[[], Awaitable[Observation]]
    ) -> Observation:
        """Waits out a short pause, and tries once more after a refusal that caused one."""
        refused, lanes = None, {lane}
        while True:
            try:
                observation = await attempt()
            except PostponedError as overload:
                return refused or _overloaded(overload.cause)
            except (OSError, MemoryError) as error:
                if shortage := find_shortage(error):
                    return refused or _overloaded(shortage)
                raise
            except PausedError as pause:
                wait = pause.until - self._clock()
                # A later end means that the first request after the pause was refused too.
                awaited = self._awaited_pauses.setdefault(pause.lane, pause.until)
                is_long = not is_short_wait(pause.until, self._clock())
                if is_long or (pause.until > awaited and self._clock() >= awaited):
                    until = format_time(pause.until)
                    detail = f"not checked: lane {pause.lane} is paused until {until}"
                    return refused or Observation(Outcome.BLOCKED, "paused", detail)
                self._awaited_pauses[pause.lane] = pause.until
                lanes.add(pause.lane)
                await asyncio.sleep(wait + (_REFUSED_URL_DELAY if refused else 0))
                continue
            if not observation.outcome.is_failure:
                for each in lanes:
                    self._awaited_pauses.pop(each, None)
            elif refused is None and (observation.status == 429 or self._context.is_paused(lane)):
                refused = observation
                continue
            return observation


def _overloaded(cause: str) -> Observation:
    detail = f"not checked: this machine is overloaded: {cause}"
    return Observation(Outcome.ERROR, "overloaded", detail)


def _caller(board: Board) -> Caller:
    return Caller(board.key.replace(" ", "+"), board.host, hosted_by(board), source=board.source)
