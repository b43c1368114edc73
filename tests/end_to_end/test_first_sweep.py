"""An operator's first hour, with real processes, DNS and TLS."""

import re
import shlex

from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Greenhouse
from stillopen.sim.web import Reply, bot_wall
from tests.review.troubled_web import SHELL


def test_one_sweep_names_each_failing_employer_and_its_advice_clears_it(live):
    vendor = Greenhouse(live.web)
    names = ("walled", "banned", "broken", "scripted", "fine")
    walled, banned, broken, scripted, fine = (
        CareerSite(live.web, f"{name}.example", "Cook") for name in names
    )
    walled.server.fail(bot_wall())
    banned.pages["/robots.txt"] = Reply(body=b"User-agent: *\nDisallow: /\n")
    broken.server.fail(Reply(500))
    scripted.server.fail(SHELL)
    expected = {
        walled.url: "bot_wall",
        banned.url: "robots_txt",
        broken.url: "server_error",
        scripted.url: "needs_javascript",
        # The simulated web has no certificate for a bare address.
        "https://127.0.0.1/careers": "bad_certificate",
        "https://mistyped.example/careers": "no_such_host",
        vendor.board_url("renamed"): "board_missing",
    }
    live.run("add", *expected, fine.url, vendor.open_board("acme", "Baker"))

    said = live.run("sweep").stderr
    assert dict(re.findall(r"(\S+) needs you \((\w+)\)", said)) == expected
    assert "2 employers working, 7 need you." in said
    rows = {row["url"]: row for row in live.rows("boards", "--failing")}
    assert {url: row["problem"] for url, row in rows.items()} == expected
    found = [each["facts"] for each in live.rows("review")]
    assert {each["boards"][0]: each["problem"] for each in found} == expected
    told = live.run("why", "Renamed").stdout
    assert rows[vendor.board_url("renamed")]["advice"] in told
    assert told in live.run("boards", "--failing").stdout
    assert live.rows("why", fine.url)[0]["health"] == "working"
    live.run("why", f"{vendor.board_url('acme')}/jobs/7", code=2)

    def follow_advice(url, step, new_url=""):
        command = re.search(f"`stillopen ({step} [^`]*)`", rows[url]["advice"])[1]
        live.run(*shlex.split(command.replace("NEW_URL", new_url)))

    for site in (walled, banned, broken):
        site.server.faults.clear()
        site.pages.clear()
        follow_advice(site.url, "retry")
    for number, url in enumerate(list(expected)[3:6]):
        follow_advice(url, "move", vendor.open_board(f"firm{number}", "Cook"))
    follow_advice(vendor.board_url("renamed"), "remove")
    assert "8 employers working.\n" in live.run("sweep").stderr
    assert live.rows("boards", "--failing") == []
