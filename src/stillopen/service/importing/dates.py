"""Reads the dates of posting in a sheet of jobs.

03/04/2026 is read only if the user, or another date in the file, says which number is the day.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from stillopen.model.checks import JobLink
from stillopen.model.times import DAY, DateOrder
from stillopen.parsing.values import timestamp
from stillopen.service.importing.rows import SheetRow

_NUMERIC = re.compile(r"(?<![\d:./-])(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:/-])")
_SHORT_YEAR = re.compile(r"^(\d\d?[-/ ][^\W\d]{3,}\.?[-/ ]|[^\W\d]{3,}\.? \d\d?,? )(\d\d)$")
# A spreadsheet counts days from the end of 1899, and shows the count if the cell loses its format.
_DAY_COUNT = re.compile(r"([3-6]\d{4})(?:[.,]\d+)?")
_DAYS_TO_1970 = 25_569


class Dated(NamedTuple):
    link: JobLink
    posted_at: int | None = None
    problem: str = ""
    """Why the row's date is not kept."""


def with_dates(links: Iterable[JobLink], now: float, order: DateOrder | None) -> Iterator[Dated]:
    for _, of_file in groupby(links, lambda link: isinstance(link, SheetRow) and link.file):
        shown: set[DateOrder] = set()
        waiting: list[JobLink] = []
        for link in of_file:
            orders = _possible_orders(_date_cell(link))
            if len(orders) == 1:
                shown |= orders
            if waiting or (len(orders) > 1 and order is None):
                # The date that settles it may come later.
                waiting.append(link)
            else:
                yield _read(link, now, {order} if order else set())
        yield from (_read(link, now, shown) for link in waiting)


def _date_cell(link: JobLink) -> str:
    return ((link.posted if isinstance(link, SheetRow) else None) or "")[:80].strip("' ")


def _possible_orders(cell: str) -> set[DateOrder]:
    """Empty unless the date is all numbers, and their order matters."""
    found = _NUMERIC.search(cell)
    if not found or int(found[1]) == int(found[3]):
        return set()
    months = {DateOrder.MONTH_FIRST: found[1], DateOrder.DAY_FIRST: found[3]}
    return {order for order, month in months.items() if int(month) <= 12}


def _read(link: JobLink, now: float, known: set[DateOrder]) -> Dated:
    cell = text = _date_cell(link)
    if not cell:
        return Dated(link)
    if found := _NUMERIC.search(cell):
        orders = _possible_orders(cell)
        if len(orders) > 1:
            # Nobody who parts a date with dots puts the month first.
            orders = known or ({DateOrder.DAY_FIRST} if found[2] == "." else orders)
        if len(orders) > 1:
            problem = (
                "could have the day or the month first; repeat with --dates dmy or --dates mdy"
            )
            return Dated(link, None, f'its date was not kept: "{cell}" {problem}')
        day, month = found.group(3, 1) if DateOrder.MONTH_FIRST in orders else found.group(1, 3)
        year = found[4] if len(found[4]) == 4 else f"20{found[4]}"
        text = cell.replace(found[0], f"{year}-{month}-{day}")
    if days := _DAY_COUNT.fullmatch(cell):
        at: float | None = (int(days[1]) - _DAYS_TO_1970) * DAY
    else:
        at = timestamp(_SHORT_YEAR.sub(r"\g<1>20\2", text))
    if at is None or at > now + DAY:
        problem = "is no date; write it like 2026-03-04" if at is None else "lies in the future"
        return Dated(link, None, f'its date was not kept: "{cell}" {problem}')
    return Dated(link, int(at))
