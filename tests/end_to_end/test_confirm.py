"""`--confirm`, `--dry-run`, progress and the Python API's forms, over real sockets."""

import asyncio
import json
import signal
import sys
import threading
from datetime import timedelta
from types import SimpleNamespace

import pytest

import stillopen
from stillopen.cli.main import main
from stillopen.gate import internet
from stillopen.model.checks import Progress
from stillopen.service.check_progress import as_lines
from stillopen.sim.loopback import loopback_network
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Greenhouse
from stillopen.sim.web import ADDRESSES, Reply, Web
from tests.support.live import line_with

OPEN, GONE = "https://acme.example/careers/1001", "https://acme.example/careers/7"


@pytest.fixture
def local(tmp_path, monkeypatch):
    web = Web()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(internet, "open_internet", lambda: loopback_network(web))
    monkeypatch.setenv("STILLOPEN_ALLOW_NETWORKS", ADDRESSES)
    monkeypatch.setenv("STILLOPEN_RATE", "500")
    monkeypatch.delenv("STILLOPEN_DB", raising=False)
    return SimpleNamespace(web=web, site=CareerSite(web, "acme.example", "Baker"))


def keep_temporary_files_in(live):
    (live.folder / "tmp").mkdir()
    live.env["TMPDIR"] = str(live.folder / "tmp")


def files_in(folder):
    return sorted(each.name for each in folder.rglob("*") if each.is_file())


