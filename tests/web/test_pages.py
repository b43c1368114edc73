"""The job seekers' pages, as HTML. `browser/` has what needs a browser."""

import json
from xml.etree import ElementTree

import pytest
from protego import Protego
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import update

from stillopen.model.observations import Outcome
from stillopen.model.times import DAY, HOUR
from stillopen.store.checking import boards
from stillopen.store.search import jobs as job_lists
from stillopen.store.tables import jobs
from tests.web.boards import Employer

on_sqlite = pytest.mark.engines("sqlite")


def page_of(client, path, status=200, **params):
    answer = client.get(path, params=params or None)
    assert answer.status_code == status, answer.text
    return LexborHTMLParser(answer.text)


def listed(page):
    return [link.text() for link in page.css(".jobs a, .companies a")]


def text_of(page, selector):
    return " ".join(page.css_first(selector).text().split())


def job_page(client, world, title, status=200):
    return page_of(client, f"/jobs/{world.job(title)['slug']}", status)


def markup_of(page):
    script = page.css_first("script[type='application/ld+json']")
    return script and json.loads(script.text())


def place(city, country, region=None, text=None):
    parts = {"city": city, "region": region, "country": country}
    entry = {name: value for name, value in {**parts, "text": text}.items() if value}
    return {**parts, "places": [entry], "location": text or city}


def test_each_filter_narrows_the_search(serve, world):
    acme = Employer(world)
    acme.post("Cook", remote="on_site", category="Hospitality", **place("Lyon", "FR"))
    acme.post("Pilot", remote="hybrid", seniority="Senior", employment_type="Contract")
    acme.post("Old", published_at=int(world.now() - 5 * DAY))
    acme.post("Paid", ["salary"], remote="remote", salary_min=6e4, salary_min_annual_eur=6e4)
    acme.read()
    Employer(world, "globex").post("Clerk").read()
    client = serve()
    for query, expected in {
        "q=cook&place=&category=&utm_source=mail": "Cook",
        "remote=remote&remote=hybrid": "Paid Pilot",
        "category=Hospitality": "Cook",
        "seniority=Senior": "Pilot",
        "employment_type=Contract": "Pilot",
        "country=FR": "Cook",
        "country=FR&place=Germany": "",
        "company=globex": "Clerk",
        "posted=3": "Clerk Cook Paid Pilot",
        "posted=7": "Clerk Cook Old Paid Pilot",
        "has_salary=true": "Paid",
        "min_salary=60k": "Paid",
        "min_salary=€60,000": "Paid",
        "min_salary=60.001": "",
    }.items():
        assert sorted(listed(page_of(client, f"/?{query}"))) == expected.split(), query


def test_a_place_is_understood_as_people_type_it(serve, world):
    acme = Employer(world)
    acme.post("a", **place("München", "DE")).post("b", **place("Munich", "DE"))
    acme.post("c", **place("London", "GB")).post("d", **place("London", "CA", "ON"))
    acme.post("e", **place("Paris", "US", "TX")).post("f", **place("Paris", "FR"))
    acme.post("g", remote="remote", **place(None, "DE", text="Kleinstdorf, Bavaria"))
    acme.post("h", **place("New York", "US", "NY")).read()
    client = serve()
    for typed, expected in {
        "Munich": "ab",
        "münchen": "ab",
        "Deutschland": "abg",
        "uk": "c",
        "London": "cd",
        "London, Ontario": "d",
        "Paris, TX": "e",
        "paris, france": "f",
        "Texas": "e",
        "nyc": "h",
        "London or Paris": "cdef",
        "Kleinstdorf": "g",
        "Kleinstdorf, Germany": "g",
        "Bavaria": "abg",
        "Remote, Germany": "g",
        "Atlantis": "",
    }.items():
        assert "".join(sorted(listed(page_of(client, "/", place=typed)))) == expected, typed


def test_paging_keeps_the_filters_and_shows_each_job_once(serve, world):
    acme = Employer(world).post("Other")
    for number in range(55):
        acme.post(f"Cook {number}", remote="remote")
    acme.read()
    client = serve()
    for path in ("/?remote=remote", "/companies/acme?q=cook"):
        seen = []
        while path:
            page = page_of(client, path)
            assert text_of(page, "[role=status]") == "55 open jobs"
            seen += listed(page)
            path = (link := page.css_first("a[rel=next]")) and link.attrs["href"]
        assert sorted(seen) == sorted(f"Cook {number}" for number in range(55))


