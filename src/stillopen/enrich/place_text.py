"""Reads places out of free text.

Neighbouring names form one place while some meaning of one lies inside a meaning of each of the
others: "Paris, KY" is one place and "Paris, London" two. Where several meanings remain and none
clearly outweighs the rest, only what they share is kept.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

from stillopen.enrich.gazetteer import CODED_REGIONS, PlaceKind, Reading, key_of
from stillopen.enrich.groups import groups, without_other_places_areas
from stillopen.enrich.mentions import (
    METROPOLIS,
    Clause,
    Mention,
    clauses,
    could_name_a_town,
    place_words,
)
from stillopen.model.jobs import Place
from stillopen.util import replace

_LONGEST_TEXT = 2000
_MAX_MENTIONS = 150
_LONGEST_ADDRESS = 5
CLEAR_LEAD = 3
_SMALLEST_ALONE = 5000
_SMALL_TOWN = 50_000
# "Salem, IN" is far more often a town and its state than a city and its country.
_STATE_BONUS = 30
_CITY_STATES = frozenset({"SG", "HK", "MO", "MC", "GI"})
_BEFORE_STATE = re.compile(r"(?:^ ?|, |- |\()((?:[A-Z][A-Za-z.']+ ){0,2}[A-Z][A-Za-z']{2,}), $")
_TRIMMED = " \t\n,;|/•·&+:-–—"


@lru_cache(maxsize=8192)
def read_places(text: str, country: str | None = None) -> tuple[Place, ...]:
    """The places in the text, each with its part of it. There is always at least one.

    `country` is the country of the first place, if that is known.
    """
    line = unicodedata.normalize("NFC", text[:_LONGEST_TEXT])
    parts = clauses(line)
    if _is_one_address(parts):
        parts = [Clause(0, len(line), mentions=[each for part in parts for each in part.mentions])]
    for part in parts:
        part.mentions = without_other_places_areas(line, part.mentions)
        part.mentions = with_namesakes_of_countries(line, part.mentions)
    spans = [span for part in parts for span in _spans(part)][:_MAX_MENTIONS]
    places: list[Place] = []
    for start, end, group in spans:
        hint = None if any(place.country for place in places) else country
        place = _choose_place(group, hint, strict=sum(bool(span[2]) for span in spans) == 1)
        if group and not place.city:
            place = _with_unlisted_town(place, group[0], line[start : group[0].start])
        places.append(replace(place, text=_trim(line[start:end])))
    located = [place for place in places if place.country or place.city]
    if len(located) > 1:
        # The main place is the first with a city or country: Berlin in "Remote | Berlin | Paris".
        return tuple(dict.fromkeys([located[0], *places]))
    return (replace(located[0], text=text) if located else Place(text),)


def read_address(city: str | None, region: str | None, country: str | None) -> Place:
    """Resolve city, region and country fields that are known to describe one place."""
    towns = [_as_city(each) for each in _mentions_in(city) if not each.among_unknown_words]
    areas = _mentions_in(region)
    areas = [narrowed for each in areas if (narrowed := _as_region(each, country)).readings]
    group = [*towns[:3], *areas[:2]]
    if not meanings_of(group, country):
        group = areas[:2] or towns[:1]
    return _choose_place(group, country, strict=True, in_field=True)


def with_namesakes_of_countries(text: str, mentions: list[Mention]) -> list[Mention]:
    """Reads a country's name as a town where an address has its town: "USA - New York - Malta"."""
    found = list(mentions)
    for at, name in enumerate(mentions[:_MAX_MENTIONS]):
        if name.is_code or name.readings[0].kind is not PlaceKind.COUNTRY:
            continue
        after, before = mentions[at + 1 : at + 3], mentions[max(at - 2, 0) : at][::-1]
        state = _state_among(after, has_order=True)
        if not state and len(before) == 2:
            state = _state_among(before, has_order="," not in text[before[0].end : name.start])
        # Only names that the country gives to towns count, so "Germany, NY" stays two places.
        towns = [
            each for each in name.readings if state and each.city and each.country == state.country
        ]
        if state and towns:
            unlisted = towns[0]._replace(region=state.region, weight=_SMALLEST_ALONE)
            town = next((each for each in towns if each.region == state.region), unlisted)
            found[at] = replace(name, readings=(town,))
    return found


