"""Reads the sheets of an .xlsx workbook, at a cost that follows the cells that hold something.

openpyxl's full reader makes an object for every cell of a range, and its streaming reader trusts
the stated dimensions and drops links. So it only decodes single cells here. A sheet's links and
merged ranges come after its cells, which wait for them in a temporary SQLite table.
"""

import io
import posixpath
import re
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby, starmap
from operator import itemgetter
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from defusedxml.ElementTree import iterparse as defused_iterparse
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import MAX_COLUMN, MAX_ROW, PKG_REL_NS, REL_NS, SHEET_MAIN_NS

from stillopen.model.errors import BadInputError
from stillopen.service.importing.cells import Row, Table, cell_text, link_target

# Real sheets unpack to some tens of times their size, and a zip bomb to a thousand times.
_MAX_EXPANSION = 200
_HARMLESS_BYTES = 30_000_000
# A range that is longer than this comes from selecting whole rows or columns.
_LONG_RANGE = 1000
_MAX_PADDING = 100
_NS = f"{{{SHEET_MAIN_NS}}}"
_ROW, _CELL, _LINK, _MERGE = (_NS + name for name in ("row", "c", "hyperlink", "mergeCell"))
_RELATION_ID = f"{{{REL_NS}}}id"
_IN_RANGE = "y BETWEEN ? AND ? AND x BETWEEN ? AND ?"


