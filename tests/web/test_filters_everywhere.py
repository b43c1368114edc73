"""Each way out of the database reads a filter as the list of jobs does."""

import json

import feedparser
import pytest

from stillopen.model.api_limits import Scope
from stillopen.service.saved_filters import as_text, query_from_text
from stillopen.store.search.matching import matching
from tests.web.boards import Employer, titles
from tests.web.test_mcp import call
from tests.web.test_places import located

CASES = [
    ({"search": "c++ OR cooks -senior"}, ["C++ Developer", "Cook"]),
    ({"place": "Bavaria, Scotland"}, ["Any role", "Senior Cook"]),
    ({"near": "52.52,13.41", "radius_km": 40}, ["C++ Developer", "Cook"]),
    ({"region": "EU", "tag": "B Corp"}, ["Cook", "Senior Cook"]),
    ({"kind": "talent_pool"}, ["Any role"]),
]


@pytest.mark.engines("sqlite")
def test_exports_mcp_feeds_statistics_and_webhooks_agree_with_the_list(serve, new_key, world):
    admin = serve(new_key(scope=Scope.ADMIN))
    acme = Employer(world).post("Cook", **located("Potsdam, Germany"))
    acme.post("Senior Cook", **located("München")).read()
    labs = Employer(world, "labs").post("C++ Developer", **located("Berlin, Germany"))
    labs.post("Any role", kind="talent_pool", **located("Glasgow, UK")).read()
    assert admin.patch("/v1/companies/acme", json={"tags": ["B Corp"]}).status_code == 200
    names = {row.id: row.title for row in world.rows("jobs")}
    for filters, expected in CASES:
        assert titles(admin, **filters) == expected
        lines = admin.get("/v1/export", params=filters).text.splitlines()
        assert sorted(json.loads(line)["title"] for line in lines) == expected, filters
        found = call(admin, "search_jobs", **filters)["data"]
        assert sorted(job["title"] for job in found) == expected, filters
        feed = feedparser.parse(admin.get("/feed.xml", params=filters).content)
        assert sorted(each.title.partition(" at ")[0] for each in feed.entries) == expected, filters
        stats = admin.get("/v1/stats", params=filters).json()["data"]
        assert stats["opened"] + stats["already_open"] == len(expected), filters
        saved = query_from_text(as_text({name: str(value) for name, value in filters.items()}))
        with world.db.reading() as conn:
            assert sorted(names[each] for each in matching(conn, saved, names)) == expected, filters
