"""Example answers. The employer is invented, so trying an example reaches no real site."""

from typing import Any

Json = dict[str, Any]

_FOUND_AT, _VERIFIED_AT = "2026-11-16T09:12:40Z", "2026-12-01T06:30:05Z"
CLOSED_AT, NOW = "2026-12-01T09:05:51Z", "2026-12-01T09:30:00Z"
JOB_ID = "fe59e513-6a71-5ce7-8646-ff538cc0f44d"
JOB_SLUG = "senior-data-engineer-fe59e513"
BOARD_URL = "https://alder.example/careers"
JOB_URL = f"{BOARD_URL}/senior-data-engineer-1045"
OTHER_JOB_URL = f"{BOARD_URL}/product-designer-1046"
ADVERT = "You will build the pipelines behind our wind forecasts."
_NO_FAILURES = {"gone": 0, "blocked": 0, "error": 0, "unclear": 0}


def page_of(row: Json, next_cursor: str | None = None) -> Json:
    return {"data": [row], "next_cursor": next_cursor, "has_more": next_cursor is not None}


def feed_of(row: Json, next_since: str) -> Json:
    return {"data": [row], "next_since": next_since, "count": 1}


def _from(row: Json, *names: str) -> Json:
    return {name: row[name] for name in names}


JOB: Json = {
    "id": JOB_ID,
    "slug": JOB_SLUG,
    "external_id": "1045",
    "caller_ids": [],
    "title": "Senior Data Engineer",
    "company": "Alder Works",
    "company_slug": "alder-works",
    "company_logo": "https://alder.example/logo.svg",
    "employer_website": "alder.example",
    "location": "Berlin, Germany",
    "locations": [
        {"text": "Berlin, Germany", "city": "Berlin", "region": "Berlin", "country": "DE"}
    ],
    "city": "Berlin",
    "region": "Berlin",
    "country": "DE",
    "remote": "hybrid",
    "remote_inferred": False,
    "employment_type": "Full-time",
    "seniority": "Senior",
    "category": "Data & Analytics",
    "department": "Forecasting",
    "team": None,
    "posted_at": "2026-11-16T08:00:00Z",
    "updated_at": None,
    "first_seen_at": _FOUND_AT,
    "last_verified_at": _VERIFIED_AT,
    "verification": {
        "state": "fresh",
        "last_outcome": "open",
        "counters": _NO_FAILURES,
        "first_missed_at": None,
        "hold": None,
    },
    "expires_at": None,
    "status": "live",
    "closed_at": None,
    "closed_reason": None,
    "url": JOB_URL,
    "apply_url": f"{JOB_URL}/apply",
    "salary_min": 75000,
    "salary_max": 90000,
    "salary_currency": "EUR",
    "salary_period": "year",
    "salary_display": "EUR 75,000 to 90,000 per year",
    "salary_min_annual_eur": 75000,
    "salary_max_annual_eur": 90000,
    "source": "site",
    "source_type": "career_site",
    "has_description": True,
    "description_length": len(ADVERT),
    "field_sources": {"remote": "published", "salary": "published", "seniority": "inferred"},
    "attribution": None,
    "canonical_url": None,
    "kind": "job",
    "repost_of": None,
    "reposts": 0,
    "open_since": "2026-11-16T08:00:00Z",
    "company_id": "bdbae7c6-e72c-59ab-8f5d-9c038d10925f",
    "tags": ["Climate"],
}
CLOSED_JOB: Json = JOB | {
    "status": "closed",
    "closed_at": CLOSED_AT,
    "closed_reason": "expired_upstream",
    "verification": {
        "state": "closed",
        "last_outcome": "gone",
        "counters": _NO_FAILURES | {"gone": 2},
        "first_missed_at": "2026-12-01T08:35:44Z",
        "hold": None,
    },
}
JOB_PAGE = page_of(JOB, "UDE5MzEzMTk5MDQ2NDQ4OTA4MDE")
JOB_DETAIL: Json = {"data": JOB, "description": ADVERT, "description_html": f"<p>{ADVERT}</p>"}
STORY: Json = _from(JOB, "id", "title", "company", "url", "status") | {
    "summary": f"Live. Last seen open at {_VERIFIED_AT}.",
    "counters": _NO_FAILURES,
    "evidence": [
        {
            "at": _FOUND_AT,
            "last_at": _VERIFIED_AT,
            "times": 24,
            "kind": "listed",
            "outcome": "open",
            "rule": "listing",
            "says": "On the board's list.",
            "url": BOARD_URL,
            "status": 200,
            "effect": None,
            "void": False,
        }
    ],
    "overdue": None,
    "not_listed": None,
    "edits": [],
}

