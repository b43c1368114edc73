import pytest
from selectolax.lexbor import LexborHTMLParser

from stillopen.model.times import HOUR
from stillopen.service import following
from stillopen.sim.vendors import Greenhouse
from stillopen.sim.web import json_reply


@pytest.fixture
def vendor(world):
    """Seven jobs, posted in order; Role 5 and then Role 1 have closed."""
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme"))
    for number in range(7):
        vendor.post("acme", f"Role {number}", posted_at=1_700_000_000 + number // 2)
    world.sweep()
    for number in (5, 1):
        del vendor.boards["acme"][number]
        world.sweep_after(HOUR, HOUR)
    return vendor


def walk(api, path, **params):
    seen = ""
    while True:
        page = api.get(path, params={"limit": 2, **params}).json()
        seen += "".join(job["title"][-1] for job in page["data"])
        assert page["has_more"] == (page["next_cursor"] is not None)
        if not page["has_more"]:
            return seen
        params["cursor"] = page["next_cursor"]


def test_the_lists_page_through_their_jobs_in_order(api, vendor):
    assert walk(api, "/v1/jobs") == "64320"
    assert walk(api, "/v1/jobs", status="closed") == "51"
    assert walk(api, "/v1/jobs", status="any") == "6543210"
    assert walk(api, "/v1/jobs/closed", limit=1) == "15"


def test_a_cursor_is_not_upset_by_new_jobs(api, vendor, world):
    cursor = api.get("/v1/jobs?limit=2").json()["next_cursor"]
    vendor.post("acme", "Role 9")
    world.sweep()
    assert walk(api, "/v1/jobs", cursor=cursor) == "320"


@pytest.mark.engines("sqlite")
def test_too_large_a_limit_is_cut(api, world):
    world.add(Greenhouse(world.web).open_board("acme", *map(str, range(210))))
    world.sweep()
    sizes = [
        len(api.get(f"/v1/jobs?{query}").json()["data"])
        for query in ("", "limit=999", "limit=999&include_description=true")
    ]
    assert sizes == [25, 200, 50]


def test_one_job_by_id_or_slug_has_its_text_beside_it(api, vendor, world):
    job = world.job("Role 6")
    for name in (job["id"], job["slug"], job["id"].upper()):
        body = api.get(f"/v1/jobs/{name}").json()
        assert {**body["data"], "description": body["description"]} == job
    assert job["slug"] == f"role-6-{job['id'][:8]}"
    assert job["posted_at"] == "2023-11-14T22:13:23Z"
    assert "- Plan each week" in job["description"]


def test_a_closed_job_is_410_with_date_and_reason(api, vendor, world):
    job = world.job("Role 5")
    answer = api.get(f"/v1/jobs/{job['id']}")
    assert answer.status_code == 410
    expected = {"error": "gone", "closed_at": job["closed_at"], "closed_reason": "expired_upstream"}
    assert answer.json().items() >= expected.items()
    assert api.get(f"/v1/jobs/{job['id']}?include_closed=true").json()["data"]["status"] == "closed"

    page = api.get(f"/jobs/{job['id']}", headers={"Authorization": ""})
    assert page.status_code == api.head(f"/jobs/{job['slug']}").status_code == 410
    assert "15 January 2027" in page.text and "says that it is gone" in page.text
    assert api.get(f"/jobs/{world.job('Role 6')['slug']}").status_code == 200


def test_a_withdrawn_job_is_410_even_with_include_closed(api, vendor, world):
    job_id = world.job("Role 6")["id"]
    list(following.remove(world.db, [vendor.board_url("acme")], world.now))
    assert api.get(f"/v1/jobs/{job_id}?include_closed=true").status_code == 410
    assert api.get(f"/jobs/{job_id}").status_code == 410


REFUSED = [
    ("/v1/jobs?status=open", 422, "bad_status"),
    ("/v1/jobs?limit=0", 422, "bad_limit"),
    ("/v1/jobs?cursor=UDk5OTk5OTk5OTk5OTk5OTk5OTk5OQ", 422, "bad_cursor"),
    ("/v1/jobs?cursor=%C3%A9'", 422, "bad_cursor"),
    ("/v1/jobs?remote=true", 422, "bad_remote"),
    ("/v1/jobs?country=DE,UK", 422, "bad_country"),
    ("/v1/jobs?min_salary=nan", 422, "bad_min_salary"),
    ("/v1/jobs?posted_after=yesterday", 422, "bad_posted_after"),
    ("/v1/jobs?q=" + "a+" * 33, 422, "bad_q"),
    ("/v1/jobs/closed?status=live", 422, "bad_status"),
    ("/v1/changes", 400, "bad_request"),
    ("/v1/changes?since=c9", 422, "bad_since"),
    ("/v1/jobs/expired?since=c0", 422, "bad_since"),
    ("/v1/jobs/expired?since=2026-01-01&country=DE", 422, "unknown_parameter"),
    ("/v1/companies?cursor=x", 422, "bad_cursor"),
    ("/v1/jobs?colour=red", 422, "unknown_parameter"),
    ("/v1/jobs/00000000-0000-0000-0000-000000000000", 404, "not_found"),
    ("/v1/jobs/%00%25", 404, "not_found"),
    ("/v1/nothing", 404, "not_found"),
]


def test_errors_have_one_shape(api):
    for path, status, error in REFUSED:
        answer = api.get(path)
        assert (answer.status_code, answer.json()["error"]) == (status, error), path
        assert answer.json().keys() == {"error", "message", "docs"}, path


@pytest.mark.engines("sqlite")
def test_employers_text_stays_text_on_every_page(api, world):
    attack = '</title><script>alert(1)</script><img src=x onerror=alert(1)>"'
    row = {
        "id": 1,
        "title": attack,
        "company_name": attack,
        "location": {"name": attack},
        "absolute_url": "javascript:alert(1)",
        "content": f"<p onclick='x()'>Hello</p>{attack}<a href='javascript:x()'>link</a>",
    }
    vendor = Greenhouse(world.web)
    vendor.server.fail(json_reply({"jobs": [row], "meta": {"total": 1}}))
    world.add(vendor.board_url("acme"))
    world.sweep()
    [job] = world.jobs()
    for path in ("/", f"/jobs/{job['id']}"):
        page = LexborHTMLParser(api.get(path).text)
        assert not page.css("script, main img, [onclick], [onerror], [href^=javascript]")
        assert job["title"] in page.body.text()
