"""JSON Lines: the API's job object, one a line."""

from collections.abc import Iterable

import msgspec

from stillopen.service.export.formats import Heading, Pieces
from stillopen.service.jobs import Job


def write(batches: Iterable[list[Job]], heading: Heading) -> Pieces:
    yield from map(msgspec.json.Encoder().encode_lines, batches)