def _state_among(outward: list[Mention], *, has_order: bool) -> Reading | None:
    """The state that these names give beyond doubt: by its own code, or with its country."""
    for state in outward[0].readings if outward else ():
        if state.kind is not PlaceKind.REGION or state.country not in CODED_REGIONS:
            continue
        name = outward[0]
        if outward[1:] and _contains_as(outward[1], state) is PlaceKind.COUNTRY:
            if name.is_code or has_order:
                return state
        elif name.is_code and all(each.kind is not PlaceKind.COUNTRY for each in name.readings):
            return state if len(outward) == 1 else None
    return None


def _mentions_in(text: str | None) -> list[Mention]:
    return [each for part in clauses((text or "")[:200]) for each in part.mentions]


def _as_city(mention: Mention) -> Mention:
    cities = tuple(each for each in mention.readings if each.city)
    is_likely = cities and cities[0].weight * CLEAR_LEAD * 2 > mention.readings[0].weight
    return replace(mention, readings=cities) if is_likely and not mention.is_code else mention


def _as_region(mention: Mention, country: str | None) -> Mention:
    inside = [each for each in mention.readings if country in (None, each.country)]
    regions = [each for each in inside if each.kind is PlaceKind.REGION]
    if country is None:
        regions += [each for each in inside if each.kind in (PlaceKind.COUNTRY, PlaceKind.AREA)]
    return replace(mention, readings=tuple(regions))


def _trim(text: str) -> str:
    text = text.strip(_TRIMMED)
    if text.count("(") == text.count(")"):
        return text
    return " ".join(re.split("[() ]+", text)).strip()


def _with_unlisted_town(place: Place, state: Mention, before: str) -> Place:
    """Accept a town that the gazetteer lacks before a state, as in "Wallula, WA"."""
    written = _BEFORE_STATE.search(before[-60:])
    regions = [
        each.region
        for each in state.readings
        if each.kind is PlaceKind.REGION and each.country == place.country
    ]
    if not (written and place.country in CODED_REGIONS and len(regions) == 1):
        return place
    if not could_name_a_town(written[1]) or key_of(written[1]) in groups():
        return place
    return replace(place, city=written[1], region=regions[0])


def _is_one_address(parts: list[Clause]) -> bool:
    """Whether the clauses are one place, as in "USA | CA | San Jose"."""
    named = [part for part in parts if part.mentions]
    if not 1 < len(named) <= 3 or any(len(part.mentions) > 1 for part in named):
        return False
    if any(part.after_conjunction for part in named):
        return False
    group = [part.mentions[0] for part in named]
    return any(
        candidate.weight * CLEAR_LEAD >= mention.readings[0].weight
        for mention in group
        for candidate in meanings_of(group)
        if candidate[:4] in mention.meanings
    )


def _spans(clause: Clause) -> Iterator[tuple[int, int, list[Mention]]]:
    """The start, end and mentions of each place in the clause."""
    starts: list[int] = []
    groups: list[list[Mention]] = []
    for group in addresses(clause.mentions[:_MAX_MENTIONS]):
        if groups and qualifies(group, groups[-1]):
            groups[-1] = group
        elif not groups or not (qualifies(groups[-1], group) or _is_noise(group, groups[-1])):
            starts.append(group[0].start if groups else clause.start)
            groups.append(group)
    starts = starts or [clause.start]
    yield from zip(starts, [*starts[1:], clause.end], groups or [[]], strict=True)


