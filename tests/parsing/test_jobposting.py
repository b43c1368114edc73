import html
import json
from datetime import datetime

import pytest

from stillopen.enrich.html import html_to_text, sanitise
from stillopen.model.jobs import EmploymentType, Period, Place, Posting, Remote, Salary
from stillopen.parsing.html.jobposting import read_postings
from tests.verdicts.pages import ADDRESS, SITE, markup, page, parsed

BAKER = '{"@type": "JobPosting", "title": "Baker", "description": "Bake."}'
MICRODATA = """<div itemscope itemtype="https://schema.org/JobPosting">
<h1 itemprop="title">Baker</h1><time itemprop="datePosted" datetime="2025-11-03">Monday</time>
<p itemprop="hiringOrganization" itemscope itemtype="https://schema.org/Organization">
<a itemprop="url" href="https://acme.example/"><b itemprop="name">Acme</b></a></p>
<span itemprop="jobLocation" itemscope><span itemprop="address" itemscope>
<meta itemprop="addressLocality" content="Lund"></span></span>
<div itemprop="description"> </div>
<div itemprop="description"><p>Bake <i>well</i>.</p></div></div>"""


def block(text: str) -> str:
    return f'<script type="application/ld+json">{text}</script>'


def one(**stated: object) -> Posting:
    (posting,) = read_postings(parsed(markup("Baker", **stated)))
    return posting