def test_a_process_confirms_a_readme_and_leaves_no_database(live):
    CareerSite(live.web, "acme.example", "Baker")
    CareerSite(live.web, "globex.example", "Cook").server.fail(Reply(404, b"Not Found"))
    vendor = Greenhouse(live.web)
    urls = [OPEN, GONE, "https://globex.example/careers/1001", f"{vendor.board_url('old')}/jobs/7"]
    rows = "".join(f"| Firm | Baker (2027) | [Apply]({url}) |\n" for url in urls)
    (live.folder / "README.md").write_text(f"| Company | Role | Link |\n|---|---|---|\n{rows}")
    keep_temporary_files_in(live)

    done = live.run("check", "README.md", "--confirm", "2s", "--save", "a.warc", "--json", code=1)

    def rules(rows):
        return [{row["url"]: row["rule"] for row in rows}[url] for url in urls]

    expected = ["job_markup", "http_404", "no_control", "board_missing"]
    assert rules(list(map(json.loads, done.stdout.splitlines()))) == expected
    assert "Waiting" in done.stderr and "1 open, 1 gone, 2 unknown" in done.stderr
    assert rules(live.rows("check", "--replay", "a.warc", "--confirm", "1h", code=1)) == expected
    assert files_in(live.folder) == ["README.md", "a.warc"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_the_wait_reports_the_unconfirmed_as_unknown(live, number):
    CareerSite(live.web, "acme.example", "Baker")
    keep_temporary_files_in(live)
    process = live.start("check", OPEN, GONE, "--confirm", "1h", "--json")
    line_with(process.stderr, "Waiting")
    process.send_signal(number)
    rows = map(json.loads, live.finish(process, 128 + number).stdout.splitlines())
    assert [(row["verdict"], row["rule"]) for row in rows][1:] == [("unknown", "unconfirmed")]
    assert files_in(live.folder) == []


def test_an_existing_databases_pause_applies_to_a_confirmed_check(local):
    local.site.server.fail(Reply(429, headers={"Retry-After": "3600"}))
    stillopen.check(OPEN)
    asked = len(local.site.server.log)
    [result] = stillopen.check(GONE, confirm="1s")
    assert (result.rule, len(local.site.server.log)) == ("paused", asked)


def test_a_dry_run_sends_nothing_and_writes_nothing(local, tmp_path, capfd):
    command = ["check", OPEN, GONE, "nonsense", "--dry-run", "--rate", "1", "--save", "a.warc"]
    assert main([*command, "--confirm", "10m"]) == 0
    assert capfd.readouterr().out.splitlines()[:4] == [
        "Links: 3, of which 1 cannot be checked",
        "Servers: 1",
        "If all are open: about 3 requests in 3s",
        "If all are gone: about 10 requests in 10.2m, with the wait of 10m",
    ]
    assert main([*command, "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["if_all_gone"] == {"requests": 3, "seconds": 3}
    assert local.site.server.log == files_in(tmp_path) == []


@pytest.mark.parametrize("time", ["0", "30", "soon", "", "-5m"])
def test_a_bad_time_is_an_error(local, capfd, time):
    assert main(["check", OPEN, f"--confirm={time}"]) == 2
    assert "confirm: " in capfd.readouterr().err
    with pytest.raises(stillopen.BadInputError, match="confirm"):
        stillopen.check_each(OPEN, confirm=time)


def test_a_log_gets_a_line_now_and_then_even_while_nothing_moves():
    lines, now = [], 0
    show = as_lines(lines.append, lambda: now)
    for now in range(150):
        show(Progress("checking", 5, 1000) if now < 25 else Progress("waiting", now - 25, 600))
    waits = [f"Waiting {left}m to look again at the jobs that seem gone" for left in (10, 9, 8)]
    assert lines == ["Checked: 5 of 1,000"] * 2 + waits


@pytest.mark.parametrize("is_notebook", [False, True])
def test_python_confirms_with_progress_and_no_database(
    local, tmp_path, capfd, monkeypatch, is_notebook
):
    if is_notebook:
        monkeypatch.setitem(sys.modules, "ipykernel", SimpleNamespace())
        monkeypatch.setenv("TERM", "xterm-color")
    results = stillopen.check([GONE, OPEN], confirm=timedelta(seconds=0.05), progress=True)
    assert [each.verdict for each in results] == ["gone", "open"]
    assert "seen twice" in results[0].reason and files_in(tmp_path) == []
    out, err = capfd.readouterr()
    assert (out, "Checked: 2 of 2" in err, "━" in err) == ("", True, is_notebook)


def test_results_come_while_the_check_goes_on_and_leaving_stops_it(local):
    def first():
        for result in stillopen.check_each([GONE, OPEN], confirm="1h"):
            return result.url
        return None

    async def from_a_loop():
        results = stillopen.check_each_async([GONE, OPEN], confirm="1h")
        result = await anext(results)
        await results.aclose()
        return result.url, first(), len(asyncio.all_tasks())

    assert first() == OPEN
    assert asyncio.run(from_a_loop()) == (OPEN, OPEN, 1)
    assert "stillopen-check" not in [each.name for each in threading.enumerate()]


def test_an_error_reaches_the_reader_of_the_results(local):
    async def read():
        return [each async for each in stillopen.check_each_async(OPEN, db="no/such/folder.db")]

    with pytest.raises(stillopen.BadInputError, match="no folder"):
        list(stillopen.check_each(OPEN, db="no/such/folder.db"))
    with pytest.raises(stillopen.BadInputError, match="no folder"):
        asyncio.run(read())


@pytest.mark.slow
def test_ctrl_c_in_python_yields_the_unconfirmed_before_it_is_raised(local, monkeypatch, request):
    # A shell starts background jobs with this signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def interrupt_the_wait(line, **_):
        if line.startswith("Waiting"):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    monkeypatch.setattr("stillopen.api.print", interrupt_the_wait, raising=False)
    seen = []
    with pytest.raises(KeyboardInterrupt):
        seen.extend(stillopen.check_each(GONE, confirm="1h", progress=True))
    assert [each.rule for each in seen] == ["unconfirmed"]


@pytest.mark.slow
@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_column_is_checked_and_its_results_load_as_rows(local, library):
    frame = pytest.importorskip(library).DataFrame
    table = frame({"url": [None] * 150 + [OPEN, GONE], "title": ["Baker"] * 152})
    with pytest.raises(stillopen.BadInputError, match=r'table\["url"\], not a whole DataFrame'):
        stillopen.check(table)
    rows = frame(stillopen.check(table["url"]))
    assert list(rows.columns) == ["url", "verdict", "outcome", "reason", "rule", "status", "id"]
    assert list(rows["verdict"]) == ["unknown"] * 150 + ["open", "gone"]
    assert rows["rule"][0] == "bad_url" and list(rows["status"])[-2:] == [200, 404]
