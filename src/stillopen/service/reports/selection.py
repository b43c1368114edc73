"""Picks rows by their cells, and skips links by their address."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from stillopen.model.errors import BadInputError
from stillopen.service.importing.rows import SheetRow
from stillopen.service.importing.transcripts import WrittenRow
from stillopen.util import counted, storable

# A spreadsheet saves its booleans in the language of its menus.
_BOOLEANS = {
    "true": {"true", "1", "yes", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"},
    "false": {"false", "0", "no", "falsch", "faux", "falso", "onwaar"},
}
_MAX_NAMED = 40


class Selection:
    """A row must match every column that `where` names, in any of the values given for it."""

    def __init__(self, where: Sequence[str] = (), ignore: Sequence[str] = ()) -> None:
        self._values: defaultdict[str, set[str]] = defaultdict(set)
        for condition in where:
            name, sign, value = map(_plain, condition.partition("="))
            if not (name and sign):
                raise BadInputError(f"--where takes COLUMN=VALUE, as in active=true: {condition}")
            self._values[name] |= _BOOLEANS.get(value, {value})
        self._patterns = {pattern: _compile(pattern) for pattern in ignore}
        self._ignored: Counter[str] = Counter()
        self._left_out = self._picked = 0
        self._files_without: list[str] = []

    def check_columns(self, rows: Sequence[WrittenRow]) -> None:
        """Raises if no row has a column that is asked for."""
        headers = dict.fromkeys((row.file, row.names) for row in rows if row.file)
        for wanted in self._values:
            having = {file for file, names in headers if wanted in _positions(names)}
            if not headers:
                raise BadInputError("--where picks rows of a file; give --from FILE")
            if not having:
                known = list(dict.fromkeys(name for _, names in headers for name in names if name))
                listed = ", ".join(storable(name, 60) for name in known[:_MAX_NAMED])
                more = f" and {len(known) - _MAX_NAMED:,} more" * (len(known) > _MAX_NAMED)
                raise BadInputError(
                    f"--where: there is no column “{wanted}”; the columns are {listed}{more}"
                )
            lacking = dict.fromkeys(file for file, _ in headers if file not in having)
            self._files_without += [f"{file} has no column “{wanted}”" for file in lacking]

    def picks(self, row: WrittenRow) -> bool:
        """A URL that was given by itself has no cells to match, and is always picked."""
        at = _positions(row.names)
        is_picked = row.file is None or all(
            _plain(row.cells[at[name]] if at.get(name, len(row.cells)) < len(row.cells) else "")
            in values
            for name, values in self._values.items()
        )
        self._picked += is_picked
        self._left_out += not is_picked
        return is_picked

    def ignores(self, link: SheetRow) -> bool:
        matches = [text for text, pattern in self._patterns.items() if pattern.search(link.url)]
        self._ignored.update(matches[:1])
        self._ignored.update(dict.fromkeys(matches[1:], 0))
        return bool(matches)

    def not_ignored(self, links: Iterable[SheetRow]) -> Iterator[SheetRow]:
        return (link for link in links if not (self._patterns and self.ignores(link)))

    @property
    def notes(self) -> list[str]:
        """What was left out, once every row and link has been asked about."""
        notes = list(self._files_without)
        if self._values:
            total = counted(self._left_out + self._picked, "row")
            notes.append(f"--where left out {self._left_out:,} of {total}")
        if self._patterns:
            notes.append(f"--ignore left out {counted(self._ignored.total(), 'link')}")
        unused = (pattern for pattern in self._patterns if pattern not in self._ignored)
        return notes + [f"no link matches {each}, where only * is a wildcard" for each in unused]


def _plain(text: str) -> str:
    return " ".join(text.split()).casefold()


@lru_cache(maxsize=64)
def _positions(names: tuple[str, ...]) -> dict[str, int]:
    return {_plain(name): n for n, name in reversed(list(enumerate(names)))}


def _compile(pattern: str) -> re.Pattern[str]:
    """Matches whole words, so that x.com spares netflix.com, and jobs/12 spares jobs/123."""
    pattern = pattern.strip()
    if not pattern:
        raise BadInputError("--ignore needs part of an address, as in linkedin.com")
    start = r"(?<![^\W_])" if pattern[0].isalnum() else ""
    end = r"(?![^\W_])" if pattern[-1].isalnum() else ""
    middle = ".*".join(re.escape(part) for part in pattern.split("*") if part)
    return re.compile(start + middle + end, re.IGNORECASE)
