"""The schema. Times are Unix seconds unless the name says otherwise."""

from stillopen.store.tables.api import (
    api_keys,
    companies,
    event_countries,
    search_entries,
    tallies,
    usage,
)
from stillopen.store.tables.base import metadata
from stillopen.store.tables.checking import (
    board_aliases,
    boards,
    counter,
    descriptions,
    details,
    discoveries,
    events,
    incidents,
    jobs,
    memberships,
    observations,
    tracked,
)
from stillopen.store.tables.gate import budgets, hosts, robots
from stillopen.store.tables.operating import (
    checkers,
    chores,
    reviews,
    sign_ins,
    traffic,
    traffic_totals,
)
from stillopen.store.tables.webhooks import webhook_retries, webhooks

__all__ = [
    "api_keys",
    "board_aliases",
    "boards",
    "budgets",
    "checkers",
    "chores",
    "companies",
    "counter",
    "descriptions",
    "details",
    "discoveries",
    "event_countries",
    "events",
    "hosts",
    "incidents",
    "jobs",
    "memberships",
    "metadata",
    "observations",
    "reviews",
    "robots",
    "search_entries",
    "sign_ins",
    "tallies",
    "tracked",
    "traffic",
    "traffic_totals",
    "usage",
    "webhook_retries",
    "webhooks",
]
