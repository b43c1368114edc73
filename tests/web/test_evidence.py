"""Verification, checks, look-ups, and what admin keys can ask of the checker."""

import pytest

from stillopen.model.api_limits import Scope
from stillopen.model.times import DAY, HOUR
from stillopen.sim.vendors import Greenhouse
from tests.web.boards import Employer


@pytest.fixture
def admin(serve, new_key):
    return serve(new_key(scope=Scope.ADMIN))


def test_verification_tells_our_lateness_from_failed_looks(serve, new_key, world):
    api = serve(new_key(), target=2 * HOUR)

    def verification():
        return api.get("/v1/jobs?status=any").json()["data"][0]["verification"]

    employer = Employer(world).post("Cook")
    employer.read()
    assert (verification()["state"], verification()["last_outcome"]) == ("fresh", "open")
    world.wait(3 * HOUR)
    assert verification()["state"] == "overdue"
    employer.refuse()
    employer.listed.clear()
    employer.read()
    assert verification() == {
        "state": "unverified",
        "last_outcome": "gone",
        "counters": {"gone": 1, "blocked": 1, "error": 0, "unclear": 0},
        "first_missed_at": "2027-01-15T11:00:00Z",
        "hold": None,
    }


def test_checks_give_the_evidence_for_a_closure(api, world):
    employer = Employer(world).post("Cook")
    employer.read()
    employer.close("Cook")
    job = world.job("Cook")
    told = api.get(f"/v1/jobs/{job['slug']}/checks").json()["data"]
    assert job["verification"]["state"] == told["status"] == "closed"
    assert [each["kind"] for each in told["evidence"]] == ["listed", "absent", "absent", "probe"]
    assert told["evidence"][-1]["effect"] == "Closed (expired_upstream)."


def test_boards_are_added_and_a_recheck_is_left_to_the_checker(admin, world):
    vendor = Greenhouse(world.web)
    url = vendor.open_board("acme", "Cook")
    results = admin.post("/v1/boards", json={"urls": [url, url, "no url"]}).json()["data"]
    assert [each["outcome"] for each in results] == ["added", "already_followed", "needs_a_look"]
    assert not vendor.server.log
    world.sweep(everything=False)
    before, sent = world.job("Cook"), len(vendor.server.log)
    world.wait(60)
    for _ in range(5):
        assert admin.post(f"/v1/jobs/{before['id']}/recheck").status_code == 202
    assert len(vendor.server.log) == sent
    world.sweep(everything=False)
    assert len(vendor.server.log) == sent + 1
    assert world.job("Cook")["last_verified_at"] > before["last_verified_at"]


def test_a_job_that_is_not_followed_cannot_be_rechecked(admin, world):
    employer = Employer(world).post("Cook")
    employer.read()
    job = world.job("Cook")
    employer.unfollow()
    assert admin.post(f"/v1/jobs/{job['id']}/recheck").json()["error"] == "not_followed"


def test_tracked_jobs_are_looked_up_by_url_and_by_the_callers_id(admin, world):
    vendor = Greenhouse(world.web)
    vendor.open_board("acme", "Cook", "Baker")
    url = f"{vendor.board_url('acme')}/jobs/{vendor.boards['acme'][0].number}"
    [result] = admin.post("/v1/tracked", json={"jobs": [{"url": url, "id": "7"}]}).json()["data"]
    assert (result["outcome"], result["id"]) == ("tracked", "7")

    def look_up():
        wanted = {"urls": [f"{url}?utm_source=x", "nonsense"], "ids": ["8", "7"]}
        rows = admin.post("/v1/jobs/lookup", json=wanted).json()["data"]
        assert [row.get("url") or row["id"] for row in rows] == [*wanted["urls"], *wanted["ids"]]
        assert rows[0]["job"] == rows[3]["job"]
        assert [row["status"] for row in rows[1:3]] == ["unknown", "unknown"]
        return rows[0]["status"], rows[0]["job"]["verification"]["state"]

    assert look_up() == ("live", "unverified")
    world.sweep()
    assert look_up() == ("live", "fresh")
    assert [job["caller_ids"] for job in admin.get("/v1/jobs?q=cook").json()["data"]] == [["7"]]
    del vendor.boards["acme"][0]
    world.sweep_after(DAY, HOUR)
    assert look_up() == ("closed", "closed")
