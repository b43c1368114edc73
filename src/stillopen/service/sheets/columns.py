"""From rows of cells to links: finding the header, and which column is which."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from stillopen.service.sheets.formats import Cells
from stillopen.service.sheets.rows import SheetRow

_SAMPLE_ROWS = 50
_ADDRESS = re.compile(r"[<\"']?(?:https?://\S|(?:[\w-]+\.)+[^\W\d_]{2,}(?:[/:?#]|[>\"']?$))", re.I)
_WEBSITE = (
    r"(?:company|employer)?(?:web(?:site|seite|address)?|domain|homepage|site(?:web)?)(?:url)?"
)
# Best first: a sheet may have the job's link and the company's website side by side.
_URL_NAMES = (
    r"(?:job|posting|vacancy|stellen?|careers?|board|ats|karriere)s?(?:page|site|board)?(?:url|link)s?",
    r"(?:url|uri|link|href|lien|enlace)s?",
    r"(?:apply|application|bewerbungs?)(?:url|link)",
    r"(?:job|career|karriere)s?(?:page|site|board|seite)|careers",
    r"(?!.*(?:logo|image|linkedin|twitter|facebook|website|homepage)).*(?:url|link)s?",
    _WEBSITE,
)
_COMPANY_NAMES = (
    r"(?:company|employer|organi[sz]ation|business|firm|firmen)(?:name)?|org",
    r"name|firma|unternehmen|arbeitgeber|entreprise|société|nom|empresa|nombre|azienda|bedrijf",
)
_TITLE_NAMES = (
    r"(?:job|position|role|stellen)?(?:title|titel)|titre|t[ií]tulo",
    r"position|role|job",
)
_ID_NAMES = (
    r"(?:caller|external|our|my)?id",
    r"(?:job|posting|listing|req|requisition|record|row|post)(?:id|ref|no|number)|ref(?:erence)?|uu?id",
)


@dataclass(frozen=True, slots=True)
class _Columns:
    url: int
    title: int | None = None
    id: int | None = None
    company: int | None = None
    website: int | None = None


def links_in(table: Iterator[Cells]) -> Iterator[SheetRow]:
    """Nothing if the table has neither a URL column nor any address."""
    cleaned = ([cell.strip().strip("\u200b\x1a") for cell in row] for row in table)
    rows = ((n, row) for n, row in enumerate(cleaned, 1) if any(row) and not _is_comment(row))
    numbered = list(islice(rows, _SAMPLE_ROWS))
    sample = [row for _, row in numbered]
    first = next((n for n, row in enumerate(sample) if any(map(_is_address, row))), len(sample))
    # Whatever stands above the header is a title, which may itself mention an address.
    header_at = next((n for n in range(min(first + 5, len(sample))) if _header(sample[n])), None)
    counts = Counter(n for row in sample for n, cell in enumerate(row) if _is_address(cell))
    if header_at is not None and (header_at <= first or len(sample[header_at]) > 1):
        start, columns = header_at, _Columns(0)
    elif counts:
        # In a plain list, even a first line that is no URL deserves its answer.
        is_plain = all(len(row) == 1 for row in sample)
        start, columns = 0 if is_plain else first, _Columns(counts.most_common(1)[0][0])
        if start and len(sample[start - 1]) > 1:
            columns = _named(sample[start - 1], columns.url)
    else:
        return
    for number, row in chain(numbered[start:], rows):
        url, website = _at(row, columns.url) or "", _at(row, columns.website)
        if not _is_address(url):
            # A header comes again where sheets were joined, and where JSON objects' keys change.
            if header := _header(row):
                columns = header
                continue
            # The address may have slipped to another cell, or only the website may be known.
            strays = (
                cell for cell in row if "://" in cell and _is_address(cell) and cell != website
            )
            url = next(strays, website if website and _is_address(website) else url)
        title, caller_id, company = (
            _at(row, column) for column in (columns.title, columns.id, columns.company)
        )
        yield SheetRow(
            url or (row[0] if len(row) == 1 else ""), title, caller_id, company, website, number
        )


def _is_comment(row: Cells) -> bool:
    is_header = len(row) > 1 and _header(row) is not None
    has_data = len(row) > 1 and any(map(_is_address, row[1:]))
    return row[0].startswith(("#", "```")) and not is_header and not has_data


def _is_address(cell: str) -> bool:
    return _ADDRESS.match(cell) is not None


def _header(row: Cells) -> _Columns | None:
    url = None if any("://" in cell for cell in row) else _column(row, _URL_NAMES)
    return None if url is None else _named(row, url)


def _named(header: Cells, url: int) -> _Columns:
    return _Columns(
        url,
        *(
            _column(header, names)
            for names in (_TITLE_NAMES, _ID_NAMES, _COMPANY_NAMES, (_WEBSITE,))
        ),
    )


def _column(header: Cells, patterns: tuple[str, ...]) -> int | None:
    plain = [re.sub(r"\(.*\)", "", cell[:60]).casefold() for cell in header]
    names = ["" if len(cell.split()) > 3 else re.sub(r"[\W_]", "", cell) for cell in plain]
    matches = (n for each in patterns for n, name in enumerate(names) if re.fullmatch(each, name))
    return next((n for n in matches if not _is_address(header[n])), None)


def _at(row: Cells, column: int | None) -> str | None:
    return row[column] or None if column is not None and column < len(row) else None
