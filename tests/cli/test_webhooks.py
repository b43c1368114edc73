URL = "https://hooks.example/in"


def test_an_endpoint_is_added_listed_switched_and_removed(cli):
    secret = cli("webhooks", "add", URL, "--events", "job.delisted,withdrawn").out.strip()
    listed = cli("webhooks", "list", "--json")
    assert listed.rows[0]["events"] == ["job.delisted", "job.withdrawn"]
    assert secret not in listed.out + cli("webhooks", "list").out
    assert "already webhook 1" in cli("webhooks", "add", URL, code=2).err

    cli("webhooks", "disable", URL)
    assert "disabled" in cli("webhooks", "list").out
    assert "webhooks enable 1" in cli("webhooks", "replay", 1).err
    cli("webhooks", "enable", 1)
    assert cli("webhooks", "list", "--json").rows[0]["state"] == "ok"

    cli("webhooks", "remove", 1)
    assert "no webhooks yet" in cli("webhooks", "list").err
    again = cli("webhooks", "add", URL)
    assert "Added webhook 2" in again.err
    assert again.out.strip() != secret


def test_each_change_is_in_the_history_without_the_urls_token(cli):
    cli("webhooks", "add", f"{URL}/t0ken", "--country", "DE")
    for action in ("disable", "enable", "replay", "remove"):
        cli("webhooks", action, 1)
    history = cli("history", "--json")
    actions = [row["action"].removeprefix("webhooks ") for row in history.rows]
    assert actions == ["remove", "replay", "enable", "disable", "add"]
    assert {row["subject"] for row in history.rows} == {"webhook 1 at hooks.example"}
    assert history.rows[-1]["detail"] == "country = DE"
    assert "t0ken" not in history.out


def test_an_address_that_will_be_refused_is_warned_of(cli):
    url = "http://127.0.0.1:9/in"
    assert "allow_networks" in cli("webhooks", "add", url).err
    assert "warning" not in cli("webhooks", "add", url + "2", "--allow-networks", "127.0.0.0/8").err


def test_bad_input_is_named_in_one_line(cli):
    causes = [
        (["add", "ftp://hooks.example"], "not an http or https URL"),
        (["add", "https://me:secret@hooks.example"], "user name or password"),
        (["add", URL, "--events", "opened"], "no event type 'opened'"),
        (["add", URL, "--since", "yesterday"], "since"),
        (["remove", "7"], "no webhook"),
        (["replay", "9" * 30], "no webhook"),
        (["enable", "not a url"], "no webhook"),
    ]
    for arguments, cause in causes:
        [line] = cli("webhooks", *arguments, code=2).err.splitlines()
        assert cause in line
        assert cli("webhooks", "list", "--json").rows == []
