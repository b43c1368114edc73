"""Which jobs are asked for. `service.filters` builds one from a caller's parameters."""

from dataclasses import dataclass
from enum import StrEnum

NOT_STATED = "not_stated"
UNCATEGORISED = "uncategorised"


class Status(StrEnum):
    LIVE = "live"
    CLOSED = "closed"
    ANY = "any"


class Order(StrEnum):
    """Named after the unique column that a list runs down, which is also its cursor."""

    POSTED = "sort_id"
    CLOSED = "closed_at_ms"


class Facet(StrEnum):
    STANDING = "standing"
    BOARD = "board"
    COUNTRY = "country"
    STATE = "state"
    CITY = "city"
    REMOTE = "remote"
    EMPLOYMENT_TYPE = "employment_type"
    SENIORITY = "seniority"
    CATEGORY = "category"
    COMPANY = "company"
    DOMAIN = "domain"
    PROVIDER = "provider"
    CLOSED_REASON = "closed_reason"
    PUBLISHED = "published"
    """Its values are the fields that the employer stated."""


@dataclass(frozen=True, slots=True)
class Choice:
    """Jobs that have any of these values or, with `exclude`, none of them."""

    facet: Facet
    values: tuple[str, ...]
    exclude: bool = False


@dataclass(frozen=True, slots=True)
class JobQuery:
    """Every part must hold. Bounds are inclusive, except `closed_before`."""

    status: Status = Status.LIVE
    order: Order = Order.POSTED
    with_description: bool = False
    q: str | None = None
    title: str | None = None
    title_exclude: str | None = None
    description_contains: str | None = None
    choices: tuple[Choice, ...] = ()
    min_salary: float | None = None
    max_salary: float | None = None
    posted_after: float | None = None
    listed_after: float | None = None
    verified_after: float | None = None
    closed_after: float | None = None
    closed_before: float | None = None
