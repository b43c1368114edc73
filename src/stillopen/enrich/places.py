"""A job's places, from what its employer published."""

from stillopen.enrich.gazetteer import key_of, readings


def canonical_city(name: str) -> str | None:
    """GeoNames' name for the largest city called this: "München" and "munich" give "Munich"."""
    found = readings(key_of(name)) or readings(name.strip().upper())
    return next((reading.city for reading in found if reading.city), None)
