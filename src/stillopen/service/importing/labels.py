"""Reads the tags and the logo that a sheet gives an employer."""

from collections.abc import Iterable
from typing import Any, TypeVar

from stillopen.model.employers import MAX_TAGS, distinct_tags, parse_logo, parse_tags
from stillopen.model.errors import BadInputError
from stillopen.service.importing.rows import SheetRow

Labels = dict[str, Any]
"""Values for a board's `tags` and `logo`. None is an empty cell. A missing column is left out."""
Key = TypeVar("Key")

_NOTHING = ("", "-", "–", "n/a", "#n/a", "none", "null")


def labels_in(row: SheetRow) -> tuple[Labels, list[str]]:
    """Also returns what is wrong with any cell that it leaves out."""
    labels: Labels = {}
    problems = []
    for name, cell in (("tags", row.tags), ("logo", row.logo)):
        try:
            if cell is None:
                continue
            if cell.lower() in _NOTHING:
                labels[name] = None
            else:
                labels[name] = parse_logo(cell) if name == "logo" else [*parse_tags(cell)] or None
        except BadInputError as error:
            problems.append(f"its {name} cell was not used: {error}")
    return labels, problems


def combined(rows: Iterable[tuple[Key, Labels]]) -> dict[Key, Labels]:
    """A board that several rows name gets all their tags, and the first logo."""
    found: dict[Key, Labels] = {}
    for board, labels in rows:
        known = found.setdefault(board, {})
        if "tags" in labels:
            tags = distinct_tags([*(known.get("tags") or ()), *(labels["tags"] or ())])
            known["tags"] = list(tags[:MAX_TAGS]) or None
        if "logo" in labels:
            known["logo"] = known.get("logo") or labels["logo"]
    return found


def in_words(labels: Labels) -> str:
    shown = {n: ", ".join(v) if isinstance(v, list) else v for n, v in labels.items()}
    return "; ".join(f"{name}: {value or 'none'}" for name, value in shown.items())
