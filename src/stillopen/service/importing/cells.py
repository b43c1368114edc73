"""The rows of text that every file format is read into."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, Self

Cells = list[str]
Table = Iterator[tuple[int, Cells]]
"""Each row with the number that a spreadsheet shows for it, starting at 1."""
Wanted = Literal["job", "careers"]
"""Which link to take from an entry that has several."""

_LINK = re.compile(
    r'=\s*HYPERLINK\(\s*"([^"]+)"(?!\s*&)|\[[^]]*]\((https?://\S+)\)$', re.IGNORECASE
)


class Row(Cells):
    """Cells that differ from what the user sees, as an address does from its link's text."""

    shown: Sequence[object] = ()
    is_entry = False
    """It is from a Markdown or HTML list."""
    skipped = ""
    """Why an entry gives no link, and so has no cells."""

    @classmethod
    def of_entry(cls, cells: Cells, shown: Cells, skipped: str = "") -> Self:
        row = cls(cells).showing(shown)
        row.is_entry, row.skipped = True, skipped
        return row

    def showing(self, values: Sequence[object]) -> Self:
        self.shown = values
        return self


class Keys(Row):
    """A row made of a JSON object's keys, which is therefore known to be a header."""


def link_target(cell: str) -> str:
    """The address in a HYPERLINK formula or a Markdown link. Any other cell is left as it is."""
    link = _LINK.match(cell)
    return link[1] or link[2] if link else cell


def cell_text(value: object) -> str:
    if isinstance(value, dict):
        return cell_text(value.get("name") if isinstance(value.get("name"), str) else None)
    if isinstance(value, list) and not any(isinstance(each, list) for each in value):
        return ", ".join(filter(None, map(cell_text, value)))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).encode(errors="replace").decode()
