import random

import pytest

from stillopen.enrich import gazetteer
from stillopen.enrich.groups import groups
from stillopen.enrich.place_tags import points_of
from stillopen.enrich.typed_places import read_typed, spelling_of
from stillopen.enrich.words import entries, word_lists
from stillopen.model.geography import Point, distance_km, reach_in_degrees
from stillopen.service.filters import COUNTRY_CODES, US_STATES


def read(typed):
    return " | ".join(
        " ".join(filter(None, ("not" * each.is_excluded, each.work_model, each.label)))
        for each in read_typed(typed)
    )


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Massachusetts, USA", "Massachusetts, United States"),
        ("il", "Illinois, United States"),
        ("CA", "California, United States"),
        ("DE", "Germany"),
        ("in", "India"),
        ("ON", "Ontario, Canada"),
        ("Bayern", "Bavaria, Germany"),
        ("Toscana", "Tuscany, Italy"),
        ("Niederösterreich", "Lower Austria, Austria"),
        ("new york state", "New York, United States"),
        ("Georgia (country)", "Georgia"),
        ("County Cork", "Cork, Ireland"),
        ("Co. Galway", "Galway, Ireland"),
        ("State of New York", "New York, United States"),
        ("Estado de São Paulo", "São Paulo, Brazil"),
        ("Osaka Prefecture", "Osaka, Japan"),
        ("Canton de Vaud", "Vaud, Switzerland"),
        ("Canton Ohio", "Canton, Ohio, United States"),
        ("Thueringen", "Thuringia, Germany"),
        ("Boston, Mass.", "Boston, Massachusetts, United States"),
        ("North West Wales", "Wales, United Kingdom"),
        ("England, Wales", "England, United Kingdom | Wales, United Kingdom"),
        ("Nevada, Texas", "Nevada, United States | Texas, United States"),
        ("Wyoming, Michigan", "Wyoming, Michigan, United States"),
        ("washington d.c.", "Washington, District of Columbia, United States"),
        ("paris tx", "Paris, Texas, United States"),
        ("Dublin Ireland", "Dublin, Ireland"),
        ("Toronto, CA", "Toronto, Canada"),
        ("Malta, NY", "Malta, New York, United States"),
        ("Shelby, MT", "Shelby, Montana, United States"),
        ("Singapore", "Singapore"),
        ("10115 Berlin", "Berlin"),
        ("Germany, Netherlands", "Germany | Netherlands"),
        ("FR, CH", "France | Switzerland"),
        ("Trinidad and Tobago", "Trinidad and Tobago"),
        ("portland or seattle", "Portland | Seattle"),
        ("Portland, OR or Seattle", "Portland, Oregon, United States | Seattle"),
        ("Boston, New York", "Boston | New York City"),
        ("Berlin or Remote", "Berlin | remote"),
        ("Berlin, Remote", "Berlin | remote"),
        ("remote in spain", "remote Spain"),
        ("Remote (UK, Ireland)", "remote United Kingdom | remote Ireland"),
        ("eu; dach/latam", "European Union | DACH | Latin America"),
        ("Europe except UK", "Europe | not United Kingdom"),
        ("Kleinstdorf, Germany", "“Kleinstdorf” in Germany"),
        ("?!", "“?!”"),
    ],
)
def test_a_typed_place_is_read_as_people_mean_it(typed, meant):
    assert read(typed) == meant


def test_every_states_code_is_the_state_but_for_two_countries():
    territories = {"AS", "GU", "MP", "PR", "UM", "VI"}
    for code in US_STATES:
        (place,) = read_typed(code)
        is_country = code in {"DE", "IN", *territories}
        assert place.meant[1:3] == ((code, None) if is_country else ("US", code))


@pytest.mark.parametrize("typed", ["CA", "DE", "Georgia", "London", "Madrid", "Kent", "Luxembourg"])
def test_each_other_reading_can_be_asked_for(typed):
    (place,) = read_typed(typed)
    assert place.others
    for other in place.others:
        assert [each.chosen for each in read_typed(spelling_of(other, place.name))] == [other[:4]]


def test_any_text_is_read_as_something():
    words = [*entries("or,and,in,not,remote,EU,CA,city,Paris,tx,12,North"), *",;-()/#$\0é東"]
    chance = random.Random(1)
    for _ in range(1000):
        typed = " ".join(chance.choices(words, k=chance.randint(1, 6)))
        for place in read_typed(typed):
            assert place.label or place.work_model, typed


def test_each_other_spelling_leads_to_a_place():
    for key in word_lists("places")["typed"]["spellings"].keys() - {"state"}:
        assert gazetteer.readings(key), key


def test_groups_hold_only_real_places():
    for group in groups().values():
        for member in group.members:
            country, _, name = member.partition("-")
            named = [each.country for each in gazetteer.readings(gazetteer.key_of(name))]
            is_real = member in COUNTRY_CODES or gazetteer.readings(member) or country in named
            assert is_real, (group.name, member)
    assert len(groups()["eu"].members - {"AX"}) == 27


@pytest.mark.parametrize(
    ("place", "point"),
    [
        ({"city": "München", "region": "Bayern", "country": "DE"}, (48.14, 11.58)),
        ({"city": "Berlin-Mitte", "country": "DE"}, (52.52, 13.41)),
        ({"city": "Paris", "region": "TX", "country": "US"}, (33.66, -95.56)),
        ({"city": "Paris", "region": "AK", "country": "US"}, None),
        ({"city": "Springfield", "country": "US"}, None),
        ({"city": "Cambridge"}, None),
        ({"region": "Bavaria", "country": "DE"}, None),
    ],
)
def test_only_a_town_that_is_known_for_sure_has_a_position(place, point):
    assert points_of([place]) == ([pytest.approx(point, abs=0.02)] if point else [])


def test_distances_are_along_the_surface():
    london, new_york = Point(51.51, -0.13), Point(40.71, -74.01)
    assert distance_km(london, new_york) == pytest.approx(5570, abs=5)
    assert distance_km(Point(0, 179.5), Point(0, -179.5)) == pytest.approx(111.2, abs=0.1)
    assert reach_in_degrees(Point(60, 0), 111.2) == pytest.approx((1, 2), abs=0.01)
