"""Finds the lists in the files and folders that a user names."""

import os
from pathlib import Path

from stillopen.model.errors import BadInputError

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
HTML_SUFFIXES = (".html", ".htm")
# Spreadsheets that we cannot read are included, so that each is reported with its remedy.
LIST_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson"),
    *(".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"),
)


def is_folder(name: str) -> bool:
    # `Path` would take an empty name for the current folder, and raise on a name that is too long.
    return name != "-" and os.path.isdir(name)  # noqa: PTH112


def is_path(argument: str) -> bool:
    """Whether an argument that could be a URL is rather a file, even a missing one, or a folder."""
    path = Path(argument)
    if is_folder(argument):
        # A folder may well be named after a domain.
        return "." not in path.name or "/" in argument
    try:
        is_named_like_a_list = path.suffix.lower() in LIST_SUFFIXES and path.parent.is_dir()
        return bool(argument) and (is_named_like_a_list or path.exists())
    except OSError:
        return False


def is_named_file(argument: str) -> bool:
    """Whether an argument is a file even without `--from`.

    `.md` is also Moldova's domain ending, so a missing file counts only if no host has its name.
    """
    path = Path(argument)
    if "://" in argument or is_folder(argument):
        return False
    if os.path.isfile(argument):  # noqa: PTH113
        return path.suffix.lower() in (*LIST_SUFFIXES, *HTML_SUFFIXES, *MARKDOWN_SUFFIXES)
    is_list = path.suffix.lower() in (*LIST_SUFFIXES, *HTML_SUFFIXES)
    is_readme = path.suffix.lower() in MARKDOWN_SUFFIXES and path.stem.lower() == "readme"
    return (is_list or is_readme) and os.path.isdir(path.parent)  # noqa: PTH112


def lists_in(folder: str) -> tuple[list[str], list[str]]:
    """The folder's lists in order of name, and its other entries. Hidden files are in neither."""
    try:
        # Excel keeps a lock file, named like `~$list.xlsx`, beside an open workbook.
        paths = sorted(p for p in Path(folder).iterdir() if not p.name.startswith((".", "~$")))
    except OSError as error:
        raise BadInputError(f"cannot read {folder}: {error.strerror}") from None
    lists = [path for path in paths if path.suffix.lower() in LIST_SUFFIXES and not path.is_dir()]
    if not lists:
        raise BadInputError(f"the folder {folder} holds no list, such as a .csv or .xlsx file")
    return list(map(str, lists)), [str(path) for path in paths if path not in lists]
