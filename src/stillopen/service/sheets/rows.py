"""One row of a user's sheet."""

from dataclasses import dataclass

from stillopen.model.links import JobLink


@dataclass(frozen=True, slots=True)
class SheetRow(JobLink):
    company: str | None = None
    website: str | None = None
    number: int | None = None
    """As a spreadsheet counts, from 1."""
