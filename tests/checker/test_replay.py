"""A check that is saved to a WARC file gives the same answers from it."""

import asyncio
import gzip
import json
from contextlib import closing
from io import BytesIO

import pytest
from warcio.warcwriter import WARCWriter

from stillopen.cli.main import main
from stillopen.gate.gate import Caller, Gate
from stillopen.gate.replay import replaying, saving
from stillopen.gate.warc import WarcFile, read_archive
from stillopen.model.checks import JobLink
from stillopen.model.errors import BadInputError
from stillopen.model.http import Request
from stillopen.service.replay import check_and_save, replay
from stillopen.settings import Settings
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Greenhouse
from stillopen.sim.web import Reply, bot_wall, html_reply, json_reply, redirect
from tests.support.urls import job_url
from tests.verdicts.pages import job


@pytest.fixture
def file(tmp_path):
    return tmp_path / "check.warc.gz"


def links_of(given):
    return [JobLink(each) if isinstance(each, str) else each for each in given]


def save(world, file, *links, stop_after=None):
    results = {}
    work = check_and_save(
        file, world.db, world.network(), world.settings, links_of(links), results.__setitem__
    )
    world.run(asyncio.wait_for(work, stop_after))
    return [results[position] for position in sorted(results)]


def replayed(file, *links):
    results = {}
    asyncio.run(replay(file, Settings(), links_of(links), results.__setitem__))
    return [results[position] for position in sorted(results)]


def test_pages_redirects_and_failures_give_the_same_answers(world, file):
    site = CareerSite(world.web, "acme.example", "Baker")
    site.pages["/old"] = redirect(site.url_of(site.jobs[0]))
    site.pages["/moved"] = redirect("/careers/köchin")
    site.pages["/robots.txt"] = Reply(body=b"User-agent: *\nDisallow: /private\nCrawl-delay: 20")
    CareerSite(world.web, "wall.example").server.fail(bot_wall(), path="/jobs/1")
    CareerSite(world.web, "slow.example").server.fail(Reply(delay=600), path="/jobs/1")
    CareerSite(world.web, "busy.example", "Cook").server.fail(Reply(429), times=1, path="/careers")
    world.web.serve("inner.example", address="10.0.0.1")
    results = save(
        world,
        file,
        JobLink(site.url_of(site.jobs[0]), "Tax Lawyer", "a1"),
        *(f"acme.example/{path}" for path in ("old", "moved", "private/1")),
        *(f"{host}.example/jobs/1" for host in ("wall", "slow", "nobody", "inner")),
        "busy.example/careers/1001",
        "what",
    )
    assert [result.rule for result in results] == [
        *("different_job", "job_markup", "http_404", "robots", "bot_wall", "timeout"),
        *("no_such_host", "non_public_address", "job_markup", "bad_url"),
    ]
    assert replayed(file) == results


def test_robots_txt_is_saved_even_if_the_database_had_it(world, file):
    site = CareerSite(world.web, "acme.example")
    site.pages["/robots.txt"] = Reply(body=b"User-agent: *\nDisallow: /")
    world.check("acme.example/jobs/1")
    results = save(world, file, "acme.example/jobs/1")
    assert len(site.server.log) == 1
    assert results[0].rule == "robots"
    assert replayed(file) == results


def test_one_url_is_answered_by_the_listing_that_it_shared(world, file):
    vendor = Greenhouse(world.web)
    vendor.open_board("acme", "Baker", "Cook", "Porter")
    urls = [job_url(vendor, "acme", each) for each in vendor.boards["acme"]]
    del vendor.boards["acme"][0]
    results = save(world, file, *urls)
    assert [result.verdict for result in results] == ["gone", "open", "open"]
    assert replayed(file, urls[0]) == results[:1]


def test_posts_to_one_url_are_told_apart_by_their_bodies(world, file):
    async def pages(network):
        fetch = Gate(world.db, network, world.settings).fetcher(Caller("acme"))
        return [(await fetch(Request("https://acme.example/", body=n))).body for n in (b"1", b"2")]

    world.web.serve("acme.example", handler=lambda hit: Reply(body=b"page " + hit.body))
    with closing(WarcFile(file)) as out:
        world.run(pages(saving(world.network(), out)))
    assert world.run(pages(replaying(read_archive(file)))) == [b"page 1", b"page 2"]


def test_a_custom_domain_replays(world, file):
    page = html_reply('<script>window._EF_GROUP_ID = "acme.example"</script>')
    world.web.serve(
        "acme.eightfold.ai",
        handler=lambda hit: (
            json_reply({"data": {"id": 7, "name": "Cook"}}) if "/api/" in hit.path else page
        ),
    )
    world.web.cname("jobs.acme.example", "acme.eightfold.ai")
    results = save(world, file, "https://jobs.acme.example/careers/job/7")
    assert results[0].rule == "api_detail"
    assert replayed(file) == results


