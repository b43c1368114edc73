"""The job seekers' pages, as a visitor uses them."""

import json
from html import escape
from urllib.parse import urlencode

import pytest

from stillopen.enrich.html import sanitise
from stillopen.model.times import HOUR
from stillopen.sim.vendors import Greenhouse
from stillopen.sim.web import json_reply
from tests.support.browser import expect, overflow
from tests.web.boards import Employer

ATTACK = "\"'></title></script><!--<script>alert(1)</script><img src=//x.example onerror=alert(1)>"
# A company's chart is the one drawing of our own.
FOREIGN = (
    "main :is(script, img, iframe, style, svg, object, base, [style], [onclick], [onerror])"
    ":not(.hiring > .weeks > svg)"
)

# The lowest contrast of any text with what is behind it, by WCAG's formula.
WORST_CONTRAST = """() => {
    const light = colour => {
        const [r, g, b] = colour.match(/[\\d.]+/g).map(each => each / 255)
            .map(each => each <= 0.04045 ? each / 12.92 : ((each + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const behind = node => {
        const colour = getComputedStyle(node).backgroundColor;
        return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
    };
    return Math.min(...[...document.body.querySelectorAll("*")]
        .filter(node => [...node.childNodes].some(each => each.data?.trim()))
        .map(node => light(getComputedStyle(node).color) / light(behind(node)))
        .map(ratio => Math.max(ratio, 1 / ratio)));
}"""


@pytest.fixture
def address(serve, world):
    lyon = {"city": "Lyon", "country": "FR", "places": [{"city": "Lyon", "country": "FR"}]}
    acme = Employer(world).post("Baker").post("Pastry Cook", remote="on_site", **lyon)
    acme.post("Recipe Cook", remote="remote", seniority="Senior", **lyon)
    acme.post("Ship Cook", remote="remote").read()
    acme.close("Baker")
    return serve().base_url


def titles(page):
    return page.locator(".jobs a")


def tab_to(page, target):
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("node => node === document.activeElement"):
            return
    raise AssertionError("the keyboard cannot reach it")


@pytest.mark.parametrize("phone", [False, True])
def test_searching_and_filtering_need_no_script(visit, address, phone):
    page = visit(address, phone=phone, java_script_enabled=False)
    page.goto("/")
    page.get_by_label("What").fill("cook")
    page.get_by_label("Where").fill("France")
    page.get_by_role("button", name="Search").click()
    expect(titles(page)).to_have_text(["Recipe Cook", "Pastry Cook"])

    expect(page.get_by_label("Level")).to_be_visible(visible=not phone)
    if phone:
        page.locator("summary").click()
    page.get_by_label("Remote", exact=True).check()
    page.get_by_label("Level").select_option("Director")
    page.get_by_role("button", name="Apply filters").click()
    expect(page.get_by_role("heading", name="No open jobs match")).to_be_visible()
    expect(page.get_by_label("Where")).to_have_value("France")

    page.get_by_role("link", name="Remove the filter Director").click()
    expect(titles(page)).to_have_text(["Recipe Cook"])
    expect(page.get_by_label("Remote", exact=True)).to_be_checked()


