import socket

import pytest

from stillopen.model.times import HOUR
from stillopen.sim.vendors import Greenhouse, Lever, Personio
from stillopen.sim.web import Reply


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("add", "at least one URL"),
        ("add nonsense", "no valid host name"),
        ("add https://jobs.lever.co", "board"),
        ("add --from missing.txt", "cannot read missing.txt"),
        ("remove jobs.lever.co/acme", "is not followed"),
        ("why 12345678", "no job"),
        ("jobs --status open", "--status"),
        ("jobs --rate fast", "--rate"),
        ("jobs --target 18", "--target"),
        ("jobs --allow-networks 10.0.0.0/99", "--allow-networks"),
        ("jobs --db mysql://user:secret@host/db", "mysql://"),
        ("keys revoke nobody", "no active key"),
        ("track jobs.lever.co/acme", "a whole board"),
        ("check", "at least one URL"),
        ("retract", "say what to retract"),
        ("retract --lane nowhere", "no lane 'nowhere'"),
        ("retract --since yesterday", "--since"),
        ("retract --since 1h --until 2h", "later than"),
        ("release", "one lane or one board"),
        ("release jobs.lever.co/acme", "is not followed"),
        ("swep", "No such command"),
    ],
)
@pytest.mark.slow
def test_misuse_is_one_line_that_names_the_cause(cli, arguments, cause):
    err = cli(*arguments.split(), code=2).err
    assert cause in err and err.count("\n") == 1 and "secret" not in err


def test_a_port_in_use_is_explained(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in cli("serve", "--port", taken.getsockname()[1], code=1).err


def test_add_knows_every_spelling_of_a_board_as_one_and_a_bad_url_loses_no_good_one(cli):
    urls = [
        "boards.greenhouse.io/Acme",
        "not a url",
        "https://job-boards.greenhouse.io/acme/jobs/1",
    ]
    rows = cli("add", *urls, "--json", code=2).rows
    assert [row["outcome"] for row in rows] == ["added", "needs_a_look", "already_followed"]
    assert [row["state"] for row in cli("boards", "--json").rows] == ["waiting"]


def test_settings_flags_work_on_either_side_of_the_command(cli, tmp_path):
    cli("--db", "other.db", "add", "jobs.lever.co/acme")
    assert cli("boards", "--json").rows == []
    assert len(cli("boards", "--json", "--db", tmp_path / "other.db").rows) == 1


@pytest.mark.slow
def test_jobs_prints_every_match_as_json_and_a_screenful_as_a_table(cli, world):
    world.add(Lever(world.web).open_board("acme", *(f"Role {n}" for n in range(520))))
    world.sweep()
    assert cli("jobs", "--json").rows == world.jobs()
    table = cli("jobs")
    assert table.out.count("\n") == 51 and "There are more" in table.err


def test_employers_text_cannot_drive_the_terminal(cli, world):
    world.add(Lever(world.web).open_board("acme", "[/bold] Cook \x1b[2J\x9b2J :smile:"))
    world.sweep()
    [job] = world.jobs()
    for out in (cli("jobs").out, cli("why", job["id"]).out):
        assert "[/bold] Cook" in out and ":smile:" in out and not {"\x1b", "\x9b"} & set(out)


def test_why_tells_the_story_by_id_prefix_slug_or_url(cli, world):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Baker", "Cook"))
    world.sweep_after(0, HOUR, HOUR)
    vendor.server.fail(Reply(403), times=1)
    vendor.boards["acme"].pop()
    world.sweep_after(HOUR, HOUR, HOUR)
    job = world.job("Cook")

    [told] = {cli("why", name).out for name in (job["id"], job["id"][:8], job["slug"], job["url"])}
    assert "(3 times" in told and "Closed (expired_upstream)" in told
    [story] = cli("why", job["id"], "--json").rows
    assert [each["outcome"] for each in story["evidence"]] == [
        "open",
        "blocked",
        "gone",
        "gone",
        "gone",
    ]


def test_lanes_shows_a_pause_and_boards_the_failure(cli, world):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme"))
    vendor.server.fail(Reply(429, headers={"Retry-After": "600"}))
    world.sweep()
    assert "paused" in cli("lanes").out and "HTTP 429" in cli("lanes").out
    assert "blocked" in cli("boards").out


def test_a_key_is_printed_alone_and_stored_only_as_a_hash(cli, world, tmp_path):
    [key] = cli("keys", "create", "board").out.split()
    assert key not in cli("keys", "list").out
    assert not any(key.encode() in file.read_bytes() for file in tmp_path.glob("test.db*"))
    cli("keys", "revoke", "board")
    assert cli("keys", "list", "--json").rows[0]["revoked_at"]


def test_release_and_retract_by_board_or_lane(cli, world):
    vendor = Personio(world.web)
    url = vendor.open_board("acme", "Cook")
    world.add(url)
    world.sweep()
    vendor.boards["acme"].clear()
    world.sweep_after(HOUR, HOUR)
    assert "1 held until 2027-01-16" in cli("boards").out
    assert "Released 1 job" in cli("release", url).out
    world.sweep()
    assert "Nothing is held" in cli("release", "personio").err

    assert "would reopen" in cli("retract", "--board", url, "--outcome", "GONE", "--dry-run").out
    assert world.titles("closed") == ["Cook"]
    [done] = cli("retract", "--lane", "personio", "--outcome", "gone", "--json").rows
    assert [job["title"] for job in done["reopened"]] == world.titles() == ["Cook"]
    assert "[retracted]" in cli("why", world.job("Cook")["id"]).out
