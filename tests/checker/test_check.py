import pytest

from stillopen.model.checks import JobLink
from stillopen.sim.sites import CareerSite, page
from stillopen.sim.vendors import Ashby, Greenhouse, Lever, Personio, Recruitee
from stillopen.sim.web import Reply, bot_wall, busiest
from tests.support.urls import job_url


def verdicts(world, *urls):
    return [result.verdict for result in world.check(*urls)]


def test_every_url_gets_a_row_as_it_was_given(world):
    site = CareerSite(world.web, "acme.example", "Baker", "Cook")
    site.server.fail(bot_wall(), path="/careers/1002")
    baker = site.url_of(site.jobs[0])
    urls = [
        f" {baker}",
        baker + "?utm_source=x",
        f"{site.url}/7",
        site.url_of(site.jobs[1]),
        "nobody.example/1",
        "what",
        "jobs.lever.co/acme",
    ]
    results = world.check(*urls)
    assert [result.url for result in results] == urls
    assert [result.outcome for result in results] == [
        "open",
        "open",
        "gone",
        "blocked",
        "error",
        "error",
        "error",
    ]
    assert [hit.path for hit in site.server.log].count("/careers/1001-baker") == 1
    assert world.rows("jobs") == world.rows("boards") == []


def test_a_title_tells_another_job_at_the_address_from_this_one(world):
    site = CareerSite(world.web, "acme.example", "Baker")
    url = site.url_of(site.jobs[0])
    assert verdicts(world, JobLink(url, "Baker"), JobLink(url, "Tax Lawyer")) == ["open", "unknown"]


@pytest.mark.parametrize("kind", [Greenhouse, Lever, Ashby, Recruitee, Personio])
@pytest.mark.parametrize("together", [True, False])
def test_a_vendors_urls_are_answered_through_its_source(world, kind, together):
    vendor = kind(world.web)
    vendor.open_board("acme", *(f"Role {n}" for n in range(20 if together else 3)))
    urls = [job_url(vendor, "acme", job) for job in vendor.boards["acme"]]
    del vendor.boards["acme"][0]
    vendor.boards["acme"][0].listed = False
    found = verdicts(world, *urls) if together else [verdicts(world, url)[0] for url in urls]
    assert found == ["gone"] + ["open"] * (len(urls) - 1)
    # A job that is gone on its own costs one request more, to see that its board is there.
    most = 6 if kind is Lever and not together else 5
    assert len([hit for hit in vendor.server.log if hit.path != "/robots.txt"]) <= most


def test_a_refused_listing_is_not_followed_by_a_probe_for_each_job(world):
    vendor = Greenhouse(world.web)
    vendor.server.fail(Reply(403))
    assert (
        verdicts(world, *(f"{vendor.board_url('acme')}/jobs/{n}" for n in range(1, 10)))
        == ["unknown"] * 9
    )
    assert len(vendor.server.log) == 2


def test_a_custom_domain_is_answered_through_its_vendor(world):
    vendor = Recruitee(world.web)
    vendor.open_board("acme", "Baker")
    host = vendor.custom_domain("acme", "jobs.acme.example")
    results = world.check(f"{host}/o/job-1001", f"{host}/o/job-7")
    assert [(each.verdict, each.rule) for each in results] == [
        ("open", "job_markup"),
        ("gone", "absent"),
    ]


def test_an_embedded_job_is_answered_through_the_vendor_that_the_page_names(world):
    vendor, site = Greenhouse(world.web), CareerSite(world.web, "acme.example")
    vendor.open_board("acme", "Baker")
    script = '<script src="https://boards.greenhouse.io/embed/job_board/js?for=acme"></script>'
    site.server.fail(page("Careers", f'<div id="grnhse_app"></div>{script}'))
    urls = [f"{site.url}?gh_jid={number}" for number in (1001, 7)]
    assert verdicts(world, *urls) == ["open", "gone"]
    del vendor.boards["acme"]
    assert verdicts(world, *urls) == ["unknown", "unknown"]


@pytest.mark.parametrize(
    ("retry_after", "times", "opened"), [(100, 1, 12), (200, 1, 0), (20, None, 0)]
)
def test_a_short_pause_is_waited_out_once(world, retry_after, times, opened):
    site = CareerSite(world.web, "acme.example", *(f"Role {n}" for n in range(12)))
    site.server.fail(Reply(429, headers={"Retry-After": str(retry_after)}), times=times)
    results = world.check(*map(site.url_of, site.jobs))
    assert sum(result.verdict == "open" for result in results) == opened
    assert opened or ("not checked" in results[-1].reason and len(site.server.log) <= 3)


def test_one_url_that_is_always_refused_does_not_stop_the_rest(world):
    site = CareerSite(world.web, "acme.example", *(f"Role {n}" for n in range(12)))
    site.server.fail(Reply(429, headers={"Retry-After": "5"}), path="/careers/1003")
    assert verdicts(world, *map(site.url_of, site.jobs)).count("open") == 11


def test_unknown_servers_each_see_one_budget_while_strangers_on_a_cdn_go_side_by_side(world):
    def server(*names, address=""):
        job = CareerSite(world.web, "unused.example", "Baker").jobs[0]
        return world.web.serve(*names, handler=lambda hit: job.page(), address=address)

    def names(pattern, count=20):
        return [pattern.format(n) for n in range(count)]

    subdomains, custom, cohosted, fronted, strangers = hosts = (
        names("t{}.one-domain.example"),
        names("jobs.custom-{}.example"),
        names("cohosted-{}.example"),
        names("jobs.fronted-{}.example"),
        names("stranger-{}.example", 30),
    )
    # Each tenant has an address of its own, so only the rule under test can tie them together.
    logs = {"subdomains": [server(name) for name in subdomains], "cohosted": [server(*cohosted)]}
    logs["custom"] = [server(f"t{n}.small-vendor.example") for n in range(20)]
    logs["fronted"] = [server("d123.cloudfront.net", address="104.16.0.9")]
    for n in range(20):
        world.web.cname(custom[n], f"t{n}.small-vendor.example")
        world.web.cname(fronted[n], "d123.cloudfront.net")
    cdn = server(*strangers, address="104.16.0.9")

    began_at = world.now()
    urls = [f"https://{host}/jobs/1001-baker" for group in hosts for host in group]
    assert set(verdicts(world, *urls)) == {"open"}
    for servers in logs.values():
        hits = [hit for each in servers for hit in each.log]
        assert len(hits) == 40 and busiest(hits, 10) <= 11
    assert len(cdn.log) == 60 and cdn.log[-1].at - began_at < 2
    assert world.now() - began_at < 45