def test_a_url_that_is_not_in_the_file_is_unknown(world, file):
    CareerSite(world.web, "acme.example", "Baker")
    save(world, file, "acme.example/careers/1001")
    for result in replayed(file, "acme.example/careers/1002", "other.example/jobs/1"):
        assert (result.verdict, result.rule) == ("unknown", "not_saved")
        assert result.reason.endswith("is not in the file")


def test_no_cookie_or_secret_is_saved(world, file):
    def answer(hit):
        if hit.cookies:
            return html_reply(job(), headers={"X-CSRF-Token": "hush"})
        return Reply(302, headers={"Location": hit.path, "Set-Cookie": "visit=hush"})

    world.configure(contact="hush@example.com")
    world.web.serve("acme.example", handler=answer)
    save(world, file, "acme.example/jobs/48213", "https://me:hush@acme.example/jobs/1")
    assert b"hush" not in gzip.decompress(file.read_bytes())
    assert [result.rule for result in replayed(file)] == ["job_shown", "bad_url"]


def test_an_interrupted_save_holds_what_was_answered(world, file):
    CareerSite(world.web, "acme.example", "Baker")
    CareerSite(world.web, "slow.example").server.fail(Reply(delay=600))
    with pytest.raises(TimeoutError):
        save(world, file, "acme.example/careers/1001", "slow.example/jobs/1", stop_after=10)
    assert [result.rule for result in replayed(file)] == ["job_markup", "not_saved"]


def foreign(file, *records):
    """Writes records of raw HTTP, as other tools do."""
    with file.open("wb") as out:
        writer = WARCWriter(out, gzip=False)
        for kind, path, data, headers in records:
            uri = f"https://acme.example{path}"
            writer.write_record(
                writer.create_warc_record(uri, kind, BytesIO(data), len(data), "", headers)
            )


def test_a_file_from_another_tool_replays(file):
    body, ok = gzip.compress(job().encode()), b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
    head = ok + b"Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n"
    digest = {"WARC-Payload-Digest": "sha1:SAME"}
    foreign(
        file,
        ("response", "/j/48213", b"HTTP/1.1 301 Moved\r\nLocation: /jobs/48213\r\n\r\n", {}),
        ("response", "/jobs/48213", head + b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body), digest),
        ("response", "/jobs/48213", b"HTTP/1.1 304 Not Modified\r\n\r\n", {}),
        ("response", "/a.css", b"HTTP/1.1 200 OK\r\nContent-Type: text/css\r\n\r\np{}", {}),
        ("revisit", "/en/jobs/48213", head, digest),
        ("response", "/jobs/2", ok + b"Content-Length: 900\r\n\r\n<h1>Job not found</h1>", {}),
    )
    assert [(one.url.removeprefix("https://acme.example"), one.rule) for one in replayed(file)] == [
        ("/j/48213", "job_shown"),
        ("/en/jobs/48213", "job_shown"),
        ("/jobs/2", "bad_answer"),
    ]


def test_a_damaged_file_is_refused(world, file):
    CareerSite(world.web, "acme.example", "Baker")
    save(world, file, "acme.example/careers/1001")
    whole = file.read_bytes()
    plain = gzip.decompress(whole)
    for data, message in [
        (whole[:-30], "is damaged: it is cut off"),
        (plain[: plain.index(b"</html>")], "is damaged: it is cut off"),
        (whole[:-400] + bytes(50) + whole[-350:], "is damaged"),
        (plain.replace(b'"Lookup"', b'"Lockup"'), "is damaged"),
        (plain.replace(b"</html>", b"</html></html>"), "is not as long as it says"),
        (plain.replace(b"WARC-Target-URI", b"X"), "a record has no address"),
        (b"url\nacme.example", "is not a WARC file"),
        (b"", "is not a WARC file"),
    ]:
        file.write_bytes(data)
        with pytest.raises(BadInputError, match=message):
            replayed(file)


def test_the_command_replays_with_no_network_or_database(world, file, tmp_path, capfd):
    CareerSite(world.web, "acme.example", "Baker")
    save(world, file, "acme.example/careers/7")
    db = tmp_path / "unused.db"
    assert main(["check", "--replay", str(file), "--json", "--db", str(db)], pytest.fail) == 1
    assert json.loads(capfd.readouterr().out)["verdict"] == "gone"
    assert not db.exists()


def test_saving_never_replaces_a_file_of_another_kind(world, tmp_path):
    (sheet := tmp_path / "jobs.csv").write_text("url")
    with pytest.raises(BadInputError, match=r"must end in \.warc\.gz"):
        save(world, sheet, "acme.example/jobs/1")
    assert sheet.read_text() == "url"