@on_sqlite
def test_a_field_that_cannot_be_read_is_named_and_kept(serve, world):
    Employer(world).post("Cook").read()
    client = serve()
    for path, name, typed, says in [
        ("/", "min_salary", "lots", "Pay from: 'lots' is not a number"),
        ("/", "place", "a " * 40 + "b", "Place: give at most 32 words"),
        ("/", "posted", "never", "Posted:"),
        ("/", "category", "Magic", "Category:"),
        ("/closed", "closed_reason", "bored", "Reason:"),
        ("/companies", "country", "XX", "Country:"),
        ("/companies/acme", "place", "x" * 501, "Place: give at most 500 characters"),
    ]:
        page = page_of(client, path, 422, q="cook", **{name: typed})
        assert says in text_of(page, "[role=alert]")
        assert page.css_first("[name=q]").attrs["value"] == "cook"
        field = page.css_first(f"[name={name}][aria-invalid]")
        assert (field.css_first("[selected]") or field).attrs["value"] == typed
    for path in ("/", "/closed", "/companies", "/companies/acme"):
        page = page_of(client, path, 422, q="cook", cursor="after.\0")
        assert page.css_first("[role=alert] a").attrs["href"] == f"{path}?q=cook"


def test_companies_and_the_closed_list(serve, world):
    acme = Employer(world).post("Cook", **place("Lyon", "FR")).post("Baker").post("Porter")
    globex = Employer(world, "globex").post("Clerk")
    acme.read()
    globex.read()
    for employer, title in ((acme, "Baker"), (globex, "Clerk"), (acme, "Porter")):
        employer.close(title)
    client = serve()
    assert listed(page_of(client, "/companies")) == ["Acme"]
    assert listed(page_of(client, "/companies", country="DE")) == []
    assert listed(page_of(client, "/companies/acme")) == ["Cook"]
    assert "No open jobs just now" in text_of(page_of(client, "/companies/globex"), ".empty")
    assert listed(page_of(client, "/closed")) == ["Porter", "Clerk", "Baker"]
    assert listed(page_of(client, "/closed", company="acme", q="baker")) == ["Baker"]
    assert listed(page_of(client, "/closed", closed_reason="deadline_passed")) == []
    for path in ("/companies/initech", "/companies/%00", "/jobs/cook-00000000"):
        assert text_of(page_of(client, path, 404), "h1").startswith("No such")


@on_sqlite
def test_a_job_page_says_how_sure_we_are_and_has_markup_only_while_we_are(serve, world):
    acme = Employer(world).post("Baker")
    acme.post("Cook", description_html="<p>Soup</p>", **place("Lyon", "FR")).read()
    client = serve(job_markup=("acme",))

    def state(status=200):
        page = job_page(client, world, "Cook", status)
        return text_of(page, "#status"), bool(markup_of(page))

    world.wait(3 * HOUR)
    assert state() == (
        "Still open Last verified at the employer 3 hours ago. 15 January 2027, 08:00 UTC",
        True,
    )
    world.wait(DAY)
    says, marked = state()
    assert says.startswith("Check overdue") and "27 hours ago" in says and marked
    acme.refuse()
    says, marked = state()
    assert says.startswith("Not verified") and not marked
    world.wait(31 * DAY)
    with world.db.exclusive() as conn:
        boards.withdraw_stale(conn, boards.find_stale(conn, world.now()), world.now())
    assert "left out of searches" in state()[0]
    assert job_page(client, world, "Cook").css("meta[content=noindex]")

    acme.read()
    world.wait(HOUR)
    acme.refuse()
    assert "A later check had no clear answer" in state()[0]
    del acme.listed["Cook"]
    acme.read()
    says, marked = state()
    assert says.startswith("May have closed") and not marked
    assert "May have closed" in text_of(page_of(client, "/", q="cook"), ".jobs")
    world.wait(HOUR)
    acme.read()
    acme.probe("Cook", Outcome.GONE)
    says, marked = state(410)
    assert says.startswith("This job closed on 16 February 2027") and not marked


@on_sqlite
def test_markup_needs_consent_and_holds_only_what_the_employer_stated(serve, world):
    pay = {"salary_min": 4e4, "salary_max": 5e4, "salary_currency": "EUR", "salary_period": "year"}
    terms = {"remote": "remote", "employment_type": "Contract", "description_html": "<p>Soup</p>"}
    job = {**pay, **terms, **place("Lyon", "FR")}
    stated = ("salary_numbers", "salary_period", "remote", "employment_type")
    acme = Employer(world).post("Stated", stated, expires_at=1_900_000_000, **job)
    acme.post("Inferred", **job).post("No period", stated[:1], **job)
    acme.post("Nowhere", **terms).post("No advert", **place("Lyon", "FR")).read()
    Employer(world, "globex").post("No consent", stated, **job).read()
    client = serve(job_markup=("acme",))

    def markup(title):
        return markup_of(job_page(client, world, title))

    amounts = {"@type": "QuantitativeValue", "minValue": 4e4, "maxValue": 5e4, "unitText": "YEAR"}
    assert markup("Stated") == {
        "@context": "https://schema.org",
        "@type": "JobPosting",
        "title": "Stated",
        "description": "<p>Soup</p>",
        "datePosted": "2027-01-15T08:00:00Z",
        "validThrough": "2030-03-17T17:46:40Z",
        "hiringOrganization": {"@type": "Organization", "name": "Acme"},
        "identifier": {"@type": "PropertyValue", "name": "Acme", "value": "Stated"},
        "employmentType": "CONTRACTOR",
        "baseSalary": {"@type": "MonetaryAmount", "currency": "EUR", "value": amounts},
        "directApply": False,
        "jobLocationType": "TELECOMMUTE",
        "applicantLocationRequirements": [{"@type": "Country", "name": "France"}],
    }
    inferred = markup("Inferred")
    assert not inferred.keys() & {"baseSalary", "employmentType", "jobLocationType"}
    assert inferred["jobLocation"][0]["address"]["addressCountry"] == "FR"
    assert "baseSalary" not in markup("No period")
    assert [markup(title) for title in ("Nowhere", "No advert", "No consent")] == [None] * 3
    assert markup_of(job_page(serve(), world, "Stated")) is None


