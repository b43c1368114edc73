"""The names of lists. A list keeps its name when its file is moved, or saved in another format."""

from pathlib import PurePath
from unicodedata import normalize

from stillopen.service.importing.folders import LIST_SUFFIXES
from stillopen.service.parameters import BadParameterError

_MAX_LENGTH = 255


def list_name(text: str) -> str:
    """The name for what a user typed, or for the last part of a file's path."""
    name = normalize("NFC", text).strip().lower()
    if (suffix := PurePath(name).suffix) in LIST_SUFFIXES:
        name = name.removesuffix(suffix)
    if not 0 < len(name) <= _MAX_LENGTH or not name.isprintable():
        raise BadParameterError("list", f"a name is 1 to {_MAX_LENGTH} printable characters")
    return name
