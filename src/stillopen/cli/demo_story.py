"""The demo's story. Every claim in it is read from a server's log, the database or the API.

The first part runs the real checker, with its real settings, through the past day on a clock that
skips all waiting. That also gives the pages a history to show. The rest runs in real time, over
real sockets.
"""

import asyncio
import math
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import aiohttp

from stillopen.aio import run_until_one_ends
from stillopen.checker.context import Context
from stillopen.checker.logos import LogoFetcher
from stillopen.checker.runner import Runner
from stillopen.cli.output import echo
from stillopen.gate.network import Network
from stillopen.model.errors import StillopenError
from stillopen.model.times import HOUR, MINUTE, FreshPeriod, format_duration
from stillopen.parsing.images import redraw
from stillopen.service import following, reviews, status, why
from stillopen.service.filters import parse_filters
from stillopen.service.importing.rows import SheetRow
from stillopen.service.jobs import Job, all_jobs
from stillopen.settings import Settings
from stillopen.sim.fast_forward import FastForward
from stillopen.sim.memory import MemoryTransport
from stillopen.sim.town import Town
from stillopen.sim.web import Reply, bot_wall, busiest
from stillopen.store.database import Database
from stillopen.util import counted

T = TypeVar("T")

_PAST = 26 * HOUR
_SIMULATED_TIMEOUT = 8 * HOUR
_REAL_TIMEOUT = 60.0
_RETRY_AFTER = 90 * MINUTE
# A request that was sent before the refusal came back may still arrive for this long.
_IN_FLIGHT_GRACE = 1.0
# The employers that put up a bot wall, remove one job, and lose their whole list.
_WALLED, _REMOVING, _EMPTIED = "gable-freight", "alder-works", "lindenhof-pflege"
_REPOSTING = "quillfeather"


