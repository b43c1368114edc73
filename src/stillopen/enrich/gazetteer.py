"""Looks up the countries, regions and cities that a name can mean, in GeoNames (CC BY 4.0).

The file is sorted lines of `key<TAB>reading<TAB>…`, searched in place: as a dictionary it would
take ten times the memory. Names are keyed in lower case and codes in upper case.
`scripts/build_gazetteer.py` writes it.
"""

import gzip
import re
from enum import StrEnum
from functools import cache, lru_cache
from typing import NamedTuple

from stillopen.enrich.words import DATA, WORD, entries, fold_for_lookup
from stillopen.model.geography import Point

FILE = DATA / "gazetteer.tsv.gz"
CODED_REGIONS = frozenset({"US", "CA", "AU"})
"""The countries whose regions are served as postal abbreviations, such as "CA" or "NSW"."""

_SPELLINGS = {"saint": "st", "sankt": "st", "sainte": "ste", "ft": "fort", "mt": "mount"}


class PlaceKind(StrEnum):
    COUNTRY = "N"
    REGION = "R"
    AREA = "A"
    """A county, province or the like, of which we know only the country."""
    CITY = "C"


class Reading(NamedTuple):
    """One place that a name can mean."""

    kind: PlaceKind
    country: str
    region: str | None
    city: str | None
    weight: int
    """Roughly the population, reduced for an alternative name or a country with few job ads."""


class Site(NamedTuple):
    """Where a city is."""

    point: Point
    """To a hundredth of a degree, which is about a kilometre."""
    counties: tuple[str, ...]
    """The keys of its counties or provinces, in the countries where people search by those."""


def key_word(word: str) -> str:
    folded = fold_for_lookup(word)
    return _SPELLINGS.get(folded, folded)


def key_of(name: str) -> str:
    return " ".join(map(key_word, WORD.findall(name)))


@lru_cache(maxsize=4096)
def readings(key: str) -> tuple[Reading, ...]:
    """The places that this key can mean, the most likely first."""
    # Lines that start with a symbol hold regions' names and countries' currencies.
    return tuple(_reading(key, each) for each in _records(key)) if key[:1] not in "#$" else ()


@lru_cache(maxsize=4096)
def is_name_prefix(key: str) -> bool:
    """Whether a longer name starts with these words."""
    start = _encode(f"{key} ")
    return _line_from(start).startswith(start)


@lru_cache(maxsize=1024)
def other_keys(city: str) -> tuple[str, ...]:
    """The keys whose largest city is this one, such as "munchen" for "Munich"."""
    lines, keys = _lines(), []
    for match in re.finditer(re.escape(_encode(f"|{city}|")), lines):
        start = lines.rfind(b"\n", 0, match.start()) + 1
        keys.append(lines[start : lines.index(b"\t", start)].decode())
    largest = {key: next((each.city for each in readings(key) if each.city), None) for key in keys}
    return tuple(key for key in largest if largest[key] == city)


def site_of(city: Reading) -> Site | None:
    key = key_of(city.city or "")
    for record in _records(key):
        if (details := record.split("|")[3:]) and _reading(key, record)[:4] == city[:4]:
            latitude, longitude = (int(each) / 100 for each in details[0].split(","))
            return Site(Point(latitude, longitude), tuple(entries("".join(details[1:]))))
    return None


def region_name(country: str, region: str) -> str:
    """The region's full name, where we serve its abbreviation: "California" for "CA"."""
    return next(iter(_records(f"#{country}{region}")), region)


@lru_cache(maxsize=512)
def currency_of(country: str) -> str | None:
    return next(iter(_records(f"${country}")), None)


def _reading(key: str, record: str) -> Reading:
    letter, country, (division, name, hundreds, *_) = record[0], record[1:3], record[3:].split("|")
    kind, region = PlaceKind(letter), division or None
    if region and country not in CODED_REGIONS:
        region = _records(f"#{country}{division}")[0]
    city = (name or key.title()) if kind is PlaceKind.CITY else None
    return Reading(kind, country, region, city, int(hundreds) * 100)


def _records(key: str) -> list[str]:
    start = _encode(f"{key}\t")
    line = _line_from(start)
    return line.decode().split("\t")[1:] if line.startswith(start) else []


def _encode(text: str) -> bytes:
    return text.encode(errors="replace")


def _line_from(start: bytes) -> bytes:
    """The first line that does not sort before `start`."""
    lines, found = _lines(), b""
    low, high = 0, len(lines)
    while low < high:
        begin = lines.rfind(b"\n", 0, (low + high) // 2) + 1
        end = lines.index(b"\n", begin)
        if (line := lines[begin:end]) < start:
            low = end + 1
        else:
            found, high = line, begin
    return found


@cache
def _lines() -> bytes:
    return gzip.decompress(FILE.read_bytes())
