"""Reading, changing and deleting boards and tracked jobs with an admin key."""

import pytest

from stillopen.model.api_limits import Scope
from stillopen.model.times import DAY, HOUR
from stillopen.service import audit_log, following
from stillopen.service.importing.rows import SheetRow
from stillopen.sim.vendors import Greenhouse

BOARDS = "https://job-boards.greenhouse.io"


@pytest.fixture
def admin(serve, new_key):
    return serve(new_key("robot", Scope.ADMIN))


@pytest.fixture
def vendor(world):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Cook", "Baker"), f"{BOARDS}/bolt")
    rows = [SheetRow(vendor.open_board("core", "Driver"), company="100% Core")]
    list(following.add(world.db, world.settings, rows, world.now, list_of=lambda _: "partners"))
    world.sweep()
    yield vendor
    world.assert_consistent()


def ids(admin, path):
    """Reads every page, two rows at a time."""
    found, cursor = [], ""
    while cursor is not None:
        page = admin.get(f"{path}&limit=2&cursor={cursor}").json()
        found, cursor = found + [row["id"] for row in page["data"]], page["next_cursor"]
    return found


def test_boards_are_paged_filtered_and_fixed_by_following_the_advice(admin, world, vendor):
    expected = {
        "": [1, 2, 3],
        "q=%25": [3],
        "list=Partners.csv": [3],
        "source=lever": [],
        "lane=greenhouse&tracked_only=false&health=working": [1, 3],
        "health=needs_you": [2],
        "problem=board_missing": [2],
    }
    assert {query: ids(admin, f"/v1/boards?{query}") for query in expected} == expected
    board = admin.get("/v1/boards/2").json()["data"]
    assert (board["problem"], board["live_jobs"]) == ("board_missing", 0)
    assert "stillopen move" in board["advice"]

    changes = {"url": vendor.open_board("bolt-inc", "Welder"), "name": "Bolt", "retry": True}
    first, again = (admin.patch("/v1/boards/2", json=changes).json() for _ in range(2))
    assert first["data"]["id"] == again["data"]["id"] == 4
    world.sweep(everything=False)
    assert (ids(admin, "/v1/boards?health=needs_you"), world.job("Welder")["company"]) == (
        [],
        "Bolt",
    )
    assert admin.get("/v1/boards/2").status_code == 404


@pytest.mark.slow
def test_deleting_a_board_withdraws_its_jobs_and_is_logged(admin, world, vendor):
    answers = [admin.delete("/v1/boards/1").json() for _ in range(2)]
    assert [(x["outcome"], x["withdrawn_jobs"]) for x in answers] == [
        ("removed", 2),
        ("unchanged", 0),
    ]
    assert world.titles("any") == ["Driver"]
    with world.db.reading() as conn:
        [entry] = audit_log.history(conn, 1)
    assert (entry["action"], entry["subject"]) == ("remove", f"{BOARDS}/acme")
    assert entry["actor"].startswith("API key robot (so_")


def test_tracked_jobs_are_listed_changed_and_deleted_by_your_id(admin, world):
    vendor = Greenhouse(world.web)
    vendor.open_board("acme", "Cook", "Baker")
    cook, baker = f"{BOARDS}/acme/jobs/1001", f"{BOARDS}/acme/jobs/1002"
    links = [(cook, "a/1"), (cook, "b"), ("https://nowhere.example/jobs/7", "c")]
    admin.post("/v1/tracked", json={"jobs": [{"url": url, "id": id_} for url, id_ in links]})
    world.sweep_after(HOUR, DAY)
    assert ids(admin, "/v1/tracked?status=live") == ["a/1", "b", "c"]
    assert ids(admin, "/v1/tracked?url=boards.greenhouse.io/acme/jobs/1001/") == ["a/1", "b"]
    assert ids(admin, "/v1/tracked?url=nonsense") == ids(admin, "/v1/tracked?status=closed") == []
    assert admin.get("/v1/tracked/c").json()["data"]["problem"] == "no_such_host"
    job = admin.get("/v1/tracked/a%2F1").json()["data"]
    assert (job["title"], job["problem"]) == ("Cook", None)
    assert admin.patch(f"/v1/tracked/{job['job_id']}", json={"id": "x"}).json()["field"] == "id"

    assert admin.patch("/v1/tracked/b", json={"url": baker}).json()["data"]["url"] == baker
    renamed = admin.patch("/v1/tracked/a/1", json={"id": "d"}).json()["data"]
    assert (renamed["job_id"], world.job("Cook")["caller_ids"]) == (job["job_id"], ["d"])
    assert "withdrawn" not in dict(world.events())

    assert admin.delete(f"/v1/tracked/{job['job_id']}").json() == {"urls": [cook]}
    assert [admin.delete("/v1/tracked/c").status_code for _ in range(2)] == [200, 404]
    world.sweep()
    assert (ids(admin, "/v1/tracked?"), world.titles("any")) == (["b"], ["Baker"])
    world.assert_consistent()


def test_a_bad_request_names_its_row_and_field_and_changes_nothing(admin, api, world, vendor):
    good = {"url": "acme.example/jobs/1"}
    admin.post("/v1/tracked", json={"jobs": [good | {"id": "a"}]})
    before = [world.rows(table) for table in ("boards", "tracked")]
    cases = [
        ("POST /v1/boards", {"urls": ["a.example", 7]}, "bad_urls", 2, "urls"),
        ("POST /v1/tracked", {"jobs": [good, good, {"id": "x"}]}, "bad_jobs", 3, "url"),
        ("POST /v1/tracked", {"jobs": [good | {"id": 5}]}, "bad_jobs", 1, "id"),
        ("POST /v1/tracked", {"jobs": [good | {"titel": ""}]}, "unknown_parameter", 1, "titel"),
        ("PATCH /v1/boards/1", {"url": "b.example", "name": "x" * 201}, "bad_name", None, "name"),
        ("PATCH /v1/boards/1", {"url": "indeed.com/x", "name": "x"}, "bad_url", None, "url"),
        ("PATCH /v1/boards/1", {"url": None}, "bad_url", None, "url"),
        ("PATCH /v1/tracked/a", {"url": f"{BOARDS}/acme"}, "bad_url", None, "url"),
    ]
    for request, body, code, row, field in cases:
        answer = admin.request(*request.split(), json=body)
        error = answer.json()
        assert answer.status_code == 422
        assert (error["error"], error.get("row"), error["field"]) == (code, row, field)
        assert field in error["message"]
        assert not row or f"row {row}" in error["message"]
    assert admin.get("/v1/boards?cursor=x").json()["error"] == "bad_cursor"
    assert admin.get("/v1/tracked?id=%00").json()["error"] == "bad_id"
    for method in ("GET", "PATCH", "DELETE"):
        for path in ("/v1/boards/1", "/v1/tracked/a"):
            assert api.request(method, path, json={}).status_code == 403
        for path in ("/v1/boards/99", "/v1/boards/" + "9" * 30, "/v1/tracked/%00", "/v1/tracked/"):
            assert admin.request(method, path, json={}).status_code == 404
    assert api.get("/v1/boards").status_code == api.get("/v1/tracked").status_code == 403
    assert [world.rows(table) for table in ("boards", "tracked")] == before
