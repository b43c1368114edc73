"""The formats on offer, and what their writers are given."""

import os
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import PurePath
from typing import Any, get_type_hints

from stillopen.model.errors import BadInputError, StillopenError
from stillopen.service.jobs import Job


class MissingExtraError(StillopenError):
    def __init__(self, what: str, extra: str) -> None:
        super().__init__(f"{what} needs an extra: pip install 'stillopen[{extra}]'")


@dataclass(frozen=True, slots=True)
class Heading:
    """What is known of an export before its first job."""

    cursor: str
    made_at: float
    with_description: bool

    @property
    def columns(self) -> dict[str, Any]:
        """The job object's fields and their types, so that a new field reaches every format."""
        fields = get_type_hints(Job)
        if not self.with_description:
            del fields["description"]
        return fields


Pieces = Generator[bytes, None, None]
Writer = Callable[[Iterable[list[Job]], Heading], Pieces]
"""Yields once for each batch, if only nothing, so that the caller can stop between any two."""


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    """Also the file's ending."""
    media_type: str
    module: str
    for_job_boards: bool = False
    """Holds live jobs only, each with its description, and that as HTML."""

    def writer(self) -> Writer:
        if self.name == "parquet":
            if find_spec("pyarrow") is None:
                raise MissingExtraError("Parquet", "parquet")
            # Read on import. Arrow's own allocator keeps tens of megabytes that it is done with.
            os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        write: Writer = import_module(f"{__package__}.{self.module}").write
        return write


FORMATS = {
    each.name: each
    for each in (
        Format("jsonl", "application/x-ndjson", "json_lines"),
        Format("csv", "text/csv; charset=utf-8", "spreadsheet"),
        Format("parquet", "application/vnd.apache.parquet", "parquet"),
        Format("xml", "application/xml; charset=utf-8", "job_feed", for_job_boards=True),
    )
}
_OTHER_NAMES = {"ndjson": "jsonl"}


def choose_format(name: str | None, path: PurePath | None = None) -> Format:
    """The one named, else the one that the file's ending names, else JSON Lines."""
    word = (name or (path.suffix[1:] if path else "jsonl")).lower()
    if found := FORMATS.get(_OTHER_NAMES.get(word, word)):
        return found
    known = ", ".join(FORMATS)
    if name:
        raise BadInputError(f"there is no format {name!r}; there are {known}")
    raise BadInputError(f"the ending of {path} names no format; give --format, one of {known}")
