import io
import json
import socket
import sys
import threading
from itertools import count, repeat
from xml.etree import ElementTree

import httpx
import pyarrow.parquet as pq
import pytest

from stillopen.model.errors import StorageError
from stillopen.model.times import HOUR
from stillopen.service.export import snapshot
from stillopen.sim.vendors import Greenhouse
from stillopen.store import keys
from stillopen.store.search.jobs import jobs_with_keys
from stillopen.web import connections
from stillopen.web.api import download
from tests.support.live import until


@pytest.fixture(autouse=True)
def vendor(world, monkeypatch):
    """Five live jobs, read one at a time."""
    monkeypatch.setattr(snapshot, "_KEYS_PER_SEARCH", 2)
    monkeypatch.setattr(snapshot, "_JOBS_PER_BATCH", 1)
    monkeypatch.setattr(snapshot, "_DESCRIPTIONS_PER_BATCH", 1)
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Baker", "Night Baker", "Cook", "Porter"))
    vendor.post("acme", "Driver", city="Berlin, Germany")
    world.sweep()
    return vendor


@pytest.fixture
def before_batch(monkeypatch):
    """Calls a function with each batch's number, on the thread that is about to read it."""

    def install(hook):
        read, numbers = jobs_with_keys, count(1)

        def hooked(*arguments):
            hook(next(numbers))
            return read(*arguments)

        monkeypatch.setattr(snapshot, "jobs_with_keys", hooked)

    return install


@pytest.fixture
def endless(monkeypatch):
    """An export too large for a socket's buffers."""
    keys_of, job_of = snapshot._keys, snapshot.job_of
    monkeypatch.setattr(snapshot, "_keys", lambda *given: repeat(next(keys_of(*given))))
    monkeypatch.setattr(
        snapshot, "job_of", lambda row, **how: {**job_of(row, **how), "title": "long " * 50_000}
    )


def fail_at_the_third(number):
    if number == 3:
        raise StorageError("the database is damaged")


def lines(answer):
    assert answer.status_code == 200, answer.text
    return [json.loads(line) for line in answer.content.splitlines()]


def feed_titles(answer):
    assert answer.status_code == 200, answer.text
    return sorted(each.text for each in ElementTree.fromstring(answer.content).iter("title"))


def request_on_raw_socket(api, path, version):
    connection = socket.socket()
    connection.settimeout(30)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect((api.base_url.host, api.base_url.port))
    key = api.headers["authorization"]
    head = f"GET {path} HTTP/{version}\r\nHost: localhost\r\nAuthorization: {key}\r\n\r\n"
    connection.sendall(head.encode())
    return connection


def has_no_reader(world):
    """Whether no snapshot is open, which is the only time that SQLite can truncate its log."""
    if world.db.url:
        readers = """SELECT count(xact_start) FROM pg_stat_activity WHERE pid <> pg_backend_pid()
            AND datname = current_database() AND application_name = 'stillopen'"""
        return world.db.read_on_loop(lambda conn: conn.exec_driver_sql(readers).scalar()) == 0
    with world.db.exclusive() as conn:
        keys.create(conn, "something to log", world.now())
    checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)"
    return world.db.read_on_loop(lambda conn: conn.exec_driver_sql(checkpoint).one()[0]) == 0


@pytest.mark.slow
def test_an_export_holds_what_the_list_does_in_every_format(api):
    for filters in ({}, {"q": "baker", "include_description": "true"}, {"country": "FR"}):
        listed = api.get("/v1/jobs", params=filters).json()["data"]
        answer = api.get("/v1/export", params=filters)
        assert lines(answer) == listed
        assert answer.headers["x-total-count"] == str(len(listed))
    assert feed_titles(api.get("/v1/export?format=xml&country=DE")) == ["Driver"]
    assert pq.read_table(io.BytesIO(api.get("/v1/export?format=parquet").content)).num_rows == 5
    sheet = api.get("/v1/export?format=csv")
    assert len(sheet.text.splitlines()) == 6
    assert sheet.headers["content-disposition"] == 'attachment; filename="jobs.csv"'


@pytest.mark.slow
def test_an_export_and_the_changes_after_its_cursor_give_the_live_list(
    api, world, vendor, before_batch
):
    board = vendor.boards["acme"]
    first = board.pop(0)
    world.sweep_after(HOUR, HOUR)
    at_the_start = world.titles()

    def check_meanwhile(number):
        # Jobs are edited, closed, reopened and added, both behind the reader and ahead of it.
        board[0].title += " II"
        del board[-1 if number % 2 else 1]
        board.append(first) if number == 1 else vendor.post("acme", f"New {number}", posted_at=1e9)
        world.sweep_after(HOUR, HOUR)

    before_batch(check_meanwhile)
    answer = api.get("/v1/export")
    copy = {job["id"]: job["title"] for job in lines(answer)}
    assert sorted(copy.values()) == at_the_start != world.titles()

    since, seen = answer.headers["x-change-cursor"], []
    while (feed := api.get("/v1/changes", params={"since": since, "limit": 4}).json())["count"]:
        since = feed["next_since"]
        for row in feed["data"]:
            seen.append(row["change"])
            copy.pop(row["job"]["id"], None)
            if row["change"] in ("created", "updated"):
                copy[row["job"]["id"]] = row["job"]["title"]
    assert copy == {job["id"]: job["title"] for job in world.jobs()}
    assert seen == [change for change, _ in world.events()[6:]]
    assert set(seen) == {"created", "updated", "delisted"}


