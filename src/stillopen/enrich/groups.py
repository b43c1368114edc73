"""Groups of countries or regions, such as Europe and New England, from `data/groups.toml`."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from stillopen.enrich.gazetteer import key_of
from stillopen.enrich.words import entries, word_lists


class Group(NamedTuple):
    name: str
    members: frozenset[str]
    """Codes of countries, such as "DE", or of regions, such as "US-MA" and "GB-Kent"."""


@cache
def groups() -> Mapping[str, Group]:
    """Each group, under the gazetteer's key for each of its names."""
    found: dict[str, Group] = {}
    for name, listed in word_lists("groups").items():
        members: set[str] = set()
        for member in entries(listed["members"]):
            inner = found.get(key_of(member))
            members |= inner.members if inner else {member}
        for each in (name, *entries(listed.get("names", ""))):
            found[key_of(each)] = Group(name, frozenset(members))
    return found


def groups_within(group: Group) -> list[str]:
    """The names of this group and of those that lie wholly inside it."""
    return sorted({each.name for each in groups().values() if each.members <= group.members})
