"""Filters that are kept and applied to each job as it changes: listing rules, and a webhook's."""

from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import parse_qsl, urlencode

from stillopen.model.query import JobQuery
from stillopen.service.filters import CLOSED_FILTERS, parse_filters
from stillopen.service.parameters import BadParameterError

_ONLY_FOR_A_REQUEST = {
    **dict.fromkeys(
        ("status", *(each.name for each in CLOSED_FILTERS)),
        "these filters choose among jobs whether they are open or closed",
    ),
    **dict.fromkeys(
        ("verified_after", "listed_after"),
        "it depends on when we looked, so a job would come and go without having changed",
    ),
    **dict.fromkeys(("include_description", "sort"), "it does not choose jobs"),
}


def as_text(filters: Mapping[str, str]) -> str:
    """Checks the filters, and writes them as a query string. It is empty if there are none."""
    for name in filters.keys() & _ONLY_FOR_A_REQUEST.keys():
        raise BadParameterError(name, f"it cannot be used here: {_ONLY_FOR_A_REQUEST[name]}")
    parse_filters(filters)
    return urlencode(sorted(filters.items()), safe=",")


def from_text(text: str) -> dict[str, str]:
    return dict(parse_qsl(text))


@lru_cache(64)
def query_from_text(text: str) -> JobQuery:
    return parse_filters(from_text(text))


def in_words(text: str) -> str:
    return "; ".join(f"{name} = {value}" for name, value in from_text(text).items())
