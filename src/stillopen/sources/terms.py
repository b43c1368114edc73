"""Vendors' words for the terms of a job, in ours. Unknown words give None, never a guess."""

import re
from collections.abc import Sequence
from typing import TypeVar

from stillopen.model.jobs import EmploymentType, Period, Remote, Salary
from stillopen.sources import fields

T = TypeVar("T")


def _table(*rows: tuple[str, T]) -> Sequence[tuple[re.Pattern[str], T]]:
    return [(re.compile(rf"\b(?:{pattern})\b"), meaning) for pattern, meaning in rows]


# The first match wins, so a full-time internship is an internship.
_EMPLOYMENT = _table(
    ("intern(?:ship)?s?|trainee(?:ship)?", EmploymentType.INTERNSHIP),
    ("(?<!permanent )(?<!term )contract|contractor|freelancer?", EmploymentType.CONTRACT),
    ("temp(?:orary)?|seasonal", EmploymentType.TEMPORARY),
    ("working student", EmploymentType.PART_TIME),
    ("full ?(?:or part )?time", EmploymentType.FULL_TIME),
    ("part ?time", EmploymentType.PART_TIME),
    ("fixed term", EmploymentType.TEMPORARY),
)
_PERIODS = _table(
    ("hour(?:ly)?", Period.HOUR),
    ("day|daily", Period.DAY),
    ("week(?:ly)?", Period.WEEK),
    ("month(?:ly)?", Period.MONTH),
    ("year(?:ly)?|annual(?:ly|i[sz]ed)?|annum", Period.YEAR),
)
_OTHER_PERIOD = re.compile(r"\b(?:bi|semi|half|(?:[2-9]|\d\d) (?:day|week|month|year))\b")
_WORKPLACES = {
    "remote": Remote.REMOTE,
    "fullyremote": Remote.REMOTE,
    "hybrid": Remote.HYBRID,
    "onsite": Remote.ON_SITE,
    "inoffice": Remote.ON_SITE,
}
_WORD = re.compile(r"[^\W_]+")
_CURRENCY = re.compile(r"[A-Za-z]{3}")


def employment_type(*values: object) -> EmploymentType | None:
    return _first_match(_EMPLOYMENT, " ".join(map(_words, values)))


def workplace(value: object) -> Remote | None:
    return _WORKPLACES.get(_words(value).replace(" ", ""))


def period(value: object) -> Period | None:
    words = _words(value)
    return None if _OTHER_PERIOD.search(words) else _first_match(_PERIODS, words)


def salary(
    minimum: object, maximum: object, currency: object, interval: object, *, per_unit: int = 1
) -> Salary | None:
    low, high = (fields.amount(value, per_unit=per_unit) for value in (minimum, maximum))
    if low is None and high is None:
        return None
    if low and high and low > high:
        low, high = high, low
    code = fields.text(currency) or ""
    return Salary(low, high, code.upper() if _CURRENCY.fullmatch(code) else None, period(interval))


def _words(value: object) -> str:
    return " ".join(_WORD.findall(value.lower())) if isinstance(value, str) else ""


def _first_match(table: Sequence[tuple[re.Pattern[str], T]], words: str) -> T | None:
    return next((meaning for pattern, meaning in table if pattern.search(words)), None)
