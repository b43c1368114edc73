"""What becomes of a board that a list no longer holds."""

import difflib
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

# Comparing addresses is slow, so beyond this many pairs none is compared.
_MAX_COMPARISONS = 20_000
_LIKE_A_TYPO = 0.8


class Row(NamedTuple):
    """A row of a list, as it is now or as it last was."""

    url: str
    name: str | None


def is_drastic(removed: int, held: int) -> bool:
    """Whether a list has lost so many boards at once that its file may be cut short."""
    return held >= 10 and removed * 2 > held


def is_slip(old_url: str, new_url: str) -> bool:
    """Whether the new address is the old one cut short, or has at most two other letters."""
    if old_url.startswith(new_url):
        return True
    changes = difflib.SequenceMatcher(None, old_url, new_url, autojunk=False).get_opcodes()
    return sum(max(b - a, d - c) for kind, a, b, c, d in changes if kind != "equal") <= 2


def mistaken_for(row: Row, dropped: Mapping[int, Row], rows_in_all: int) -> Set[int]:
    """The dropped boards that an unusable row may stand for. All of them, if it gives no clue."""
    name = (row.name or "").casefold()
    if named := {id_ for id_, old in dropped.items() if old.name and name == old.name.casefold()}:
        return named
    if rows_in_all * len(dropped) > _MAX_COMPARISONS:
        return dropped.keys()
    by_url = {old.url.casefold(): id_ for id_, old in dropped.items()}
    alike: Sequence[str] = difflib.get_close_matches(row.url.casefold(), by_url, 1, _LIKE_A_TYPO)
    if alike:
        return {by_url[alike[0]]}
    # A row with a name of its own is another employer than any that had a name.
    return {id_ for id_, old in dropped.items() if not (name and old.name)}
