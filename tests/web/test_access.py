import re
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_network

import pytest
from selectolax.lexbor import LexborHTMLParser

from stillopen.cli.main import main
from stillopen.model.api_limits import Scope
from stillopen.model.times import DAY, MINUTE
from stillopen.store import keys
from tests.web.boards import Employer

KEYLESS = {"GET /public/coverage", "GET /public/coverage/countries", "POST /public/keys"}
FOR_ADMINS = {
    *(f"{method} /v1/{name}" for method in ("GET", "POST") for name in ("boards", "tracked")),
    *(f"{method} /v1/boards/{{board_id}}" for method in ("GET", "PATCH", "DELETE")),
    *(f"{method} /v1/tracked/{{id}}" for method in ("GET", "PATCH", "DELETE")),
    *(f"POST /v1/jobs/{{id_or_slug}}/{action}" for action in ("recheck", "hide", "unhide")),
    "PATCH /v1/jobs/{id_or_slug}",
    "GET /v1/unlisted",
    "PATCH /v1/companies/{slug}",
    "POST /v1/companies/{slug}/merge",
}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def refusal(answer):
    assert answer.json().keys() == {"error", "message", "docs"}
    return answer.status_code, answer.json()["error"]


@pytest.mark.slow
def test_every_route_refuses_a_missing_revoked_or_under_scoped_key(serve, new_key, world):
    client = serve(sign_up=True)
    reader, admin, revoked = new_key(), new_key("boss", Scope.ADMIN), new_key("old", Scope.ADMIN)
    assert client.get("/v1/me", headers=bearer(revoked)).status_code == 200
    with world.db.exclusive() as conn:
        keys.revoke(conn, "old", world.now())
    paths = client.get("/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    assert routes > KEYLESS | FOR_ADMINS | {"GET /v1/changes", "GET /public/jobs"}
    for route in routes - KEYLESS:
        method, path = re.sub("{.*?}", "x", route).split()
        for headers in ({}, {"Authorization": admin}, bearer("so_guess"), bearer(revoked)):
            assert refusal(client.request(method, path, headers=headers)) == (401, "invalid_key")
        answer = client.request(method, path, headers=bearer(reader))
        if route in FOR_ADMINS:
            assert refusal(answer) == (403, "insufficient_scope")
        elif method == "GET":
            assert answer.status_code not in (401, 403), route
        assert client.request(method, path, headers=bearer(admin)).status_code not in (401, 403)


def test_a_plain_key_has_no_limits_but_its_use_is_counted(api, world):
    Employer(world).post("Cook").post("Baker").read()
    headers = api.get("/v1/jobs").headers
    assert [name for name in headers if "ratelimit" in name] == ["x-ratelimit-records-limit"]
    assert headers["X-RateLimit-Records-Limit"] == "unlimited"
    assert headers["X-JOA-Records-Charged"] == "2"
    estimate = {"estimated_rows": 1, "remaining_this_month": -1, "remaining_unlimited": True}
    assert api.get("/v1/me/export-estimate?q=cook").json() == estimate
    me = api.get("/v1/me").json()
    assert (me["status"], me["usage_today"], me["records_this_month"]) == ("active", 3, 2)
    assert me["limits"].items() >= {"max_page_size": 200, "per_day": None}.items()


def test_the_command_gives_a_key_its_scope_and_limits(serve, world, capsys):
    flags = ["--scope", "admin", "--per-day", "9", "--per-month", "70", "--db", world.settings.db]
    assert main(["keys", "create", "boss", *flags]) == 0
    me = serve(capsys.readouterr().out.strip()).get("/v1/me").json()
    limits = {"max_page_size": 200, "per_minute": None, "per_day": 9, "records_per_month": 70}
    assert (me["scope"], me["limits"]) == ("admin", limits)


def test_request_limits_hold_across_servers_and_reset(serve, new_key, world):
    key = new_key(per_minute=5, per_day=7)
    servers = [serve(key), serve(key)]
    world.wait(10)
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda n: servers[n % 2].get("/v1/me"), range(12)))
    assert sorted(answer.status_code for answer in answers) == [200] * 5 + [429] * 7
    refused = servers[0].get("/v1/jobs")
    assert (refusal(refused), refused.headers["Retry-After"]) == ((429, "rate_limited"), "50")
    world.wait(MINUTE)
    assert [servers[1].get("/v1/me").status_code for _ in range(3)] == [200, 200, 429]
    assert int(servers[0].get("/v1/me").headers["Retry-After"]) > MINUTE
    world.wait(DAY)
    assert servers[0].get("/v1/me").json()["usage_today"] == 1


