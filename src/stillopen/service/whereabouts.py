"""What a person means by the place that they typed, as the API's filters."""

import re

from stillopen.enrich.place_text import read_places
from stillopen.enrich.places import canonical_city, country_code

_REMOTE = re.compile(r"\bremote\b", re.IGNORECASE)


def filters_for_place(typed: str) -> dict[str, str]:
    """A place that no filter knows is looked for as words, which cover a job's location."""
    if _REMOTE.search(typed):
        return {**filters_for_place(_REMOTE.sub("", typed)), "remote": "remote"}
    if not (typed := typed.strip(" ,-()")):
        return {}
    if country := country_code(typed):
        return {"country": country}
    found = read_places(typed)
    if len(cities := [place.city for place in found if place.city]) > 1:
        return {"city": ",".join(cities)}
    name, _, within = typed.partition(",")
    filters = {}
    # Alone, "London" is every London: only what was typed after it narrows that down.
    if found and (place := found[0]).country:
        if place.country == "US" and place.region and (within or not place.city):
            filters["state"] = place.region
            if not (within or place.city):
                return filters
        elif within:
            filters["country"] = place.country
        if place.city:
            return {**filters, "city": f"{name},{place.city}"}
        if place.region and not filters:
            return {"q": typed}
    if canonical_city(name):
        return {**filters, "city": name}
    return {**filters, "q": name if filters else typed}