class Story:
    def __init__(self, db: Database, settings: Settings) -> None:
        self._db, self._settings, self._ends_at = db, settings, time.time()
        self._past = FastForward(self._ends_at - _PAST)
        self._now = self._past.now
        self.town = Town(self._now)

    async def tell_the_past(self) -> None:
        tags, logos = self.town.tags(), self.town.serve_logos()
        rows = [SheetRow(url, tags=tags[url], logo=logos.get(url)) for url in tags]
        added = list(following.add(self._db, self._settings, rows, self._now))
        echo(f"Following {len(added)} made-up employers on a simulated web.")
        echo(f"The past {_PAST / HOUR:g} hours are checked first, on a clock that skips its waits.")
        await self._past.run(self._yesterday())
        self.town.web.clock = time.time

    async def tell_the_present(self, address: str) -> None:
        await self._its_page_is_gone(address)
        await self._checking_goes_on()
        self._a_repost_and_a_talent_pool(address)

    def open_a_board_to_add(self) -> str:
        """A board that nobody follows, for trying the operator's form."""
        return self.town.greenhouse.open_board("your-turn-bakery", "Head Baker", "Delivery Driver")

    async def _yesterday(self) -> None:
        network = Network(self.town.web, MemoryTransport(self.town.web), self._now)
        checker = Runner(Context(self._db, network, self._settings), poll=3 * MINUTE)
        await run_until_one_ends(
            self._chapters(),
            self._everyday_hiring(),
            self._reposting(),
            self._fetching_logos(network),
            checker.run(),
        )

    async def _fetching_logos(self, network: Network) -> None:
        # These images are our own, so they need no process of their own, which is slow to start.
        fetcher = LogoFetcher(self._db, network, self._settings, redraw)
        while True:
            await asyncio.sleep(HOUR)
            await fetcher.run_once()

    async def _chapters(self) -> None:
        await self._many_names_one_lane()
        await self._blocked_is_not_gone()
        await self._a_429_pauses_one_lane()
        await self._a_removed_job_closes()
        await self._an_emptied_board_is_held()
        await self._leave_a_lane_paused()
        self._the_review_finds_the_trouble()

    async def _everyday_hiring(self) -> None:
        """Opens and closes jobs at the employers that have no part in the story."""
        featured = (_WALLED, _REMOVING, _EMPTIED, _REPOSTING)
        others = [each for each in self.town.employers if each.slug not in featured]
        expiring = self.town.greenhouse.boards["heron-health"]
        expiring[0].deadline = self._now() + 9 * HOUR
        asyncio.get_running_loop().call_later(9 * HOUR, expiring.pop, 0)
        others = [each for each in others if each.jobs is not expiring]
        while True:
            await asyncio.sleep(70 * MINUTE)
            self.town.turn_over(others)

    async def _reposting(self) -> None:
        def is_served(number: int) -> bool:
            return any(job["external_id"] == str(number) for job in self._jobs(company=_REPOSTING))

        employer = self.town.employer(_REPOSTING)
        job = min(employer.jobs, key=lambda each: each.posted_at)
        for _ in range(2):
            await self._until(partial(is_served, job.number), "a job to be read")
            await asyncio.sleep(2 * HOUR)
            job = self.town.repost(employer, job)
        await asyncio.Event().wait()

    async def _many_names_one_lane(self) -> None:
        _heading("1. Many hostnames, one server, one budget")
        server, rate = self.town.recruitee.server, self._settings.rate

        def every_board_read() -> bool:
            with self._db.reading() as conn:
                followed = status.boards(conn, self._settings, self._now())
                return all(board["state"] == "ok" for board in followed)

        await self._until(every_board_read, "every board to be read")
        hosts = {hit.host for hit in server.log}
        custom = [host for host in hosts if not host.endswith(".recruitee.com")]
        echo(f"   {len(hosts)} hostnames ({len(custom)} custom domains) share lane recruitee.")
        echo(f"   It saw {len(server.log)} requests, at most {busiest(server.log)} in any second.")
        echo(f"   The budget is {rate:g} a second, plus one. {len(self._jobs())} jobs are live.")
        _require(busiest(server.log) <= math.ceil(rate) + 1, "the lane went over its budget")

    async def _blocked_is_not_gone(self) -> None:
        _heading("2. Blocked is not gone")
        # The wall stays up, so that its jobs are past their target by the end.
        self.town.lever.server.fail(bot_wall(), path=f"/v0/postings/{_WALLED}")

        def blocked_twice() -> Job | None:
            job = self._jobs(company=_WALLED, status="any")[0]
            return job if job["verification"]["counters"]["blocked"] >= 2 else None

        job = await self._until(blocked_twice, "two blocked checks")
        checks = job["verification"]["counters"]["blocked"]
        echo(f"   {job['company']} put up a bot wall.")
        echo(f"   After {checks} blocked checks, its {job['title']} job is still {job['status']}.")
        _require(job["status"] == "live", "a blocked job was closed")

    async def _a_429_pauses_one_lane(self) -> None:
        _heading("3. One tenant's 429 pauses its vendor, and nobody else")
        server = self.town.recruitee.server
        server.fail(_too_many_requests(_RETRY_AFTER), times=1)
        refused = await self._until(
            lambda: next((hit for hit in server.log if hit.status == 429), None), "a 429"
        )
        echo(f"   {refused.host} answered 429 with Retry-After: {_RETRY_AFTER:.0f}.")
        start, end = refused.at + _IN_FLIGHT_GRACE, refused.at + _RETRY_AFTER
        await self._until(lambda: server.log[-1].at >= end, "the lane to resume")
        paused = sum(start < hit.at < end for hit in server.log)
        others = [*self.town.greenhouse.server.log, *self.town.lever.server.log]
        to_others = sum(start < hit.at < end for hit in others)
        echo(f"   Requests meanwhile: {paused} to Recruitee, {to_others} to Greenhouse and Lever.")
        _require(paused == 0 < to_others, "the pause did not hold, or held other lanes too")

    async def _a_removed_job_closes(self) -> None:
        _heading("4. A removed job closes, on two looks")
        job = self.town.greenhouse.boards[_REMOVING].pop()
        echo(f"   {job.company} took down its {job.title} job.")
        closed = await self._until(
            lambda: self._jobs(company=_REMOVING, status="closed"), "the job to close"
        )
        with self._db.reading() as conn:
            row = why.look_up_job(conn, closed[0]["id"])
            for chapter in why.story_of(conn, row, self._settings.target, self._now()).evidence:
                echo(f"   {chapter.at[11:19]}  {chapter.says} {chapter.effect or ''}".rstrip())
        _require(
            [each["external_id"] for each in closed] == [str(job.number)], "the wrong job closed"
        )

    async def _an_emptied_board_is_held(self) -> None:
        _heading("5. A list that is suddenly empty is doubted")
        self.town.personio.boards[_EMPTIED].clear()
        await asyncio.sleep(self._ends_at - 3 * HOUR - self._now())
        jobs = self._jobs(company=_EMPTIED, status="any")
        held = [job for job in jobs if job["verification"]["hold"] and job["status"] == "live"]
        echo(f"   {jobs[0]['company']}'s list lost every job, and nothing can confirm that.")
        echo(f"   {counted(len(held), 'job')} are held for a day before they may close.")
        _require(held == jobs, "the emptied board's jobs were not held")

    async def _leave_a_lane_paused(self) -> None:
        self.town.ashby.server.fail(_too_many_requests(4 * HOUR), times=1)
        await asyncio.sleep(self._ends_at - self._now())

    def _the_review_finds_the_trouble(self) -> None:
        _heading("6. The daily review says what needs a look")
        findings = reviews.review(self._db, self._settings, self._now()).findings
        for finding in findings:
            echo(f"   {finding.summary}")
        _require(bool(findings), "the review found nothing")

    async def _its_page_is_gone(self, address: str) -> None:
        _heading("7. Now, the closed job's page answers 410 Gone")
        [job] = self._jobs(company=_REMOVING, status="closed")
        url = f"{address}/jobs/{job['slug']}"
        async with aiohttp.request("GET", url) as response:
            echo(f"   GET {url} -> {response.status} {response.reason}")
            _require(response.status == 410, "the page did not answer 410")

    async def _checking_goes_on(self) -> None:
        _heading("8. Checking goes on, in real time and over TLS")
        url = self.town.greenhouse.open_board("latecomer-studio", "Founding Engineer")
        began = time.monotonic()
        list(following.add(self._db, self._settings, [url], time.time))
        while not (jobs := self._jobs(company="latecomer-studio")):
            _require(time.monotonic() < began + _REAL_TIMEOUT, "a new board was not read")
            await asyncio.sleep(0.1)
        took = format_duration(time.monotonic() - began)
        echo(f"   Added {url}; its {jobs[0]['title']} job was live after {took}.")

    def _a_repost_and_a_talent_pool(self, address: str) -> None:
        _heading("9. A checker with a memory knows a repost")
        reposts, pools = self._jobs(min_reposts="1"), self._jobs(kind="talent_pool")
        _require(bool(reposts and pools), "no repost or no talent pool was found")
        job = max(reposts, key=lambda each: each["reposts"])
        echo(f"   {job['company']}'s {job['title']} job is dated {job['posted_at'][:10]}.")
        echo(f"   It is repost {job['reposts']} of a job open since {job['open_since'][:10]}.")
        echo(f"   {address}/jobs/{job['slug']}")
        echo(f"   Talent pools, not vacancies: {'; '.join(each['title'] for each in pools)}.")

    def _jobs(self, **filters: str) -> list[Job]:
        fresh = FreshPeriod(self.town.web.clock(), self._settings.target)
        return list(all_jobs(self._db, parse_filters(filters), fresh))

    async def _until(self, condition: Callable[[], T | None], what: str) -> T:
        deadline = self._now() + _SIMULATED_TIMEOUT
        while not (found := condition()):
            _require(self._now() < deadline, f"it timed out waiting for {what}")
            await asyncio.sleep(5 * MINUTE)
        return found


def _too_many_requests(retry_after: float) -> Reply:
    return Reply(429, headers={"Retry-After": f"{retry_after:.0f}"})


def _heading(text: str) -> None:
    echo("")
    echo(text)


def _require(condition: bool, failure: str) -> None:
    if not condition:
        raise StillopenError(f"the demo failed: {failure}")
