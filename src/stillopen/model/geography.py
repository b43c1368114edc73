"""Points on the Earth, and the distances between them."""

import math
from typing import NamedTuple

KM_PER_DEGREE = 111.195
"""Along a meridian, on a sphere of the Earth's mean radius."""


class Point(NamedTuple):
    latitude: float
    longitude: float


def distance_km(one: Point, other: Point) -> float:
    """The great-circle distance, by the haversine formula."""
    north, south = math.radians(one.latitude), math.radians(other.latitude)
    across = math.sin(math.radians(one.longitude - other.longitude) / 2) ** 2
    haversine = math.sin((north - south) / 2) ** 2 + math.cos(north) * math.cos(south) * across
    return math.degrees(2 * math.asin(min(1, math.sqrt(haversine)))) * KM_PER_DEGREE


def reach_in_degrees(centre: Point, km: float) -> tuple[float, float]:
    """How far a circle reaches from its centre, in latitude and in longitude."""
    degrees = km / KM_PER_DEGREE
    if abs(centre.latitude) + degrees >= 90:
        return degrees, 180
    sine = math.sin(math.radians(degrees)) / math.cos(math.radians(centre.latitude))
    return degrees, math.degrees(math.asin(min(1, sine)))
