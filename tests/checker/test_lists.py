"""Lists of jobs: those that link to their jobs, and those that have them written on the page."""

import pytest

from stillopen.model.times import DAY, HOUR, MINUTE
from stillopen.sim.sites import CareerSite, link_list, page
from stillopen.sim.web import Reply, html_reply
from tests.checker.test_job_identity import advert, forget_identities

CONFIRM = 31 * MINUTE
INTRO = "<p>We have made pots in Leeds since 1987, and are proud of it.</p>"
TEXT = "<p>You will run the line, and need two years of experience.</p>"
APPLY = '<a href="mailto:jobs@acme.example">Apply by e-mail</a>'
TITLES = ["Kiln Operator", "Plant Buyer", "Thrower"]
LAYOUTS = {
    "headings": f"<h2>{{}}</h2><p>Leeds, UK · Full-time</p>{TEXT}{APPLY}",
    "accordion": f"<details><summary>{{}}</summary><p>Location: Leeds</p>{TEXT}{APPLY}</details>",
    "bold": f"<p><b>{{}}</b></p><p>Location: Leeds</p><p>Requirements</p>{TEXT}{APPLY}",
    "faded in": '<div style="opacity:0;transition:opacity 1s"><h2>{}</h2><p>Leeds, UK</p>'
    f"{TEXT}{APPLY}</div>",
    "table": f"<table><tr><td>{{}}</td><td>Leeds, UK</td><td>{TEXT}</td><td>{APPLY}</td></table>",
    "departments": f"<h2>Production</h2><h3>{{}}</h3><p>Location: Leeds</p>{TEXT}{APPLY}",
    "cards": f'<div><div class="job-title">{{}}</div><p>Leeds, UK</p><p>Full-time</p>{TEXT}'
    '<a href="/apply">Apply</a></div>',
}


def written(*titles, layout="headings"):
    return page("Careers", INTRO + "".join(map(LAYOUTS[layout].format, titles)))


def plain_advert(heading, tab="Acme"):
    body = f"{heading}<h2>Responsibilities</h2>{TEXT * 3}<h2>Requirements</h2>{TEXT}{APPLY}"
    return html_reply(f"<html><head><title>{tab}</title></head><body>{body}</body></html>")


@pytest.fixture
def site(world):
    site = CareerSite(world.web, "acme.example")
    world.add("acme.example")
    yield site
    world.assert_consistent()


def show(world, site, reply, *waits):
    site.pages["/careers"] = reply
    world.sweep_after(*(waits or [HOUR]))
    return world.titles()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_jobs_written_on_the_list_are_jobs_and_close_when_it_lacks_them(world, site, layout):
    assert show(world, site, written(*TITLES, layout=layout)) == TITLES
    first = {job["title"]: job["id"] for job in world.jobs()}
    assert world.job("Thrower")["city"] == "Leeds"
    assert "run the line" in world.job("Thrower")["description"]
    show(world, site, written("Thrower", "Kiln Operator", layout=layout), HOUR, CONFIRM)
    assert world.titles("closed") == ["Plant Buyer"]
    assert {job["title"]: job["id"] for job in world.jobs("any")} == first


@pytest.mark.parametrize(
    "entry",
    [
        '<li><a href="{url}">{title}</a></li>',
        '<div><span>Works</span><h3>{title}</h3><p>Full-time</p><a href="{url}">Details</a></div>',
        "<h5><button>{title}</button></h5><div class=collapse><h5>Leeds</h5>"
        '<a href="{url}">Apply now</a></div>',
    ],
)
def test_a_linked_job_is_not_also_one_written_on_the_list(world, site, entry):
    titles = ["Cook", "Driver", "Senior Distribution Systems Engineer"]
    for number, title in enumerate(titles):
        site.pages[f"/careers/{number}"] = plain_advert(f"<h1>{title}</h1>")
    entries = (entry.format(url=f"/careers/{n}", title=title) for n, title in enumerate(titles))
    listing = f"{INTRO}<h2>Open positions</h2><ul>{''.join(entries)}</ul>"

    assert show(world, site, page("Careers", listing)) == titles


def test_bare_titles_under_a_heading_of_openings_are_jobs(world, site):
    names = "<h2>Current openings</h2><ul><li>Line Cook</li><li>Delivery Driver</li></ul>"
    assert show(world, site, page("Employment", INTRO + names)) == ["Delivery Driver", "Line Cook"]


def test_a_role_that_links_to_a_pdf_is_a_job_written_on_the_list(world, site):
    files = (
        "<h3>Current Internship Opportunities</h3>"
        '<h4><a href="/f/1.pdf">Line Cook (PDF, 80 KB)</a></h4>'
        '<p>Plant Buyer – <a href="/f/2.pdf">View the specification</a></p>'
        '<p>Kiln Operator – <a href="/f/3.PDF">Details</a> </p>'
        '<p><a href="/f/4.pdf">Driver application form</a></p>'
    )
    titles = show(world, site, page("Careers", INTRO + files))
    assert titles == ["Kiln Operator", "Line Cook", "Plant Buyer"]