def test_a_monthly_allowance_is_spent_to_the_last_job(serve, new_key, world):
    Employer(world).post("a").post("b").post("c").read()
    api = serve(new_key(per_month=5))
    headers = api.get("/v1/jobs").headers
    told = [
        headers[f"X-RateLimit-Records-{name}"] for name in ("Limit", "Used", "Remaining", "Reset")
    ]
    assert told == ["5", "3", "2", "1801440000"]
    page = api.get("/v1/jobs").json()
    assert (len(page["data"]), page["has_more"]) == (2, True)
    for path in ("/v1/jobs", "/v1/changes?since=c0", f"/v1/jobs/{page['data'][0]['id']}"):
        answer = api.get(path)
        assert refusal(answer) == (402, "record_quota_exhausted")
        assert answer.headers["X-RateLimit-Records-Remaining"] == "0"
    assert api.get("/v1/jobs/expired?since=2020-01-01").status_code == 200
    assert api.get("/v1/me/export-estimate").json()["remaining_this_month"] == 0
    world.wait(20 * DAY)
    assert len(api.get("/v1/jobs").json()["data"]) == 3


@pytest.mark.engines("sqlite")
def test_nothing_is_open_to_strangers_by_default(serve):
    client = serve()
    assert (
        refusal(client.post("/public/keys")) == refusal(client.get("/signup")) == (404, "not_found")
    )
    answer = client.get("/public/coverage", headers={"Origin": "https://a.example"})
    assert answer.status_code == 200 and "Access-Control-Allow-Origin" not in answer.headers


def test_sign_up_hands_out_limited_read_keys_to_each_address(serve, world):
    client = serve(sign_up=True, sign_ups_per_address=2, free_per_month=1000)
    assert 'href="/signup"' in client.get("/").text and "1,000 jobs" in client.get("/signup").text
    assert refusal(client.post("/public/keys", json={"name": "a\nb"})) == (422, "bad_name")
    page = client.post("/signup", data={"name": "<b>me</b>"})
    assert page.headers["Cache-Control"] == "no-store"
    given = [LexborHTMLParser(page.text).css_first("#key").text()]
    given.append(client.post("/public/keys").json()["key"])
    for key in given:
        me = client.get("/v1/me", headers=bearer(key)).json()
        assert (me["scope"], me["limits"]["per_minute"], me["plan"]) == ("read", 60, "explore")
    forwarded = {"X-Forwarded-For": "203.0.113.9"}
    assert refusal(client.post("/public/keys", headers=forwarded)) == (429, "rate_limited")
    assert client.post("/signup").status_code == 429
    world.wait(DAY)
    assert client.post("/public/keys", json={"name": "again"}).status_code == 201


@pytest.mark.engines("sqlite")
def test_a_trusted_proxy_is_believed_only_about_its_own_peer(serve):
    client = serve(
        sign_up=True, sign_ups_per_address=1, trusted_proxies=[ip_network("127.0.0.0/8")]
    )
    chains = ["192.0.2.1", "192.0.2.2", "192.0.2.3, 192.0.2.1", "2001:db8::1", "2001:db8::2"]
    answers = [client.post("/public/keys", headers={"X-Forwarded-For": each}) for each in chains]
    assert [answer.status_code for answer in answers] == [201, 201, 429, 201, 429]


def test_public_jobs_are_one_page_and_limited_by_address(serve, world):
    employer = Employer(world)
    for number in range(51):
        employer.post(str(number))
    employer.read()
    client = serve(public_jobs=True, free_per_minute=2)
    page = client.get("/public/jobs?limit=200").json()
    assert (len(page["data"]), page["next_cursor"], page["has_more"]) == (50, None, False)
    assert client.get(f"/public/jobs/{page['data'][0]['slug']}").json()["data"] == page["data"][0]
    assert refusal(client.get("/public/jobs")) == (429, "rate_limited")
    assert refusal(client.get("/v1/jobs")) == (401, "invalid_key")


@pytest.mark.engines("sqlite")
def test_cors_lets_in_the_named_origins(serve):
    client = serve(cors_origins=("https://a.example",))
    asking = {
        "Access-Control-Request-Method": "GET",
        "Access-Control-Request-Headers": "authorization",
    }
    for origin, allowed in (
        ("https://a.example", "https://a.example"),
        ("https://b.example", None),
    ):
        for answer in (
            client.options("/v1/jobs", headers={"Origin": origin, **asking}),
            client.get("/v1/jobs", headers={"Origin": origin}),
        ):
            assert answer.headers.get("Access-Control-Allow-Origin") == allowed


@pytest.mark.engines("sqlite")
def test_a_body_over_a_megabyte_is_refused_announced_or_not(api):
    body, headers = b" " * 2**20 + b"{}", {"Content-Type": "application/json"}
    for content in (body, iter([body])):
        answer = api.post("/v1/jobs/lookup", content=content, headers=headers)
        assert refusal(answer) == (413, "too_large")
    assert api.post("/v1/jobs/lookup", content=body[2:], headers=headers).json() == {"data": []}
