"""Reads a user's file as rows of cells. The format is detected mainly from the content."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import IO

from stillopen.model.errors import BadInputError
from stillopen.service.importing.cells import Cells, Keys, Row, Table, Wanted, cell_text
from stillopen.service.importing.folders import HTML_SUFFIXES, MARKDOWN_SUFFIXES

_SAMPLE_BYTES = 65536
_SAMPLE_LINES = 50
_SEPARATORS = ("\t", ";", ",", "|")
# Captures the URL that follows a bullet, a number or a name.
_LIST_ITEM = re.compile(
    r"(?:[-*•]|\d+[.)]|[^/#]{1,100}(?::|\s[-–—]|\s|(?=\shttps?://)))\s+"
    r"((?:https?://)?(?:[\w-]+\.)+[a-z]{2,}(?:/\S*)?)"
)
_JSON_START = re.compile(r'(?:[\ufeff\x1e\s]*(?:#|//|```)[^\n]*\n)*[\ufeff\x1e\s]*[{\[]\s*["{\[\]]')
_HTML_START = re.compile(
    r"[\ufeff\s]*<(?:!doctype|html|head|body|meta|\?xml[^>]*>\s*<(?:!d|html))", re.I
)
_MARKUP = re.compile(
    r"]\(<?https?://|<a\s[^<>]{0,500}href=|<table[\s>]|^[ |:]*-{3,}[ :]*\|[ |:-]*\r?$", re.I | re.M
)
_NOT_TEXT = "is not text, CSV, xlsx or JSON Lines; save it as .xlsx or as UTF-8 text"
# Latin-1 takes the five bytes that Windows-1252 leaves undefined.
_PREFERRED_ENCODINGS = ["utf_8", "cp1252", "latin_1"]
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
# Characters whose UTF-8 bytes do not turn up by chance in Windows-1252: a Latin letter, a symbol,
# an emoji, a byte-order mark, or any two in a row.
_SURELY_UTF8 = re.compile(
    r"[\x80-\u021b\u1e00-\u27bf\ufeff\U0001f000-\U0001faff]|[^\x00-\x7f\udc80-\udcff]{2}"
)
_UNSUPPORTED_FORMATS = {
    b"\xd0\xcf\x11\xe0": "is an old or password-protected Excel file; save it as .xlsx or .csv",
    b"%PDF": "is a PDF; save the list as .xlsx, .csv or text",
    b"\x1f\x8b": "is compressed; unpack it first",
}


def tables_in(
    file: IO[bytes], name: str, wanted: Wanted, notify: Callable[[str], None]
) -> Iterator[Table]:
    """Each sheet of a workbook, each list of a document, or the one table of any other file.

    `file` must be seekable.
    """
    head = file.read(_SAMPLE_BYTES)
    file.seek(0)
    for magic, why in _UNSUPPORTED_FORMATS.items():
        if head.startswith(magic):
            raise BadInputError(why)
    if head.startswith(b"PK\x03\x04"):
        from stillopen.service.importing.workbooks import sheets_in

        yield from sheets_in(file)
        return
    encoding = _encoding_of(file.read())
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors="replace", newline="")
    sample = head.decode(encoding, "replace")
    if sample.count("\0") > 10:
        raise BadInputError(_NOT_TEXT)
    try:
        if _JSON_START.match(sample):
            yield enumerate(_json_rows(text), 1)
        elif (is_html := _is_html(sample, name)) or _is_markdown(sample, name):
            from stillopen.service.importing.documents import tables_of
            from stillopen.service.importing.markup import lists_in_html, lists_in_markdown

            read = lists_in_html if is_html else lists_in_markdown
            yield from tables_of(read(text.read().replace("\ufeff", "")), wanted, notify)
        else:
            yield enumerate(_delimited_rows(text), 1)
    finally:
        text.close()


def _is_html(sample: str, name: str) -> bool:
    return bool(_HTML_START.match(sample)) or name.lower().endswith(HTML_SUFFIXES)


def _is_markdown(sample: str, name: str) -> bool:
    if name.lower().endswith(MARKDOWN_SUFFIXES):
        return True
    # A cell of a CSV file may hold Markdown or HTML, as adverts do.
    first = [line.lstrip("\ufeff") for line in sample.splitlines()[:_SAMPLE_LINES]]
    return (
        bool(_MARKUP.search(sample))
        and (
            _separator_of(first) in (None, "|") or first[0].startswith(("<", "# ", "- ", "* ", "|"))
        )
        and not name.lower().endswith((".csv", ".tsv"))
    )


def _encoding_of(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # A list of URLs looks like noise beside prose. So the threshold rules out only readings that
    # are full of control characters, and our order counts for more than the library's ranking.
    encodings = _PREFERRED_ENCODINGS + _WIDE_ENCODINGS
    matches = from_bytes(content, cp_isolation=encodings, threshold=2.5, preemptive_behaviour=False)
    if not matches:
        raise BadInputError(_NOT_TEXT)
    found = [match.encoding for match in matches]
    encoding = next(each for each in _PREFERRED_ENCODINGS + found if each in found)
    if encoding in ("cp1252", "latin_1"):
        _refuse_damaged_utf8(content)
    return encoding


def _refuse_damaged_utf8(content: bytes) -> None:
    """Refuse UTF-8 with a stray byte, which Windows-1252 would garble."""
    text = content.decode(errors="surrogateescape")
    if _SURELY_UTF8.search(text) and (stray := re.search(r"[\udc80-\udcff]", text)):
        line = len(text[: stray.end()].splitlines())
        raise BadInputError(
            f"mixes UTF-8 with another encoding, first at line {line}; "
            "retype the odd character there and save the file as UTF-8"
        )


def _delimited_rows(text: Iterable[str]) -> Iterator[Cells]:
    lines = (line.replace("\0", "").lstrip("\ufeff") for line in text)
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and (stated := re.fullmatch(r'"?sep=([^"\r\n])"?\s*', sample[0], re.IGNORECASE)):
        separator: str | None = stated[1]
        sample[0] = ""
    else:
        separator = _separator_of(sample)
    if separator is None:
        # This is a plain list. A URL may contain a comma, so only spaces separate URLs.
        for line in chain(sample, lines):
            words = line.split()
            several = len(words) > 1 and all("://" in word for word in words)
            if several:
                yield from ([word.rstrip(",")] for word in words)
            else:
                listed = _LIST_ITEM.fullmatch(line.strip()) if len(words) > 1 else None
                yield [listed[1] if listed else line.strip()]
        return
    reader = csv.reader(
        chain(sample, lines), delimiter=separator, skipinitialspace=separator != "\t"
    )
    try:
        for cells in reader:
            if any(cell.count("\n") and cell.count(f"{separator}http") > 1 for cell in cells):
                raise csv.Error("a quotation mark is never closed")
            yield cells
    except csv.Error as error:
        raise BadInputError(f"cannot be read at line {reader.line_num}: {error}") from None


def _separator_of(sample: list[str]) -> str | None:
    """The character that splits most lines into the same number of cells."""
    lines = [line for line in sample if line.strip() and not line.lstrip().startswith("#")]

    def agreement(separator: str) -> int:
        try:
            rows = list(csv.reader(lines, delimiter=separator))
        except csv.Error:
            return 0
        widths = [len(row) for row in rows if len(row) > 1]
        # If each line is one URL, even one that contains commas, the file is a plain list.
        if separator != "\t" and all(_is_one_url(line, separator) for line in lines):
            return 0
        return max(map(widths.count, widths), default=0) if 2 * len(widths) >= len(rows) else 0

    best = max(_SEPARATORS, key=agreement)
    return best if agreement(best) else None


def _is_one_url(line: str, separator: str) -> bool:
    if separator not in line:
        return True
    before, _, after = line.strip().partition(separator)
    return "?" in before and "://" in before and bool(after) and len(after.split()) == 1


def _json_rows(text: IO[str]) -> Iterator[Cells]:
    """Objects become rows under a header of their keys, repeated whenever the keys change."""
    names = None
    for value in _json_values(text):
        if isinstance(value, dict):
            if list(value) != names:
                names = list(value)
                yield Keys(names)
            yield Row(map(cell_text, value.values())).showing(list(value.values()))
        else:
            if names and not isinstance(value, list):
                names = None
                yield Keys(["url"])
            yield [cell_text(each) for each in (value if isinstance(value, list) else [value])]


def _json_values(text: IO[str]) -> Iterator[object]:
    stripped = (line.strip("\ufeff\x1e\x1a \t\r\n") for line in text)
    lines = (line for line in stripped if line and not line.startswith(("#", "//", "```")))
    first = next(lines, "")
    if _loads(first) is first:
        # This is not JSON Lines, but one or more documents that each span several lines.
        yield from _json_documents("\n".join([first, *lines]))
        return
    for line in chain([first], lines):
        yield from _unwrapped(_loads(line.removesuffix(",")))


def _json_documents(source: str) -> Iterator[object]:
    decoder, position = json.JSONDecoder(strict=False), 0
    while position < len(source):
        try:
            value, position = decoder.raw_decode(source, position)
        except (ValueError, RecursionError) as error:
            raise BadInputError(f"is not valid JSON: {error}") from None
        yield from _unwrapped(value)
        while source[position : position + 1] in ("\n", ",", " "):
            position += 1


def _unwrapped(value: object) -> Iterable[object]:
    """The rows in a JSON value, whether they are a bare list or under one key of an object."""
    if isinstance(value, dict):
        lists = [each for each in value.values() if isinstance(each, list)]
        has_url = any(isinstance(each, str) and "." in each for each in value.values())
        return lists[0] if len(lists) == 1 and not has_url else [value]
    return value if isinstance(value, list) else [value]


def _loads(line: str) -> object:
    """Parse one line. An invalid one stays text, and is reported as a row without a URL."""
    try:
        return json.loads(line, strict=False)
    except (ValueError, RecursionError):
        return line
