"""The `[listing]` table, and the commands that hide and edit jobs."""

from pathlib import Path

import pytest

from stillopen.model.errors import BadInputError
from stillopen.service.listing_rules import adopt_rules
from stillopen.settings import load_settings
from tests.support.postings import Site


@pytest.fixture
def site(world):
    site = Site(world).post("1", "Cook", location="Berlin, Germany")
    return site.post("2", "Sales Clerk", location="Paris, France").read()


def start_checker(world, toml):
    file = Path("stillopen.toml")
    file.unlink(missing_ok=True)
    if toml is not None:
        file.write_text(toml)
    adopt_rules(world.db, load_settings({}))
    world.reindex()


def test_only_a_settings_file_changes_the_stored_rules(world, site, cli, monkeypatch):
    start_checker(world, '[listing]\ncountry = ["de", "AT"]\nposted-after = 2020-01-01')
    assert world.titles() == ["Cook"]

    start_checker(world, None)
    cli("edit", site.url("1"), "--location", "Oslo, Norway")
    assert world.titles() == []

    start_checker(world, "rate = 2")
    assert world.titles() == ["Cook", "Sales Clerk"]

    monkeypatch.setenv("STILLOPEN_LISTING", "country=FR&country=AT")
    start_checker(world, None)
    assert world.titles() == ["Sales Clerk"]


def test_each_value_of_a_list_is_a_phrase_and_no_jobs_is_warned_of(world, site, cli, caplog):
    start_checker(world, '[listing]\ntitle_exclude = ["sales manager", "cook"]')
    assert world.titles() == ["Sales Clerk"]
    start_checker(world, '[listing]\ncompany = "akme"')
    assert "0 listed, 2 kept out. `stillopen unlisted` says why" in caplog.text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('contry = "DE"', "did you mean country"),
        ('country = ["Germany"]', "country: 'Germany' is not an ISO"),
        ("country = []", "country: it is empty"),
        ('status = "closed"', "status: it cannot be used here"),
        ("verified_after = 2026-01-01", "depends on when we looked"),
        ('posted_after = "30d"', "posted_after: '30d' is not a time"),
        ('title = ["cook", "baker"]', "title: it takes one value"),
        ('country = {code = "DE"}', "country must be a value"),
    ],
)
@pytest.mark.slow
def test_a_bad_rule_is_named_and_the_old_ones_stay(world, site, cli, line, cause):
    start_checker(world, '[listing]\ntitle_exclude = "sales"')
    with pytest.raises(BadInputError, match=cause):
        start_checker(world, f"[listing]\n{line}")
    assert cause in cli("sweep", code=2).err
    assert world.titles() == ["Cook"]


def test_a_job_is_hidden_edited_and_explained(world, site, cli):
    cook = world.job("Cook")["id"][:8]
    assert "no job has" in cli("hide", cook, "nonsense", code=2).err
    assert cli("hide", cook).out == f"Hid Cook at Acme ({cook})\n"
    assert cli("hide", site.url("1")).out.startswith("Already hidden")
    assert [job["title"] for job in cli("unlisted", "--json").rows] == ["Cook"]
    assert "not listed" in cli("edit", cook, "--title", "Chef", "--kind", "talent_pool").err

    site.post("1", "Line Cook").read()
    story = cli("why", cook).out
    assert "It is not listed. The operator hid it at" in story
    assert "title: Chef (was: Line Cook)" in story

    cli("unhide", cook)
    assert world.job("Chef")["kind"] == "talent_pool"
    cli("edit", cook, "--undo", "title")
    assert world.job("Line Cook")["kind"] == "talent_pool"
    assert cli("edit", cook, "--reset", "--json").rows[0]["edits"] == []
    assert "did you mean title" in cli("edit", cook, "--undo", "titel", code=2).err
    assert "give a field" in cli("edit", cook, code=2).err


def test_a_webhook_takes_filters_as_flags(cli):
    url = "https://hooks.example/in"
    assert "--country: 'XX' is not" in cli("webhooks", "add", url, "--country", "XX", code=2).err
    assert "--status: it cannot" in cli("webhooks", "add", url, "--status", "any", code=2).err
    cli("webhooks", "add", url, "--country", "DE", "--country", "AT", "--title", "c++ & go")
    [webhook] = cli("webhooks", "list", "--json").rows
    assert webhook["filters"] == {"country": "DE,AT", "title": "c++ & go"}
