"""Checks given jobs of one board once, without any stored history."""

from dataclasses import replace

from stillopen.model.boards import Board, Listing, Probe
from stillopen.model.http import Fetch, UnreachableError
from stillopen.model.jobs import JobRef, Posting
from stillopen.model.observations import Observation, Outcome
from stillopen.sources.source import Source

# A listing can be megabytes, and each job that it lacks must still be probed, so it is worth
# reading only for several jobs.
_MIN_JOBS_FOR_LISTING = 3


def wants_listing(source: Source, jobs: int) -> bool:
    return source.lists_jobs and jobs >= _MIN_JOBS_FOR_LISTING


class SpotCheck:
    """Checks jobs by probe and by listing, and shares one read of the listing among them."""

    def __init__(self, source: Source, fetch: Fetch, board: Board) -> None:
        self._source, self._fetch, self._board = source, fetch, board
        self._listing: Listing | None = None
        self._failure: Observation | None = None
        self._listed: dict[str, Posting | None] = {}

    @property
    def board_answered(self) -> bool:
        return self._listing is not None

    async def read_listing(self) -> Observation:
        """Reads the board for later calls to `ask`, and returns how the read went."""
        try:
            reading = await self._source.read(self._fetch, self._board)
        except UnreachableError as error:
            reading = error.observation
        self._failure = reading if isinstance(reading, Observation) else None
        if isinstance(reading, Listing):
            self._listing = reading
            self._listed = dict.fromkeys(reading.also_listed)
            self._listed |= {each.handle or each.external_id: each for each in reading.postings}
            memo = reading.memo or self._board.memo
            self._board = replace(self._board, memo=memo, validator=reading.validator)
        return self._failure or Observation(Outcome.OPEN, "listing", "the board answered")

    async def ask(self, job: JobRef) -> Probe:
        """Checks one job. If the source's probe cannot prove it gone, the listing is read too."""
        if listed := self._find_in_listing(job):
            return listed
        # Probing each job of a board that refuses its list would be rude.
        if self._failure and self._failure.outcome.is_failure:
            return Probe(self._failure)
        try:
            probe = await self._source.probe(self._fetch, self._board, job)
        except UnreachableError as error:
            probe = Probe(error.observation)
        if self._source.trusts_probe(self._board) or probe.observation.outcome is Outcome.OPEN:
            return probe
        if self._listing is None and self._failure is None:
            await self.read_listing()
        return self._find_in_listing(job) or self._judge_absence(probe.observation) or probe

    def _find_in_listing(self, job: JobRef) -> Probe | None:
        if self._listing is None or job.handle not in self._listed:
            return None
        url, status = self._listing.url, self._listing.status
        observation = Observation(
            Outcome.OPEN, "listed", "the job is on its board's list", url, status
        )
        return Probe(observation, self._listed[job.handle])

    def _judge_absence(self, page: Observation) -> Probe | None:
        """Decides from the listing whether a job is gone, where its page cannot prove it."""
        listing, failure = self._listing, self._failure
        if page.outcome.is_failure:
            return None
        page_is_gone = page.rule == "page_not_proof"
        # An empty list is often a fault, and an id that we could not read may be this job's.
        if listing and not listing.incomplete and not listing.also_listed:
            if listing.postings or page_is_gone:
                detail = "the job is missing from its board's complete list"
                return Probe(
                    Observation(Outcome.GONE, "absent", detail, listing.url, listing.status)
                )
        elif failure and failure.outcome is Outcome.GONE and page_is_gone:
            return Probe(
                replace(failure, detail=f"neither job nor board is there: {failure.detail}")
            )
        return None
