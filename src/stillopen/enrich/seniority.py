"""Seniority, from a title that states it. A title without a rank has none, not "Mid"."""

import re
from functools import lru_cache
from itertools import pairwise

from stillopen.enrich.titles import LONGEST_TITLE, found_in, opens_with_stage, parts_of, phrases
from stillopen.enrich.words import fold_for_lookup

# When a title names several ranks the earliest here wins, so a senior director is a director.
_PRECEDENCE = ("Intern", "Executive", "Director", "Manager", "Lead", "Senior", "Mid", "Entry")
_RANK = r"(?:junior|jr|mid|mid.level|medior|senior|sr|staff|principal|lead)\b\.?"
_CHOICE = re.compile(rf"\b{_RANK} ?(?:/|\bor\b|\bto\b|\boder\b) ?{_RANK}|\bmid.senior\b")
_OPTIONAL = re.compile(rf"^\({_RANK}(?:-| ?/ ?\w+)?\)")
# Employers disagree about III and above.
_GRADES = {"i": "Entry", "ii": "Mid"}
_GRADE_RANGE = re.compile(r"\bii? ?(?:[/,&-]|or|to) ?i[iv]")


@lru_cache(maxsize=4096)
def seniority_of(title: str) -> str | None:
    folded = fold_for_lookup(title[:LONGEST_TITLE])
    parts = _own_parts(parts_of(_OPTIONAL.sub("", _CHOICE.sub("", folded))))
    ranks = found_in("seniority", parts)
    # The rank may follow the trade: "Software Engineer, Staff".
    if any(
        map(_has_staff_rank, [*parts, *(b + a for a, b in pairwise(parts) if b[-1] == "staff")])
    ):
        ranks.add("Lead")
    if found_in("aides", parts):
        ranks -= {"Executive", "Director", "Manager", "Lead"}
    # Banks give "Vice President" to analysts and engineers.
    if found_in("individual", [part[-1:] for part in parts]):
        ranks.discard("Executive")
    if opens_with_stage(parts):
        ranks.add("Intern")
    if "Entry" in ranks and "Manager" in ranks:
        return "Entry"
    rank = next((rank for rank in _PRECEDENCE if rank in ranks), None)
    if rank or not parts or len(parts[0]) < 2 or _GRADE_RANGE.search(folded):
        return rank
    return _GRADES.get(parts[0][-1])


def _has_staff_rank(part: list[str]) -> bool:
    start = 1 if part[0] in ("senior", "sr") else 0
    return part[start : start + 1] == ["staff"] and bool(found_in("staff_trades", [part]))


def _own_parts(parts: list[list[str]]) -> list[list[str]]:
    """The title up to a phrase such as "to the", after which a rank is someone else's."""
    for number, part in enumerate(parts):
        for start, _, _ in phrases("on_behalf").find(part):
            return [each for each in (*parts[:number], part[:start]) if each]
    return parts
