"""Reading the file that `--from` names: one URL a line."""

import sys
from collections.abc import Iterator
from pathlib import Path

from stillopen.model.errors import BadInputError


def read_urls(name: str) -> Iterator[str]:
    try:
        data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        raise BadInputError(f"cannot read {name}: {error.strerror}") from None
    utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    lines = map(str.strip, data.decode("utf-16" if utf16 else "utf-8-sig", "replace").splitlines())
    return (line for line in lines if line and not line.startswith("#"))