class _Range(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int

    @classmethod
    def of(cls, element: Element) -> "_Range":
        left, top, right, bottom = range_boundaries(element.attrib["ref"])
        return cls(top or 1, bottom or MAX_ROW, left or 1, right or MAX_COLUMN)

    @property
    def is_long(self) -> bool:
        return max(self.bottom - self.top, self.right - self.left) > _LONG_RANGE

    @property
    def is_whole_columns(self) -> bool:
        return self.top == 1 and self.bottom > _LONG_RANGE


def sheets_in(file: IO[bytes]) -> Iterator[Table]:
    """Each visible sheet, which must be read before the next is asked for."""
    packed = file.seek(0, io.SEEK_END)
    try:
        with ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            if unpacked > max(_HARMLESS_BYTES, _MAX_EXPANSION * packed):
                raise BadInputError(
                    f"unpacks to {unpacked // 10**6:,} MB, over {_MAX_EXPANSION} times its size, "
                    "as a zip bomb does; if it is a real list, save it as .csv"
                )
            book = _Workbook(archive)
            for part in book.sheets:
                with closing(_Grid()) as grid:
                    with warnings.catch_warnings(action="ignore"):
                        book.read_sheet(part, grid)
                    yield grid.rows()
    except (BadInputError, OSError):
        raise
    except sqlite3.OperationalError as error:
        raise BadInputError(f"cannot be unpacked into the temporary folder: {error}") from None
    except Exception:  # A damaged file raises many kinds of error in zipfile, expat and openpyxl.
        raise BadInputError("is a zip file, but no readable .xlsx workbook") from None


class _Grid:
    """The cells of one sheet that hold text or a link. SQLite moves a large one to disk."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE cells (y, x, text, link, PRIMARY KEY (y, x)) WITHOUT ROWID")

    def close(self) -> None:
        self._db.close()

    def put(self, row: int, column: int, text: str) -> None:
        self._db.execute("REPLACE INTO cells VALUES (?, ?, ?, NULL)", (row, column, text))

    def link(self, area: _Range, target: str) -> None:
        # A link over whole columns covers the header too, and says nothing about any one row.
        if area.is_whole_columns:
            return
        if not area.is_long:
            # An empty cell can carry a link, so the link's first row and every used row get one.
            self._db.execute(
                "INSERT OR IGNORE INTO cells SELECT y, ?, '', NULL "
                "FROM (SELECT ? AS y UNION SELECT y FROM cells WHERE y BETWEEN ? AND ?)",
                (area.left, area.top, area.top, area.bottom),
            )
        self._db.execute(f"UPDATE cells SET link = ? WHERE {_IN_RANGE}", (target, *area))

    def merge(self, area: _Range) -> None:
        """Keeps what a spreadsheet shows: the first cell's text, and any cell's link."""
        if area.is_whole_columns:
            return
        text, link = self._db.execute(
            "SELECT max(CASE WHEN y = ? AND x = ? THEN text END), max(link) "
            f"FROM cells WHERE {_IN_RANGE}",
            (area.top, area.left, *area),
        ).fetchone()
        self._db.execute(f"DELETE FROM cells WHERE {_IN_RANGE}", area)
        if text or link:
            # The empty last cell keeps a title over a one-column list from passing for a row of it.
            self.put(area.top, area.right, "")
            first = (area.top, area.left, text or "", link)
            self._db.execute("REPLACE INTO cells VALUES (?, ?, ?, ?)", first)

    def rows(self) -> Table:
        """The used rows, without the unused columns after the first."""
        columns = self._db.execute("SELECT 1 UNION SELECT x FROM cells ORDER BY 1")
        positions = {column: n for n, (column,) in enumerate(columns)}
        cells = self._db.execute("SELECT y, x, text, link FROM cells ORDER BY y, x")
        for number, group in groupby(cells, itemgetter(0)):
            used = {positions[x]: (text, link) for _, x, text, link in group}
            width = max(max(used) + 1, min(len(positions), _MAX_PADDING))
            pairs = [used.get(n, ("", None)) for n in range(width)]
            row = Row(starmap(_text_or_link, pairs))
            yield number, row.showing([text or link for text, link in pairs])


def _text_or_link(text: str, link: str | None) -> str:
    if (target := link_target(text)) != text or not link:
        return target
    is_label = link.startswith("http") and not re.fullmatch(r"\S+\.\S+", text)
    return link if is_label or not text else text


class _Workbook:
    """The parts that all sheets share."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._names = set(archive.namelist())
        main = next(iter(self._related("", "officeDocument").values()), "xl/workbook.xml")
        parts = self._related(main, "worksheet")
        self.sheets = dict.fromkeys(
            parts[sheet.attrib[_RELATION_ID]]
            for sheet in self._elements(main, _NS + "sheet")
            if sheet.get("state", "visible") == "visible" and sheet.get(_RELATION_ID) in parts
        )
        is_1904 = any(
            each.get("date1904") in ("1", "true")
            for each in self._elements(main, _NS + "workbookPr")
        )
        strings = next(iter(self._related(main, "sharedStrings").values()), "xl/sharedStrings.xml")
        formats = list(enumerate(self._number_formats()))
        self._decoder = WorkSheetParser(
            io.BytesIO(),
            [_string(each).replace("x005F_", "") for each in self._optional(strings, _NS + "si")],
            epoch=MAC_EPOCH if is_1904 else WINDOWS_EPOCH,
            date_formats={n for n, code in formats if is_date_format(code)},
            timedelta_formats={n for n, code in formats if is_timedelta_format(code)},
        )

    def read_sheet(self, part: str, grid: _Grid) -> None:
        targets = {each.get("Id"): each.get("Target") for each in self._relations(part)}
        merged = []
        self._decoder.shared_formulae.clear()
        row = 0
        for element in self._elements(part, _ROW, _LINK, _MERGE):
            if element.tag == _ROW:
                row, column = int(float(element.get("r", row + 1))), 0
                for cell in element.findall(_CELL):
                    place = cell.get("r")
                    y, column = coordinate_to_tuple(place) if place else (row, column + 1)
                    if len(cell) and (text := self._text(cell)):
                        grid.put(y, column, text)
            elif element.tag == _MERGE:
                merged.append(_Range.of(element))
            elif target := targets.get(element.get(_RELATION_ID)):
                # Excel stores a URL's fragment apart from the rest.
                fragment = "" if "#" in target else element.get("location")
                grid.link(_Range.of(element), f"{target}#{fragment}" if fragment else target)
        for area in merged:
            grid.merge(area)

    def _text(self, cell: Element) -> str:
        if (inline := cell.find(_NS + "is")) is not None:
            return _string(inline)
        decoded = self._decoder.parse_cell(cell)
        # An array formula is an object that has its source in `text`.
        text = cell_text(getattr(decoded["value"], "text", decoded["value"]))
        if decoded["data_type"] == "f" and link_target(text) == text:
            return cell.findtext(_NS + "v") or text
        return text

    def _number_formats(self) -> Iterator[str]:
        """The format of each cell style, which alone tells a date from a number."""
        codes = dict(BUILTIN_FORMATS)
        for group in self._optional("xl/styles.xml", _NS + "numFmts", _NS + "cellXfs"):
            for each in group:
                number = int(each.get("numFmtId", 0))
                if each.tag == _NS + "numFmt":
                    codes[number] = each.get("formatCode", "")
                else:
                    yield codes.get(number, "")

    def _related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that `part` refers to, by the id of the reference."""
        folder = "/" + posixpath.dirname(part)
        return {
            each.attrib["Id"]: posixpath.normpath(posixpath.join(folder, each.attrib["Target"]))[1:]
            for each in self._relations(part)
            if each.get("Type", "").endswith(f"/{kind}")
        }

    def _relations(self, part: str) -> Iterator[Element]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        return self._optional(listing, f"{{{PKG_REL_NS}}}Relationship")

    def _optional(self, part: str, *tags: str) -> Iterator[Element]:
        return self._elements(part, *tags) if part in self._names else iter(())

    def _elements(self, part: str, *tags: str) -> Iterator[Element]:
        """Streams the elements with these tags, and keeps nothing else of the part in memory."""
        with self._archive.open(part) as source:
            # Entities are declared before the root, so the slow, safe parser need go no further.
            next(defused_iterparse(source, ("start",)))
            source.seek(0)
            parents: list[Element] = []
            wanted = None
            for event, element in iterparse(source, ("start", "end")):
                if wanted is not None and element is not wanted:
                    continue
                if event == "start":
                    parents.append(element)
                    wanted = element if element.tag in tags else None
                    continue
                if wanted is not None:
                    yield wanted
                    wanted = None
                parents.pop()
                if parents:
                    del parents[-1][:]


def _string(element: Element) -> str:
    """A string's plain text or formatted runs, without its phonetic guide."""
    runs = (element, *element.findall(_NS + "r"))
    return "".join(run.findtext(_NS + "t", "") for run in runs)
