"""One turn on one board: its listing if that is wanted, and the probes that are due."""

import asyncio
import logging
from collections import Counter
from dataclasses import dataclass, field, replace

from stillopen.checker.context import Context
from stillopen.checker.tasks import for_each
from stillopen.checker.tracking import move_to_vendor
from stillopen.enrich.describe import describe, digest_of
from stillopen.gate.gate import Caller
from stillopen.model.boards import Listing, Probe, Reading
from stillopen.model.content import Content
from stillopen.model.http import PausedError, UnreachableError
from stillopen.model.jobs import Posting
from stillopen.model.observations import Observation, Outcome
from stillopen.model.schedule import next_try
from stillopen.model.standing import Change
from stillopen.model.urls import parse_url
from stillopen.sources.lookup import hosted_by, locate_custom, source_of
from stillopen.store import contents, due, following
from stillopen.store.claims import Claim
from stillopen.store.database import StorageError
from stillopen.store.recording import Occasion, record_probe, record_reading
from stillopen.store.states import JobRecord

log = logging.getLogger(__name__)

# Bounded, so that a board with thousands of doubted jobs takes turns with its neighbours.
_PROBES_PER_VISIT = 25
_FAILED_PROBES_IN_A_ROW = 5
_DESCRIBED_INLINE = 20


@dataclass(slots=True)
class Report:
    claim: Claim
    read: Outcome | None = None
    """None if the listing was not read."""
    probes: Counter[Outcome] = field(default_factory=Counter)
    changes: Counter[Change] = field(default_factory=Counter)
    moved: bool = False
    """The board turned out to belong to another lane or source, and is still due there."""
    paused: PausedError | None = None
    throttled_read: bool = False
    throttled_jobs: list[int] = field(default_factory=list)
    """Looks that were refused in a way that paused the lane."""


