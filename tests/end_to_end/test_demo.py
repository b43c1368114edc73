import html
import logging
import re
import shlex
import signal
import tempfile

import httpx

from stillopen.cli.demo_story import Story
from stillopen.cli.main import main
from tests.support.live import line_with


def test_the_demo_tells_its_story_fills_the_pages_and_signs_the_operator_in(live):
    demo = live.start("demo", "--port", 0)
    line_with(demo.stdout, "410 Gone")
    address = line_with(demo.stdout, "Address:").split()[-1]
    key = line_with(demo.stdout, "API key: so_").split()[-1]
    link = line_with(demo.stdout, "Operator's pages:").split()[-1]
    command = line_with(demo.stdout, "Commands:").removeprefix("Commands: ")
    assert "alder-works" in live.run(*shlex.split(command)[1:], "--json").stdout
    with httpx.Client(base_url=address, trust_env=False, follow_redirects=True) as client:
        asked = {"status": "any", "limit": 200}
        bearer = {"Authorization": f"Bearer {key}"}
        jobs = client.get("/v1/jobs", params=asked, headers=bearer).json()["data"]
        for field, least in {"company": 30, "country": 10, "category": 15, "source": 6}.items():
            assert len({job[field] for job in jobs}) >= least, field
        assert len({job["closed_reason"] for job in jobs} - {None}) >= 3
        assert {job["verification"]["state"] for job in jobs} >= {"fresh", "unverified", "closed"}
        assert {"Climate", "Tech"} <= {tag for job in jobs for tag in job["tags"]}
        assert {job["kind"] for job in jobs} == {"job", "talent_pool"}
        assert "Reposted twice, open since" in client.get("/companies/quillfeather").text
        assert client.get("/companies").text.count('src="/logos/') >= 20
        suggested = re.search("<code>stillopen (.*?keys link)<", client.get("/ops").text)[1]
        assert live.run(*shlex.split(html.unescape(suggested))).stdout.startswith(f"{address}/ops/")
        client.get(link)
        operators = client.get("/ops")
        assert operators.status_code == 200 and "ashby" in operators.text
    demo.send_signal(signal.SIGTERM)
    live.finish(demo)
    assert list(live.folder.iterdir()) == []


def test_with_exit_the_demo_ends_after_its_story(tmp_path, monkeypatch, capfd, caplog):
    async def chapter(*_):
        print("A chapter.")

    # The demo silences our logger, and this puts its level back afterwards.
    caplog.set_level(logging.INFO, "stillopen")
    monkeypatch.setattr(Story, "tell_the_past", chapter)
    monkeypatch.setattr(Story, "tell_the_present", chapter)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert main(["demo", "--exit", "--port", "0"]) == 0
    told = capfd.readouterr().out
    assert told.count("A chapter.") == 2 and "API key: so_" in told
    assert list(tmp_path.iterdir()) == []


def test_the_demo_can_be_stopped_in_the_midst_of_its_past(live):
    folder = live.folder / "temporary"
    folder.mkdir()
    live.env["TMPDIR"] = str(folder)
    demo = live.start("demo", "--port", 0)
    line_with(demo.stdout, "1. Many hostnames")
    demo.send_signal(signal.SIGINT)
    assert live.finish(demo).stderr.strip() == "Stopped."
    assert list(folder.iterdir()) == []
