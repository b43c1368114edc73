"""Everything that release 0110c68 offered still works. Additions are allowed."""

import copy

import pytest

from tests.release import surface
from tests.release.installation import upgraded, write_released_database

RELEASED = surface.recorded()


def test_nothing_that_the_release_offered_is_gone_or_changed(tmp_path):
    with upgraded(write_released_database(tmp_path / "released.db")) as installation:
        found = surface.breaks(RELEASED, surface.describe(installation))
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("subject", "fact", "value", "is_break"),
    [
        ("GET /v1/jobs", "query q", None, True),
        ("GET /v1/jobs", "query q", ["integer"], True),
        ("GET /v1/jobs", "query q maxLength", 100, True),
        ("GET /v1/jobs", "query q maxLength", 1000, False),
        ("GET /v1/jobs", "query tag", ["string"], False),
        ("GET /v1/jobs", "required", ["a key", "tag"], True),
        ("GET /v1/changes", "required", ["a key"], False),
        ("schema Job", ".title", "null or string", True),
        ("schema Job", "always has", ["id"], True),
        ("command stillopen jobs", "--status", ["live", "any"], True),
        ("command stillopen jobs", "--status", ["live", "closed", "any", "hidden"], False),
        ("command stillopen jobs", "--db", None, True),
        ("command stillopen add", "--from", ["list[str]"], False),
        ("command stillopen add", "argument 1", ["str"], True),
        ("setting rate", "default", "2.0", True),
        ("stillopen.JobLink", "title position", 3, True),
    ],
)
def test_the_comparison_tells_a_break_from_an_addition(subject, fact, value, is_break):
    today = copy.copy(RELEASED)
    today[subject] = {name: old for name, old in RELEASED[subject].items() if name != fact}
    if value is not None:
        today[subject][fact] = value
    assert len(surface.breaks(RELEASED, today)) == is_break


def test_a_renamed_route_is_a_break():
    today = copy.copy(RELEASED)
    today["GET /ops/held"] = today.pop("GET /ops/holds")
    assert surface.breaks(RELEASED, today) == ["GET /ops/holds is gone"]
