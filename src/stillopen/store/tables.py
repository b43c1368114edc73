"""The whole schema. Times are Unix seconds, unless a column's name ends in `_ms`."""

from enum import StrEnum
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Computed,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    case,
    func,
    text,
)

from stillopen.model.jobs import Standing
from stillopen.store.sql import json_text, unindexed_text

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# SQLite numbers rows itself only in a column declared as INTEGER.
Id = BigInteger().with_variant(Integer, "sqlite")
Json = JSON(none_as_null=True)


class Presence(StrEnum):
    """Whether a job is in its board's listing."""

    LISTED = "listed"
    ABSENT = "absent"


class Watch(StrEnum):
    """Where a job's state is kept: on its board, in its own row, or nowhere as it cannot change."""

    BOARD = "board"
    OWN = "own"
    NONE = "none"


def required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def count(name: str) -> Column[Any]:
    return Column(name, BigInteger, nullable=False, server_default=text("0"))


def flag(name: str) -> Column[Any]:
    return Column(name, Boolean, nullable=False, server_default=text("false"))


def seconds(name: str) -> Column[Any]:
    return Column(name, Double, nullable=False, server_default=text("0"))


def link(name: str, table: str, **options: Any) -> Column[Any]:
    return Column(name, Id, ForeignKey(f"{table}.id"), **{"nullable": False, **options})


def partial_index(name: str, *columns: str) -> Index:
    """A partial index of the rows in which the last column is not null.

    It is partial on PostgreSQL too. Only the migrations say so, because naming that dialect here
    would import it.
    """
    where = text(f"{columns[-1]} IS NOT NULL")
    return Index(name, *columns, sqlite_where=where)


# Boards, jobs and the evidence about them. `observations` and `memberships` are the evidence. A
# job's state columns are computed from them by `model.closing.replay`.

boards = Table(
    "boards",
    metadata,
    Column("id", Id, primary_key=True),
    required("source", Text),
    # What identifies the board within its source, such as the employer's account at the vendor.
    required("key", Text),
    required("host", Text),
    required("url", Text),
    required("name", Text),
    # The employer's name and site, as the operator or its own site gave them.
    Column("company", Text),
    Column("website", Text),
    # The operator's tags and logo for the board's employer.
    Column("tags", Json),
    Column("logo", Text),
    # What the source remembers from one read to the next.
    required("memo", Json),
    # What shows that the listing is unchanged since the last read, such as its ETag.
    Column("validator", Json),
    required("lane", Text),
    required("added_at", Double),
    Column("removed_at", Double),
    # Only the jobs that the user named are followed here, not the whole board.
    flag("tracked_only"),
    # When the listing is next due. Null if it is never read.
    Column("read_due_at", Double),
    # After this time the read goes before others that are due, so as to meet the target.
    Column("read_by", Double),
    # When the first probe, and the first detail, of any of its jobs is due.
    Column("probe_due_at", Double),
    Column("detail_due_at", Double),
    # The inputs to the read interval: see `model.schedule.Activity`. Null until the first read.
    Column("read_cost", Double),
    Column("changes", Double),
    Column("watched_for", Double),
    # The requests that a browser adds to each probe of the board's jobs, on average.
    Column("render_cost", Double),
    Column("claimed_by", Text),
    # The end of the worker's lease. Without `claimed_by`, the board is waiting for a pause in
    # another lane to end.
    Column("claimed_until", Double),
    # When the board was last tried, whatever the result.
    Column("read_at", Double),
    # When its first read was finished. A job that comes later has opened since.
    Column("first_read_at", Double),
    # When the newest recorded listing began. A check that began earlier is out of date.
    Column("listing_started_at", Double),
    # Why the last listing was not complete. Null if it was.
    Column("incomplete", Text),
    # The last read's result in words, and the number of consecutive failed reads.
    Column("detail", Text),
    count("failures"),
    count("listed_jobs"),
    # When the board lost all its jobs at once. Many such boards in a lane open an incident.
    Column("lost_since", Double),
    # The state that is shared by all the board's jobs whose `watch` is `board`.
    Column("last_outcome", Text),
    Column("verified_at", Double),
    count("blocked"),
    count("error"),
    count("unclear"),
    # The id of the newest observation that `store.checking.thinning` has processed.
    count("thinned_to"),
    # When evidence was last retracted here. Thinning that was planned before then is dropped.
    Column("retracted_at", Double),
    # The newest listing or probe that got a response, and the total of `unwatched_in` so far.
    Column("looked_at", Double),
    seconds("unwatched"),
    # Why its pages are read instead of its vendor's list, and when to try that list again.
    Column("fallback", Text),
    Column("adoption_due_at", Double),
    # On a host of several tenants' tracked pages, the last tenant whose list was tried.
    Column("adoption_cursor", Text),
    # The board that replaced this one when the operator corrected its address.
    Column("moved_to", BigInteger),
    # False if only a list or the checker asked for it, so that a list's sync may remove it.
    Column("by_hand", Boolean, nullable=False, server_default=text("true")),
    UniqueConstraint("source", "key"),
    Index(None, "lane", "read_due_at"),
    Index(None, "lane", "read_at", "lost_since"),
    Index(None, "read_due_at"),
    partial_index("ix_boards_lane_read_by", "lane", "read_by"),
    partial_index("ix_boards_probe_due_at", "probe_due_at"),
    partial_index("ix_boards_lane_probe_due_at", "lane", "probe_due_at"),
    partial_index("ix_boards_lane_detail_due_at", "lane", "detail_due_at"),
    partial_index("ix_boards_claimed_by", "claimed_by"),
    partial_index("ix_boards_moved_to", "moved_to"),
)

