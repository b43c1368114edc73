import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import delete

from stillopen.model.lanes import LaneSetting
from stillopen.model.times import HOUR, MINUTE
from stillopen.model.traffic import MOST_CONFIGURED, LaneLabels
from stillopen.model.vendors import VENDORS
from stillopen.service import status
from stillopen.sim.vendors import Greenhouse
from stillopen.store import keys, tables
from tests.web.bad_day import simulate_bad_day


class Scrape:
    def __init__(self, client):
        answer = client.get("/metrics")
        assert answer.status_code == 200
        assert answer.headers["content-type"].startswith("text/plain; version=0.0.4")
        families = text_string_to_metric_families(answer.text)
        self.samples = [sample for family in families for sample in family.samples]

    def __call__(self, name, **labels):
        values = [
            sample.value
            for sample in self.samples
            if sample.name == f"stillopen_{name}" and labels.items() <= sample.labels.items()
        ]
        assert values, f"there is no {name} with {labels}"
        return sum(values)

    def lanes(self):
        return {sample.labels["lane"] for sample in self.samples if "lane" in sample.labels}


def visit_sites(world, numbers):
    for number in numbers:
        world.web.serve(f"firm-{number}.example")
    world.check(*(f"https://firm-{number}.example/jobs/1" for number in numbers))


@pytest.mark.slow
def test_the_metrics_agree_with_what_happened(world, serve, new_key):
    lane = 'my "own"\\\nlane'
    review = simulate_bad_day(world, lane=lane)
    metric = Scrape(serve(new_key()))

    assert (metric("jobs", standing="live"), metric("jobs", standing="closed")) == (11, 1)
    assert (metric("boards"), metric("live_jobs"), metric("target_seconds")) == (11, 11, 18 * HOUR)
    assert metric("overdue_jobs") == metric("overdue_jobs", lane=lane) == 1
    assert metric("overdue_boards") == metric("overdue_boards", lane=lane) == 1
    assert metric("within_target_ratio") == pytest.approx(10 / 11)
    assert metric("verified_jobs", within_seconds="64800") == 10
    assert metric("verified_jobs", within_seconds="3600") == 1
    assert metric("oldest_verification_age_seconds") == pytest.approx(21 * HOUR, abs=10 * MINUTE)

    held = sum(each["held_jobs"] for each in world.lanes().values())
    assert metric("held_jobs") == metric("holds") == held > 0
    assert metric("holds", hold="board_gone") == metric("held_jobs", lane="personio") == 1
    assert metric("incidents") == metric("incidents", lane="ashby") == 1
    assert metric("lanes") == 5
    assert (
        metric("lanes", state="paused") == metric("lanes", state="paused", lane="greenhouse") == 1
    )
    assert metric("pause_remaining_seconds") == pytest.approx(2 * HOUR, abs=MINUTE)

    for name, host in (("greenhouse", "api.greenhouse.io"), (lane, "api.lever.co")):
        statuses = [hit.status for hit in world.web.look_up(host)[1].log]
        assert metric("requests_total", lane=name) == len(statuses)
        assert metric("requests_total", lane=name, outcome="throttled") == statuses.count(429)
        assert metric("requests_total", lane=name, outcome="refused") == statuses.count(403)

    assert metric("review_timestamp_seconds") == pytest.approx(review.at, abs=0.01)
    assert metric("review_findings") == len(review.findings)
    assert metric("review_findings", kind="incident", severity="serious") == 1


@pytest.mark.engines("sqlite")
def test_an_empty_database_raises_no_false_alarm_about_freshness(api):
    metric = Scrape(api)
    assert metric("within_target_ratio") == 1
    assert metric("requests_total") == metric("checkers_running") == metric("jobs") == 0


@pytest.mark.engines("sqlite")
def test_more_lanes_make_no_more_series(world, api):
    before = Scrape(api)
    visit_sites(world, range(12))
    world.add(*(f"https://firm-{number}.example/careers" for number in range(12)))
    after = Scrape(api)
    assert len(after.samples) == len(before.samples)
    assert after.lanes() == {"other"}
    assert after("lanes") == 12


def test_even_configured_lanes_have_a_limit():
    labels = LaneLabels(f"lane-{number}" for number in range(50_000))
    assert len(labels.named) == MOST_CONFIGURED + len(VENDORS)


def test_no_counter_goes_down_when_traffic_is_pruned_or_a_lane_is_named(world, serve, new_key):
    visit_sites(world, range(3))
    key = new_key()
    before = Scrape(serve(key))("requests_total", lane="other")
    with world.db.exclusive() as conn:
        conn.execute(delete(tables.traffic))
    world.configure(lanes={"firm-0.example": LaneSetting(rate=2)})
    world.check("https://firm-0.example/jobs/2")

    metric = Scrape(serve(key))
    assert metric("requests_total", lane="other") == before >= 6
    assert metric("requests_total", lane="firm-0.example") == 1
    assert metric("budget_requests_per_second", lane="firm-0.example") == 2


@pytest.mark.engines("sqlite")
def test_only_a_large_database_is_counted_seldom(world, api, monkeypatch):
    vendor = Greenhouse(world.web)
    for count in (1, 2):
        world.add(vendor.open_board(f"firm-{count}"))
        assert Scrape(api)("boards") == count
    monkeypatch.setattr(status, "CACHE_FROM_SIZE", 2)
    Scrape(api)
    world.add(vendor.open_board("late"))
    assert Scrape(api)("boards") == 2
    world.wait(status.CACHE_TTL)
    assert Scrape(api)("boards") == 3


@pytest.mark.engines("sqlite")
def test_it_takes_one_of_the_operators_keys_and_uses_up_no_limit(world, serve, new_key):
    client = serve(sign_up=True)

    def status(key):
        return client.get("/metrics", headers={"Authorization": f"Bearer {key}"}).status_code

    assert client.get("/metrics").status_code == status("so_wrong") == 401
    for applicant in ({}, {"name": "prometheus"}):
        assert status(client.post("/public/keys", json=applicant).json()["key"]) == 403
    assert status(new_key("sign-up")) == status(new_key("sign-up: monitoring")) == 200
    key = new_key("prometheus", per_day=1)
    assert [status(key), status(key)] == [200, 200]
    with world.db.exclusive() as conn:
        keys.revoke(conn, key, world.now())
    assert status(key) == 401
