"""Why a crawl found no job: an employer with no openings, or a site that we failed to read."""

import msgspec

from stillopen.model.boards import PAGES_FAILED, EmptySite
from stillopen.model.observations import Observation


class Clues(msgspec.Struct):
    """What a crawl has seen that would explain it."""

    has_careers_page: bool = False
    says_no_openings: bool = False
    failure_rule: str = ""
    failure: str = ""
    """What went wrong with the first page about jobs that could not be read."""

    def note_failure(self, seen: Observation, url: str) -> bool:
        """Returns whether this is the failure that is kept."""
        if self.failure:
            return False
        self.failure_rule = f"{PAGES_FAILED}{seen.outcome}:{seen.rule}"
        self.failure = f"a page about jobs cannot be read, {url}: {seen.detail}"
        return True

    def rule(self, *, is_finished: bool, points_elsewhere: bool) -> str:
        if not is_finished:
            return EmptySite.UNFINISHED
        if self.says_no_openings:
            return EmptySite.NO_OPENINGS
        if self.failure:
            return self.failure_rule
        if points_elsewhere:
            return EmptySite.POINTS_ELSEWHERE
        return EmptySite.NO_JOBS_FOUND if self.has_careers_page else EmptySite.NO_CAREERS_PAGE