def test_a_heading_for_the_place_does_not_part_a_card_from_its_link(world, site):
    site.pages["/careers/1"] = plain_advert("<h1>Senior Plant Buyer</h1>")
    card = '<h3>Plant Buyer</h3><h3>Location Leeds</h3><p><a href="/careers/1">Read on</a></p>'
    titles = show(world, site, page("Careers", f"{INTRO}<h2>Open positions</h2>{card}"))
    assert titles == ["Senior Plant Buyer"]


def test_a_home_page_with_a_sign_in_box_is_no_wall(world, site):
    stories = "".join(f'<p><a href="/news/{number}">Story</a></p>' for number in range(25))
    site.pages["/"] = page("Sign in", f'{stories}<a href="/careers">Careers</a>')
    assert show(world, site, written(*TITLES)) == TITLES


@pytest.mark.parametrize(
    "link",
    [
        "https://hire.platform.example/entry.do?c=48213",
        "https://portal-2088.platform.example/Vacancies",
        "https://info.acme.example/company/careers",
        "https://hire.jobvite.com/CompanyJobs/Jobs.aspx?c=q4821x",
    ],
)
def test_a_menus_careers_link_to_another_host_is_followed(world, site, link):
    site.pages["/"] = html_reply(f'{INTRO}<footer><a href="{link}">We\'re hiring</a></footer>')
    world.sweep()
    assert [found for board in world.boards() for found in board["found_boards"]] == [link]


def test_written_jobs_with_one_title_keep_their_own_ids_through_edits(world, site):
    def drivers(*places):
        cards = (f"<h2>Driver</h2><p>Location: {place}</p>{TEXT}{APPLY}" for place in places)
        return page("Careers", INTRO + "".join(cards))

    show(world, site, drivers("Leeds"))
    leeds = world.job("Driver")["id"]
    assert show(world, site, drivers("York", "Leeds")) == ["Driver", "Driver"]
    show(world, site, drivers("York"), HOUR, CONFIRM)
    assert [job["id"] for job in world.jobs("closed")] == [leeds]
    show(world, site, drivers("Hull"), HOUR, CONFIRM)
    assert [job["location"] for job in world.jobs()] == ["Hull"] and len(world.jobs("any")) == 2


@pytest.mark.parametrize(("before", "after"), [(3, 0), (12, 4)])
def test_a_list_that_loses_all_or_most_of_its_jobs_is_held_for_a_day(world, site, before, after):
    titles = [f"Driver {letter}" for letter in "BCEGJLNOPQRS"]
    show(world, site, written(*titles[:before]))
    assert len(show(world, site, written(*titles[:after]), HOUR, CONFIRM, 10 * HOUR)) == before
    assert {row.hold for row in world.rows("jobs")} - {None} == {"collapse"}
    world.sweep_after(10 * HOUR, 10 * HOUR)
    assert world.titles() == titles[:after]


@pytest.mark.parametrize(
    "reply",
    [
        page("Welcome", INTRO),
        Reply(404),
        page("Careers", INTRO + "".join(f"<p>{title}, in Leeds</p>" for title in TITLES)),
    ],
    ids=["another page", "not found", "redesign"],
)
def test_only_a_recognised_list_closes_a_written_job(world, site, reply):
    show(world, site, written(*TITLES))
    assert show(world, site, reply, *[12 * HOUR] * 8) == TITLES


def test_a_written_job_that_is_marked_as_filled_closes(world, site):
    show(world, site, written(*TITLES))
    filled = written("Kiln Operator (filled)", *TITLES[1:])
    assert show(world, site, filled, HOUR, CONFIRM) == TITLES[1:]


@pytest.mark.parametrize(
    "content",
    [
        "<h2>Our people</h2><h3>Ann Lee</h3><h4>Plant Manager</h4><p>I like the remote days.</p>",
        "<h2>Benefits</h2><p>A fair salary, and part-time work.</p><h2>How to apply</h2>" + APPLY,
        '<h2>Driver</h2><p>Full-time</p><a href="https://globex.example/7">Apply</a>',
    ],
    ids=["colleagues", "benefits", "a stranger's job"],
)
def test_other_sections_of_a_careers_page_are_no_jobs(world, site, content):
    assert show(world, site, page("Careers", content)) == []


def test_a_card_that_links_to_its_job_is_that_job_alone(world, site):
    site.pages["/thrower"] = plain_advert("<p>Pots</p><h3>Made in Leeds</h3><h3>Kiln Operator</h3>")
    card = '<div><a href="/thrower"></a><h2>Kiln Operator</h2><p>Full-time</p><p>Apply</p></div>'
    card += '<a href="/thrower">Read more</a>'
    assert show(world, site, page("Careers", card)) == ["Kiln Operator"]
    assert world.job("Kiln Operator")["apply_url"] == "https://acme.example/thrower"


