from concurrent.futures import ThreadPoolExecutor

import pytest

from stillopen.model.api_limits import Scope
from stillopen.model.times import DAY, HOUR
from stillopen.service import access
from stillopen.store import keys
from stillopen.web.ops import routes

on_sqlite = pytest.mark.engines("sqlite")


def new_link(world):
    return access.new_sign_in_link(world.db, "", world.now())


def is_signed_in(client):
    return client.get("/ops").status_code == 200


def paste(client, key, headers=None, **fields):
    return client.post("/ops/sign-in", data={"key": key, **fields}, headers=headers)


@on_sqlite
def test_every_page_needs_an_admin_key(serve, new_key):
    nobody, reader, admin = serve(), serve(new_key()), serve(new_key(scope=Scope.ADMIN))
    paths = [
        route.path.partition("{")[0] + "x" * ("{" in route.path) for route in routes.router.routes
    ]
    assert len(paths) >= 10
    for path in paths:
        assert (nobody.get(path).status_code, reader.get(path).status_code) == (401, 403)
        answer = admin.get(path)
        assert answer.status_code in (200, 404)
        assert answer.headers["cache-control"] == "no-store"


@on_sqlite
def test_a_link_works_once_and_is_not_used_up_by_a_head_request(world, serve):
    first, second, link = serve(), serve(), new_link(world)
    first.head(link)
    assert not is_signed_in(first)
    answer = first.get(link)
    assert (answer.status_code, answer.headers["location"]) == (303, "/ops")
    assert is_signed_in(first)
    assert first.get(link, follow_redirects=True).url.path == "/ops"

    refused = second.get(link, follow_redirects=True)
    assert "used already" in refused.text
    assert "token" not in str(refused.url)
    assert not is_signed_in(second)


def test_one_link_lets_in_one_of_many_who_race_for_it(world):
    token, now = new_link(world).partition("=")[2], world.now()
    with ThreadPoolExecutor(6) as pool:
        secrets = list(pool.map(lambda _: access.sign_in_with_link(world.db, token, now), range(6)))
    assert sum(map(bool, secrets)) == 1


@on_sqlite
def test_a_link_lasts_an_hour_and_a_sign_in_a_day(world, serve):
    client, late, timely = serve(), new_link(world), new_link(world)
    world.wait(HOUR - 1)
    client.get(timely)
    world.wait(2)
    assert serve().get(late, follow_redirects=True).status_code == 401
    world.wait(DAY - 3)
    assert is_signed_in(client)
    world.wait(2)
    assert not is_signed_in(client)


@on_sqlite
def test_a_link_a_cookie_and_a_key_do_not_stand_in_for_each_other(world, serve, new_key):
    client, token = serve(), new_link(world).partition("=")[2]
    key = new_key(scope=Scope.ADMIN)
    paste(client, key)
    [(name, secret)] = client.cookies.items()
    client.cookies.clear()
    for wrong in (token, key):
        assert client.get("/ops", headers={"Cookie": f"{name}={wrong}"}).status_code == 401
    for wrong in (secret, key):
        assert "set-cookie" not in client.get("/ops/sign-in", params={"token": wrong}).headers
    headers = {"Authorization": f"Bearer {secret}", "Cookie": f"{name}={secret}"}
    assert client.get("/v1/me", headers=headers).status_code == 401
    assert secret not in repr(world.rows("sign_ins"))


def test_revoking_a_key_signs_out_those_who_used_it(world, serve, new_key):
    by_key, by_link, key = serve(), serve(), new_key(scope=Scope.ADMIN)
    paste(by_key, f" {key}\n")
    by_link.get(new_link(world))
    assert is_signed_in(by_key)
    with world.db.exclusive() as conn:
        keys.revoke(conn, key, world.now())
    assert (is_signed_in(by_key), is_signed_in(by_link)) == (False, True)
    assert paste(by_key, key).status_code == 401


@on_sqlite
def test_any_server_honours_a_cookie_until_it_is_signed_out(world, serve):
    one, other, host = serve(), serve(), {"Host": "jobs.example"}
    cookie = one.get(new_link(world), headers=host).headers["set-cookie"].partition(";")[0]
    headers = {**host, "Cookie": cookie}
    assert other.get("/ops", headers=headers).status_code == 200
    other.post("/ops/sign-out", headers=headers)
    assert one.get("/ops", headers=headers).status_code == 401


@on_sqlite
def test_the_cookie_is_secure_behind_https(world, serve, new_key):
    def flags(answer):
        return {each.strip().lower() for each in answer.headers["set-cookie"].split(";")[1:]}

    plain = {"httponly", "samesite=lax", "path=/ops", "max-age=86400"}
    assert flags(serve().get(new_link(world))) == plain
    client = serve(public_url="https://jobs.example")
    assert flags(client.get(new_link(world))) == plain | {"secure"}
    direct = {"Origin": str(client.base_url)}
    assert flags(paste(client, new_key(scope=Scope.ADMIN), direct)) == plain


@on_sqlite
def test_another_site_can_sign_nobody_in_or_out(serve, new_key):
    client, key = serve(), new_key(scope=Scope.ADMIN)
    foreign = [{"Origin": "https://other.example"}, {"Origin": "null"}]
    foreign += [{"Sec-Fetch-Site": each} for each in ("cross-site", "same-site")]
    assert {paste(client, key, headers).status_code for headers in foreign} == {403}
    assert not is_signed_in(client)
    paste(client, key, {"Origin": str(client.base_url)})
    assert {client.post("/ops/sign-out", headers=each).status_code for each in foreign} == {403}
    assert is_signed_in(client)


@on_sqlite
def test_signing_in_leads_only_to_the_operators_pages(serve, new_key):
    client, key = serve(), new_key(scope=Scope.ADMIN)
    assert paste(client, key, then="/ops/lanes?q=a").headers["location"] == "/ops/lanes?q=a"
    for then in ("https://other.example/ops/", "//other.example", "/opsx", "/ops/\r\nX: y"):
        assert paste(client, key, then=then).headers["location"] == "/ops"
