"""Work model and employment type, where the employer filled in no field for them."""

from functools import lru_cache

from stillopen.enrich.statements import stated
from stillopen.enrich.titles import found_alone, found_in, opens_with_stage, parts_of, phrases
from stillopen.model.jobs import EmploymentType, Remote

# A full-time internship is an internship, as it is when a source reads the employer's field.
_BEFORE_HOURS = (EmploymentType.INTERNSHIP, EmploymentType.TEMPORARY, EmploymentType.CONTRACT)


def work_model(title: str, location: str | None, lowered: str) -> Remote | None:
    """`lowered` is the description in lower case. Evidence that disagrees gives None."""
    found = _models_in_title(title) | _models_in_location(location or "")
    found = found or frozenset(stated("remote", lowered))
    return Remote(next(iter(found))) if len(found) == 1 else None


def employment_type(title: str, lowered: str) -> EmploymentType | None:
    found = _types_in_title(title) or stated("employment_type", lowered)
    if kind := next((kind for kind in _BEFORE_HOURS if kind in found), None):
        return kind
    return EmploymentType(next(iter(found))) if len(found) == 1 else None


@lru_cache(maxsize=4096)
def _models_in_title(title: str) -> frozenset[str]:
    # Before another word, "hybrid" and "on-site" often name the work: "Hybrid Sales Manager".
    return frozenset(
        meaning
        for number, part in enumerate(parts_of(title))
        for start, end, meaning in phrases("remote").find(part)
        if meaning != "none"
        and (meaning == Remote.REMOTE or end == len(part) or (number > 0 and start == 0))
    )


@lru_cache(maxsize=4096)
def _models_in_location(location: str) -> frozenset[str]:
    parts = parts_of(location)
    return frozenset(found_in("remote", parts) or found_alone("remote_alone", parts))


@lru_cache(maxsize=4096)
def _types_in_title(title: str) -> frozenset[str]:
    parts = parts_of(title)
    found = found_in("employment_type", parts) | found_alone("employment_type_alone", parts)
    if opens_with_stage(parts):
        found.add(EmploymentType.INTERNSHIP)
    # Both halves of "Voll- oder Teilzeit" and "Full or Part Time" count.
    if EmploymentType.PART_TIME in found and any({"full", "voll"} & {*part} for part in parts):
        found.add(EmploymentType.FULL_TIME)
    return frozenset(found)
