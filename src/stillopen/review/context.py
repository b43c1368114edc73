"""The settings, time spans and lane counts that all the finding modules share."""

from stillopen.model.times import DAY
from stillopen.model.traffic import period_of
from stillopen.settings import Settings
from stillopen.store.checking import own_trouble
from stillopen.store.database import Database
from stillopen.store.reports import freshness, refusals, symptoms

LANES_PER_TOPIC = 10
"""A review describes this many lanes for each topic, and only counts the others."""
_BASELINE_DAYS = 7


class ReviewContext:
    """A review compares the last day with a baseline: the week before it."""

    def __init__(self, db: Database, settings: Settings, now: float, *, audit_all: bool) -> None:
        self.db, self.settings, self.now, self.audit_all = db, settings, now, audit_all
        self.since = period_of(now - DAY)
        """The start of the day under review."""
        self.known_since = self.since - _BASELINE_DAYS * DAY
        """The start of the baseline."""
        with db.reading() as conn:
            self.lanes = freshness.by_lane(conn, now, settings.target)
            self.own_trouble = own_trouble.current(conn, now)
            self.conditions = symptoms.conditions(conn, now, settings.target)
            first = refusals.first_period(conn, self.known_since)
        self.days_before = max(self.since - (first or now), 0.0) / DAY
        """The length of the baseline in days, counted from its first recorded request."""
