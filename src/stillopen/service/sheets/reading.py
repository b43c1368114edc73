"""Opening the file."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

from stillopen.model.errors import BadInputError
from stillopen.service.sheets.columns import links_in
from stillopen.service.sheets.formats import tables_in
from stillopen.service.sheets.rows import SheetRow

MAX_ROWS = 5_000_000


def read_links(name: str) -> Iterator[SheetRow]:
    """Every row of the file, or of standard input for `-`, usable or not."""
    shown, count = "standard input" if name == "-" else name, 0
    try:
        with _seekable(name) as file:
            for table in tables_in(file):
                for link in links_in(table):
                    count += 1
                    if count > MAX_ROWS:
                        raise BadInputError(f"has over {MAX_ROWS:,} rows; split it")
                    yield link
    except OSError as error:
        raise BadInputError(f"cannot read {shown}: {error.strerror}") from None
    except BadInputError as error:
        raise BadInputError(f"{shown} {error}") from None
    if not count:
        raise BadInputError(f"{shown} holds no URLs")


@contextmanager
def _seekable(name: str) -> Iterator[IO[bytes]]:
    with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
        if name != "-" and file.seekable():
            yield file
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            yield copy
