"""Says how a typed place was read, and offers its other meanings."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace

from stillopen.enrich.typed_places import TypedPlace, read_typed, spelling_of
from stillopen.service.place_filters import centre_of
from stillopen.web.pages.job import WORK_MODELS


@dataclass(frozen=True, slots=True)
class Alternative:
    label: str
    typed: str
    """The whole text, with this meaning in place of the ambiguous name."""


def describe_places(typed: str, radius_km: float | None) -> str:
    wanted, excluded = (
        " or ".join(
            dict.fromkeys(
                _describe(each, radius_km) for each in read_typed(typed) if each.is_excluded is side
            )
        )
        for side in (False, True)
    )
    return f"{wanted or 'anywhere'}, except {excluded}" if excluded else wanted


def alternatives(typed: str, radius_km: float | None) -> Iterator[Alternative]:
    text = unicodedata.normalize("NFC", typed)
    for place in read_typed(typed):
        is_centre = radius_km is not None and centre_of(place)
        for other in place.others:
            if not is_centre or (other.city and other[:4] != place.chosen):
                spelt = spelling_of(other, place.name)
                yield Alternative(spelt, text[: place.start] + spelt + text[place.end :])


def _describe(place: TypedPlace, radius_km: float | None) -> str:
    label = place.label
    if radius_km is not None and centre_of(place):
        label = f"within {radius_km:g} km of {replace(place, meant=place.likeliest_town).label}"
    elif place.words and not (place.meant or place.group):
        label = f"jobs that mention {label}, which is no place that we know"
    elif place.meant and not place.meant.country and any(each.city for each in place.others):
        label = f"{label} (any town of that name)"
    if not place.work_model:
        return label
    model = WORK_MODELS[place.work_model].lower()
    return f"{label} ({model})" if label else model
