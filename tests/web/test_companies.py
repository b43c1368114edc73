import pytest

from stillopen.model.observations import Outcome
from stillopen.model.times import DAY
from tests.web.boards import Employer, at


@pytest.fixture
def employers(world):
    acme, orsted, zeta = Employer(world), Employer(world, "orsted", "site"), Employer(world, "zeta")
    acme.post("a", category="Design", employer_website="https://www.acme.com/", **at("DE", "FR"))
    acme.post("b", **at("DE")).post("c", **at("US")).read()
    orsted.post("d", company="Ørsted Wind", **at("DK")).read()
    zeta.post("e").read()
    acme.close("c")
    return acme, orsted, zeta


def slugs(api, **params):
    return [company["slug"] for company in api.get("/v1/companies", params=params).json()["data"]]


def test_a_company_is_what_its_live_jobs_say(api, employers):
    assert api.get("/v1/companies/ACME").json()["data"] == {
        "slug": "acme",
        "name": "Acme",
        "website": "acme.com",
        "logo": None,
        "country": "DE",
        "countries": {"DE": 2, "FR": 1},
        "industry": None,
        "org_type": None,
        "sectors": ["Design"],
        "open_roles": 2,
        "own_site_roles": 0,
        "source_types": ["ats"],
        "first_seen": "2027-01-15",
        "id": api.get("/v1/jobs?company=acme").json()["data"][0]["company_id"],
        "tags": [],
        "unverified_roles": 0,
    }
    employers[2].close("e")
    assert slugs(api) == ["acme", "orsted-wind"]
    assert api.get("/v1/companies/zeta").json()["data"]["open_roles"] == 0
    assert api.get("/v1/companies/nobody").status_code == 404


def test_companies_are_filtered_and_paged_by_cursor_or_offset(api, employers):
    assert slugs(api, q="ORST") == slugs(api, source_type="career_site") == ["orsted-wind"]
    assert slugs(api, country="fr,us") == slugs(api, has_website="true") == ["acme"]
    assert slugs(api, country="US") == slugs(api, q="%") == slugs(api, org_type="BPO") == []
    cursor = api.get("/v1/companies?limit=1").json()["next_cursor"]
    assert slugs(api, cursor=cursor) == slugs(api, offset=1) == ["orsted-wind", "zeta"]


def test_every_facet_count_is_what_its_filter_finds(api, employers):
    employers[0].post("b", company="Zeta", city="Lyon", **at("FR")).read()
    employers[1].unfollow()
    facets = api.get("/v1/meta/facets").json()["data"]
    assert facets["country"] == [{"value": "FR", "count": 2}, {"value": "DE", "count": 1}]
    for name, counts in facets.items():
        for each in counts:
            assert (
                len(api.get("/v1/jobs", params={name: each["value"]}).json()["data"])
                == each["count"]
            )
    roles = {each["slug"]: each["open_roles"] for each in api.get("/v1/companies").json()["data"]}
    assert roles == {"acme": 1, "zeta": 1, "zeta-2": 1}


def test_coverage_counts_the_jobs_that_are_fresh_by_board_or_alone(serve, employers, world):
    acme, _, zeta = employers
    del acme.listed["b"], zeta.listed["e"]
    zeta.read()
    world.wait(DAY)
    acme.read()
    zeta.probe("e", Outcome.OPEN)
    client = serve()
    totals = {"live_jobs": 4, "closed_jobs": 1, "companies": 3, "boards": 3, "countries": 3}
    assert (
        client.get("/public/coverage").json().items()
        >= {**totals, "verified_within_target": 2}.items()
    )
    assert client.get("/public/coverage/countries").json()["data"][0] == {
        "country": "DE",
        "live_jobs": 2,
    }
