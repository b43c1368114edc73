"""Values that a database cannot store never reach it from a request."""

import pytest

from stillopen.sim.vendors import Greenhouse

HUGE, NUL = "9" * 18, "a%00b"
# Half a surrogate pair, as UTF-8.
HALF = "%ED%A0%80"


def test_no_value_is_a_fault_of_the_servers(api, world):
    world.add(Greenhouse(world.web).open_board("acme", "Baker"))
    world.sweep()
    assert api.get(f"/v1/companies?offset={HUGE}").json()["data"] == []
    targets = [
        *(f"/v1/jobs?{name}={HUGE}" for name in ("limit", "min_salary", "max_salary")),
        *(f"/v1/jobs?{name}=9999-12-31" for name in ("posted_after", "listed_after")),
        "/v1/jobs/closed?closed_before=0001-01-02",
        f"/v1/changes?since=c{HUGE}",
    ]
    for text in (NUL, HALF, "'%5C%25:*!"):
        names = ("q", "title_exclude", "description_contains", "city", "company", "company_domain")
        targets += [f"/v1/jobs?{name}={text}" for name in names]
        targets += [f"/v1/companies?q={text}", f"/v1/companies?cursor={text}"]
        targets += [f"/v1/companies/{text}", f"/v1/jobs/{text}"]
    assert [target for target in targets if api.get(target).status_code >= 500] == []


@pytest.mark.engines("postgres")
@pytest.mark.slow
def test_the_api_answers_503_while_the_database_is_down(api, cluster):
    assert api.get("/v1/jobs").status_code == 200
    cluster.stop("immediate")
    answer = api.get("/v1/jobs")
    cluster.start()
    assert (answer.status_code, answer.json()["error"]) == (503, "unavailable")
    assert api.get("/v1/jobs").status_code == 200
