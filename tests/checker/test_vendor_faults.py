"""Faults reported against vendors' boards, replayed through the whole checker."""

import json

from stillopen.sim.web import Reply, html_reply, json_reply
from tests.sources.fakes import job_page
from tests.sources.vendors import xml
from tests.support.samples import SAMPLES, needs_samples

pytestmark = needs_samples
PERSONIO = "https://acme.jobs.personio.de"


def fault(name):
    return json.loads((SAMPLES / "faults" / f"{name}.json").read_text())


def jobs_served(world, names, url, answer):
    world.web.serve(*names, handler=lambda hit: None if hit.path == "/robots.txt" else answer(hit))
    world.add(url)
    world.sweep()
    return sorted(world.jobs(), key=lambda job: job["title"])


def test_personios_adverts_in_another_language_have_their_text(world):
    case = fault("personio-other-language")

    def answer(hit):
        asked = hit.url.query.get("language", "de")
        rows = [
            {"id": job["id"], "name": job["title"]}
            | {
                "jobDescriptions": {
                    "jobDescription": {"value": job["text"] * (job["language"] == asked)}
                }
            }
            for job in case["jobs"]
        ]
        return Reply(body=xml("workzag-jobs", {"position": rows}).encode())

    jobs = jobs_served(world, ["*.personio.de"], PERSONIO, answer)
    assert sum(bool(job["description"]) for job in jobs) == case["want_with_description"]


def test_personios_page_stands_in_for_a_feed_that_is_off(world):
    case = fault("personio-feed-off")

    def answer(hit):
        if title := case["jobs"].get(hit.path.removeprefix("/job/")):
            return html_reply(job_page(title).body.decode())
        links = (f'<a href="/job/{key}"><h3>{name}</h3></a>' for key, name in case["jobs"].items())
        return html_reply("".join(links)) if hit.path == "/" else Reply(case["xml"])

    jobs = jobs_served(world, ["*.personio.de", "*.personio.com"], PERSONIO, answer)
    assert len(jobs) == case["want_jobs"] and all(job["description"] for job in jobs)


def test_workdays_rows_give_the_work_model(world):
    case = fault("workday-list-work-model")

    def answer(hit):
        if hit.method == "POST":
            return json_reply({"total": len(case["rows"]), "jobPostings": case["rows"]})
        name = hit.path.rpartition("/")[2]
        info = {"jobPostingId": name, "title": name.partition("_")[0], "jobDescription": "Hello"}
        return json_reply({"jobPostingInfo": info})

    url = "https://acme.wd1.myworkdayjobs.com/Jobs"
    jobs = jobs_served(world, ["*.myworkdayjobs.com"], url, answer)
    assert [job["remote"] for job in jobs] == case["want"]