# The source and key that a board was added under, if it is now stored under different ones.
board_aliases = Table(
    "board_aliases",
    metadata,
    Column("source", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    link("board_id", "boards"),
)

# The boards that each of the operator's lists holds, with the URL and name that its row gave.
list_entries = Table(
    "list_entries",
    metadata,
    link("board_id", "boards", primary_key=True),
    Column("list", Text, primary_key=True),
    required("url", Text),
    Column("name", Text),
    Index(None, "list"),
    sqlite_with_rowid=False,
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("public_id", Text, nullable=False, unique=True),
    link("board_id", "boards"),
    required("external_id", Text),
    required("standing", Text),
    required("first_seen_at", Double),
    required("listed_at", Double),
    required("posted_at", BigInteger),
    # The posting time with the id in its low 30 bits. Lists and the search index sort by it.
    Column(
        "sort_id",
        BigInteger,
        Computed("posted_at * 1073741824 + (id & 1073741823)", persisted=True),
        unique=True,
    ),
    Column("closed_at_ms", BigInteger),
    # Whether the board's newest listing has the job. `memberships` holds the history.
    required("presence", Text),
    # See `Watch`. Keeping state on the board lets one write verify all the jobs in a listing.
    required("watch", Text),
    Column("probe_due_at", Double),
    # Set on a tracked job. A copy of what `tracked` holds, so that lists need no join.
    Column("caller_ids", Json),
    # The `page_id` of the address that it had when it moved to a vendor's source.
    Column("former_page", Text),
    # The job that is served in its place. A page that turned out to be no job names itself.
    Column("twin_id", BigInteger),
    # `model.closing.Link`. Null unless one of the site's own pages has linked to the job.
    Column("link", Text),
    # `model.boards.Probe.kept_verdict`, from the newest probe of the job's page.
    Column("kept_verdict", Text),
    # Null only until an upgrade has reached the job. The job shows its employer's slug and tags.
    Column("employer_id", BigInteger),
    Column("tags", Json),
    # The published logo, or empty text for none, while the job shows the operator's instead.
    Column("replaced_logo", Text),
    # The fields of `model.closing.JobState`, which explains them.
    count("gone"),
    count("blocked"),
    count("error"),
    count("unclear"),
    Column("last_outcome", Text),
    Column("verified_at", Double),
    Column("first_missed_at", Double),
    Column("doubted_since", Double),
    Column("probed_at", Double),
    Column("control_at", Double),
    flag("absent"),
    flag("unlisted"),
    Column("own_word", Text),
    Column("hold", Text),
    flag("released"),
    Column("closed_reason", Text),
    seconds("unwatched"),
    seconds("unwatched_at_miss"),
    seconds("unwatched_at_doubt"),
    # The fields of `model.jobs.Content`.
    required("digest", Text),
    required("handle", Text),
    required("title", Text),
    required("url", Text),
    required("apply_url", Text),
    required("company", Text),
    required("company_slug", Text),
    Column("company_logo", Text),
    Column("employer_website", Text),
    Column("location", Text),
    required("places", Json),
    Column("city", Text),
    Column("region", Text),
    Column("country", Text),
    Column("remote", Text),
    Column("employment_type", Text),
    Column("seniority", Text),
    Column("category", Text),
    Column("department", Text),
    Column("team", Text),
    Column("salary_min", Double),
    Column("salary_max", Double),
    Column("salary_currency", Text),
    Column("salary_period", Text),
    Column("salary_text", Text),
    Column("salary_min_annual_eur", Double),
    Column("salary_max_annual_eur", Double),
    Column("published_at", BigInteger),
    Column("updated_at", Double),
    Column("expires_at", Double),
    required("field_sources", Json),
    count("description_length"),
    Column("original_board", Text),
    Column("original_handle", Text),
    Column("requisition", Text),
    # Why the job is on none of our lists, whatever its standing: see `store.listing`.
    Column("not_listed", Text),
    Column("hidden_at", Double),
    # `model.copies.key_of`, and the copy that stands for this one.
    Column("copy_key", Text),
    Column("copy_of", BigInteger),
    # The operator's values, which the columns above hold too, and the employer's that they replace.
    Column("edits", Json),
    Column("unedited", Json),
    Column("kind", Text, nullable=False, server_default="job"),
    Column("fingerprint", Text),
    # The fields of `model.reposts.History`.
    Column("repost_of", Text),
    count("reposts"),
    Column("first_opened_at", Double),
    # Whether we missed its opening. Null for a job from an older version, until it is reindexed.
    Column("already_open", Boolean),
    UniqueConstraint("board_id", "external_id"),
    Index(None, "board_id", "watch"),
    Index(None, "url"),
    Index(None, "handle", "board_id"),
    Index(None, "standing", "sort_id"),
    partial_index("ix_jobs_closed_at_ms", "closed_at_ms"),
    partial_index("ix_jobs_copy_key", "copy_key"),
    partial_index("ix_jobs_standing_not_listed", "standing", "not_listed"),
    partial_index("ix_jobs_fingerprint", "fingerprint"),
    partial_index("ix_jobs_repost_of", "repost_of"),
    partial_index("ix_jobs_former_page", "former_page"),
    partial_index("ix_jobs_employer_id", "employer_id"),
    partial_index("ix_jobs_original_board", "original_board"),
    partial_index("ix_jobs_board_id_probe_due_at", "board_id", "probe_due_at"),
    partial_index("ix_jobs_board_id_expires_at", "board_id", "expires_at"),
)

employers = Table(
    "employers",
    metadata,
    Column("id", Id, primary_key=True),
    Column("public_id", Text, nullable=False, unique=True),
    required("slug", Text),
    required("name", Text),
    # A `model.employers.NamedBy`.
    required("named_by", Integer),
    # What its jobs show: the chosen tags and logo if there are any, or else those of its boards.
    Column("tags", Json),
    Column("logo", Text),
    Column("chosen_tags", Json),
    Column("chosen_logo", Text),
    Column("merged_into", BigInteger),
    # The number of its changes that its jobs may not show yet. Null if there are none.
    Column("pending", BigInteger),
    partial_index("ix_employers_merged_into", "merged_into"),
    partial_index("ix_employers_pending", "pending"),
)

# Every slug that an employer has or has had. Several may share one from before they had ids.
employer_slugs = Table(
    "employer_slugs",
    metadata,
    Column("slug", Text, primary_key=True),
    link("employer_id", "employers", primary_key=True),
    Index(None, "employer_id"),
)

# The employer for each `model.employers.Naming` that a board's jobs have had.
employer_names = Table(
    "employer_names",
    metadata,
    link("board_id", "boards", primary_key=True),
    Column("name", Text, primary_key=True),
    Column("named_by", Integer, primary_key=True, autoincrement=False),
    Column("website", Text, primary_key=True),
    # The board's account at a vendor where one account can have several boards.
    Column("account", Text),
    link("employer_id", "employers"),
    Index(None, "employer_id"),
    Index(None, "website"),
    partial_index("ix_employer_names_account", "account"),
)

# Kept apart from `jobs`, so that lists and state changes do not read long texts.
descriptions = Table(
    "descriptions",
    metadata,
    link("job_id", "jobs", primary_key=True),
    Column("description", Text),
    Column("description_html", Text),
)

# The `[listing]` table that a checker last started with. It has one row, or none.
listing_rules = Table(
    "listing_rules",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    required("filters", Text),
    # The filters as a `JobQuery` in JSON. Each checker makes it afresh when it starts.
    required("query", Text),
)

# The vendor boards that were found on each career site.
discoveries = Table(
    "discoveries",
    metadata,
    link("site_id", "boards", primary_key=True),
    link("board_id", "boards", primary_key=True),
    required("found_at", Double),
    flag("is_current"),
    # True if the operator did not add the board itself, so it is removed along with the site.
    flag("is_only_reason"),
    Index(None, "board_id"),
)

# The queue of jobs whose detail is still to be fetched.
details = Table(
    "details",
    metadata,
    link("job_id", "jobs", primary_key=True),
    link("board_id", "boards"),
    required("due_at", Double),
    count("failures"),
    # The listing's posting, as JSON.
    required("row", Text),
    Index(None, "board_id", "due_at"),
)

# The job URLs that a user asked us to follow.
tracked = Table(
    "tracked",
    metadata,
    Column("id", Id, primary_key=True),
    required("url", Text),
    # Empty if the caller gave none.
    required("caller_id", Text),
    link("job_id", "jobs"),
    # What the user's sheet says of the job.
    Column("company", Text),
    Column("posted_at", BigInteger),
    UniqueConstraint("url", "caller_id"),
    Index(None, "caller_id"),
    Index(None, "job_id"),
)

# The result of each listing and probe. `job_id` is null if it is about the whole board.
observations = Table(
    "observations",
    metadata,
    Column("id", Id, primary_key=True),
    link("board_id", "boards"),
    link("job_id", "jobs", nullable=True),
    required("kind", Text),
    required("at", Double),
    required("lane", Text),
    Column("outcome", Text),
    required("rule", Text),
    required("detail", Text),
    Column("url", Text),
    Column("status", Integer),
    # What the closing rules knew at the time, so that a replay needs nothing else.
    required("confirm_after", Double),
    flag("trusted_probe"),
    flag("complete"),
    flag("collapsed"),
    flag("in_incident"),
    flag("by_status"),
    flag("still_linked"),
    flag("total_loss"),
    flag("own_trouble"),
    seconds("unwatched"),
    Column("voided_at", Double),
    # Set if only the listing's absences were retracted. It still verifies the jobs that it had.
    Column("absences_voided_at", Double),
    # How many equivalent observations just before this one were deleted. It stands for them too.
    count("thinned"),
    Index(None, "board_id", "job_id", "id"),
    Index(None, "at"),
    sqlite_autoincrement=True,
)

# The observations at which a job entered or left its board's listing.
memberships = Table(
    "memberships",
    metadata,
    link("job_id", "jobs", primary_key=True),
    link("observation_id", "observations", primary_key=True),
    required("presence", Text),
    Index(None, "observation_id"),
    sqlite_with_rowid=False,
)

# Periods in which a lane closes no jobs, because many of its boards lost all of theirs.
# Those with an empty lane are about this machine's network: see `store.checking.own_trouble`.
incidents = Table(
    "incidents",
    metadata,
    Column("id", Id, primary_key=True),
    required("lane", Text),
    required("started_at", Double),
    count("boards_lost"),
    count("boards_read"),
    Column("ended_at", Double),
    Column("ended_by", Text),
    Column("looked_at", Double),
    seconds("unwatched"),
    Index(None, "lane", "id"),
)

# Whether each lane worked at its last look.
lane_health = Table(
    "lane_health",
    metadata,
    Column("lane", Text, primary_key=True),
    # The machine that it led to when it last worked. Lanes that share one are related.
    Column("endpoint", Text),
    Column("worked_at", Double),
    Column("failing_since", Double),
    Index(None, "failing_since", "worked_at"),
)

# The log of changes to jobs, which the change feed and webhooks read.
events = Table(
    "events",
    metadata,
    Column("number", Id, primary_key=True, autoincrement=False),
    link("job_id", "jobs"),
    required("change", Text),
    required("at", Double),
    Index(None, "job_id"),
    Index(None, "at"),
)

# Each time that a closed job came back. `events` lacks those of jobs that are not listed.
reopenings = Table(
    "reopenings",
    metadata,
    Column("closed_at_ms", BigInteger, primary_key=True),
    link("job_id", "jobs", primary_key=True),
    required("at", Double),
    Index(None, "at"),
)

# This has one row. It is locked last in a transaction, so events are numbered in commit order.
counter = Table(
    "counter",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    count("last_event"),
    # Each closing gets a later millisecond than this, so that `closed_at_ms` can be a cursor.
    count("last_closed_at_ms"),
)


# API keys and their usage.

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Id, primary_key=True),
    required("name", Text),
    # The first characters of the key, by which the operator can recognise it.
    required("prefix", Text),
    Column("hash", Text, nullable=False, unique=True),
    required("created_at", Double),
    Column("revoked_at", Double),
    Column("scope", Text, nullable=False, server_default="read"),
    # The fields of `model.api_limits.Limits`.
    Column("per_minute", BigInteger),
    Column("per_day", BigInteger),
    Column("per_month", BigInteger),
    flag("may_read_metrics"),
)

