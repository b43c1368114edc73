"""Writes the user's rows as CSV, with the result of each in further columns."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from stillopen.service.export.writers import encode_rows, safe_cell
from stillopen.service.reports.answers import Answer
from stillopen.util import batches

_RESULT = ("verdict", "outcome", "reason", "rule", "http_status", "checked_on")
# A file that has all of these is an earlier answer of ours.
_SIGNATURE = _RESULT[:4]
_PREFIX = "stillopen_"
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:[.,][0-9]+)?")


class _Header:
    """The columns of every table, joined by name in the order in which they first appear."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._positions: dict[tuple[str, int], int] = {}
        self.place = cache(self._place)

    def _place(self, names: tuple[str, ...], width: int) -> list[int]:
        """The position of each of a row's cells. A name that a table repeats stays repeated."""
        seen: Counter[str] = Counter()
        positions = []
        for name in (*names, *(f"column {n + 1}" for n in range(len(names), width))):
            plain = name.strip().casefold()
            seen[plain] += 1
            positions.append(self._positions.setdefault((plain, seen[plain]), len(self.names)))
            if positions[-1] == len(self.names):
                self.names.append(name)
        return positions

    def add_ours(self, names: Sequence[str]) -> dict[str, int]:
        """Finds the columns of an earlier answer, and otherwise adds them under free names."""
        is_earlier = all({name, _PREFIX + name} & set(self.names) for name in _SIGNATURE)
        positions = {}
        for name in names:
            earlier = [each for each in (_PREFIX + name, name) if each in self.names]
            if is_earlier and earlier and name in (*_RESULT, "checked_url"):
                positions[name] = self.names.index(earlier[0])
                continue
            free = name
            while (free, 1) in self._positions:
                free = _PREFIX + free
            positions[name] = self.place((free,), 1)[0]
        return positions


def write_csv(answers: Sequence[Answer], today: str) -> Iterator[bytes]:
    header = _Header()
    for answer in answers:
        header.place(answer.row.names, len(answer.row.cells))
    is_needed = {
        "checked_url": any(map(_hides_its_link, answers)),
        "file": len({answer.row.file for answer in answers}) > 1,
        "line": any(answer.row.line for answer in answers),
    }
    ours = header.add_ours([*_RESULT, *(name for name in is_needed if is_needed[name])])

    def cells_of(answer: Answer) -> list[str]:
        cells, row = [""] * len(header.names), answer.row
        places = header.place(row.names, len(row.cells))
        for position, cell in zip(places, _own_cells(answer), strict=False):
            cells[position] = cell
        added = {"checked_url": answer.link.url, "file": row.file, "line": row.line}
        # Checking some rows of an earlier answer again must not cost the others their results.
        if answer.result or not cells[ours["verdict"]]:
            added |= zip(_RESULT, _result_cells(answer, today), strict=True)
        for name in ours.keys() & added.keys():
            cells[ours[name]] = str(added[name] or "")
        return list(map(_safe, cells))

    # Without a byte order mark, Excel reads the file in the machine's legacy encoding.
    yield codecs.BOM_UTF8 + encode_rows([map(_safe, header.names)])
    for batch in batches(answers):
        yield encode_rows(map(cells_of, batch))


def _result_cells(answer: Answer, today: str) -> tuple[str | int | None, ...]:
    if result := answer.result:
        return result.verdict, result.outcome, result.reason, result.rule, result.status, today
    return "skipped", "", answer.skipped or "the check was stopped first", "", "", ""


def _own_cells(answer: Answer) -> list[str]:
    """A row with several links is written once for each, with only that link in their cell."""
    urls = [link.url for link in answer.row.links]
    if len(urls) < 2:
        return answer.row.cells
    return [
        answer.link.url if all(url in cell for url in urls) else cell for cell in answer.row.cells
    ]


def _hides_its_link(answer: Answer) -> bool:
    cells = _own_cells(answer)
    if len(answer.row.links) > 1:
        return answer.link.url not in cells
    return not any(answer.link.url in cell for cell in cells)


def _safe(cell: str) -> str:
    if _NEGATIVE_NUMBER.fullmatch(cell):
        return cell
    return safe_cell(cell.encode(errors="replace").decode())