def test_a_closed_jobs_advert_is_not_taken_for_a_job_written_on_a_list(world, site):
    heading = "<p>This position has been filled.</p><h1>Kiln Operator</h1>"
    site.pages["/careers/7"] = plain_advert(heading, "Careers")
    assert show(world, site, page("Careers", link_list([("/careers/7", "Kiln Operator")]))) == []


def test_the_links_text_chooses_the_title(world, site):
    site.pages["/careers/7"] = plain_advert("<h2>Pottery Division</h2><h2>Thrower</h2>")
    assert show(world, site, page("Careers", link_list([("/careers/7", "Thrower")]))) == ["Thrower"]


def town_list(site):
    links = link_list([("/careers/leeds/1", "Kiln Operator"), ("/careers/leeds/2", "Plant Buyer")])
    site.pages |= {
        "/careers": page("Careers", link_list([("/careers/leeds", "Leeds")])),
        "/careers/leeds": plain_advert(f"<h1>Leeds</h1>{links}", "Leeds"),
        "/careers/leeds/1": advert("Kiln Operator"),
        "/careers/leeds/2": advert("Plant Buyer"),
    }


def test_a_list_that_reads_like_an_advert_leads_to_its_jobs(world, site):
    town_list(site)
    world.sweep()
    assert world.titles() == TITLES[:2]


def test_a_list_that_was_stored_as_a_job_is_withdrawn_and_read(world, site):
    town_list(site)
    real, site.pages["/careers/leeds"] = site.pages["/careers/leeds"], advert("Leeds")
    world.sweep()
    assert world.titles() == ["Leeds"]
    site.pages["/careers/leeds"] = real
    forget_identities(world)
    world.sweep_after(HOUR, CONFIRM, DAY, DAY)
    assert world.titles("any") == TITLES[:2]
    assert [change for change, title in world.events() if title == "Leeds"][-1] == "withdrawn"


@pytest.mark.parametrize(
    "label", ["Employment", "Arbeiten bei uns", "Cariere", "Volná místa", "Кар'єра", "Karir"]
)
def test_a_careers_link_is_followed_in_any_language_and_in_a_folded_menu(world, site, label):
    site.pages |= {
        "/": html_reply(f'{INTRO}<a href="/7">{label}</a>'),
        "/7": page(label, link_list([("/7/1", "Kiln Operator")])),
        "/7/1": advert("Kiln Operator"),
    }
    if label == "Employment":
        site.pages["/"] = html_reply(f'{INTRO}<ul hidden><li><a href="/7">{label}</a></li></ul>')
    world.sweep()
    assert world.titles() == ["Kiln Operator"]


def test_a_list_on_an_unknown_platform_is_read_without_its_neighbours(world, site):
    platform = CareerSite(world.web, "hire.example")
    other = [("/jobs/globex", "More jobs")]
    platform.pages |= {
        "/jobs/h77": page("Careers", link_list([("/postings/1", "Kiln Operator"), *other])),
        "/jobs/globex": page("Careers", link_list([("/postings/2", "Driver")])),
        "/postings/1": advert("Kiln Operator"),
        "/postings/2": advert("Driver"),
    }
    footer = '<footer><a href="https://hire.example/jobs/h77">Careers</a></footer>'
    site.pages["/"] = html_reply(INTRO + footer)
    world.sweep()
    assert world.titles() == ["Kiln Operator"]


@pytest.mark.parametrize(
    "link",
    [
        '<a href="https://trade.example/jobs/pottery">Jobs</a>',
        '<a href="https://careers.globex.example/">Careers</a>',
        '<a href="https://www.facebook.com/acme/jobs">Careers</a>',
    ],
)
def test_another_sites_jobs_are_not_the_employers(world, site, link):
    site.pages["/"] = html_reply(f"{INTRO}<footer>{link}</footer>")
    world.sweep()
    assert [board["found_boards"] for board in world.boards()] == [[]]


def test_the_domains_own_list_leads_to_jobs_on_any_of_its_subdomains(world, site):
    titles = ["Kiln Operator", "Plant Buyer"]
    adverts = {f"/{n}.html": plain_advert(f"<h1>{title}</h1>") for n, title in enumerate(titles)}
    world.web.serve("works.acme.example", handler=lambda hit: adverts.get(hit.path))
    shop = world.web.serve("shop.acme.example")
    entries = "".join(
        f'<li><a href="https://works.acme.example/{n}.html">{title}</a></li>'
        for n, title in enumerate(titles)
    )
    listing = f'<ul>{entries}</ul><p><a href="https://shop.acme.example/pots">Buy a pot</a></p>'

    assert show(world, site, page("Careers", INTRO + listing)) == titles
    assert not shop.log


def test_a_role_that_only_heads_links_to_jobs_elsewhere_is_no_job(world, site):
    links = "".join(
        f'<li><a href="https://board.example/{n}">Shop {n}, full-time</a></li>' for n in range(3)
    )
    group = (
        f"<h2>Sales Assistant</h2><p>Full-time</p><p>Choose a shop to apply.</p><ul>{links}</ul>"
    )

    assert show(world, site, page("Careers", group)) == []