COMPANY: Json = {
    "slug": "alder-works",
    "name": "Alder Works",
    "website": "alder.example",
    "logo": JOB["company_logo"],
    "country": "DE",
    "countries": {"DE": 11, "NL": 4},
    "industry": None,
    "org_type": None,
    "sectors": ["Engineering", "Data & Analytics"],
    "open_roles": 15,
    "own_site_roles": 15,
    "source_types": ["career_site"],
    "first_seen": "2026-10-05",
    "id": JOB["company_id"],
    "tags": ["Climate"],
    "unverified_roles": 0,
}
EMPLOYER: Json = _from(COMPANY, "id", "slug", "name", "tags", "logo", "open_roles") | {
    "boards": [BOARD_URL],
    "former_slugs": ["alder-labs"],
}

STATS: Json = {
    "weeks": [
        {"week": "2026-11-23", "opened": 41, "closed": 36},
        {"week": "2026-11-30", "opened": 12, "closed": 9},
    ],
    "opened": 53,
    "closed": 45,
    "already_open": 0,
    "time_to_close": {"jobs": 31, "median_days": 24.5, "p25_days": 14.0, "p75_days": 38.2},
    "as_of": NOW,
}
COVERAGE: Json = {
    "live_jobs": 1204,
    "closed_jobs": 310,
    "companies": 86,
    "boards": 91,
    "countries": 14,
    "target_hours": 18.0,
    "verified_within_target": 1198,
    "last_verified_at": NOW,
    "as_of": NOW,
}
LIMITS: Json = {"max_page_size": 200, "per_minute": 60, "per_day": 5000, "records_per_month": None}
ME: Json = {
    "name": "my board",
    "plan": "growth",
    "status": "active",
    "scope": "read",
    "limits": LIMITS,
    "usage_today": 12,
    "records_this_month": 275,
    "created": _FOUND_AT,
    "renews_or_expires": None,
}

BOARD: Json = {
    "id": 17,
    "url": BOARD_URL,
    "name": "Alder Works",
    "website": "alder.example",
    "source": "site",
    "lane": "alder.example",
    "tracked_only": False,
    "lists": [],
    "found_boards": [],
    "live_jobs": 15,
    "added_at": "2026-10-05T14:02:11Z",
    "last_checked_at": _VERIFIED_AT,
    "last_verified_at": _VERIFIED_AT,
    "health": "working",
    "problem": None,
    "diagnosis": "It is working.",
    "advice": None,
    "since": None,
    "next_try_at": "2026-12-01T11:00:00Z",
}
TRACKED: Json = {
    "id": "row-4",
    "url": JOB_URL,
    "job_id": JOB_ID,
    "board_id": 17,
    **_from(JOB, "title", "company", "status", "closed_at", "last_verified_at", "verification"),
    "problem": None,
    "advice": None,
}
CHECKED: Json = {
    "data": [
        {
            "url": JOB_URL,
            "id": "row-4",
            "title": JOB["title"],
            "checked": True,
            "verdict": "gone",
            "outcome": "gone",
            "reason": "the address answers HTTP 404",
            "rule": "http_404",
            "status": 404,
        },
        {
            "url": OTHER_JOB_URL,
            "id": "row-5",
            "title": None,
            "checked": False,
            "verdict": "unknown",
            "outcome": "error",
            "reason": "not checked: the deadline passed",
            "rule": "not_checked",
            "status": None,
        },
    ],
    "not_checked": 1,
}

