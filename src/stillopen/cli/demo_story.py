"""The demo's story. Every claim is read from a server's log, the database or the API."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import TypeVar

import aiohttp

from stillopen.cli.output import say
from stillopen.model.errors import StillopenError
from stillopen.service import overview, story
from stillopen.service.jobs import Job, all_jobs
from stillopen.settings import Settings
from stillopen.sim.town import Town
from stillopen.sim.web import Reply, bot_wall, busiest
from stillopen.store.database import Database
from stillopen.store.job_lists import JobQuery, Status

T = TypeVar("T")

_PATIENCE = 40.0
_RETRY_AFTER = 4
# A request that was sent before the refusal came back may still arrive for this long.
_IN_FLIGHT = 0.25


class Story:
    def __init__(self, town: Town, db: Database, settings: Settings, address: str) -> None:
        self._town, self._db, self._settings, self._address = town, db, settings, address

    async def tell(self) -> None:
        await self._many_names_one_lane()
        await self._a_429_pauses_one_lane()
        await self._blocked_is_not_gone()
        await self._its_page_is_gone(await self._a_removed_job_closes())

    async def _many_names_one_lane(self) -> None:
        _heading("1. Many hostnames, one server, one budget")
        edge, rate = self._town.recruitee.server, self._settings.rate

        def every_board_read() -> bool:
            with self._db.reading() as conn:
                boards = overview.boards(conn, self._settings, time.time())
                return all(board["state"] == "ok" for board in boards)

        await _until(every_board_read, "every board to be read")
        hosts = {hit.host for hit in edge.log}
        custom = [host for host in hosts if not host.endswith(".recruitee.com")]
        say(f"   {len(hosts)} hostnames ({len(custom)} custom domains) share lane recruitee.")
        say(f"   It saw {len(edge.log)} requests, at most {busiest(edge.log)} in any second.")
        say(f"   The budget is {rate:g} a second, plus one. {len(self._jobs())} jobs are live.")
        # Over the whole run: this server shares our process, so a stall can bunch its timestamps.
        seconds = edge.log[-1].at - edge.log[0].at
        _require(len(edge.log) <= math.ceil(rate * seconds) + 1, "the lane went over its budget")

    async def _a_429_pauses_one_lane(self) -> None:
        _heading("2. One tenant's 429 pauses its vendor, and nobody else")
        edge = self._town.recruitee.server
        edge.fail(Reply(429, headers={"Retry-After": str(_RETRY_AFTER)}), times=1)
        refused = await _until(
            lambda: next((h for h in edge.log if h.status == 429), None), "a 429"
        )
        say(f"   {refused.host} answered 429 with Retry-After: {_RETRY_AFTER}.")
        start, end = refused.at + _IN_FLIGHT, refused.at + _RETRY_AFTER
        await _until(lambda: edge.log[-1].at >= end, "the lane to resume")
        paused = sum(start < hit.at < end for hit in edge.log)
        others = [*self._town.greenhouse.server.log, *self._town.lever.server.log]
        going = sum(start < hit.at < end for hit in others)
        say(f"   Requests meanwhile: {paused} to Recruitee, {going} to Greenhouse and Lever.")
        _require(paused == 0 < going, "the pause did not hold, or held other lanes too")

    async def _blocked_is_not_gone(self) -> None:
        _heading("3. Blocked is not gone")
        lever = self._town.lever
        slug, (job, *_) = next(iter(lever.boards.items()))
        wall = lever.server.fail(bot_wall(), path=f"/v0/postings/{slug}")
        say(f"   {job.company} put up a bot wall.")

        def times_blocked() -> int:
            with self._db.reading() as conn:
                return int(story.find(conn, self._job(job.uuid)["id"]).blocked)

        await _until(lambda: times_blocked() >= 2, "two blocked checks")
        status = self._job(job.uuid)["status"]
        say(f"   After {times_blocked()} blocked checks, its {job.title} job is still {status}.")
        _require(status == "live", "a blocked job was closed")
        lever.server.faults.remove(wall)

    async def _a_removed_job_closes(self) -> Job:
        _heading("4. A removed job closes, on two looks")
        job = next(iter(self._town.greenhouse.boards.values())).pop()
        say(f"   {job.company} took down its {job.title} job.")
        closed = await _until(lambda: self._jobs(Status.CLOSED), "the job to close")
        with self._db.reading() as conn:
            row = story.find(conn, closed[0]["id"])
            for chapter in story.tell(conn, row, self._settings.target, time.time()).evidence:
                say(f"   {chapter.at[11:19]}  {chapter.says} {chapter.effect or ''}".rstrip())
        _require(
            [each["external_id"] for each in closed] == [str(job.number)], "the wrong job closed"
        )
        return closed[0]

    async def _its_page_is_gone(self, job: Job) -> None:
        _heading("5. Its page answers 410 Gone")
        url = f"{self._address}/jobs/{job['slug']}"
        async with aiohttp.request("GET", url) as answer:
            say(f"   GET {url} -> {answer.status} {answer.reason}")
            _require(answer.status == 410, "the page did not answer 410")

    def _jobs(self, status: Status = Status.LIVE) -> list[Job]:
        return list(all_jobs(self._db, JobQuery(status)))

    def _job(self, lever_id: str) -> Job:
        jobs = self._jobs(Status.ANY)
        return next(
            job for job in jobs if (job["source"], job["external_id"]) == ("lever", lever_id)
        )


def _heading(text: str) -> None:
    say("")
    say(text)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise StillopenError(f"the demo failed: {otherwise}")


async def _until(look: Callable[[], T | None], what: str) -> T:
    give_up_at = time.monotonic() + _PATIENCE
    while not (found := look()):
        _require(time.monotonic() < give_up_at, f"it waited in vain for {what}")
        await asyncio.sleep(0.2)
    return found