def addresses(mentions: list[Mention]) -> Iterator[list[Mention]]:
    """Group neighbouring names that can together mean one place."""
    at = 0
    while at < len(mentions):
        size, most = 1, min(_LONGEST_ADDRESS, len(mentions) - at)
        while size < most and meanings_of(mentions[at : at + size + 1]):
            size += 1
        if size == 2 and _are_two_cities(*mentions[at : at + 2]):
            size = 1
        yield mentions[at : at + size]
        at += size


def _is_noise(group: list[Mention], previous: list[Mention]) -> bool:
    """Whether the group should be ignored instead of starting another place."""
    place = _choose_place(group, None, strict=False)
    if place == Place():
        return group[0].among_unknown_words or group[0].is_code
    # In "Leeds, West Yorkshire", the second name is not a small town in another country.
    is_small = len(group) == 1 and place.city and group[0].readings[0].weight < _SMALL_TOWN
    return bool(is_small) and _choose_place(previous, None, strict=False).country != place.country


def _are_two_cities(first: Mention, second: Mention) -> bool:
    """Whether two names should be read apart although they could form one place.

    "Boston, New York" rarely means the village of Boston in New York State, and "Berlin-Mitte"
    should give Berlin.
    """
    top = first.readings[0]
    is_joined = second.start == first.end + 1 and second.readings[0].city and not second.is_code
    if is_joined and top.city and top.weight >= METROPOLIS and top.country not in CODED_REGIONS:
        return True
    if not (first.is_metropolis and second.is_metropolis) or first.key == second.key:
        return False
    return meanings_of([first, second])[0].weight * 50 < first.readings[0].weight * _STATE_BONUS


def qualifies(wider: list[Mention], town: list[Mention]) -> bool:
    """Whether `wider` is the region or country of a town that we list only elsewhere."""
    if len(town) > 1 or town[0].readings[0].kind not in (PlaceKind.CITY, PlaceKind.AREA):
        return False
    place = _choose_place(wider, None, strict=False)
    return bool(place.country) and not place.city and not town[0].is_metropolis


def meanings_of(group: Sequence[Mention], country: str | None = None) -> list[Reading]:
    """The meanings that every name in the group agrees with, the likeliest first."""
    found: dict[tuple[object, ...], Reading] = {}
    for mention in group:
        others = [other for other in group if other is not mention]
        for reading in mention.readings:
            if country not in (None, reading.country):
                continue
            containers = [_contains_as(other, reading) for other in others]
            if all(containers) and (weight := _weigh(mention, reading, others, containers)):
                known = found.get(reading[:4])
                if known is None or known.weight < weight:
                    found[reading[:4]] = reading._replace(weight=weight)
    return sorted(found.values(), key=lambda reading: -reading.weight)