def at(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()


@pytest.mark.parametrize(
    "text",
    [
        f"[{BAKER}]",
        f'{{"@graph": [{{"@type": "WebSite"}}, {BAKER}]}}',
        f'{{"mainEntity": {{"itemListElement": [{{"item": {BAKER}}}]}}}}',
        BAKER.replace('"JobPosting"', '["Thing", "http://schema.org/JobPosting"]'),
        BAKER.replace("title", "Title").replace("description", "Description"),
        BAKER.replace("Bake.", "Bake.\n\t"),
        f"//<![CDATA[\n{BAKER}\n//]]>",
        f"/*<![CDATA[*/{BAKER}/*]]>*/",
        f"<![CDATA[{BAKER}]]>",
        f"<!-- {BAKER} -->",
        f"{BAKER};",
        f'{{"@type": "WebSite"}}{BAKER}',
        BAKER.replace("Bake.", r"Bake\."),
        BAKER.replace(",", ""),
        BAKER.replace("}", ",}"),
        BAKER.replace('"title"', '"salary": , // none\n "title"'),
        BAKER.replace('"title"', '"note": "the "best" job", "title"'),
        BAKER.replace('"', "'"),
        BAKER[:-1],
        html.escape(BAKER),
    ],
)
def test_a_posting_is_read_however_it_is_placed_or_broken(text):
    (posting,) = read_postings(parsed(block("{oops") + block(text)))

    assert (posting.title, posting.description_html) == ("Baker", "<p>Bake.</p>")


def test_every_stated_field_is_read():
    posting = one(
        url="/jobs/7",
        identifier={"@type": "PropertyValue", "name": "Acme", "value": 7},
        description="<p>Bake.</p>",
        qualifications=["Early riser", "Calm & kind"],
        hiringOrganization={
            "name": "Acme &amp; Sons",
            "sameAs": ["https://www.linkedin.com/company/acme", "https://acme.example/"],
            "logo": {"@type": "ImageObject", "url": "/logo.png"},
        },
        jobLocation=[
            {"address": {"addressLocality": "York", "addressCountry": {"name": "GB"}}},
            {"address": {"addressLocality": "Cork", "addressRegion": "UNAVAILABLE"}},
        ],
        jobLocationType="TELECOMMUTE",
        employmentType=["PART_TIME"],
        employmentUnit={"name": "Bakery"},
        baseSalary={"currency": "gbp", "value": {"minValue": "12.5", "unitText": "HOUR"}},
        datePosted="2025-11-03",
        validThrough="2025-11-30",
    )

    assert posting == Posting(
        external_id="7",
        title="Baker",
        url=f"{SITE}/jobs/7",
        company="Acme & Sons",
        company_website="https://acme.example/",
        company_logo=f"{SITE}/logo.png",
        location="York, GB; Cork",
        places=(Place("York, GB", "York", None, "GB"), Place("Cork", "Cork")),
        remote=Remote.REMOTE,
        employment_type=EmploymentType.PART_TIME,
        department="Bakery",
        salary=Salary(12.5, None, "GBP", Period.HOUR),
        description_html="<p>Bake.</p><h3>Qualifications</h3>"
        "<ul><li>Early riser</li><li>Calm &amp; kind</li></ul>",
        posted_at=at("2025-11-03T00:00:00Z"),
        expires_at=at("2025-11-30T23:59:59Z"),
    )


@pytest.mark.parametrize(
    ("stated", "salary"),
    [
        ({"baseSalary": 40000, "salaryCurrency": "EUR"}, Salary(40000, 40000, "EUR", None)),
        ({"baseSalary": "$21 - $24 per hour"}, Salary(21, 24, "USD", Period.HOUR)),
        ({"baseSalary": {"value": 9, "unitText": "DAY"}}, Salary(9, 9, None, Period.DAY)),
        ({"baseSalary": {"currency": "USD", "value": {"minValue": 0, "maxValue": ""}}}, None),
    ],
)
def test_a_salary_may_be_a_number_a_string_or_an_object(stated, salary):
    assert one(**stated).salary == salary


def test_a_remote_job_is_placed_where_its_applicants_must_live():
    posting = one(jobLocationType="TELECOMMUTE", applicantLocationRequirements={"name": "Canada"})

    assert (posting.remote, posting.location) == (Remote.REMOTE, "Remote (Canada)")
    assert [place.text for place in posting.places] == ["Canada"]


def test_an_employer_given_by_reference_is_looked_up():
    employer = block(json.dumps({"@id": "#org", "@type": "Organization", "name": "Acme"}))

    (posting,) = read_postings(parsed(markup(hiringOrganization={"@id": "#org"}) + employer))

    assert posting.company == "Acme"


def test_a_home_page_given_as_the_url_is_not_the_jobs_address():
    assert one(url="https://acme.example/").url == ADDRESS


def test_microdata_is_read_like_json_ld():
    (posting,) = read_postings(parsed(MICRODATA))

    assert (posting.title, posting.company, posting.location) == ("Baker", "Acme", "Lund")
    assert posting.description_html == "<p>Bake <i>well</i>.</p>"
    assert posting.posted_at == at("2025-11-03T00:00:00Z")


def test_a_job_marked_up_twice_is_one_posting():
    assert len(read_postings(parsed(block(BAKER) * 2 + MICRODATA))) == 1


def test_jobs_on_a_list_take_their_links_in_order_even_with_one_title():
    jobs = [("Baker", "York"), ("Cook", "York"), ("Baker", "Cork")]
    links = "".join(
        f'<a href="/j/{n}"><h3>{title}</h3><p>{town}</p></a>'
        for n, (title, town) in enumerate(jobs)
    )
    head = "".join(markup(title, jobLocation=town) for title, town in jobs)

    postings = read_postings(parsed(page(links, head=head)))

    assert [posting.url for posting in postings] == [f"{SITE}/j/{n}" for n in range(3)]


def test_endlessly_nested_json_yields_nothing():
    assert read_postings(parsed(block('["JobPosting",' + "[" * 100_000))) == ()


def test_a_repair_keeps_escaped_characters_and_every_posting():
    cook = r'{"@type": "JobPosting", "title": "Cook \/ Chef \ud83c\udf73", "description":undefined}'

    postings = read_postings(parsed(block(f"{cook}{BAKER};")))

    assert [posting.title for posting in postings] == ["Cook / Chef 🍳", "Baker"]
    assert not postings[0].description_html


@pytest.mark.parametrize("filler", ["word " * 10_000, "(" * 500], ids=["long", "brackets"])
def test_markup_that_would_be_slow_to_repair_is_read_only_when_it_needs_no_repair(filler):
    text = BAKER.replace("Bake.", f"Bake.\n{filler}")

    assert len(read_postings(parsed(block(text)))) == 1
    assert not read_postings(parsed(block(text[:-1])))


def test_rdfa_is_read_like_microdata():
    (posting,) = read_postings(
        parsed(
            '<div vocab="https://schema.org/" typeof="JobPosting"><h1 property="title">Baker</h1>'
            '<time property="datePosted" datetime="2031-03-03">Monday</time>'
            '<p property="jobLocation" typeof="Place"><span property="schema:address" '
            'typeof="PostalAddress"><span property="addressLocality">Leeds</span></span></p>'
            '<div property="description"><p>Bake bread.</p></div></div>'
        )
    )

    assert (posting.title, posting.location) == ("Baker", "Leeds")
    assert (posting.description_html, posting.posted_at) == ("<p>Bake bread.</p>", 1930262400)


def test_an_entity_that_was_escaped_twice_is_not_served_as_text():
    written = "<p>One&amp;#xa;two&amp;nbsp;three, and &amp;lt;b&amp;gt; stays text</p>"

    (posting,) = read_postings(parsed(markup(description=written)))

    text = html_to_text(sanitise(posting.description_html))
    assert text == "One two three, and &lt;b&gt; stays text"
