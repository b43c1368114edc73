"""Compares the requested URL with the one that it redirected to."""

import re
from urllib.parse import unquote, urlsplit

from yarl import URL

from stillopen.model.http import Response
from stillopen.model.urls import without_tracking
from stillopen.parsing.text import fold, words
from stillopen.verdicts import vocabulary
from stillopen.verdicts.titles import title_words

_EXTENSION = re.compile(r"\.(?:html?|php|aspx?|jsp|do|cfm)$")
# `/jobs/baker/index.html` is the same page as `/jobs/baker/`.
_FOLDER_INDEX = re.compile(r"(?<=/)(?:index|default)\.(?:html?|php)$")
_IDENTIFIER = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}|\d{3,}")
_TRACKING = re.compile(r"utm_|gclid|fbclid|mc_|ref=|source=|src=|lang=|locale=|trk")
# These start as the German words for a list of jobs do, but name a single advert.
_ONE_JOB = re.compile(r"stellen(?:angebot|anzeige|ausschreibung|beschreibung)")
_GENERAL_FOLDER = re.compile(r"about(?:-us)?|company|corporate|global|pages?|.*(?:career|join).*")


class UrlParts:
    """A URL split up and normalised for comparison, with what its form suggests."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
        except ValueError:
            parts = urlsplit("")
        self.host = (parts.hostname or "").removeprefix("www.")
        # A rendered page's address may end in a script's route, such as `#/jobs/7`.
        route = parts.fragment.partition("?")[0] if parts.fragment.startswith(("/", "!/")) else ""
        path = fold(unquote(parts.path + route.lstrip("!")))
        path = _FOLDER_INDEX.sub("", path)
        self.segments = [_EXTENSION.sub("", part) for part in path.split("/") if part]
        self.query = [pair for pair in fold(unquote(parts.query)).split("&") if pair]
        self._own_query = sorted(pair for pair in self.query if not _TRACKING.match(pair))

    @property
    def identifiers(self) -> set[str]:
        """The UUIDs and numbers of three or more digits, any of which may be a job's id."""
        return set(_IDENTIFIER.findall(" ".join(self.segments + self._own_query)))

    @property
    def slug(self) -> set[str]:
        """The words of the last segment that reads like a title."""
        for segment in reversed(self.segments):
            named = {word for word in title_words(segment.replace("_", " ")) if word.isalpha()}
            if len(named) >= 2 and not vocabulary.BOARD_ROUTE.fullmatch(segment):
                return named
        return set()

    @property
    def is_board(self) -> bool:
        """Whether the URL looks like that of a home page or a list of jobs."""
        if any(_IDENTIFIER.search(pair) for pair in self._own_query):
            return False
        return not self.segments or bool(vocabulary.BOARD_ROUTE.fullmatch(self.segments[-1]))

    @property
    def is_home(self) -> bool:
        return not self._own_query and all(map(vocabulary.HOME_ROUTE.fullmatch, self.segments))

    @property
    def is_careers_index(self) -> bool:
        """Whether the URL is a careers page's own, with no query or id to select one job."""
        if not self.is_board or self.is_home or self._own_query or self.identifiers:
            return False
        return _ONE_JOB.fullmatch(self.segments[-1]) is None

    @property
    def is_about_jobs(self) -> bool:
        return vocabulary.JOB_ADDRESS.search("/".join((self.host, *self.segments))) is not None

    @property
    def is_under_board(self) -> bool:
        return any(len(one) > 2 and vocabulary.BOARD_ROUTE.fullmatch(one) for one in self.segments)

    def names(self, title: str) -> bool:
        """Whether the path spells out most of this title."""
        in_title = set(title_words(title))
        in_path = {word for part in self.segments for word in title_words(part.replace("_", " "))}
        return bool(in_title) and len(in_title & in_path) > len(in_title) / 2

    def is_hosted_by(self, folded_name: str) -> bool:
        """Whether the host spells this name, as `acme-foods.example` does "Acme Foods"."""
        return "".join(words(folded_name)) in self.host.replace("-", "").split(".")[:-1]

    def same_as(self, other: "UrlParts") -> bool:
        mine = (self.host, self.segments, self._own_query)
        return mine == (other.host, other.segments, other._own_query)


class Redirects:
    """Where a request ended up. Without a redirect, `destination` is `requested`."""

    def __init__(self, response: Response) -> None:
        self.requested = UrlParts(response.requested_url)
        self.destination = UrlParts(response.url) if response.history else self.requested
        self.changed_host = self.requested.host != self.destination.host
        # Only parts that the redirect added are evidence, since a job's own id may be 404.
        self._new_segments = [
            one for one in self.destination.segments if one not in self.requested.segments
        ]
        self._new_query = [
            pair for pair in self.destination.query if pair not in self.requested.query
        ]

    @property
    def moved(self) -> bool:
        """Whether the destination no longer has the job's id or slug."""
        if self.requested.same_as(self.destination):
            return False
        if identifiers := self.requested.identifiers:
            return not identifiers & self.destination.identifiers
        return (
            not self.requested.segments
            or self.requested.segments[-1] not in self.destination.segments
        )

    @property
    def to_other_number(self) -> bool:
        """Whether the job id changed. Another host has its own ids, so it is excluded."""
        numbered = bool(self.requested.identifiers and self.destination.identifiers)
        return numbered and self.moved and not self.changed_host

    @property
    def to_sign_in(self) -> bool:
        by_host = self.changed_host and vocabulary.SIGN_IN_HOST.match(self.destination.host)
        return bool(by_host) or any(map(vocabulary.SIGN_IN_ROUTE.fullmatch, self._new_segments))

    @property
    def to_interstitial(self) -> bool:
        """Whether the destination will send the browser back, as a cookie check does."""
        back = "/".join(self.requested.segments)
        returns = any(vocabulary.RETURN_QUERY.match(one) and back in one for one in self._new_query)
        return returns and self.destination.segments != self.requested.segments

    @property
    def to_outage(self) -> bool:
        return any(map(vocabulary.DOWN_ROUTE.fullmatch, self._new_segments[-1:]))

    @property
    def to_not_found(self) -> bool:
        if any(re.search("session|token|password", part) for part in self.destination.segments):
            return False
        # On the job's own URL, a flag such as `error=true` may be about the application form.
        flagged = self.moved and any(map(vocabulary.NOT_FOUND_QUERY.fullmatch, self._new_query))
        return flagged or any(map(vocabulary.NOT_FOUND_ROUTE.fullmatch, self._new_segments))


def has_tenant_in_path(url: URL) -> bool:
    """Whether a careers page's path may name one of its host's many tenants."""
    named = [
        one for one in UrlParts(str(url)).segments if not vocabulary.BOARD_ROUTE.fullmatch(one)
    ]
    return has_tenant_code(url) or any(not _GENERAL_FOLDER.fullmatch(one) for one in named)


def has_tenant_code(url: URL) -> bool:
    return re.search(r"=[\w-]*\d[\w-]{2}", without_tracking(url).query_string) is not None