def test_a_feed_that_breaks_off_is_neither_complete_nor_xml(api, world, before_batch):
    before_batch(fail_at_the_third)
    received = bytearray()
    with (
        pytest.raises(httpx.RemoteProtocolError),
        api.stream("GET", "/v1/export?format=xml") as answer,
    ):
        for piece in answer.iter_bytes():
            received += piece
    assert received.count(b"</job>") == 2
    with pytest.raises(ElementTree.ParseError):
        ElementTree.fromstring(received)
    until(lambda: has_no_reader(world))


@pytest.mark.engines("sqlite")
def test_http_1_0_gets_a_length_or_an_error_since_it_cannot_show_a_cut(api, before_batch):
    def fetch():
        with (
            request_on_raw_socket(api, "/v1/export?format=xml", "1.0") as c,
            c.makefile("rb") as answer,
        ):
            return answer.read().split(b"\r\n\r\n", 1)

    head, body = fetch()
    assert f"content-length: {len(body)}".encode() in head.split(b"\r\n")
    assert len(ElementTree.fromstring(body).findall("job")) == 5
    before_batch(fail_at_the_third)
    assert fetch()[0].split()[1] == b"503"


def test_a_client_that_leaves_releases_the_snapshot(api, world, endless):
    with api.stream("GET", "/v1/export") as answer:
        pieces = answer.iter_bytes()
        next(pieces)
        assert not has_no_reader(world)
    until(lambda: has_no_reader(world))


def test_a_client_that_stops_reading_is_cut_off(api, world, endless, monkeypatch):
    monkeypatch.setitem(connections.TIMEOUTS, connections.Wait.READ, 0.05)
    with (
        request_on_raw_socket(api, "/v1/export?format=xml", "1.1") as c,
        c.makefile("rb") as answer,
    ):
        assert b"200" in answer.readline()
        until(lambda: has_no_reader(world))
        assert not answer.read().endswith(b"\r\n0\r\n\r\n")


@pytest.mark.engines("sqlite")
def test_only_so_many_exports_run_at_once(api, new_key, before_batch, monkeypatch):
    monkeypatch.setattr(download, "MAX_DOWNLOADS", 2)
    other, go_on = {"Authorization": f"Bearer {new_key('other')}"}, threading.Event()
    before_batch(lambda number: go_on.wait(30))
    with api.stream("GET", "/v1/export") as first, api.stream("GET", "/v1/export") as second:
        refused = [api.get("/v1/export"), api.get("/v1/export", headers=other)]
        go_on.set()
        assert first.read() == second.read() != b""
    assert [each.status_code for each in refused] == [429, 503]
    assert len(lines(api.get("/v1/export"))) == 5


def test_an_export_is_charged_in_full_or_refused_never_cut(serve, new_key):
    api = serve(new_key(per_month=7))
    answer = api.get("/v1/export")
    assert len(lines(answer)) == 5
    assert answer.headers["x-joa-records-charged"] == "5"
    assert answer.headers["x-ratelimit-records-remaining"] == "2"
    refused = api.get("/v1/export?format=xml")
    assert (refused.status_code, refused.json()["error"]) == (402, "record_quota_exhausted")
    assert "5 jobs" in refused.json()["message"]
    assert len(lines(api.get("/v1/export?q=baker"))) == 2


def test_a_feed_link_opens_one_export_within_its_keys_limits_and_life(serve, new_key, world):
    key = new_key("board", per_day=4)
    api = serve()
    asked = api.get("/v1/export/link?q=baker", headers={"Authorization": f"Bearer {key}"})
    link = asked.json()["url"]
    assert key[3:] not in link
    assert api.head(link).headers["content-type"].startswith("application/xml")
    assert feed_titles(api.get(link)) == ["Baker", "Night Baker"]
    assert feed_titles(api.get(link + "?q=cook&_=1")) == ["Baker", "Night Baker"]
    assert api.get(link).status_code == 429

    token = link.split("/")[-2]
    number, filters, mac = token.split(".")
    new_key("other")
    altered = [f"{number}..{mac}", f"{int(number) + 1}.{filters}.{mac}", key, "é"]
    for url in (link.replace(".xml", ".csv"), *(link.replace(token, each) for each in altered)):
        assert api.get(url).status_code == 401
    assert api.get("/v1/jobs", headers={"Authorization": f"Bearer {token}"}).status_code == 401
    with world.db.exclusive() as conn:
        keys.revoke(conn, "board", world.now())
    assert api.get(link).status_code == 401


@pytest.mark.engines("sqlite")
def test_what_cannot_be_exported_is_refused_by_name(api, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    refusals = {
        "format=xlsx": (422, "bad_format"),
        "format=xml&status=any": (422, "bad_status"),
        "country=Narnia": (422, "bad_country"),
        "limit=10": (422, "unknown_parameter"),
        "format=parquet": (501, "not_installed"),
    }
    for path in ("/v1/export", "/v1/export/link"):
        assert api.get(path, headers={"Authorization": ""}).status_code == 401
        for query, refusal in refusals.items():
            answer = api.get(f"{path}?{query}")
            assert (answer.status_code, answer.json()["error"]) == refusal