# What a key or an address has used of one limit, in that limit's newest window.
usage = Table(
    "usage",
    metadata,
    Column("who", Text, primary_key=True),
    # The kind of limit: a `model.api_limits.LimitWindow`.
    Column("meter", Text, primary_key=True),
    required("resets_at", BigInteger),
    count("used"),
    Index(None, "resets_at"),
    sqlite_with_rowid=False,
)


# Search. `store.search.indexing` derives these tables from `jobs`. The full-text tables are not
# here, because each database has its own kind: see `store.search.fts`.

# What each job is currently indexed under.
search_entries = Table(
    "search_entries",
    metadata,
    link("job_id", "jobs", primary_key=True),
    required("board_id", Id),
    required("sort_id", BigInteger),
    Column("closed_at_ms", BigInteger),
    # The job's tags and terms, compressed. FTS5 keeps no copy, and needs them to delete a row.
    required("document", LargeBinary),
    Index(None, "sort_id", "board_id"),
    partial_index("ix_search_entries_closed_at_ms", "closed_at_ms"),
)

# One row for each employer's slug that jobs show or have shown.
companies = Table(
    "companies",
    metadata,
    Column("slug", Text, primary_key=True),
    required("name", Text),
    # The name's search words, each between spaces.
    required("words", Text),
    Column("website", Text),
    Column("logo", Text),
    required("first_seen_at", Double),
    count("open_roles"),
    # How many of those are tracked jobs that have never been seen open.
    count("unverified_roles"),
    # From `model.employers.sort_key`.
    Column("sort_key", Text, nullable=False, server_default=""),
    Index(None, "sort_key", "slug"),
    sqlite_with_rowid=False,
)

