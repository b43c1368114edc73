"""CSV that a spreadsheet opens as it is, and in which no cell is a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Mapping

import msgspec

from stillopen.service.export.formats import Heading, Pieces
from stillopen.service.jobs import Job

# Some spreadsheets skip leading blanks, and East Asian ones take the full-width signs too.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x01-\x1f\u200b\ufeff]*[=+\-@＝＋－＠]")
# Excel's limit, in UTF-16 units. It spills the rest into new cells, where a formula could start.
_LONGEST_CELL = 32_767


def write(batches: Iterable[list[Job]], heading: Heading) -> Pieces:
    names = list(heading.columns)
    # Without the mark, Excel reads the file in the machine's legacy encoding.
    yield codecs.BOM_UTF8 + _encoded([names])
    for batch in batches:
        yield _encoded(_row(job, names) for job in batch)


def as_text(text: str) -> str:
    text = text.replace("\0", "")
    if _FORMULA.match(text):
        text = "'" + text
    if len(text) > _LONGEST_CELL // 2:
        units = text.encode("utf-16-le")
        if len(units) > 2 * _LONGEST_CELL:
            return units[: 2 * (_LONGEST_CELL - 1)].decode("utf-16-le", "ignore") + "…"
    return text


def _row(job: Mapping[str, object], names: list[str]) -> list[object]:
    return [None if value is None else _cell(value) for value in map(job.get, names)]


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(value)
    if isinstance(value, bool | list | dict):
        return as_text(msgspec.json.encode(value).decode())
    return value


def _encoded(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
