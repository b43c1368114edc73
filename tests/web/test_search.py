import random

import pytest
from sqlalchemy import delete

from stillopen.model.observations import Outcome
from stillopen.model.times import DAY, HOUR, FreshPeriod, format_time
from stillopen.service import jobs
from stillopen.service.filters import COUNTRY_CODES, parse_filters
from stillopen.store import tables
from stillopen.store.search import find, indexing, terms
from stillopen.store.search.matches import TABLES
from tests.web.boards import Employer, at, titles

TYPED = {
    "C++ Developer": ["c++", "C++ developer", "(c++)"],
    "C# Developer": ["c#"],
    "C Programmer": ["c"],
    "ASP.NET Lead": [".NET", "asp.net"],
    "Net Mender": ["net"],
    "Straßenbauer": ["STRASSENBAUER", "straßenbauer"],
    "Kierowca, Łódź": ["lodz", "ŁÓDŹ"],
    "Sjåfør i Tromsø": ["sjafor tromso"],
    "Ingénieur R&D": ["ingenieur", "inge\u0301nieur", "r&d"],
    "İstanbul Satış": ["istanbul satis"],
    "東京のソフトウェアエンジニア": ["エンジニア", "東京", "ｴﾝｼﾞﾆｱ"],
    "京都 東部 Java开发": ["京都", "java", "开发"],
    "Инженёр": ["инженер"],
    "सहायक": ["सहायक"],
    "Product Manager": ['"product manager"', "“Product Manager”"],
    "Manager, Product Engineering": ["engineering", 'engineering "', "\0engineering*"],
    "Engineer OR Not": ["engineer", "OR", "NOT engineer", "-engineer", "engineer^"],
}
NOWHERE = ["*", '"', '""', "\0", "NEAR(a b)", "terms:c", "standing:live", "' OR 1=1 --", "😀", "%"]


@pytest.mark.slow
def test_typed_text_finds_just_what_it_says(api, world):
    employer = Employer(world)
    for title in TYPED:
        employer.post(title, description=f"<{title}>")
    employer.read()
    for title, spellings in TYPED.items():
        for typed in spellings:
            assert titles(api, q=typed) == titles(api, title=typed) == [title], typed
            assert title in titles(api, description_contains=typed), typed
            assert titles(api, title_exclude=typed).count(title) == 0, typed
    for typed in NOWHERE:
        assert titles(api, q=typed) == titles(api, description_contains=typed) == [], typed


@pytest.mark.slow
def test_each_filter_keeps_its_jobs(api, world):
    munich = {"city": "Munich", "country": "DE", "text": "München"}
    austin = {"city": "Austin", "region": "TX", "country": "US"}
    acme, globex = Employer(world), Employer(world, "globex", "site")
    acme.post(
        "a",
        ["remote", "salary", "description"],
        title="Senior Cook",
        places=[munich, austin],
        remote="remote",
        seniority="Senior",
        category="Data & Analytics",
        employment_type="Full-time",
        employer_website="https://www.acme.com/about",
        salary_min=60_000.0,
        salary_min_annual_eur=60_400.0,
        salary_max_annual_eur=80_400.0,
        description="We use Python daily.",
        published_at=1_700_000_000,
    ).post("b", ["salary"], title="Baker", remote="hybrid", **at("FR")).read()
    world.wait(DAY)
    globex.post("c", title="Cook").read()
    a, b, c, now = "Senior Cook", "Baker", "Cook", format_time(world.now())
    expected = {
        "q=cook acme": [a],
        "q=munchen": [a],
        "q=python": [],
        "title=acme": [],
        "title_exclude=senior, baker": [c],
        "description_contains=daily python": [a],
        "country=us": [a],
        "country=DE,FR": [b, a],
        "country=DE&country=FR&country=": [b, a],
        "exclude_country=US": [b, c],
        "state=tx": [a],
        "city=München": [a],
        "city=austin,Nowhere": [a],
        "remote=HYBRID,not_stated": [b, c],
        "employment_type=full-time": [a],
        "seniority=mid,senior": [a],
        "category=data %26 analytics": [a],
        "exclude_category=uncategorised": [a],
        "company=globex": [c],
        "company_domain=acme.com": [a],
        "exclude_company_domain=www.ACME.com": [b, c],
        "provider=lever,workday": [b, a],
        "exclude_provider=lever": [c],
        "source_type=career_site": [c],
        "source_type=ats": [b, a],
        "source_type=public_agency": [],
        "posted_after=2023-11-14T22:13:20Z": [b, c, a],
        "posted_after=2023-11-14T22:13:20.001+00:00": [b, c],
        "posted_after=9999-12-31": [],
        f"listed_after={now}": [c],
        f"verified_after={now}": [c],
        "remote_confirmed=true": [a],
        "remote_confirmed=false&has_salary=false&q=&has_description=false": [b, c, a],
        "has_salary=true": [b, a],
        "has_salary=structured": [a],
        "min_salary=80400&max_salary=60400": [a],
        "min_salary=80401": [],
        "max_salary=60399": [],
        "has_description=true": [a],
        "require_fields=salary,remote": [a],
        f"exclude_country={','.join(set(COUNTRY_CODES) - {'FR'})}": [b, c],
        f"country={','.join(COUNTRY_CODES)}&exclude_country=FR": [a],
        "remote=remote,hybrid,on_site,not_stated": [b, c, a],
        "employment_type=part-time,contract,temporary,internship,not_stated": [b, c],
        "company=acme,globex&provider=LEVER,site&exclude_provider=site": [b, a],
        "company_domain=acme.com&exclude_company_domain=acme.com": [],
        "status=ANY&country=FR": [b],
    }
    for query, kept in expected.items():
        assert (
            sorted(job["title"] for job in api.get(f"/v1/jobs?{query}").json()["data"]) == kept
        ), query


