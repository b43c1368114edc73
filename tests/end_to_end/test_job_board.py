"""The job board guide, followed with its own sheet and settings."""

import re

import feedparser
import httpx
from selectolax.lexbor import LexborHTMLParser

from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Lever
from stillopen.sim.web import Reply
from tests.support.images import image, middle_of, svg
from tests.support.live import until
from tests.support.samples import ROOT

GUIDE = (ROOT / "docs" / "guides" / "job-board.md").read_text(encoding="utf-8")


def save_the_guides_files(folder):
    for kind, name in (("csv", "employers.csv"), ("toml", "stillopen.toml")):
        (folder / name).write_text(re.search(f"```{kind}\n(.*?)```", GUIDE, re.S)[1])
    (folder / "logo.svg").write_bytes(svg('<circle cx="5" cy="5" r="5"/>'))


def test_the_guide_yields_a_branded_board_with_only_the_wanted_jobs(live):
    acme, lever = CareerSite(live.web, "acme.example"), Lever(live.web)
    acme.pages["/logo.svg"] = Reply(200, svg('<rect width="10" height="10" fill="red"/>'))
    acme.post("Solar Engineer", city="Berlin", country="DE")
    lever.open_board("hooli")
    for title in ("Turbine Technician", "Sales Manager", "General Application"):
        lever.post("hooli", title, city="Hamburg", country="DE")
    lever.post("hooli", "Surveyor", city="Leeds", country="GB")
    images = live.web.serve("hooli.example", handler=lambda hit: Reply(200, image("blue")))
    save_the_guides_files(live.folder)
    live.run("add", "--from", "employers.csv")
    live.run("sweep")

    _, address = live.serve("run")
    with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:

        def logo_colours():
            logos = LexborHTMLParser(client.get("/").text).css("main img.logo")
            return {middle_of(client.get(each.attributes["src"]).content)[:3] for each in logos}

        page = LexborHTMLParser(client.get("/").text)
        assert page.css_first("title").text() == "Open jobs · Green Jobs"
        assert {a.text() for a in page.css(".jobs a")} == {"Solar Engineer", "Turbine Technician"}
        assert logo_colours() == {(255, 0, 0), (0, 0, 255)}
        [entry] = feedparser.parse(client.get("/feed.xml?tag=solar").content).entries
        assert entry.title == "Solar Engineer at Acme Solar"

        images.handler = lambda hit: Reply(200, image("lime"))
        live.run("employers", "edit", "hooli-wind", "--logo", "https://hooli.example/new.png")
        until(lambda: (0, 255, 0) in logo_colours())
    asked = [hit.path for hit in images.log if hit.path.endswith(".png")]
    assert asked == ["/logo.png", "/new.png"]


def test_a_mistake_in_the_settings_stops_the_server_with_its_cause(live):
    save_the_guides_files(live.folder)
    refused = live.run("serve", "--port", 0, "--templates", "theme", code=2)
    assert f"there is no folder {live.folder / 'theme'}" in refused.stderr
    with (live.folder / "stillopen.toml").open("a") as file:
        file.write('public_url = "https://jobs.example"\n')
    assert "move its line above [listing]" in live.run("serve", "--port", 0, code=2).stderr