_HIDDEN: Json = {"reason": "hidden", "detail": f"The operator hid it at {NOW}.", "copy_of": None}
LISTED: Json = _from(JOB, "id", "title", "company") | {
    "changed": True,
    "not_listed": None,
    "edits": [],
}
HIDDEN: Json = LISTED | {"not_listed": _HIDDEN}
EDITED: Json = LISTED | {"edits": [{"field": "remote", "value": "remote", "original": "hybrid"}]}
UNLISTED: Json = {
    "data": [_from(JOB, "id", "title", "company", "location", "url") | {"not_listed": _HIDDEN}],
    "has_more": False,
    "counts": {"hidden": 1, "rules": 0, "copy": 0},
    "rules": {},
}

ERRORS: dict[str, tuple[str, Json]] = {
    "400": (
        "The request cannot be read, or is incomplete.",
        {"error": "bad_request", "message": "There was an error parsing the body"},
    ),
    "401": (
        "The key is missing, unknown or revoked.",
        {"error": "invalid_key", "message": "unknown or revoked key"},
    ),
    "402": (
        "The key's monthly allowance of jobs is used up.",
        {
            "error": "record_quota_exhausted",
            "message": "the limit of 1,000 jobs a month is reached; "
            "it resets at 2027-01-01T00:00:00Z",
        },
    ),
    "403": (
        "This needs an admin key.",
        {
            "error": "insufficient_scope",
            "message": "this needs an admin key: `stillopen keys create NAME --scope admin`",
        },
    ),
    "404": (
        "Nothing has that id or slug.",
        {"error": "not_found", "message": "no job has that id or slug"},
    ),
    "409": (
        "That cannot be done in its present state. The message says why.",
        {"error": "not_followed", "message": "nothing checks this job any more"},
    ),
    "410": (
        "The job has closed, or is no longer listed.",
        {
            "error": "gone",
            "message": "this job has closed; include_closed=true still shows it",
            **_from(CLOSED_JOB, "closed_at", "closed_reason"),
        },
    ),
    "413": (
        "The body is over 1 MB.",
        {"error": "too_large", "message": "a request may be at most 1 MB"},
    ),
    "422": (
        "A parameter or a field is invalid or unknown. The message names it.",
        {"error": "unknown_parameter", "message": "'colour': there is no such parameter"},
    ),
    "429": (
        "There were too many requests. `Retry-After` gives the seconds to wait.",
        {
            "error": "rate_limited",
            "message": "the limit of 60 requests a minute is reached; "
            "it resets at 2026-12-01T09:31:00Z",
        },
    ),
    "501": (
        "The server lacks an optional package that this needs.",
        {
            "error": "not_installed",
            "message": "Parquet needs an extra: pip install 'stillopen[parquet]'",
        },
    ),
    "503": (
        "The server cannot answer just now. Try again later.",
        {"error": "unavailable", "message": "the database is not answering"},
    ),
}
"""What each status means, and an example of its body."""

_NO_SINCE = {"message": "since is required: a time, or an earlier next_since"}
ERRORS_UNDER: dict[str, dict[str, Json]] = {
    "/v1/changes": {"400": _NO_SINCE},
    "/v1/jobs/expired": {"400": _NO_SINCE},
    "/v1/jobs/withdrawn": {"400": _NO_SINCE},
    "/v1/boards": {"404": {"message": "no followed board has that id"}},
    "/v1/tracked": {"404": {"message": "no tracked job has that id"}},
    "/v1/companies": {
        "404": {"message": "no company has that slug"},
        "409": {"error": "conflict", "message": "alder has had no job yet, so it has no employer"},
    },
}
"""How the examples differ for the routes under a path."""
