"""The sign-up form, and the addresses that we give out behind a proxy."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from selectolax.lexbor import LexborHTMLParser

from stillopen.service import keys


def shown(answer, selector):
    return LexborHTMLParser(answer.text).css_first(selector)


def token_of(answer):
    return shown(answer, "[name=token]").attributes["value"]


def send(client, token, name=""):
    return client.post("/signup", data={"token": token, "name": name})


def test_a_form_that_is_sent_many_times_at_once_spends_one_key(serve, world):
    client = serve(sign_up=True, sign_ups_per_address=1)
    token = token_of(client.get("/signup"))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: send(client, token), range(8)))
    assert len({shown(answer, "#key").text() for answer in answers}) == 1
    assert len(keys.summaries(world.db)) == 1
    assert token_of(client.get("/signup")) == token
    assert send(client, token_of(client.get("/signup?another=1"))).status_code == 429


@pytest.mark.engines("sqlite")
def test_a_made_up_token_cannot_choose_a_key_and_a_revoked_key_is_not_shown(serve, world):
    client = serve(sign_up=True, sign_ups_per_address=5)
    assert shown(send(client, "1"), "#key").text() != shown(send(client, "1"), "#key").text()
    token = token_of(client.get("/signup?another=1"))
    keys.revoke(world.db, shown(send(client, token), "#key").text())
    refused = send(client, token)
    assert refused.status_code == 409 and "revoked" in shown(refused, "#problem").text()
    assert send(client, token_of(refused)).status_code == 201


@pytest.mark.engines("sqlite")
def test_a_refusal_names_the_field_keeps_the_text_and_says_when_to_try_again(serve):
    client, typed = serve(sign_up=True, sign_ups_per_address=1), '"><b>' + "x" * 80
    refused = send(client, "", typed)
    field = shown(refused, "[name=name]").attributes
    assert (refused.status_code, field["value"], field["aria-invalid"]) == (422, typed, "true")
    assert "What it is for: give at most 80" in shown(refused, "#problem").text()

    send(client, "")
    refused = send(client, "", "my board")
    assert shown(refused, "[name=name]").attributes["value"] == "my board"
    assert "1 key for today" in refused.text and "00:00 UTC" in shown(refused, "#problem").text()


@pytest.mark.engines("sqlite")
def test_commands_links_and_redirects_follow_the_public_url(serve, new_key):
    base = "https://jobs.example"
    client = serve(new_key(), sign_up=True, public_url=base)
    page = send(client, "")
    assert f'"{base}/v1/jobs?limit=5"' in shown(page, "pre").text()
    assert "Secure" in page.headers["set-cookie"]
    assert client.get("/v1/jobs/?q=a%20b").headers["location"] == f"{base}/v1/jobs?q=a%20b"
    link = client.get("/v1/export/link").json()["url"]
    assert link.startswith(f"{base}/feeds/") and client.get(link.removeprefix(base)).is_success
