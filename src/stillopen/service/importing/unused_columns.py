"""Tells which of a sheet's columns were not used, since a user may expect them to count."""

from collections import defaultdict
from collections.abc import Collection

from stillopen.util import storable

UNUSED_BY_ADD = ("title", "posted")
UNUSED_BY_TRACK = ("website", "tags", "logo", "may_name_the_job")
_MAX_NAMED = 20


class UnusedColumns:
    """Pass it to `read_links` as `on_header`, and take `notes` once the rows have been read."""

    def __init__(self, unused_fields: Collection[str]) -> None:
        self._unused_fields = {None, *unused_fields}
        self._is_used: defaultdict[str, dict[str, bool]] = defaultdict(dict)

    def __call__(self, file: str, columns: list[tuple[str, str | None]]) -> None:
        known = self._is_used[file]
        for name, field in columns:
            known[name] = known.get(name, False) or field not in self._unused_fields

    @property
    def notes(self) -> list[str]:
        notes = []
        for file, columns in self._is_used.items():
            if names := [storable(name, 60) for name, is_used in columns.items() if not is_used]:
                more = f" and {len(names) - _MAX_NAMED:,} more" * (len(names) > _MAX_NAMED)
                notes.append(f"{file}: columns not used: {', '.join(names[:_MAX_NAMED])}{more}")
        return notes