def test_the_keyboard_alone_gets_from_a_search_to_the_employer(visit, address):
    page = visit(address)
    page.goto("/")
    tab_to(page, page.get_by_label("What"))
    page.keyboard.type("recipe")
    tab_to(page, page.get_by_label("Remote", exact=True))
    page.keyboard.press("Space")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert "remote=remote" in page.url

    tab_to(page, page.get_by_role("link", name="Skip to the results"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Results")).to_be_focused()
    tab_to(page, titles(page))
    assert titles(page).evaluate("a => getComputedStyle(a, '::after').outlineStyle") == "solid"
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text("Last verified at the employer just now")
    apply = page.get_by_role("link", name="Apply at the employer")
    tab_to(page, apply)
    expect(apply).to_have_css("outline-style", "solid")
    expect(apply).to_have_attribute("href", "https://acme.example/2")


@pytest.mark.smoke
def test_a_closed_job_answers_410_and_leads_to_open_ones(visit, address):
    page = visit(address, phone=True)
    page.goto("/closed")
    with page.expect_navigation() as navigation:
        titles(page).click()
    assert navigation.value.status == 410
    expect(page.locator("#status")).to_contain_text("This job closed on 15 January 2027")
    expect(page.locator("#status")).to_contain_text("says that it is gone")
    expect(page.get_by_role("link", name="Apply")).to_have_count(0)
    expect(titles(page)).to_have_text(["Ship Cook", "Recipe Cook", "Pastry Cook"])


def test_text_is_legible_in_light_and_in_dark(visit, address, world):
    world.wait(20 * HOUR)
    Employer(world, "globex").post("Clerk").read()
    jobs = [f"/jobs/{world.job(title)['slug']}" for title in ("Clerk", "Ship Cook", "Baker")]
    backgrounds = set()
    for dark in (False, True):
        page = visit(address, dark=dark)
        for path in ("/?posted=7", "/?min_salary=lots", *jobs):
            page.goto(path)
            assert page.evaluate(WORST_CONTRAST) >= 4.5, (path, dark)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_hostile_and_unwieldy_text_stays_text_and_fits_a_phone(visit, serve, world):
    text = f"{ATTACK} {'W' * 60}"
    advert = (
        f"<h1 style='position:fixed'>Hello</h1>{ATTACK}--><a href='javascript:alert(1)'>link</a>"
        "<img src='https://x.example/pixel'><link rel=stylesheet href='https://x.example/s.css'>"
        "<meta http-equiv=refresh content='0;url=https://x.example'><svg onload=alert(1)></svg>"
        f"</article></main><pre>{'W' * 300}</pre><table><tr>{'<td>Wide</td>' * 40}</tr></table>"
    )
    rows = [
        {
            "id": number,
            "title": f"{text} {number}",
            "company_name": text,
            "location": {"name": f"Lyon, France; {text}"},
            "departments": [{"name": text}],
            "absolute_url": url,
            "content": escape(advert),
        }
        for number, url in enumerate([f"https://x.example/{ATTACK}", "javascript:alert(1)"], 1)
    ]
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme"))
    for listing in (rows, rows[:1], rows[:1]):
        reply = json_reply({"jobs": listing, "meta": {"total": len(listing)}})
        vendor.server.faults[:] = [
            lambda hit, reply=reply: reply if hit.path.endswith("/jobs") else None
        ]
        world.sweep_after(HOUR)
    [job], [closed] = world.jobs(), world.jobs("closed")
    assert ATTACK in job["title"] and ATTACK in job["company"] and ATTACK in job["location"]
    page = visit(serve(job_markup=(job["company_slug"],)).base_url, phone=True)
    company = f"/companies/{job['company_slug']}"

    def shows(path):
        page.goto(path)
        assert page.locator(FOREIGN).count() == 0, path
        assert page.locator("a[href^='javascript' i]").count() == 0, path
        assert page.locator("h1").count() == 1, path
        assert overflow(page) == 0, path
        return page.locator("main").inner_text()

    for path in ("/", "/closed", "/companies", company, f"/jobs/{closed['slug']}"):
        assert ATTACK[:60] in shows(path), path
    fields = ("q", "place", "remote", "category", "country", "min_salary", "company", "cursor")
    for path in ("/", "/closed", "/companies", company):
        shows(f"{path}?{urlencode(dict.fromkeys(fields, text))}")
        expect(page.locator("[name=q]")).to_have_value(text)
    assert "No such page" in shows(f"/nowhere/{urlencode({'x': ATTACK})}")

    assert "Hello" in shows(f"/jobs/{job['slug']}")
    assert page.title().startswith(job["title"])
    markup = json.loads(page.locator("script").text_content())
    assert (markup["title"], markup["hiringOrganization"]["name"]) == (job["title"], job["company"])
    assert page.locator(".apply a").evaluate("a => a.origin") == "https://x.example"


@pytest.mark.parametrize("phone", [False, True])
def test_a_search_by_distance_is_sorted_and_read_another_way(visit, serve, world, phone):
    acme = Employer(world)
    for city, country in (("London", "GB"), ("Watford", "GB"), ("Leeds", "GB"), ("London", "CA")):
        acme.post(f"{city} {country}", places=[{"city": city, "country": country}])
    acme.read()
    page = visit(serve().base_url, phone=phone, java_script_enabled=False)
    page.goto("/")
    page.get_by_label("Where").fill("london")
    page.get_by_label("Distance").select_option("50")
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_text("within 50 km of London, England, United Kingdom")).to_be_visible()
    expect(titles(page)).to_have_text(["Watford GB", "London GB"])

    page.get_by_role("link", name="Nearest").click()
    expect(titles(page)).to_have_text(["London GB", "Watford GB"])
    expect(page.get_by_text("km away")).to_have_count(1)

    page.get_by_role("link", name="London, Ontario, Canada").click()
    expect(titles(page)).to_have_text(["London CA"])
    expect(page.get_by_label("Distance")).to_have_value("50")


@pytest.mark.parametrize("phone", [False, True])
def test_typed_words_and_pay_are_loosened_and_paged(visit, serve, world, phone):
    acme = Employer(world).post("Ship Cook", remote="remote")
    for number in range(26):
        acme.post(f"Cook {number}", remote="remote", salary_max_annual_eur=5e4)
    acme.read()
    page = visit(serve().base_url, phone=phone, java_script_enabled=False)
    page.goto("/")
    page.get_by_label("What").fill("remote cooks -ship")
    if phone:
        page.locator("summary").click()
    page.get_by_label("Pay from").fill("€30/hour")
    page.get_by_role("button", name="Apply filters").click()
    expect(page.get_by_text("remote jobs and “cooks”, but not “ship”")).to_be_visible()
    assert overflow(page) == 0

    page.get_by_role("link", name="Any pay 26 jobs").click()
    expect(page.get_by_text("1–25 of 26")).to_be_visible()
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_text("26 of 26")).to_be_visible()
    assert overflow(page) == 0
    page.get_by_role("link", name="Previous").click()
    expect(titles(page)).to_have_count(25)
    expect(page.get_by_label("What")).to_have_value("remote cooks -ship")


def test_a_link_that_lost_its_address_looks_like_the_text_around_it(visit, serve, world):
    advert = sanitise('<p>Read <a href="/perks">this</a> or <a href="https://x.example">that</a>')
    Employer(world).post("Cook", description_html=advert).read()
    page = visit(serve().base_url)
    page.goto(f"/jobs/{world.job('Cook')['slug']}")
    look = "node => (style => [style.color, style.textDecorationLine])(getComputedStyle(node))"
    text, stripped, kept = (each.evaluate(look) for each in page.locator(".advert *").all())
    assert text == stripped != kept
