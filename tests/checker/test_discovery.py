import pytest

from stillopen.model.times import DAY, HOUR
from stillopen.service import boards
from stillopen.service.sheets.rows import SheetRow
from stillopen.sim.sites import CareerSite, link_list, page
from stillopen.sim.vendors import Ashby, Greenhouse, Lever, Recruitee
from stillopen.sim.web import html_reply, redirect

BOARD = "https://jobs.lever.co/holdings-7"


@pytest.fixture
def site(world):
    """Acme's board has a slug that no name would find, and a stranger's is called `acme`."""
    site = CareerSite(world.web, "acme.example")
    site.lever = Lever(world.web)
    site.lever.open_board("holdings-7", "Cook")
    site.lever.open_board("acme", "A stranger's job")
    yield site
    world.assert_consistent()


def discover(world, row="acme.example"):
    [result] = world.add(row)
    world.sweep()
    return result, next(board for board in world.boards() if board["source"] == "site")


@pytest.mark.parametrize(
    "careers",
    [
        page("Careers", link_list([(BOARD, "See everything")])),
        page("Careers", link_list([(f"{BOARD}/33538a2f-d27d-4a96-8f05-fa4b0e4d940e", "Cook")])),
        page("Careers", f'<iframe src="{BOARD}"></iframe>'),
        page("Careers", "<script>window.leverJobsOptions = {accountName: 'holdings-7'}</script>"),
        redirect(BOARD),
    ],
    ids=["link", "job link", "frame", "script", "redirect"],
)
def test_a_bare_domain_leads_to_its_board_in_one_sweep(world, site, careers):
    site.pages["/careers"] = careers
    result, board = discover(world, SheetRow("acme.example", company="Acme Robotics"))
    assert result.outcome == "awaiting_discovery"
    assert (board["discovery"], board["found_boards"]) == ("found_board", [BOARD])
    [job] = world.jobs()
    assert (job["title"], job["company"], job["employer_website"]) == (
        "Cook",
        "Acme Robotics",
        "https://acme.example",
    )


@pytest.mark.parametrize("linked", [True, False])
def test_a_subdomain_that_is_a_vendors_by_cname_is_found(world, site, linked):
    vendor = Recruitee(world.web)
    vendor.open_board("other-name", "Baker")
    url = vendor.custom_domain("other-name", "careers.acme.example")
    site.pages["/"] = html_reply(f"<p>We make things.</p>{link_list([(url, 'Join us')] * linked)}")
    assert discover(world)[1]["found_boards"] == [url]
    assert [(job["title"], job["source"]) for job in world.jobs()] == [("Baker", "recruitee")]


def test_a_name_alone_finds_nothing(world, site):
    assert discover(world)[1]["discovery"] == "nothing_found"
    assert site.lever.server.log == []


@pytest.mark.parametrize(
    "content",
    [
        link_list([(f"https://jobs.lever.co/firm-{n}", "Jobs") for n in range(3)]),
        f'<p>Our partner Globex is hiring: <a href="{BOARD}">see their jobs</a></p>',
    ],
)
def test_other_employers_boards_are_left_for_a_person_to_judge(world, site, content):
    site.pages["/careers"] = page("Careers", content)
    assert "may be other employers'" in discover(world)[1]["detail"]
    assert world.jobs() == site.lever.server.log == []


def test_among_several_linked_boards_the_employers_namesake_is_taken(world, site):
    site.pages["/careers"] = page(
        "Careers", link_list([(BOARD, "Jobs"), ("https://jobs.lever.co/acme", "Jobs")])
    )
    assert discover(world)[1]["found_boards"] == ["https://jobs.lever.co/acme"]


def test_a_domain_that_answers_only_under_www_is_found(world):
    CareerSite(world.web, "www.acme.example", "Cook")
    assert discover(world)[1]["discovery"] == "career_site"


def test_a_recognised_vendor_without_a_source_is_read_as_a_career_site(world, site):
    hosted = CareerSite(world.web, "acme.homerun.co", "Baker")
    site.pages["/careers"] = page("Careers", link_list([(hosted.url, "Open positions")]))
    discover(world)
    assert world.titles() == ["Baker"] and "homerun" in world.lanes()
    assert "recognised" in world.add("globex.homerun.co")[0].reason


def test_aggregators_are_refused_with_the_reason_and_never_asked(world, site):
    aggregator = world.web.serve("*.linkedin.com")
    urls = [
        "https://www.linkedin.com/company/acme/jobs",
        "uk.indeed.com/cmp/Acme",
        "glassdoor.co.uk/x",
    ]
    assert all(
        "aggregator" in each.reason
        for each in [*world.add(*urls), *world.track(*urls), *world.check(*urls)]
    )
    site.pages["/careers"] = redirect(urls[0])
    assert "LinkedIn, an aggregator" in discover(world)[1]["detail"]
    assert aggregator.log == []
    assert world.add("jobs.monster-cranes.example")[0].outcome == "awaiting_discovery"


@pytest.mark.parametrize("start", ["acme.example", SheetRow(BOARD, website="www.acme.example")])
@pytest.mark.parametrize("how", ["emptied", "vanished"])
def test_an_employer_that_changed_vendor_is_followed(world, site, start, how):
    world.web.point(site.server, "www.acme.example")
    site.pages["/careers"] = redirect(BOARD)
    world.add(start)
    world.sweep()
    site.pages["/careers"] = redirect(Ashby(world.web).open_board("acme-new", "Head Cook"))
    site.lever.boards = {"holdings-7": []} if how == "emptied" else {}
    world.check_for(11 * HOUR, poll=300)
    assert world.job("Head Cook")["employer_website"] == "https://acme.example"
    world.check_for(3 * DAY, poll=HOUR)
    assert world.titles() == ["Head Cook"]


def test_a_job_on_both_the_site_and_its_board_is_one_job(world, site):
    vendor = Greenhouse(world.web)
    url = vendor.open_board("acme", "Cook", "Driver")
    links = [(site.url_of(site.post(title)), title) for title in ("Cook", "Baker")]
    links.append((site.url_of(site.post("Driver", city="Leeds")), "Driver"))
    site.pages["/careers"] = page("Careers", link_list([*links, (url, "All jobs")]))
    discover(world)
    served = sorted((job["title"], job["source"]) for job in world.jobs("any"))
    assert served == [
        ("Baker", "site"),
        ("Cook", "greenhouse"),
        ("Driver", "greenhouse"),
        ("Driver", "site"),
    ]

    del vendor.boards["acme"][0], site.jobs[0]
    world.check_for(DAY, poll=600)
    assert world.titles() == ["Baker", "Driver", "Driver"]


def test_removing_an_employer_removes_the_board_found_for_it_but_not_one_asked_for(world, site):
    site.pages["/careers"] = redirect(BOARD)
    discover(world)
    list(boards.remove(world.db, ["acme.example"], world.now))
    assert world.boards() == []
    discover(world)
    world.add(BOARD)
    list(boards.remove(world.db, ["acme.example"], world.now))
    assert world.titles() == ["Cook"]


def test_a_found_board_that_the_operator_removed_stays_removed(world, site):
    site.pages["/careers"] = redirect(BOARD)
    discover(world)
    list(boards.remove(world.db, [BOARD], world.now))
    world.sweep()
    assert world.jobs() == []
