"""The `[listing]` table, which says which jobs are listed at all."""

import logging
from collections.abc import Mapping

from sqlalchemy import Connection

from stillopen.model.errors import BadInputError
from stillopen.model.jobs import Standing
from stillopen.model.listing import NotListed
from stillopen.model.query import Facet
from stillopen.model.search_text import search_words
from stillopen.service import saved_filters
from stillopen.service.filters import FILTERS
from stillopen.service.parameters import BadParameterError
from stillopen.settings import FILE_NAME, Settings
from stillopen.store import curation, listing, reindexing
from stillopen.store.database import Database
from stillopen.store.listing import Rules
from stillopen.store.search import counts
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


def parse_rules(table: Mapping[str, str | list[str]]) -> Rules | None:
    try:
        filters = {name: _joined(name, value) for name, value in table.items()}
        text = saved_filters.as_text(filters)
        for name, value in filters.items():
            # In a request a blank is no filter. Here it may as well be meant to list nothing.
            if not search_words(value):
                raise BadParameterError(name, "it is empty; give it a value, or leave it out")
    except BadParameterError as error:
        raise BadInputError(f"[listing] {error}") from None
    return Rules(text, saved_filters.query_from_text(text)) if text else None


def _joined(name: str, value: str | list[str]) -> str:
    """A list means any of its values, which only some filters can say."""
    if isinstance(value, str):
        return value
    if name == "title_exclude":
        return " ".join(f'"{each}"' if " " in each and '"' not in each else each for each in value)
    takes_one = (each.name for each in FILTERS if each.kind.schema["type"] != "array")
    if len(value) > 1 and name in takes_one:
        raise BadParameterError(name, "it takes one value, not a list to choose from")
    return ",".join(value)


def rules_in_force(conn: Connection) -> dict[str, str]:
    stored = listing.rules(conn)
    return saved_filters.from_text(stored.filters) if stored else {}


def log_outcome(db: Database) -> None:
    """A rule with a mistyped name in it is valid, and shows itself only by what it leaves."""
    with db.reading() as conn:
        listed = counts.overall(conn, Facet.STANDING)[Standing.LIVE]
        kept_out = curation.count_unlisted(conn).get(NotListed.RULES, 0)
    text = f"The listing rules now apply to every job: {listed:,} listed, {kept_out:,} kept out."
    extra = {"event": "relisted", "listed": listed, "kept_out": kept_out}
    if kept_out and not listed:
        log.warning("%s `stillopen unlisted` says why.", text, extra=extra)
    else:
        log.info("%s", text, extra=extra)


def rules_against(conn: Connection, job_id: int) -> dict[str, str]:
    """The rules that keep this job out."""
    rules = rules_in_force(conn)
    # A radius means nothing without its centre.
    radius = {name: rules.pop(name) for name in rules.keys() & {"radius_km"}}
    centre = "near" if "near" in rules else "place"
    against: dict[str, str] = {}
    for name, value in rules.items():
        rule = {name: value} | (radius if name == centre else {})
        if not matching(conn, saved_filters.query_from_text(saved_filters.as_text(rule)), [job_id]):
            against |= rule
    return against
