"""The job pages that a crawl could not read, on a site where it did find jobs."""

import msgspec

from stillopen.model.boards import MOST_PAGES_REFUSED, SOME_PAGES_FAILED
from stillopen.model.observations import Observation, Outcome

_SIGN_IN = ("sign_in", "http_401")
_TOO_BUSY = (429, 503)


class UnreadPages(msgspec.Struct):
    count: int = 0
    refused: int = 0
    """Only a list's entries count, as a sitemap may still name jobs that have been taken down."""
    example: str = ""

    def add(self, seen: Observation, url: str, *, is_entry: bool) -> None:
        # A careers page often links to a page for applicants to sign in, which is no job's.
        if seen.rule in _SIGN_IN and not is_entry:
            return
        is_refused = is_entry and seen.outcome is Outcome.BLOCKED and seen.status not in _TOO_BUSY
        if not self.count or (is_refused and not self.refused):
            self.example = f"{url}: {seen.detail}"
        self.count += 1
        self.refused += is_refused

    def in_words(self, jobs_found: int) -> str:
        if not (self.count and jobs_found):
            return ""
        if self.refused > jobs_found:
            return f"{MOST_PAGES_REFUSED} ({self.refused:,}, such as {self.example})"
        return f"{SOME_PAGES_FAILED} ({self.count:,}, such as {self.example})"