# Each logo that we have tried to fetch.
logos = Table(
    "logos",
    metadata,
    Column("url", Text, primary_key=True),
    required("tried_at", Double),
    # Unset once we have the logo.
    Column("due_at", Double),
    count("failures"),
    Column("problem", Text),
    # The fields of a `model.logos.Logo`.
    Column("digest", Text),
    Column("width", Integer),
    Column("height", Integer),
    Column("tone", Text),
    Column("png", LargeBinary),
    Index(None, "digest"),
)

# The number of live jobs with each value of a facet, for one company or (empty slug) for all.
tallies = Table(
    "tallies",
    metadata,
    Column("company_slug", Text, primary_key=True),
    Column("facet", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    count("jobs"),
    sqlite_with_rowid=False,
)

# The countries that a job was in just before or just after an event.
event_countries = Table(
    "event_countries",
    metadata,
    Column("country", Text, primary_key=True),
    Column("number", Id, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
)

# These are literal SQL, since SQLite uses a partial index only if the query repeats its condition.
HAS_OWN_STATE = text("watch = 'own'")
WITHDRAWAL = text("change = 'withdrawn'")

Index("ix_boards_verified_at", boards.c.verified_at)
Index(
    "ix_jobs_verified_alone",
    jobs.c.verified_at,
    jobs.c.board_id,
    jobs.c.standing,
    sqlite_where=HAS_OWN_STATE,
)
Index("ix_events_withdrawn", events.c.number, sqlite_where=WITHDRAWAL)


# What the gate shares between processes.

# The fields of `model.budget.Budget` and its `Penalty`. A key starts with `lane:`, `endpoint:` or
# `host:`.
budgets = Table(
    "budgets",
    metadata,
    Column("key", Text, primary_key=True),
    required("slot_at", Double),
    required("next_at", Double),
    required("asked_gap", Double),
    required("asked_until", Double),
    count("requests"),
    count("strikes"),
    required("paused_until", Double),
    required("cause", Text),
    flag("on_trial"),
    required("trial_taken_until", Double),
    required("slowdown", Double),
    count("refusals"),
    required("refused_boards", Text),
)

# The lane of each host, with the DNS names and addresses that decided it.
hosts = Table(
    "hosts",
    metadata,
    Column("host", Text, primary_key=True),
    required("lane", Text),
    required("why", Text),
    # The hostname, followed by the names that its CNAME records lead to.
    required("chain", Json),
    required("addresses", Json),
    Column("endpoint", Text),
    required("placed_at", Double),
    Index(None, "lane"),
)

# The cached robots.txt rules of each origin.
robots = Table(
    "robots",
    metadata,
    Column("origin", Text, primary_key=True),
    required("rules", Text),
    required("fetched_at", Double),
)

# What each site answered for a job's address that we made up. Null if it was of no use.
made_up_answers = Table(
    "made_up_answers",
    metadata,
    Column("host", Text, primary_key=True),
    required("asked_at", Double),
    Column("answer", Json),
)


# Monitoring, reviews and periodic work.


def _traffic_columns() -> list[Column[Any]]:
    """The fields of `model.traffic.Traffic`."""
    names = ("answered", "throttled", "refused", "failed", "robots")
    return [*map(count, names), required("seconds", Double)]


# The requests of one period, for one source's boards in one lane.
traffic = Table(
    "traffic",
    metadata,
    Column("lane", Text, primary_key=True),
    Column("at", Double, primary_key=True),
    Column("source", Text, primary_key=True),
    *_traffic_columns(),
    Index(None, "at"),
    sqlite_with_rowid=False,
)

# Never pruned, so that the counters of `/metrics` never go down. One row for each lane label.
traffic_totals = Table(
    "traffic_totals",
    metadata,
    Column("label", Text, primary_key=True),
    *_traffic_columns(),
)

# When each checking process last said that it is running.
checkers = Table(
    "checkers",
    metadata,
    Column("name", Text, primary_key=True),
    required("seen_at", Double),
    Column("stopped_at", Double),
)

# The processes that are serving, and where a browser reaches each.
servers = Table(
    "servers",
    metadata,
    Column("name", Text, primary_key=True),
    required("machine", Text),
    required("address", Text),
    required("seen_at", Double),
)

# Work that an operator started from the browser. The fields are those of `store.tasks.Task`.
tasks = Table(
    "tasks",
    metadata,
    Column("id", Text, primary_key=True),
    required("title", Text),
    required("back", Text),
    required("started_at", Double),
    required("seen_at", Double),
    count("done"),
    Column("total", BigInteger),
    Column("ended_at", Double),
    Column("error", Text),
    Column("result", LargeBinary),
)

# Unused sign-in links and signed-in browsers for `/ops`. Only hashes are stored.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("hash", Text, primary_key=True),
    required("kind", Text),
    link("key_id", "api_keys", nullable=True),
    required("expires_at", Double),
)

reviews = Table(
    "reviews",
    metadata,
    Column("id", Id, primary_key=True),
    required("at", Double),
    required("findings", Json),
    # When to post the review. Null once it has been delivered or given up.
    Column("post_due_at", Double),
    count("post_attempts"),
)

# Each time that stored times lay in the future, and `store.clock_repair` moved them.
clock_repairs = Table(
    "clock_repairs",
    metadata,
    Column("id", Id, primary_key=True),
    required("at", Double),
    required("ahead", Double),
    # Evidence keeps its times, so the observations up to this one call for no further repair.
    required("last_observation", BigInteger),
)

# Who changed what, by a command, an API key or the operator's pages.
audit_log = Table(
    "audit_log",
    metadata,
    Column("id", Id, primary_key=True),
    required("at", Double),
    required("actor", Text),
    required("action", Text),
    required("subject", Text),
    required("detail", Text),
    Column("board_id", BigInteger),
    Index(None, "board_id"),
)

# When each piece of periodic work is next due.
chores = Table(
    "chores",
    metadata,
    Column("name", Text, primary_key=True),
    required("due_at", Double),
)

# This has one row: the versions that the jobs are enriched and indexed by, or are being brought to.
reindexing = Table(
    "reindexing",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    required("enrichment_version", BigInteger),
    required("index_version", BigInteger),
    # The fields of `store.reindexing.Progress`.
    required("next_job", BigInteger),
    required("jobs_done", BigInteger),
    required("jobs_in_all", BigInteger),
    required("enriches", Boolean),
    flag("only_lists"),
    Column("claimed_by", Text),
    required("claimed_until", Double),
)


# Webhook endpoints. Each one's outbox is `events` beyond its cursor, plus its retries.

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", Id, primary_key=True),
    Column("url", Text, nullable=False, unique=True),
    # Stored in plain text, unlike an API key, because signing needs it.
    required("secret", Text),
    # The kinds of change that the endpoint subscribes to.
    required("changes", Json),
    # The API's filters as a query string. Null if it hears of every job.
    Column("filters", Text),
    required("created_at", Double),
    Column("disabled_at", Double),
    # The cursor. Every subscribed event up to this one is delivered or in `webhook_retries`.
    required("last_event", BigInteger),
    count("delivered"),
    # Consecutive failures. Repeated failures of one message count once.
    count("failures"),
    count("last_failed_event"),
    Column("last_error", Text),
    required("paused_until", Double),
    Column("claimed_by", Text),
    required("claimed_until", Double),
    sqlite_autoincrement=True,
)