def _contains_as(mention: Mention, inner: Reading) -> PlaceKind | None:
    """The kind of place as which this name contains or equals `inner`, if any."""
    meanings, country = mention.meanings, inner.country
    if (PlaceKind.REGION, country, inner.region, None) in meanings:
        return PlaceKind.REGION
    if (PlaceKind.COUNTRY, country, None, None) in meanings:
        return PlaceKind.COUNTRY
    if inner[:4] in meanings:
        return inner.kind
    is_area = (
        inner.kind is not PlaceKind.COUNTRY and (PlaceKind.AREA, country, None, None) in meanings
    )
    # Provinces are named for their capitals: Segrate is in Milano, but Torino is not.
    is_peer = mention.readings[0].city and not (inner.city and inner.weight < METROPOLIS // 4)
    return PlaceKind.AREA if is_area and not is_peer else None


def _weigh(
    mention: Mention, reading: Reading, others: list[Mention], containers: list[PlaceKind | None]
) -> int:
    """The likelihood of a reading, given the other names. Zero rules it out."""
    top = mention.readings[0]
    if reading.kind is PlaceKind.AREA and top.city and top.country == reading.country:
        return 0
    if reading.kind is PlaceKind.AREA and mention.is_code and PlaceKind.COUNTRY not in containers:
        return 0
    if reading.kind is not PlaceKind.COUNTRY and top.kind is PlaceKind.COUNTRY:
        # "Mexico, US" names two countries, not a town in the US.
        repeated = any(other.key == mention.key for other in others)
        if repeated and reading.country != top.country:
            return 0
        if not mention.is_code and PlaceKind.REGION not in containers and not repeated:
            is_rival = reading.kind is PlaceKind.REGION and reading.country in CODED_REGIONS
            return reading.weight if is_rival or reading.country in _CITY_STATES else 0
    if PlaceKind.REGION in containers and reading.country in CODED_REGIONS:
        return reading.weight * _STATE_BONUS
    by_code = any(
        other.is_code and container is PlaceKind.AREA
        for other, container in zip(others, containers, strict=True)
    )
    if by_code and PlaceKind.COUNTRY not in containers:
        # Provinces' codes are mostly US states' too: "Chennai, TN" is Indian, "Milan, TN" is not.
        return reading.weight // 1000 if reading.weight >= METROPOLIS // 4 else 0
    return reading.weight


def _choose_place(
    group: list[Mention], country: str | None, *, strict: bool, in_field: bool = False
) -> Place:
    """The likeliest place for a group of names, or what its close rivals have in common.

    With `strict`, the place is in `country` whenever its names allow. Otherwise that country is
    only preferred.
    """
    candidates = meanings_of(group)
    inside = [each for each in candidates if each.country == country]
    if inside and (strict or inside[0].weight * _STATE_BONUS >= candidates[0].weight):
        candidates = inside
    elif len(group) == 1:
        candidates = _plausible_alone(group[0], candidates, in_field=in_field)
    candidates = [
        each for each in candidates if not _is_city_meant_instead(each, candidates, group)
    ]
    if not candidates:
        return Place()
    likely = [each for each in candidates if each.weight * CLEAR_LEAD > candidates[0].weight]
    country = _shared([each.country for each in likely])
    city = likely[0].city if _shared([key_of(each.city or "") for each in likely]) else None
    if len(group) == 1 and group[0].among_unknown_words and candidates[0].weight < METROPOLIS:
        city = None
    return Place(None, city, country and _shared([each.region for each in likely]), country)


def _plausible_alone(
    mention: Mention, candidates: list[Reading], *, in_field: bool
) -> list[Reading]:
    """The candidates that are credible for a name with no region or country beside it."""
    if not mention.is_code:
        if mention.key in place_words().ordinary and not in_field:
            return []
        least = 0 if in_field else METROPOLIS if mention.among_unknown_words else _SMALLEST_ALONE
        least = max(least, _SMALL_TOWN) if len(mention.key) < 4 else least
        return candidates if candidates and candidates[0].weight >= least else []
    if mention.key in place_words().contested_codes:
        return []
    doubtful = mention.key in place_words().doubtful_codes
    if (doubtful and not in_field) or (
        mention.among_unknown_words and mention.key not in ("US", "UK", "USA")
    ):
        return []
    states = [each for each in candidates if each.kind is PlaceKind.REGION and each.country == "US"]
    return states or [each for each in candidates if each.kind is PlaceKind.COUNTRY] or candidates


def _is_city_meant_instead(wider: Reading, candidates: list[Reading], group: list[Mention]) -> bool:
    """Whether a city of the same name is meant instead, as with Madrid, Berlin and Singapore."""
    if wider.kind is PlaceKind.AREA:
        return any(each.country == wider.country and each is not wider for each in candidates)
    inner = [each for each in candidates if each.city and each.country == wider.country]
    if wider.kind is PlaceKind.COUNTRY:
        return bool(inner)
    if wider.kind is PlaceKind.CITY:
        return False
    inner = [each for each in inner if each.region == wider.region]
    if wider.country in CODED_REGIONS:
        named = sum(_contains_as(mention, wider) is PlaceKind.REGION for mention in group)
        return any(each.weight * 2 > wider.weight or named > 1 for each in inner)
    return bool(inner)


def _shared(values: list[str | None]) -> str | None:
    return values[0] if len(set(values)) == 1 else None
