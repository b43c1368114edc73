import threading

import pytest

from stillopen.model.api_limits import Scope
from stillopen.model.errors import StorageError
from stillopen.model.times import DAY, HOUR, MINUTE
from stillopen.service import repair, status, tasks
from stillopen.sim.vendors import Greenhouse
from stillopen.store import tasks as stored_tasks
from stillopen.web.ops.advice import Button, buttons_for
from stillopen.web.ops.routers import ROUTERS
from tests.support.live import until
from tests.web.bad_day import simulate_bad_day
from tests.web.ops_client import sign_in

on_sqlite = pytest.mark.engines("sqlite")


@pytest.fixture
def home(world, serve):
    return sign_in(world, serve())


@pytest.fixture
def retraction_form(world, home):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Cook", "Baker"))
    world.sweep()
    vendor.boards["acme"].pop()
    world.sweep_after(2 * HOUR, 31 * MINUTE)
    return home.open(f"/ops/jobs/{world.job('Baker')['id']}").follow("Retract")


@on_sqlite
def test_every_route_needs_an_operator_and_every_write_our_own_page(world, serve, new_key):
    nobody, reader, admin = serve(), serve(new_key()), serve(new_key(scope=Scope.ADMIN))
    routes = [route for router in ROUTERS for route in router.routes]
    assert sum("POST" in route.methods for route in routes) >= 10
    for route in routes:
        path = route.path_format.format_map(dict.fromkeys(route.param_convertors, 1))
        method = "POST" if "POST" in route.methods else "GET"
        assert nobody.request(method, path).status_code == 401, path
        assert reader.request(method, path).status_code == 403, path
        assert admin.request(method, path).status_code in (200, 303, 404, 422), path
        if method == "POST":
            foreign = {"Origin": "https://other.example"}
            assert admin.post(path, headers=foreign).status_code == 403, path


@on_sqlite
@pytest.mark.slow
def test_holds_and_incidents_are_released_from_where_they_are_shown(world, home, monkeypatch):
    monkeypatch.setattr(status, "CACHE_FROM_SIZE", 0)
    simulate_bad_day(world)
    assert "Release the lane…" in home.open("/ops/review").all(".finding .button")
    holds = home.open("/ops/holds")
    released = holds.submit("Release missing")
    assert "Released 1 job" in released.text
    assert len(released.rows) == len(holds.rows) - 1
    question = holds.follow("release the lane")
    assert "Ended the incident. Released 7 jobs" in question.submit("Release").text
    assert "Ended the incident" not in question.submit("Release").text
    assert world.titles("closed") == ["Baker"]
    world.sweep_after(HOUR)
    assert {"Clerk", "Driver 0"} <= set(world.titles("closed"))


def test_a_retraction_is_previewed_and_then_done_once(world, retraction_form):
    preview = retraction_form.submit("Preview")
    assert "and reopens 1 job. Nothing has changed yet." in preview.text
    assert preview.rows[0].startswith("Baker")
    assert world.titles() == ["Cook"]
    for _ in range(2):
        assert "and reopened 1 job" in preview.submit("Retract").text
    assert world.titles() == ["Baker", "Cook"]
    assert [row.action for row in world.rows("audit_log")] == ["add", "retract"]
    world.assert_consistent()


@on_sqlite
@pytest.mark.slow
def test_a_retraction_leaves_what_came_after_its_preview(world, retraction_form):
    preview = retraction_form.submit("Preview", outcome="", since="")
    count = preview.all("[role=status]")[0].split()[2]
    world.sweep_after(2 * HOUR)
    assert f"Voided {count} observations" in preview.submit("Retract").text


@on_sqlite
@pytest.mark.slow
def test_a_bad_selection_returns_to_the_form_as_it_was_typed(retraction_form):
    page = retraction_form.submit("Preview", since="last week")
    assert "is not a time" in page.all("[role=alert]")[0]
    assert page.tree.css_first("#since").attributes["value"] == "last week"
    nothing = retraction_form.submit("Preview", board="", outcome="", since="")
    assert "Say what to retract" in nothing.text


def test_long_work_shows_its_progress_on_any_server(world, serve, retraction_form, monkeypatch):
    preview, go_on, retract = retraction_form.submit("Preview"), threading.Event(), repair.retract
    runs = []

    def slowly(*arguments, progress, **options):
        runs.append(progress(3, 8))
        go_on.wait(60)
        return retract(*arguments, **options)

    monkeypatch.setattr(repair, "retract", slowly)
    monkeypatch.setattr(tasks, "PATIENCE", 0)
    monkeypatch.setattr(tasks, "_REPORT_EVERY", 0.02)
    elsewhere = sign_in(world, serve())
    for _ in range(2):
        assert preview.send("Retract").tree.css_first("meta[http-equiv=refresh]")
    until(lambda: "3 of 8 boards" in elsewhere.open(preview.path).text)
    go_on.set()
    assert "reopened 1 job" in elsewhere.open(preview.path).finished().text
    assert len(runs) == 1


@pytest.mark.slow
def test_work_that_died_or_failed_says_so_and_can_be_confirmed_again(
    world, retraction_form, monkeypatch
):
    preview = retraction_form.submit("Preview")
    task_id = f"confirmed-{preview.path.rpartition('/')[2]}"
    world.db.transact(stored_tasks.claim, task_id, "Retracting", preview.path, world.now())
    world.wait(2 * MINUTE)
    assert "This did not finish. The server stopped." in preview.open(preview.path).text

    def fail(*_, **__):
        raise StorageError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(repair, "retract", fail)
        assert "The disk is full." in preview.submit("Retract").text
    assert "reopened 1 job" in preview.submit("Retract").text


@on_sqlite
@pytest.mark.slow
def test_an_old_preview_cannot_be_confirmed(world, retraction_form):
    preview = retraction_form.submit("Preview")
    world.wait(DAY + 1)
    sign_in(world, preview.client)
    assert "expired, so nothing was changed" in preview.submit("Retract").text
    assert world.titles() == ["Cook"]


def test_a_key_is_created_once_shown_once_and_revoked(world, home, serve):
    form = home.follow("Keys")
    refused = form.submit("Create", name="ana", per_day="lots")
    assert (refused.status, refused.tree.css_first("#name").attributes["value"]) == (422, "ana")
    [secret] = {form.submit("Create", name="ana", per_day="1,000").all(".secret")[0] for _ in "12"}
    reader = serve(secret)
    assert reader.get("/v1/me").status_code == 200
    listed = home.follow("Keys")
    assert len(listed.rows) == 1 and "1,000 requests a day" in listed.rows[0]
    assert secret not in listed.html + repr(world.rows("audit_log"))
    assert listed.submit("Create", name="ana", per_day="1,000").all(".secret") != [secret]

    question = listed.follow("Revoke")
    assert "Revoked ana" in question.submit("Revoke").text
    assert "revoked already" in question.submit("Revoke").text
    assert reader.get("/v1/me").status_code == 401
    assert "has been revoked" in form.submit("Create", name="ana", per_day="1,000").text


@on_sqlite
def test_advice_gets_a_button_for_each_command_that_the_pages_can_run():
    advice = (
        "Run `stillopen retract --lane 'a b' --outcome gone --dry-run`, `stillopen plan`, "
        "`stillopen release --board https://a.example/` or `stillopen remove 'https://a.example/`'`."
    )
    assert buttons_for(advice) == [
        Button("Retract…", "/ops/retract?lane=a+b&outcome=gone"),
        Button("Release the hold", "/ops/release", {"board": "https://a.example/"}),
    ]
