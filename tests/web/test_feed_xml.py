"""`/feed.xml`, as feedparser reads it."""

import feedparser
import pytest
from selectolax.lexbor import LexborHTMLParser

from stillopen.model.times import DAY, HOUR
from tests.web.boards import Employer

on_sqlite = pytest.mark.engines("sqlite")


def feed_at(client, path="/feed.xml"):
    answer = client.get(path)
    assert answer.status_code == 200, answer.text
    feed = feedparser.parse(answer.content, response_headers=dict(answer.headers))
    assert (feed.version, feed.bozo) == ("atom10", False)
    return feed


def test_each_list_links_to_a_feed_of_the_same_jobs(serve, world):
    acme = Employer(world).post("Baker", remote="remote", salary_min_annual_eur=70_000.0)
    acme.post("Cook", published_at=world.now() - 9 * DAY).post("Porter").read()
    acme.close("Porter")
    Employer(world, "hooli").post("Head Baker").read()
    client = serve()
    for path, expected in {
        "/": {"Baker at Acme", "Cook at Acme", "Head Baker at Hooli"},
        "/?q=baker&sort=pay&utm_source=x": {"Baker at Acme", "Head Baker at Hooli"},
        "/?remote=remote&remote=hybrid": {"Baker at Acme"},
        "/?posted=7&company=acme": {"Baker at Acme"},
        "/?place=Berlin&radius_km=25&sort=distance": set(),
        "/companies/acme?q=cook": {"Cook at Acme"},
        "/closed?company=acme": {"Closed: Porter at Acme"},
    }.items():
        page = LexborHTMLParser(client.get(path).text)
        address = page.css_first("head link[type='application/atom+xml']").attributes["href"]
        assert page.css_first("main .feed a").attributes["href"] == address
        assert {each.title for each in feed_at(client, address).entries} == expected, path


@on_sqlite
def test_the_apis_filters_narrow_a_feed_too(serve, world):
    acme = Employer(world).post("Baker").post("Head Baker").post("Cook").post("Porter")
    acme.post("Any role", kind="talent_pool").read()
    acme.close("Porter")
    client = serve()
    for query, expected in {
        "search=bakers": {"Baker at Acme", "Head Baker at Acme"},
        "search=bakers&title_exclude=head": {"Baker at Acme"},
        "kind=talent_pool": {"Any role at Acme"},
        "status=closed&kind=job": {"Closed: Porter at Acme"},
        "status=closed&kind=talent_pool": set(),
    }.items():
        feed = feed_at(client, f"/feed.xml?{query}")
        [own] = (each.href for each in feed.feed.links if each.rel == "self")
        for each in (feed, feed_at(client, own)):
            assert {entry.title for entry in each.entries} == expected, query
    assert client.get("/feed.xml?state=Narnia").status_code == 422


@on_sqlite
def test_text_stays_text_and_links_use_the_public_url(serve, world):
    title = 'R&D <script>alert("x")</script> ]]> \x0b\uffffÜ'
    Employer(world).post("a", title=title, description="<b>bold</b> &amp;").read()
    client = serve(public_url="https://jobs.example", site_name="A & <B>", site_tagline="<i>")
    feed = feed_at(client, "/feed.xml?q=alert%01")
    [entry] = feed.entries
    assert entry.title == 'R&D <script>alert("x")</script> ]]> Ü at Acme'
    assert entry.summary.endswith("<b>bold</b> &amp;")
    assert {entry.title_detail.type, entry.summary_detail.type} == {"text/plain"}
    assert (feed.feed.title, feed.feed.subtitle) == ("Open jobs: alert · A & <B>", "<i>")
    assert entry.link == f"https://jobs.example/jobs/{world.jobs()[0]['slug']}"
    assert all(link.href.startswith("https://jobs.example/") for link in feed.feed.links)


@on_sqlite
def test_ids_hold_and_the_etag_changes_only_with_the_content(serve, world):
    acme, client = Employer(world).post("Baker").post("Cook"), serve()
    acme.read()
    ids, tag = (
        {each.id for each in feed_at(client).entries},
        client.get("/feed.xml").headers["etag"],
    )
    assert ids == {f"urn:uuid:{job['id']}" for job in world.jobs()}
    world.wait(HOUR)
    acme.read()
    for known in (tag, f'"other", W/{tag}'):
        answer = client.get("/feed.xml", headers={"If-None-Match": known})
        assert (answer.status_code, answer.content, answer.headers["etag"]) == (304, b"", tag)

    acme.post("Baker", title="Head Baker").read()
    assert client.get("/feed.xml", headers={"If-None-Match": tag}).status_code == 200
    assert {each.id for each in feed_at(client).entries} == ids

    world.list_only(title_exclude="cook")
    assert [each.title for each in feed_at(client).entries] == ["Head Baker at Acme"]


@on_sqlite
def test_a_bad_search_is_named_and_feeds_count_as_pages(serve, world):
    client = serve(pages_per_minute=3, trusted_proxies=("127.0.0.1",))
    client.headers["X-Forwarded-For"] = "203.0.113.9"
    for name in ("remote", "status"):
        answer = client.get("/feed.xml", params={name: "sometimes"})
        assert answer.status_code == 422 and f"{name}:" in answer.text
    assert [client.head("/feed.xml").status_code for _ in range(2)] == [200, 429]
