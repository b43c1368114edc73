"""The `[listing]` table, which says which jobs are listed at all."""

import logging
from collections.abc import Mapping

from sqlalchemy import Connection

from stillopen.model.errors import BadInputError
from stillopen.model.search_text import search_words
from stillopen.service import saved_filters
from stillopen.service.parameters import BadParameterError
from stillopen.settings import FILE_NAME, Settings
from stillopen.store import listing, reindexing
from stillopen.store.database import Database
from stillopen.store.listing import Rules
from stillopen.store.search.matching import matching

log = logging.getLogger(__name__)


def adopt_rules(db: Database, settings: Settings) -> None:
    """Stores a starting checker's rules. If they are new, reindexing applies them to every job."""
    with db.reading() as conn:
        stored = listing.rules(conn)
    if settings.listing is not None:
        wanted = parse_rules(settings.listing)
    elif stored is None:
        return
    else:
        # A command that is run from another folder must not publish all that the rules keep out.
        text = "There is no %s here, so the stored listing rules stay in force: %s"
        log.info(text, FILE_NAME, saved_filters.in_words(stored.filters))
        wanted = parse_rules(saved_filters.from_text(stored.filters))
    if wanted == stored:
        return
    # This waits for every write that has read the old rules, so reindexing sees its jobs.
    with db.exclusive() as conn:
        listing.save_rules(conn, wanted)
        reindexing.plan_relisting(conn)
    words = saved_filters.in_words(wanted.filters) if wanted else "none"
    log.info("The listing rules are now: %s", words, extra={"event": "listing_rules"})


def parse_rules(filters: Mapping[str, str]) -> Rules | None:
    try:
        text = saved_filters.as_text(filters)
        for name, value in filters.items():
            # In a request a blank is no filter. Here it may as well be meant to list nothing.
            if not search_words(value):
                raise BadParameterError(name, "it is empty; give it a value, or leave it out")
    except BadParameterError as error:
        raise BadInputError(f"[listing] {error}") from None
    return Rules(text, saved_filters.query_from_text(text)) if text else None


def rules_in_force(conn: Connection) -> dict[str, str]:
    stored = listing.rules(conn)
    return saved_filters.from_text(stored.filters) if stored else {}


def rules_against(conn: Connection, job_id: int) -> dict[str, str]:
    """The rules that keep this job out."""
    rules = rules_in_force(conn)
    # A radius means nothing without its centre.
    radius = {name: rules.pop(name) for name in rules.keys() & {"radius_km"}}
    against: dict[str, str] = {}
    for name, value in rules.items():
        rule = {name: value} | (radius if name == "near" else {})
        if not matching(conn, saved_filters.query_from_text(saved_filters.as_text(rule)), [job_id]):
            against |= rule
    return against