# What an endpoint with filters was last told of each job, so that it hears when one leaves them.
webhook_jobs = Table(
    "webhook_jobs",
    metadata,
    link("webhook_id", "webhooks", primary_key=True),
    link("job_id", "jobs", primary_key=True),
    required("event", BigInteger),
    required("change", Text),
    sqlite_with_rowid=False,
)

# Messages whose delivery failed.
webhook_retries = Table(
    "webhook_retries",
    metadata,
    link("webhook_id", "webhooks", primary_key=True),
    Column("event", BigInteger, primary_key=True, autoincrement=False),
    count("attempts"),
    # Unset once the message is given up.
    Column("due_at", Double),
    Index(None, "webhook_id", "due_at"),
)


IS_LISTED = unindexed_text(jobs.c.not_listed).is_(None)

BOARD_STATE_FIELDS = ("last_outcome", "verified_at", "blocked", "error", "unclear")


def state_column(name: str) -> ColumnElement[Any]:
    """Selects a field of a job's state from the job or its board. The query must join `boards`."""
    if name not in BOARD_STATE_FIELDS:
        return jobs.c[name]
    return case((jobs.c.watch == Watch.BOARD.value, boards.c[name]), else_=jobs.c[name]).label(name)


IS_CURATED = jobs.c.hidden_at.is_not(None) | jobs.c.edits.is_not(None)


def stated_column(name: str) -> ColumnElement[Any]:
    """A text of the job as its employer gave it. Checks must not go by the operator's edits."""
    if name not in ("title", "city", "apply_url"):
        return jobs.c[name]
    return func.coalesce(json_text(jobs.c.unedited, name), jobs.c[name]).label(name)


def has_standing(standing: Standing) -> ColumnElement[bool]:
    """Tests a job's standing, avoiding the index by which SQLite would scan every such job."""
    return unindexed_text(jobs.c.standing) == standing.value
