import pytest

from stillopen.enrich.places import canonical_city
from stillopen.model.jobs import Place
from tests.enrich.postings import described


def where(content):
    return content.city, content.region, content.country


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("München", ("Munich", "Bavaria", "DE")),
        ("Wien, Österreich", ("Vienna", "Vienna", "AT")),
        ("東京", ("Tokyo", "Tokyo", "JP")),
        ("US-VA-Lorton", ("Lorton", "VA", "US")),
        ("USA | CA | San Jose", ("San Jose", "CA", "US")),
        ("Berlin-Mitte", ("Berlin", "Berlin", "DE")),
        ("GBR - London", ("London", "England", "GB")),
        ("Sydney NSW 2000", ("Sydney", "NSW", "AU")),
        ("Greater Boston Area", ("Boston", "MA", "US")),
        ("12 Washington Street, Springfield, IL 62701", ("Springfield", "IL", "US")),
        ("New York", ("New York City", "NY", "US")),
        ("Washington, D.C.", ("Washington", "DC", "US")),
        ("Singapore", ("Singapore", None, "SG")),
        ("Remote - US", (None, None, "US")),
        ("REMOTE IN SPAIN", (None, None, "ES")),
        ("Remote US (excluding California and New York)", (None, None, "US")),
        ("Trinidad and Tobago", (None, None, "TT")),
        ("New Mexico", (None, "NM", "US")),
        ("Orange County, CA", (None, "CA", "US")),
        ("Quillby Flats, TX", ("Quillby Flats", "TX", "US")),
        ("Quillby Plant, TX", (None, "TX", "US")),
        ("USA - New York - Malta", ("Malta", "NY", "US")),
        ("Malta, NY", ("Malta", "NY", "US")),
        ("Malta, New York, United States", ("Malta", "NY", "US")),
        ("Malta", (None, None, "MT")),
        ("Toscana", (None, "Tuscany", "IT")),
    ],
)
def test_free_text_gives_city_region_and_country(text, place):
    assert where(described(location=text)) == place


@pytest.mark.parametrize(
    ("text", "region", "country"),
    [
        ("Paris, KY", "KY", "US"),
        ("London, ON", "ON", "CA"),
        ("Toronto, CA", "ON", "CA"),
        ("Richmond, CA", "CA", "US"),
        ("Wilmington, DE", "DE", "US"),
        ("Hamburg, DE", "Hamburg", "DE"),
        ("Perth, WA", "WA", "AU"),
        ("Portland OR 97201", "OR", "US"),
        ("Chennai, TN", "Tamil Nadu", "IN"),
        ("Milan, MI", "MI", "US"),
        ("Milano, MI, Italy", "Lombardy", "IT"),
        ("Atlanta, Georgia", "GA", "US"),
        ("Batumi, Georgia", "Adjara", "GE"),
        ("Lebanon, PA", "PA", "US"),
    ],
)
def test_neighbouring_names_settle_each_other(text, region, country):
    content = described(location=text)
    assert (content.region, content.country, len(content.places)) == (region, country, 1)


@pytest.mark.parametrize(
    "text",
    ["Remote job", "EMEA", "Georgia", "Remote - CA", "Remote (EST)", "3 Locations", "Enterprise"],
)
def test_a_place_that_is_nowhere_or_could_be_two_stays_empty(text):
    content = described(location=text)
    assert where(content) == (None, None, None)
    assert content.places == [{"text": text}]


@pytest.mark.parametrize("name", ["Cambridge", "Worcester", "San Jose"])
def test_a_name_shared_by_similar_cities_gives_no_country(name):
    assert where(described(location=name)) == (name, None, None)


