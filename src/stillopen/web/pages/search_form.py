"""The forms above the lists: what was typed, the query that it means, and links that change it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from stillopen.enrich.places import country_name
from stillopen.model.closing import ClosedReason
from stillopen.model.jobs import EmploymentType
from stillopen.model.query import JobQuery
from stillopen.model.times import DAY
from stillopen.service import filters
from stillopen.service.filters import filters_for_place, parse_filters
from stillopen.service.parameters import WORDS, BadParameterError, Parameter, one_of, read
from stillopen.web.pages.job import CLOSED_LABELS, KINDS, WORK_MODELS

LABELS = {
    "q": "Words",
    "place": "Place",
    "country": "Country",
    "remote": "Way of working",
    "category": "Category",
    "seniority": "Level",
    "employment_type": "Type of job",
    "min_salary": "Pay from",
    "has_salary": "Pay",
    "posted": "Posted",
    "kind": "Kind of posting",
    "max_reposts": "Reposts",
    "company": "Company",
    "closed_reason": "Reason",
    "cursor": "Page",
}
SEARCH_FIELDS = tuple(name for name in LABELS if name not in ("closed_reason", "cursor"))
CLOSED_FIELDS = ("q", "closed_reason", "company")

_POSTED = {"1": "Past 24 hours", "3": "Past 3 days", "7": "Past week", "30": "Past 30 days"}
_OPTIONS: dict[str, Mapping[str, str]] = {
    "remote": WORK_MODELS,
    "category": {name: name for name in filters.CATEGORIES},
    "seniority": {name: name for name in filters.SENIORITIES},
    "employment_type": {name: name for name in EmploymentType},
    "has_salary": {"true": "Pay is stated"},
    "posted": _POSTED,
    "kind": KINDS,
    "max_reposts": {"0": "Not a repost"},
    "closed_reason": {reason: CLOSED_LABELS[reason] for reason in ClosedReason},
}
_FORM_ONLY = (Parameter("place", WORDS, ""), Parameter("posted", one_of(_POSTED), ""))
"""The other fields are the API's filters of the same name."""
_FREE_TEXT = ("q", "place", "min_salary")
_THOUSANDS = re.compile(r"(?<=\d)[,.'\s](?=\d{3}(?!\d))")


@dataclass(frozen=True, slots=True)
class Chip:
    """An active filter, shown with a link that removes it."""

    label: str
    without: str
    """The address of the same list without this choice."""


@dataclass(frozen=True, slots=True)
class Form:
    path: str
    typed: Mapping[str, str]
    """The fields that are filled in, valid or not. Lists are comma-joined."""

    @classmethod
    def of(cls, path: str, fields: Iterable[str], given: Mapping[str, str]) -> "Form":
        """Unknown parameters are ignored, since shared links often gain tracking parameters."""
        filled = {name: given.get(name, "").strip(", \t\r\n") for name in fields}
        return cls(path, {name: text for name, text in filled.items() if text})

    def query(self, now: float, **fixed: str) -> JobQuery:
        """Raises `BadParameterError`."""
        filters = {**self.typed, **fixed}
        own = read(_FORM_ONLY, {each.name: filters.pop(each.name, "") for each in _FORM_ONLY})
        if "min_salary" in filters:
            filters["min_salary"] = _plain_amount(filters["min_salary"])
        query = parse_filters(filters)
        if "posted" in own:
            query = replace(query, posted_after=now - int(own["posted"]) * DAY)
        try:
            place_query = parse_filters(filters_for_place(own.get("place", "")))
        except BadParameterError:
            raise BadParameterError("place", "give one city, state or country") from None
        words = " ".join(filter(None, (query.q, place_query.q))) or None
        return replace(query, q=words, choices=(*query.choices, *place_query.choices))

    def text(self, name: str) -> str:
        return self.typed.get(name, "")

    def chosen(self, name: str) -> list[str]:
        if name in _FREE_TEXT:
            return [self.typed[name]] if name in self.typed else []
        return list(dict.fromkeys(filter(None, map(str.strip, self.text(name).split(",")))))

    def options(self, name: str, countries: Iterable[str] = ()) -> dict[str, str]:
        """A menu's options. The current value is always among them, so that submitting keeps it."""
        named = {code: country_name(code) for code in sorted(countries, key=country_name)}
        options = dict(_OPTIONS.get(name, named))
        if name in self.typed:
            label = ", ".join(_label(name, value) for value in self.chosen(name))
            options.setdefault(self.typed[name], label)
        return options

    def boxes(self, name: str) -> dict[str, str]:
        return {**_OPTIONS[name], **{value: _label(name, value) for value in self.chosen(name)}}

    def chips(self) -> Iterator[Chip]:
        """The choices that the search bar does not show."""
        for name in self.typed:
            for value in self.chosen(name) if name not in ("q", "place") else ():
                others = ",".join(each for each in self.chosen(name) if each != value)
                yield Chip(_label(name, value), self.link(**{name: others}))

    def link(self, **changes: str) -> str:
        values = {name: text for name, text in {**self.typed, **changes}.items() if text}
        return f"{self.path}?{urlencode(values)}" if values else self.path


def _plain_amount(typed: str) -> str:
    """People write €60,000, 60.000 and 60k."""
    plain = _THOUSANDS.sub("", typed.strip("€ "))
    return re.sub(r"^([\d.]+) ?[kK]$", r"\1e3", plain)


def _label(name: str, value: str) -> str:
    if name == "country":
        return country_name(value)
    if name == "max_reposts" and value != "0":
        return f"Reposts: at most {value}"
    if name == "min_salary":
        try:
            return f"From €{float(_plain_amount(value)):,.0f} a year"
        except ValueError:
            return value
    return _OPTIONS.get(name, {}).get(value, value)
