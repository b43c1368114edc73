"""`check`, `track` and the Python API, over real sockets."""

import asyncio
import json

import pytest

import stillopen
from stillopen.gate import internet
from stillopen.model.jobs import slugify
from stillopen.sim.loopback import loopback_network
from stillopen.sim.sites import CareerSite
from stillopen.sim.web import ADDRESSES, Reply, Web, html_reply, redirect
from tests.support.samples import SAMPLES, needs_samples


@pytest.mark.parametrize(("paths", "code"), [("1001", 0), ("1001 7 wall", 1), ("1001 wall", 3)])
def test_the_exit_code_sums_up_the_verdicts(live, paths, code):
    site = CareerSite(live.web, "acme.example", "Baker")
    site.pages["/careers/wall"] = Reply(403)
    urls = [f"{site.url}/{path}" for path in paths.split()]
    rows = live.run("check", *urls, code=code).stdout.splitlines()
    assert sorted(row.split("\t")[0] for row in rows) == sorted(urls)


@pytest.mark.smoke
def test_rows_come_as_they_are_ready(live):
    quick, slow = (CareerSite(live.web, f"{name}.example", "Baker") for name in ("quick", "slow"))
    slow.server.fail(Reply(delay=600))
    process = live.start("check", f"{slow.url}/1001", f"{quick.url}/1001", "--json")
    assert json.loads(process.stdout.readline())["url"] == f"{quick.url}/1001"
    assert process.poll() is None


def test_a_save_that_is_killed_replays_what_it_had(live):
    quick, slow = (CareerSite(live.web, f"{name}.example", "Baker") for name in ("quick", "slow"))
    slow.server.fail(Reply(delay=600))
    urls = (f"{quick.url}/1001", f"{slow.url}/1001")
    process = live.start("check", *urls, "--json", "--save", "a.warc.gz")
    answered = json.loads(process.stdout.readline())
    process.kill()
    rows = {row["url"]: row for row in live.rows("check", "--replay", "a.warc.gz", code=3)}
    assert (rows[urls[0]], rows[urls[1]]["rule"]) == (answered, "not_saved")


def test_bad_answers_are_errors(live):
    site = CareerSite(live.web, "acme.example")
    site.pages = {
        "/loop": redirect("/loop2"),
        "/loop2": redirect("/loop"),
        "/nul": html_reply("<h1>Job not found\0\0\0</h1>"),
        "/deep": html_reply("<div>" * 200_000 + "This job has expired"),
        "/huge": html_reply("<p>Job not found</p>" + " " * 6_000_000),
        "/empty": Reply(),
    }
    rows = live.rows("check", *(f"acme.example{path}" for path in site.pages), code=3)
    assert [row["outcome"] for row in rows] == ["error"] * 6


@needs_samples
def test_the_page_cases_are_right_through_the_whole_command(live):
    cases = [
        json.loads(line) for line in (SAMPLES / "pages/cases.jsonl").read_text().split("\n") if line
    ]
    rows = []
    for number, case in enumerate(cases):
        answers = iter(case["responses"])

        def answer(hit, answers=answers):
            if hit.path == "/robots.txt" or not (given := next(answers, None)):
                return None
            headers = (
                {**given["headers"], "Retry-After": "999"}
                if given["status"] == 429
                else given["headers"]
            )
            body = given["body"].encode()
            return Reply(given["status"], body, headers)

        live.web.serve(f"*.case-{number}.example", handler=answer)
        url = f"https://www.case-{number}.example/careers/4711-{slugify(case['title'])}"
        rows.append(json.dumps({"url": url, "title": case["title"], "id": case["name"]}))
    out = live.run("check", "--from", "-", "--json", stdin="\n".join(rows), code=1).stdout
    verdicts = {row["id"]: row["verdict"] for row in map(json.loads, out.splitlines())}
    assert verdicts == {case["name"]: case["verdict"] for case in cases}
    assert len(verdicts) == 55


def test_track_keeps_the_ids_in_a_sheet_and_why_takes_them(live):
    site = CareerSite(live.web, "acme.example", "Baker")
    (live.folder / "ours.csv").write_text(f"ID;Link\nA-1;{site.url}/1001\nA-2;{site.url}/7\n")
    live.env["STILLOPEN_CONFIRM_AFTER"] = "0.1s"
    live.run("track", "--from", "ours.csv")
    live.run("sweep")
    live.run("sweep", "--all")
    jobs = {job["caller_ids"][0]: job["status"] for job in live.rows("jobs", "--status", "any")}
    assert jobs == {"A-1": "live", "A-2": "closed"}
    assert "answered 404" in live.run("why", "A-2").stdout


def test_explain_shows_the_evidence_and_follows_a_host_that_moves(live):
    edge = live.web.serve("d1.cloudfront.net", "edge.small-ats.example")
    live.web.cname("jobs.acme.example", "d1.cloudfront.net")
    [found] = live.rows("lanes", "--explain", "jobs.acme.example")
    assert (found["lane"], found["endpoint"]) == ("acme.example", "d1.cloudfront.net")

    live.web.cname("jobs.acme.example", "edge.small-ats.example")
    told = live.run("lanes", "--explain", "https://jobs.acme.example/x").stdout
    assert "lane small-ats.example" in told and f"edge.small-ats.example -> {edge.address}" in told
    assert "no address" in live.run("lanes", "--explain", "nobody.example", code=1).stderr
    assert edge.log == []


def test_the_python_api_answers_in_order_with_or_without_a_running_loop(tmp_path, monkeypatch):
    web = Web()
    site = CareerSite(web, "acme.example", "Baker")
    monkeypatch.setattr(internet, "open_internet", lambda: loopback_network(web))
    urls = [f"{site.url}/7", stillopen.JobLink(f"{site.url}/1001", "Baker", id="a"), "nonsense"]
    options = {"db": tmp_path / "test.db", "rate": 50, "allow_networks": ADDRESSES}

    async def from_a_loop():
        return await stillopen.check_async(urls, **options), stillopen.check(urls, **options)

    results = stillopen.check(urls, **options)
    assert [(each.verdict, each.id) for each in results] == [
        ("gone", None),
        ("open", "a"),
        ("unknown", None),
    ]
    assert asyncio.run(from_a_loop()) == (results, results)
    with pytest.raises(stillopen.BadInputError, match="rate"):
        stillopen.check(urls, rate=0)