def test_each_of_several_places_gets_an_entry():
    assert described(location="San Francisco, CA | New York City, NY").places == [
        {"text": "San Francisco, CA", "city": "San Francisco", "region": "CA", "country": "US"},
        {"text": "New York City, NY", "city": "New York City", "region": "NY", "country": "US"},
    ]


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("Bay Area", [(None, "CA")]),
        ("Bay Area, US", [(None, "CA")]),
        ("Oakland Bay Area", [("Oakland", "CA")]),
        ("Tampa Bay Area", [("Tampa", "FL")]),
        ("Tokyo Bay Area", [("Tokyo", "Tokyo")]),
        ("Bay Area, TX", [(None, "TX")]),
        ("Bay Area, New York", [(None, "CA"), ("New York City", "NY")]),
        ("Seattle, Bay Area", [("Seattle", "WA"), (None, "CA")]),
    ],
)
def test_a_bay_area_is_in_california_unless_it_is_said_to_be_elsewhere(text, places):
    found = described(location=text).places
    assert [(place.get("city"), place.get("region")) for place in found] == places


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("London, Paris, Berlin", ["London", "Paris", "Berlin"]),
        ("Boston, New York, Chicago", ["Boston", "New York City", "Chicago"]),
        ("Austin, TX, US, Denver, CO, US", ["Austin", "Denver"]),
        ("Portland, OR or Seattle, WA", ["Portland", "Seattle"]),
        ("US, Canada, Mexico", ["US", "CA", "MX"]),
        ("US, California, Mexico", ["US", "MX"]),
        ("Leeds, West Yorkshire", ["Leeds"]),
        ("London | Canada", ["London", "CA"]),
        ("Remote; Lisboa / Porto", ["Lisbon", None, "Porto"]),
    ],
)
def test_a_list_of_places_is_not_read_as_one_address(text, names):
    places = described(location=text).places
    assert [place.get("city", place.get("country")) for place in places] == names


@pytest.mark.parametrize(
    ("given", "place"),
    [
        (Place(city="München", country="Deutschland"), ("München", "Bavaria", "DE")),
        (Place(city="Austin", region="Texas", country="USA"), ("Austin", "TX", "US")),
        (Place(city="Quillby", region="Québec", country="can"), ("Quillby", "QC", "CA")),
        (Place(city="Ulm", region="Schwaben", country="Allemagne"), ("Ulm", "Schwaben", "DE")),
        (Place(city="Springfield", region="IL"), ("Springfield", "IL", "US")),
        (Place(city="Quillby", region="Somewhere", country="us"), ("Quillby", None, "US")),
        (Place("London", country="CA"), ("London", "ON", "CA")),
        (Place("Georgia", country="US"), (None, "GA", "US")),
        (Place(country="Georgia"), (None, None, "GE")),
        (Place(country="UK"), (None, None, "GB")),
        (Place(country="XX"), (None, None, None)),
        (Place(city="Remote", country="Polska"), (None, None, "PL")),
    ],
)
def test_published_fields_are_kept_and_completed(given, place):
    assert where(described(places=(given,))) == place


def test_a_published_country_outranks_the_text_which_becomes_a_second_place():
    content = described(places=(Place("Berlin, Germany", country="US"),))
    assert [place["country"] for place in content.places] == ["US", "DE"]


def test_the_display_text_completes_a_place_that_has_only_a_country():
    content = described(location="Cambridge", places=(Place(country="GB"),))
    assert where(content) == ("Cambridge", "England", "GB")
    sources = [content.field_sources[name] for name in ("city", "region", "country")]
    assert sources == ["inferred", "inferred", "published"]


@pytest.mark.parametrize(
    "names",
    [
        ("Munich", "München", "muenchen", "MUNICH"),
        ("Köln", "Cologne", "koeln"),
        ("New York City", "New York", "nyc"),
        ("St. Louis", "Saint Louis"),
        ("Bengaluru", "Bangalore"),
    ],
)
def test_a_citys_names_share_one_canonical_name(names):
    assert {canonical_city(name) for name in names} == {names[0]}


@pytest.mark.parametrize("name", ["", "Quillby", "Bavaria", "#DE02", "\ud800"])
def test_what_is_no_city_has_no_canonical_name(name):
    assert canonical_city(name) is None
