"""One made-up employer on each vendor, with every field that the vendor publishes."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from xml.sax.saxutils import escape

from stillopen.model.boards import Board
from tests.sources.fakes import Web, board_at, reply

UUID = "0b6f6c1e-5a0d-4c57-9d3b-7e2a41c8f001"


@dataclass(frozen=True)
class Vendor:
    name: str
    board: Board
    list_url: str
    row: dict
    title_key: str
    wrap: Callable[[list], str]

    @property
    def job_id(self):
        return str(self.row["id"])

    def body(self, *rows):
        return self.wrap(list(rows)).encode()

    def serving(self, *rows, **headers):
        return Web({self.list_url: reply(self.body(*rows), **headers)})

    def posting(self, **changes):
        [posting] = self.serving(self.row | changes).read(self.board).postings
        return posting


def xml(tag, value):
    if isinstance(value, list):
        return "".join(xml(tag, item) for item in value)
    if isinstance(value, dict):
        return f"<{tag}>{''.join(xml(*pair) for pair in value.items())}</{tag}>"
    text = json.dumps(value) if isinstance(value, bool) else "" if value is None else str(value)
    return f"<{tag}>{escape(text)}</{tag}>"


GREENHOUSE = Vendor(
    "greenhouse",
    board_at("https://job-boards.greenhouse.io/acme"),
    "https://boards-api.greenhouse.io/v1/boards/acme/jobs?content=true&pay_transparency=true",
    {
        "id": 5_000_000_001,
        "internal_job_id": 77,
        "title": " Head Cook ",
        "company_name": "Acme Ltd ",
        "absolute_url": "https://acme.example/careers?gh_jid=5000000001",
        "location": {"name": "Portland, OR | Leeds; Oslo or Delft"},
        "offices": [
            {"name": "HQ", "location": "Leeds, England"},
            {"name": "Oslo", "location": None},
        ],
        "departments": [{"name": "Kitchen"}],
        "metadata": [
            {"name": "Location Type", "value": "Hybrid"},
            {"name": "Employment Type", "value": ["Part-time"]},
        ],
        "pay_input_ranges": [
            {"min_cents": 2050, "max_cents": 3000, "currency_type": "USD", "title": "Hourly pay"}
        ],
        "content": "&lt;p&gt;Fish &amp;amp; chips, &amp;lt;5 min&lt;/p&gt;",
        "first_published": "2026-01-01T19:00:00-05:00",
        "updated_at": "2026-01-03T00:00:00Z",
        "application_deadline": "2026-01-04",
    },
    "title",
    lambda rows: json.dumps({"jobs": rows, "meta": {"total": len(rows)}}),
)
LEVER = Vendor(
    "lever",
    board_at("https://jobs.lever.co/Acme"),
    "https://api.lever.co/v0/postings/Acme?mode=json",
    {
        "id": UUID,
        "text": "Head Cook",
        "categories": {
            "location": "Leeds",
            "allLocations": ["Oslo", "Leeds"],
            "commitment": "Regular Full Time (Salary)",
            "department": "Food",
            "team": "Kitchen",
        },
        "country": "GB",
        "workplaceType": "onsite",
        "salaryRange": {
            "min": 30000,
            "max": 40000,
            "currency": "GBP",
            "interval": "per-year-salary",
        },
        "salaryDescription": "<p>Plus tips</p>",
        "salaryDescriptionPlain": "Plus tips",
        "createdAt": 1_767_312_000_500,
        "opening": "<p>Hello</p>",
        "description": "<p>Hello</p>",
        "lists": [{"text": "Fish & chips", "content": "<li>Fry</li>"}],
        "additional": "<p>Bye</p>",
        "hostedUrl": f"https://jobs.lever.co/Acme/{UUID}",
        "applyUrl": f"https://jobs.lever.co/Acme/{UUID}/apply",
    },
    "text",
    json.dumps,
)
ASHBY = Vendor(
    "ashby",
    board_at("https://jobs.ashbyhq.com/Acme%20Co"),
    "https://api.ashbyhq.com/posting-api/job-board/Acme%20Co?includeCompensation=true",
    {
        "id": UUID,
        "title": "Head Cook ",
        "isListed": True,
        "isRemote": True,
        "workplaceType": "Hybrid",
        "employmentType": "FullTime",
        "department": "Food",
        "team": "Kitchen",
        "location": "Leeds",
        "address": {
            "postalAddress": {
                "addressLocality": "Leeds",
                "addressRegion": "",
                "addressCountry": "UK",
            }
        },
        "secondaryLocations": [{"location": "Oslo", "address": None}],
        "compensation": {
            "compensationTierSummary": "£30K – £40K",
            "summaryComponents": [
                {"compensationType": "Bonus", "minValue": 500, "interval": "1 YEAR"},
                {
                    "compensationType": "Salary",
                    "minValue": 30000,
                    "maxValue": 40000,
                    "currencyCode": "GBP",
                    "interval": "1 YEAR",
                },
            ],
        },
        "publishedAt": "2026-01-02T00:00:00.500+00:00",
        "descriptionHtml": "<p>Hello</p>",
        "jobUrl": f"https://jobs.ashbyhq.com/Acme%20Co/{UUID}",
        "applyUrl": f"https://jobs.ashbyhq.com/Acme%20Co/{UUID}/application",
    },
    "title",
    lambda rows: json.dumps({"apiVersion": "1", "jobs": rows}),
)
_OFFICES = [
    {"city": "Oslo", "state": None, "country": "Norway", "country_code": "NO"},
    {"city": "Delft", "state": "Zuid-Holland", "country": "Nederland", "country_code": "NL"},
]
RECRUITEE_JSON = Vendor(
    "recruitee-json",
    replace(board_at("https://acme.recruitee.com"), memo={"route": "json"}),
    "https://acme.recruitee.com/api/offers/",
    {
        "id": 41,
        "slug": "head-cook",
        "title": "Head Cook",
        "company_name": "Acme BV",
        "department": "Kitchen",
        "location": "Remote job",
        "city": "Delft",
        "locations": _OFFICES,
        "remote": True,
        "hybrid": False,
        "on_site": False,
        "employment_type_code": "parttime_fixed_term",
        "salary": {"min": "2500.50", "max": None, "currency": "eur", "period": "month"},
        "published_at": "2026-01-02 00:00:00 UTC",
        "updated_at": "2026-01-03 00:00:00 UTC",
        "close_at": "2026-01-04 00:00:00 UTC",
        "description": "<p>Hello</p>",
        "requirements": "<p>Knives</p>",
        "careers_url": "https://lapsed.example/o/head-cook",
        "careers_apply_url": "https://lapsed.example/o/head-cook/c/new",
    },
    "title",
    lambda rows: json.dumps({"offers": rows}),
)
RECRUITEE_XML = Vendor(
    "recruitee-xml",
    board_at("https://acme.recruitee.com"),
    "https://acme.recruitee.com/api/feeds/offers.xml",
    RECRUITEE_JSON.row | {"locations": {"location": _OFFICES}},
    "title",
    lambda rows: xml("offers", {"offer": rows}),
)
PERSONIO = Vendor(
    "personio",
    board_at("https://acme.jobs.personio.de"),
    "https://acme.jobs.personio.de/xml",
    {
        "id": 41,
        "jobDescriptions": {
            "jobDescription": [
                {"name": "Your mission", "value": "\n  <p>Hello</p>\n"},
                {"name": "Why us?", "value": " "},
            ]
        },
        "name": "Head Cook",
        "subcompany": "Acme GmbH & Co. KG",
        "office": "Köln",
        "additionalOffices": {"office": ["Bonn", "Remote"]},
        "department": "Kitchen",
        "employmentType": "permanent",
        "schedule": "part-time",
        "createdAt": "2026-01-02T00:00:00+00:00",
        "salaryInformation": {
            "min": "30000.00",
            "max": "",
            "currencyCode": "EUR",
            "type": "yearly",
        },
    },
    "name",
    lambda rows: '<?xml version="1.0" encoding="UTF-8"?>' + xml("workzag-jobs", {"position": rows}),
)

VENDORS = [GREENHOUSE, LEVER, ASHBY, RECRUITEE_XML, RECRUITEE_JSON, PERSONIO]

JAN_2 = 1_767_312_000
DAY = 86_400