@on_sqlite
def test_pay_is_shown_as_it_was_offered(serve, world):
    offers = {
        "€40,000–50,000 a year": (4e4, 5e4, "EUR", "year"),
        "From £12.50 an hour": (12.5, None, "GBP", "hour"),
        "Up to CHF 9,000 a month": (None, 9e3, "CHF", "month"),
        "300": (300.0, 300.0, None, None),
    }
    acme = Employer(world)
    for shown, offer in offers.items():
        names = ("salary_min", "salary_max", "salary_currency", "salary_period")
        acme.post(shown, **dict(zip(names, offer, strict=True)))
    acme.post("Competitive", salary_text="Competitive").read()
    page = page_of(serve(), "/")
    assert [each.text() for each in page.css(".pay")] == listed(page) != []


@on_sqlite
def test_an_apply_link_is_only_ever_http(serve, world):
    links = ("javascript:alert(1)", " JaVa\tScript:x", "data:text/html,x", "//x.example", "http://")
    acme = Employer(world).post("Fallback", apply_url=links[0], url="https://acme.example/1")
    for number, link in enumerate(links):
        acme.post(f"Job {number}", apply_url=link, url=link, employer_website=link)
    acme.read()
    client = serve()
    button = job_page(client, world, "Fallback").css_first(".apply a")
    assert button.attrs["href"] == "https://acme.example/1"
    for number in range(len(links)):
        assert not job_page(client, world, f"Job {number}").css(".apply")


def test_the_sitemap_names_exactly_the_live_jobs_in_parts(serve, world, monkeypatch):
    monkeypatch.setattr(job_lists, "PART_SIZE", 3)
    acme = Employer(world).post("<Cook> & ]]> \x0b 料理", updated_at=world.now() + 400 * DAY)
    for number in range(12):
        acme.post(f"Job {number}")
    acme.read()
    acme.close(*(f"Job {number}" for number in range(2, 9)))
    base = "https://jobs.example"
    client = serve(public_url=base)

    def entries(url, name="loc"):
        root = ElementTree.fromstring(client.get(url.removeprefix(base)).content)
        return [e.text for e in root.iter(f"{{http://www.sitemaps.org/schemas/sitemap/0.9}}{name}")]

    robots = Protego.parse(client.get("/robots.txt").text)
    [index] = robots.sitemaps
    parts = [entries(part) for part in entries(index)]
    assert all(1 <= len(part) <= 3 for part in parts)
    urls = [url for part in parts for url in part]
    assert sorted(urls) == sorted(f"{base}/jobs/{job['slug']}" for job in world.jobs())
    assert set(entries(entries(index)[0], "lastmod")) == {"2027-01-15T08:00:00Z"}
    assert all(robots.can_fetch(url, "anybot") for url in (*urls, f"{base}/", index))
    assert not any(robots.can_fetch(base + path, "anybot") for path in ("/ops", "/?posted=1"))
    canonical = page_of(client, f"/jobs/{world.job('Job 0')['id']}").css_first("[rel=canonical]")
    assert canonical.attrs["href"] in urls
    for number in ("99", "-1", "00", "9" * 30, "x"):
        assert client.get(f"/sitemap-{number}.xml").status_code == 404


@on_sqlite
def test_the_stylesheet_is_kept_for_good_only_under_its_own_version(serve):
    client = serve()
    address = page_of(client, "/").css_first("[rel=stylesheet]").attrs["href"]
    assert "immutable" in client.get(address).headers["Cache-Control"]
    assert client.get(f"{address}0").headers["Cache-Control"] == "no-cache"
    assert client.get("/static/pages.py").status_code == 404


@on_sqlite
def test_a_job_that_is_served_from_another_board_redirects_to_it(serve, world):
    site, board = Employer(world, "site").post("Copy"), Employer(world).post("Cook")
    site.read()
    board.read()
    copy, cook = (world.job(title)["slug"] for title in ("Copy", "Cook"))
    site.unfollow()
    client = serve()
    assert "no longer follow" in text_of(page_of(client, f"/jobs/{copy}", 410), "#status")
    ids = {row.title: row.id for row in world.rows("jobs")}
    with world.db.exclusive() as conn:
        conn.execute(update(jobs).where(jobs.c.id == ids["Copy"]).values(twin_id=ids["Cook"]))
    assert client.get(f"/jobs/{copy}").headers["Location"] == f"/jobs/{cook}"