class Visit:
    def __init__(self, context: Context, claim: Claim) -> None:
        self._context, self._claim = context, claim
        self._db, self._clock = context.db, context.clock
        self._board = claim.board
        self._source = source_of(claim.board)
        self._caller = Caller(str(claim.id), claim.board.host, hosted_by(claim.board))
        self._fetch = context.gate.fetcher(self._caller)
        self._report = Report(claim)

    async def run(self) -> Report:
        try:
            self._report.moved = await self._moved()
            if not self._report.moved:
                await self._look()
        except PausedError as error:
            self._report.paused = error
        except StorageError:
            raise
        except Exception as error:
            await self._set_aside(error)
        return self._report

    async def _moved(self) -> bool:
        try:
            lane = (await self._context.gate.place(self._board.host, self._caller)).lane
        except UnreachableError:
            return False  # The read will meet the same failure, and record it.
        changed_lane = lane.name != self._claim.lane
        if changed_lane:
            await self._db.write(following.move_board, self._claim.id, lane.name)
        return await self._adopted_by(lane.vendor) or changed_lane

    async def _adopted_by(self, vendor: str | None) -> bool:
        """An employer's own host may turn out to be a vendor's board under a custom domain."""
        board_id, now = self._claim.id, self._clock()
        located = locate_custom(vendor, parse_url(self._board.url))
        if located is None or self._caller.hosted_by:
            return False
        if self._claim.tracked_only:
            return await self._db.write(
                move_to_vendor, board_id, vendor, self._context.settings, now
            )
        await self._db.write(following.adopt, board_id, self._board, located.board, now)
        return True

    async def _look(self) -> None:
        jobs = self._due_jobs() if self._claim.probes_due else []
        doubted = [job.state for job in jobs if job.state.gone]
        if not self._source.trusted_probe:
            # Here the listing is what closes, so the probe gets its say first.
            await self._probe_all(jobs)
            if self._claim.read_due or doubted:
                await self._read()
            return
        if self._claim.read_due or not all(state.has_control(self._clock()) for state in doubted):
            await self._read()
            jobs = self._due_jobs()
        await self._probe_all(jobs)

    def _due_jobs(self) -> list[JobRecord]:
        return self._db.peek(due.due_jobs, self._claim.id, self._clock(), _PROBES_PER_VISIT)

    async def _read(self) -> None:
        started_at, board = self._clock(), self._board
        if not self._source.lists_jobs:
            siblings = self._db.peek(due.live_siblings, self._claim.id)
            board = replace(board, siblings=tuple(job.ref for job in siblings))
        reading: Reading
        try:
            reading = await self._source.read(self._fetch, board)
        except UnreachableError as error:
            reading = error.observation
        occasion = self._occasion(started_at)
        self._report.throttled_read = isinstance(reading, Observation) and self._context.is_paused(
            self._claim.lane
        )
        described = await self._describe(reading) if isinstance(reading, Listing) else {}
        await self._record(occasion, reading, described)

    async def _record(self, occasion: Occasion, reading: Reading, new: dict[str, Content]) -> None:
        self._report.changes.update(await self._db.write(record_reading, occasion, reading, new))
        self._report.read = reading.outcome if isinstance(reading, Observation) else Outcome.OPEN
        if isinstance(reading, Observation):
            log.warning("could not check %s: %s", self._board.url, reading.detail)

    async def _describe(self, listing: Listing) -> dict[str, Content]:
        """Only what is new or changed, and before the transaction that everyone else waits on."""
        known = self._db.peek(contents.digests, self._claim.id)
        postings = [*listing.postings, *(probe.posting for probe in listing.found if probe.posting)]
        if self._claim.tracked_only:
            postings = [each for each in postings if known.keys() & {each.external_id, each.handle}]
        fresh = [each for each in postings if known.get(each.external_id) != digest_of(each)]
        now = self._clock()

        def work() -> dict[str, Content]:
            return {each.external_id: describe(each, self._board, now) for each in fresh}

        return work() if len(fresh) <= _DESCRIBED_INLINE else await asyncio.to_thread(work)

    async def _probe_all(self, jobs: list[JobRecord]) -> None:
        failures = 0

        async def probe(job: JobRecord) -> None:
            nonlocal failures
            if failures < _FAILED_PROBES_IN_A_ROW:
                failed = (await self._probe(job)).is_failure
                failures = failures + 1 if failed else 0

        await for_each(jobs, probe, self._context.settings.in_flight_of(self._claim.lane))
        if failures >= _FAILED_PROBES_IN_A_ROW:
            # A tenant that alone keeps failing backs off alone.
            until = next_try(self._clock(), 1, self._context.settings.timing)
            await self._db.write(due.postpone, self._claim.id, until, read=False)

    async def _probe(self, job: JobRecord) -> Outcome:
        started_at = self._clock()
        try:
            probe = await self._source.probe(self._fetch, self._board, job.ref)
        except UnreachableError as error:
            probe = Probe(error.observation)
        outcome = probe.observation.outcome
        if outcome.is_failure and self._context.is_paused(self._claim.lane):
            self._report.throttled_jobs.append(job.id)
        content = self._content_from(probe.posting, job)
        occasion = self._occasion(started_at)
        self._report.changes.update(
            await self._db.write(record_probe, occasion, job.id, probe, content)
        )
        self._report.probes[outcome] += 1
        # What robots.txt forbids costs the server nothing, and says nothing of its other pages.
        return Outcome.UNCLEAR if probe.observation.rule == "robots" else outcome

    def _content_from(self, posting: Posting | None, job: JobRecord) -> Content | None:
        # A vendor's detail and its listing differ in shape, so taking both would flip the job.
        from_listing = self._source.lists_jobs and job.digest != contents.PLACEHOLDER_DIGEST
        if posting is None or from_listing or digest_of(posting) == job.digest:
            return None
        return describe(posting, self._board, self._clock())

    async def _set_aside(self, error: Exception) -> None:
        """A fault of ours on one board must neither stop the checker nor loop."""
        log.exception("a bug stopped the check of %s", self._board.url)
        now = self._clock()
        detail = f"a bug in stillopen: {type(error).__name__}: {error}"
        await self._record(self._occasion(now), Observation(Outcome.ERROR, "bug", detail), {})
        until = next_try(now, 1, self._context.settings.timing)
        await self._db.write(due.postpone, self._claim.id, until, read=True)

    def _occasion(self, started_at: float) -> Occasion:
        timing, trusted = self._context.settings.timing, self._source.trusted_probe
        return Occasion(
            self._claim.id, started_at, self._clock(), timing, trusted, self._source.lists_jobs
        )
