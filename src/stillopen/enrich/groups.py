"""Areas such as Europe, New England and the Ruhr, from `data/groups.toml`."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from stillopen.enrich.gazetteer import Reading, key_of, readings
from stillopen.enrich.mentions import Mention, Term, place_words
from stillopen.enrich.words import entries, word_lists
from stillopen.model.geography import Point
from stillopen.model.query import Circle

# Alone, each of these means one area. Many other towns have one too.
_SHARED_NAMES = ("bay area", "tri state area")


class Group(NamedTuple):
    name: str
    members: frozenset[str]
    """Codes of countries, such as "DE", or of regions, such as "US-MA" and "GB-Kent"."""
    circle: Circle | None = None
    """Set for a metropolitan area, which is only this part of its members."""

    def lies_in(self, place: Reading) -> bool:
        """Whether the place is a region or country that holds some of the group."""
        named = f"{place.country}-{place.region}" if place.region else place.country
        return not place.city and any(named in (each, each[:2]) for each in self.members)


@cache
def groups() -> Mapping[str, Group]:
    """Each group, under the gazetteer's key for each of its names."""
    found: dict[str, Group] = {}
    for name, listed in word_lists("groups").items():
        members: set[str] = set()
        for member in entries(listed["members"]):
            inner = found.get(key_of(member))
            members |= inner.members if inner else {member}
        circle = None
        if "circle" in listed:
            latitude, longitude, radius_km = listed["circle"]
            circle = Circle((Point(latitude, longitude),), radius_km)
        for each in (name, *entries(listed.get("names", ""))):
            found[key_of(each)] = Group(name, frozenset(members), circle)
    return found


def groups_within(group: Group) -> list[str]:
    """The names of this group and of those that lie wholly inside it."""
    if group.circle:
        return [group.name]
    return sorted({each.name for each in groups().values() if each.members <= group.members})


def without_other_towns_areas(terms: Iterable[Term]) -> Iterator[Term]:
    """The "Bay Area" in "Tokyo Bay Area" is not San Francisco's, so only the town is kept."""
    before = ""
    for term in terms:
        is_shared = term.key in _SHARED_NAMES and term.gap == " "
        if not (is_shared and _is_town_outside(groups()[term.key], before)):
            yield term
        before = term.key


def without_other_places_areas(text: str, mentions: list[Mention]) -> list[Mention]:
    """The same for a clause's names, where a state or country may also follow: "Bay Area, TX"."""
    for at, name in enumerate(mentions):
        if name.key not in _SHARED_NAMES:
            continue
        group, before, after = groups()[name.key], mentions[at - 1], mentions[-1]
        follows_town = text[before.end : name.start] == " " and _is_town_outside(group, before.key)
        # A longer list, or a city, gives further places.
        is_elsewhere = (at, len(mentions)) == (0, 2) and not (
            after.is_metropolis or after.readings[0].city or any(map(group.lies_in, after.readings))
        )
        if follows_town or is_elsewhere:
            return mentions[:at] + mentions[at + 1 :]
    return mentions


def _is_town_outside(group: Group, key: str) -> bool:
    words, found = place_words(), readings(key)
    if key in words.ordinary or key in words.filler or key in words.nowhere:
        return False
    regions = {f"{each.country}-{each.region}" for each in found}
    return any(each.city for each in found) and regions.isdisjoint(group.members)
