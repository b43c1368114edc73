"""Boards, jobs, and the evidence about them.

`observations` and `memberships` are the evidence, and are appended to, marked void or thinned.
A job's state columns are what `model.closing.replay` makes of them.
"""

from sqlalchemy import (
    BigInteger,
    Column,
    Computed,
    Double,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
)

from stillopen.store.tables.base import Id, Json, count, flag, link, metadata, required, where_set

boards = Table(
    "boards",
    metadata,
    Column("id", Id, primary_key=True),
    required("source", Text),
    required("key", Text),
    required("host", Text),
    required("url", Text),
    required("name", Text),
    # The employer's name and site, as the operator or its own site gave them.
    Column("company", Text),
    Column("website", Text),
    required("memo", Json),
    Column("validator", Json),
    required("lane", Text),
    required("added_at", Double),
    Column("removed_at", Double),
    # Only the jobs that the user named are followed here, not the whole board.
    flag("tracked_only"),
    Column("read_due_at", Double),
    # From then on the read goes before others that are due, or the board would miss its target.
    Column("read_by", Double),
    Column("probe_due_at", Double),
    Column("detail_due_at", Double),
    # `model.schedule.Activity`. Unset until the board is first read.
    Column("read_cost", Double),
    Column("changes", Double),
    Column("watched_for", Double),
    Column("claimed_by", Text),
    # Without `claimed_by`, the board waits for a pause in another lane to end.
    Column("claimed_until", Double),
    Column("read_at", Double),
    Column("listing_started_at", Double),
    Column("incomplete", Text),
    Column("detail", Text),
    count("failures"),
    count("listed_jobs"),
    Column("lost_since", Double),
    # The state of every job that the board watches: see `jobs.watch`.
    Column("last_outcome", Text),
    Column("verified_at", Double),
    count("blocked"),
    count("error"),
    count("unclear"),
    # The newest observation that `store.thinning` has been through.
    count("thinned_to"),
    Column("retracted_at", Double),
    UniqueConstraint("source", "key"),
    Index(None, "lane", "read_due_at"),
    Index(None, "lane", "read_at", "lost_since"),
    Index(None, "read_due_at"),
    where_set("ix_boards_lane_read_by", "lane", "read_by"),
    where_set("ix_boards_probe_due_at", "probe_due_at"),
    where_set("ix_boards_lane_probe_due_at", "lane", "probe_due_at"),
    where_set("ix_boards_lane_detail_due_at", "lane", "detail_due_at"),
    where_set("ix_boards_claimed_by", "claimed_by"),
)

# What a board was added as, where the checker then found it to be something else.
board_aliases = Table(
    "board_aliases",
    metadata,
    Column("source", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    link("board_id", "boards"),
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
    # Unique, and in order of `posted_at`: the key of every list and the row id for search.
    Column(
        "sort_id",
        BigInteger,
        Computed("posted_at * 1073741824 + (id & 1073741823)", persisted=True),
        unique=True,
    ),
    Column("closed_at_ms", BigInteger),
    # In the board's newest listing; `memberships` holds the changes.
    required("presence", Text),
    # Where the job's state is kept: on its board (so that a listing verifies any number of jobs
    # in one write), in its own columns below, or nowhere that a repeated listing could change.
    required("watch", Text),
    Column("probe_due_at", Double),
    # Set on a tracked job. A copy of what `tracked` holds, so that lists need no join.
    Column("caller_ids", Json),
    # Set on a career site's job that is served from the employer's board instead.
    Column("twin_id", BigInteger),
    # `model.closing.JobState`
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
    # `model.content.Content`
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
    UniqueConstraint("board_id", "external_id"),
    Index(None, "board_id", "watch"),
    Index(None, "url"),
    Index(None, "standing", "sort_id"),
    where_set("ix_jobs_closed_at_ms", "closed_at_ms"),
    where_set("ix_jobs_board_id_probe_due_at", "board_id", "probe_due_at"),
    where_set("ix_jobs_board_id_expires_at", "board_id", "expires_at"),
)

# Apart from `jobs`, so that lists and state changes do not page through long texts.
descriptions = Table(
    "descriptions",
    metadata,
    link("job_id", "jobs", primary_key=True),
    Column("description", Text),
    Column("description_html", Text),
)

discoveries = Table(
    "discoveries",
    metadata,
    link("site_id", "boards", primary_key=True),
    link("board_id", "boards", primary_key=True),
    required("found_at", Double),
    flag("is_current"),
    # The operator did not ask for the board itself, so it goes when the site does.
    flag("is_only_reason"),
    Index(None, "board_id"),
)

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

tracked = Table(
    "tracked",
    metadata,
    Column("id", Id, primary_key=True),
    required("url", Text),
    # Empty if the caller gave none.
    required("caller_id", Text),
    link("job_id", "jobs"),
    UniqueConstraint("url", "caller_id"),
    Index(None, "caller_id"),
    Index(None, "job_id"),
)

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
    Column("voided_at", Double),
    # Only a listing's `gone` answers were retracted: it still verifies the jobs that it held.
    Column("absences_voided_at", Double),
    # How many like answers just before this one were deleted. It counts for them too.
    count("thinned"),
    Index(None, "board_id", "job_id", "id"),
    Index(None, "at"),
    sqlite_autoincrement=True,
)

memberships = Table(
    "memberships",
    metadata,
    link("job_id", "jobs", primary_key=True),
    link("observation_id", "observations", primary_key=True),
    required("presence", Text),
    Index(None, "observation_id"),
    sqlite_with_rowid=False,
)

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
    Index(None, "lane", "id"),
)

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

# One row. Locked last in a transaction, so that event numbers appear in the order of commits.
counter = Table(
    "counter",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    count("last_event"),
    count("last_closed_at_ms"),
)
