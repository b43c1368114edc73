"""Which jobs are asked for. `service.filters` builds one from a caller's parameters."""

from collections.abc import Collection, Iterable, Iterator, Mapping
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


# Rewrites choices into ones that match the same jobs and cost the index less.
#
# An exclusion is paid for with every job that it drops, so one that drops most jobs is better
# asked the other way round.

_SEVERAL_TO_A_JOB = {Facet.COUNTRY, Facet.STATE, Facet.CITY, Facet.PUBLISHED}


def simplified(
    choices: Iterable[Choice], known: Mapping[Facet, Collection[str]]
) -> tuple[Choice, ...]:
    """`known` holds, for some facets, every value that a job can have."""
    by_facet: dict[Facet, list[Choice]] = {}
    for choice in choices:
        by_facet.setdefault(choice.facet, []).append(choice)
    return tuple(
        choice
        for facet, group in by_facet.items()
        for choice in _of_one_facet(facet, group, known.get(facet))
    )


def _of_one_facet(
    facet: Facet, group: list[Choice], known: Collection[str] | None
) -> Iterator[Choice]:
    dropped = {value for each in group if each.exclude for value in each.values}
    kept = [set(each.values) for each in group if not each.exclude]
    everything = set(known or ())
    if facet in _SEVERAL_TO_A_JOB:
        if not kept and known is not None and len(dropped) > len(everything) / 2:
            kept = [everything | {NOT_STATED}]
        yield from (_choice(facet, values - dropped) for values in kept)
        if dropped:
            yield _choice(facet, dropped, exclude=True)
    elif known is not None:
        left = everything.intersection(*kept) - dropped
        if len(left) <= len(everything) * 0.75:
            yield _choice(facet, left)
        elif left != everything:
            yield _choice(facet, everything - left, exclude=True)
    elif kept:
        yield _choice(facet, set.intersection(*kept) - dropped)
    else:
        yield _choice(facet, dropped, exclude=True)


def _choice(facet: Facet, values: set[str], *, exclude: bool = False) -> Choice:
    return Choice(facet, tuple(sorted(values)), exclude)