def test_the_closed_list_takes_the_filters_too(api, world):
    employer = Employer(world).post("Cook", **at("DE")).post("Baker").post("Head Cook")
    employer.read()
    employer.close("Cook")
    between = format_time(world.now() + 60)
    employer.close("Baker")
    closed = "/v1/jobs/closed"
    assert titles(api, closed, q="cook") == titles(api, closed, country="DE") == ["Cook"]
    assert titles(api, closed, closed_before=between) == ["Cook"]
    assert titles(api, closed, closed_after=between, posted_after="2020-01-01") == ["Baker"]
    assert titles(api, closed, closed_reason="not_seen") == []
    employer.post("Cook").read()
    assert titles(api, closed, closed_reason="expired_upstream") == ["Baker"]


def test_an_edit_moves_a_job_in_the_index(api, world):
    employer = Employer(world).post("a", title="Cook", published_at=1_700_000_000, **at("DE"))
    employer.post("b", title="Head Baker", published_at=1_700_000_001).read()
    employer.post("a", title="Baker", published_at=1_700_000_002, **at("FR")).read()
    assert titles(api, q="cook") == titles(api, country="DE") == []
    found = api.get("/v1/jobs?q=baker").json()["data"]
    assert [job["title"] for job in found] == ["Baker", "Head Baker"]


def test_totals_are_exact_up_to_a_point_on_every_page(api, world, monkeypatch):
    employer = Employer(world)
    for number in range(7):
        employer.post(f"Role {number}")
    employer.read()
    for most, total in ((7, (7, "exact")), (3, (3, "at_least"))):
        monkeypatch.setattr(jobs, "MAX_COUNTED", most)
        params, seen = {"limit": 2, "include_total": "true", "cursor": ""}, []
        while params["cursor"] is not None:
            page = api.get("/v1/jobs", params=params).json()
            assert (page["total_estimate"], page["total_estimate_status"]) == total
            seen += [job["title"][-1] for job in page["data"]]
            params["cursor"] = page["next_cursor"]
        assert "".join(seen) == "6543210"


@pytest.mark.slow
def test_ranges_agree_with_the_jobs_own_values(world, monkeypatch):
    chance, start = random.Random(1), int(world.now())
    employers = [Employer(world, f"firm-{n}", ("lever", "ashby")[n % 2]) for n in range(6)]
    for number in range(60):
        world.wait(chance.choice((1, 40, HOUR, 2 * DAY)))
        employer, pay = chance.choice(employers), float(chance.randrange(1000, 600_000))
        employer.post(
            str(number),
            salary_min_annual_eur=pay,
            salary_max_annual_eur=pay * 1.2,
            published_at=start - chance.randrange(10**7),
        ).read()
        if chance.random() < 0.3:
            employer.close(str(number))
        elif chance.random() < 0.3:
            del employer.listed[str(number)]
            employer.read()
            world.wait(HOUR)
            employer.probe(str(number), Outcome.OPEN)
    bounds = {
        "verified_after": "last_verified_at",
        "listed_after": "first_seen_at",
        "posted_after": "posted_at",
        "min_salary": "salary_max_annual_eur",
    }
    everything = world.jobs("any")
    for _ in range(100):
        monkeypatch.setattr(find, "_MAX_BOARDS_AS_TERMS", chance.choice((1, 300)))
        monkeypatch.setattr(find, "_MAX_BOARDS_IN_SQL", chance.choice((3, 300)))
        names = chance.sample(sorted(bounds), chance.choice((1, 2)))
        least = {name: chance.choice(everything)[bounds[name]] for name in names}
        scope = chance.choice(
            [{"status": s} for s in ("live", "any")] + [{"closed_after": "2020-01-01"}]
        )
        query = parse_filters({**{name: str(least[name]) for name in names}, **scope})
        assert {
            job["id"] for job in jobs.all_jobs(world.db, query, FreshPeriod(world.now(), 0))
        } == {
            job["id"]
            for job in everything
            if scope.get("status", "closed") in ("any", job["status"])
            and all(job[bounds[name]] >= least[name] for name in names)
        }, query


def test_a_scale_covers_a_range_once_and_nothing_outside_it():
    scale, chance = terms.Scale("n", 1, 3, 2000), random.Random(1)
    for _ in range(30):
        least, most = sorted(chance.sample(range(2000), 2))
        cover = set(scale.between(least, most))
        for value in range(0, 2000, 7):
            assert len(cover.intersection(scale.terms(value))) == (least <= value <= most)


def test_jobs_from_before_the_index_are_caught_up_with(api, world):
    Employer(world).post("Cook", **at("DE")).read()
    facets = api.get("/v1/meta/facets").json()
    with world.db.exclusive() as conn:
        for table in (tables.search_entries, tables.tallies, tables.companies):
            conn.execute(delete(table))
        for name in TABLES.values():
            forget = f"INSERT INTO {name} ({name}) VALUES ('delete-all')"
            conn.exec_driver_sql(f"DELETE FROM {name}" if world.db.url else forget)
    assert titles(api) == []
    with world.db.exclusive() as conn:
        indexing.catch_up(conn)
    assert titles(api, q="cook") == ["Cook"]
    assert api.get("/v1/meta/facets").json() == facets


def test_the_home_page_searches_and_keeps_the_words_as_text(api, world):
    Employer(world).post("Cook").post("Baker").read()
    page = api.get("/", params={"q": '"><cook>'}).text
    assert ">Cook<" in page and "Baker" not in page and "<cook>" not in page
