"""Listings and job pages of the size and shape of real ones, served gzipped and with no ETag."""

# ruff: noqa: SIM905

import gzip
import json
import random
import uuid
from dataclasses import dataclass
from html import escape

from stillopen.model.jobs import slugify
from stillopen.sim.web import Reply, redirect

_LEVELS = ("", "", "Senior ", "Junior ", "Lead ", "Staff ")
_ROLES = (
    "Software Engineer,Account Executive,Product Designer,Data Analyst,Registered Nurse,"
    "Warehouse Operative,Financial Controller,Customer Success Manager,Electrician,Recruiter,"
    "Marketing Manager,Research Scientist,Delivery Driver,Legal Counsel,Project Manager"
).split(",")
_CITIES = ("Berlin", "London", "New York", "Austin", "Toronto", "Amsterdam", "Sydney", "Zürich")
_TOPICS = (
    "Products Solutions Pricing Customers Partners Resources Blog Events Press Security Support "
    "Training Community Investors Sustainability Locations Leadership History Values Contact"
).split()
_VERBS = ("plan", "build", "review", "improve", "measure", "explain", "own", "support", "shape")
_THINGS = (
    "the quarterly roadmap,our customers’ daily work,tools that the whole team relies on,"
    "reports for the leadership team,safe and repeatable processes,relationships with suppliers,"
    "the quality of each release,budgets and forecasts,training for new colleagues"
).split(",")
_WAYS = (
    "together with product and operations,from first idea to delivery,across three time zones,"
    "with care for the details,using data wherever it helps,in a small and friendly group"
).split(",")
ROBOTS = Reply(body=b"User-agent: *\nDisallow: /admin/\nDisallow: /search\nDisallow: /embed/\n")
_POSTED = "2026-05-04T09:30:00-04:00"


@dataclass(frozen=True)
class Job:
    number: int
    title: str
    city: str
    description: str


def make_job(number):
    pick = random.Random(number).choice

    def duty():
        return f"{pick(_VERBS)} {pick(_THINGS)} {pick(_WAYS)}"

    def paragraph():
        return "<p>" + " ".join(f"You will {duty()}." for _ in range(4)) + "</p>"

    def section(heading):
        items = "".join(f"<li>{duty().capitalize()}</li>" for _ in range(7))
        return f"<h2><strong>{heading}</strong></h2>{paragraph()}<ul>{items}</ul>"

    sections = map(section, ("Responsibilities", "Requirements", "What we offer"))
    description = paragraph() + paragraph() + "".join(sections) + paragraph()
    return Job(number, pick(_LEVELS) + pick(_ROLES), pick(_CITIES), description)


def _packed(text, kind, status=200):
    headers = {"Content-Type": f"{kind}; charset=utf-8", "Content-Encoding": "gzip"}
    return Reply(status, gzip.compress(text.encode(), 4), headers)


class Boards:
    """One vendor's boards, whose responses are built once."""

    def __init__(self, web, boards, jobs):
        self.server = web.serve(self.hosts, handler=self._answer)
        self.numbers = {
            f"firm-{board}": range(10**6 + board * jobs, 10**6 + (board + 1) * jobs)
            for board in range(boards)
        }
        self.urls = [f"{self.address}/{slug}" for slug in self.numbers]
        self._replies = {"/robots.txt": ROBOTS}

    def _answer(self, hit):
        slug = next((part for part in hit.url.parts if part in self.numbers), None)
        if slug and hit.url.path_qs not in self._replies:
            listing = self.listing(slug, map(make_job, self.numbers[slug]), hit.url.query)
            self._replies[hit.url.path_qs] = _packed(json.dumps(listing), "application/json")
        return self._replies.get(hit.url.path_qs)


class Greenhouse(Boards):
    hosts, address = "*.greenhouse.io", "https://job-boards.greenhouse.io"

    @classmethod
    def listing(cls, slug, jobs, query):
        rows = [cls._row(slug, job, query.get("content") == "true") for job in jobs]
        return {"jobs": rows, "meta": {"total": len(rows)}}

    @classmethod
    def _row(cls, slug, job, with_content):
        consents = ("requires_consent", "requires_processing_consent", "requires_retention_consent")
        row = {
            "absolute_url": f"{cls.address}/{slug}/jobs/{job.number}",
            "data_compliance": [{"type": "gdpr", **dict.fromkeys(consents, False)}],
            "internal_job_id": job.number + 7,
            "location": {"name": job.city},
            "metadata": None,
            "id": job.number,
            "updated_at": _POSTED,
            "requisition_id": f"R-{job.number}",
            "title": job.title,
            "company_name": slug.title(),
            "first_published": _POSTED,
            "language": "en",
            "application_deadline": None,
        }
        content = {"content": escape(job.description), "departments": [{"name": "Operations"}]}
        return row | content if with_content else row


class Lever(Boards):
    """Lever's listing always includes the descriptions."""

    hosts, address = "*.lever.co", "https://jobs.lever.co"

    @classmethod
    def listing(cls, slug, jobs, query):
        return [
            {
                "id": (name := str(uuid.UUID(int=job.number))),
                "text": job.title,
                "categories": {"location": job.city, "commitment": "Full-time"},
                "workplaceType": "hybrid",
                "createdAt": 1_780_000_000_000,
                "description": job.description,
                "hostedUrl": f"{cls.address}/{slug}/{name}",
                "applyUrl": f"{cls.address}/{slug}/{name}/apply",
            }
            for job in jobs
        ]


class Site:
    """A career site. Of every 20 jobs, 15 are open, and 5 are gone in four different ways."""

    def __init__(self, web, number, jobs):
        self.host, self.company = f"careers.firm-{number}.example", f"Firm {number}"
        self.server = web.serve(self.host, handler=lambda hit: self.replies.get(hit.path))
        self.has_markup = number % 3 != 0
        self.jobs = [make_job(10**6 + number * jobs + each) for each in range(jobs)]
        self.verdicts = {}
        """The expected verdict for each URL."""
        self.markup = {}
        """For each URL, the status that it ends in and the title in its JSON-LD."""
        missing = "<h1>Page not found</h1><p>We could not find what you were looking for.</p>"
        self.replies = {"/robots.txt": ROBOTS, "/404": self._page("Not found", missing, 404)}
        for index, job in enumerate(self.jobs):
            closed = f"<h1>{job.title}</h1><p>This job is no longer available.</p>{self._others()}"
            match index % 20:
                case 3 | 11:
                    reply = self.replies["/404"]
                case 7:
                    reply = self._page(job.title, closed, 410)
                case 15:
                    reply = self._page(job.title, closed)
                case 19:
                    reply = redirect("/404")
                case _:
                    reply = self._open(job)
            self.replies[_path(job)] = reply
            url, is_open = f"https://{self.host}{_path(job)}", index % 4 != 3
            self.verdicts[url] = "open" if is_open else "gone"
            status = 404 if index % 20 == 19 else reply.status
            self.markup[url] = (status, job.title if is_open and self.has_markup else None)

    def _open(self, job):
        posting = {
            "@context": "https://schema.org",
            "@type": "JobPosting",
            "title": job.title,
            "description": job.description,
            "datePosted": _POSTED,
            "employmentType": "FULL_TIME",
            "hiringOrganization": {"@type": "Organization", "name": self.company},
            "jobLocation": {"@type": "Place", "address": {"addressLocality": job.city}},
        }
        markup = f'<script type="application/ld+json">{json.dumps(posting)}</script>'
        facts = "".join(
            f'<li class="job-facts__item">{_ICON}<span>{fact}</span></li>'
            for fact in (job.city, "Full-time", f"Reference {job.number}")
        )
        content = (
            f'<div class="job-header"><h1 class="job-title">{job.title}</h1>'
            f'<ul class="job-facts">{facts}</ul></div>'
            f'<div class="row"><div class="col-md-8 job-description">{job.description}</div></div>'
            f'<a class="btn btn-primary" href="{_path(job)}/apply">Apply now</a>{self._others()}'
        )
        return self._page(job.title, content, head=markup if self.has_markup else "", job=job)

    def _others(self):
        cards = "".join(
            f'<div class="card"><a href="{_path(job)}">{job.title}</a><p>{job.city}</p></div>'
            for job in self.jobs[:3]
        )
        return f'<section class="similar-jobs"><h2>Similar jobs</h2>{cards}</section>'

    def _page(self, title, content, status=200, head="", job=None):
        # Real pages differ outside their content too: in tokens, and in links that name the page.
        here = _path(job) if job else "/"
        token = random.Random(f"{self.host}{here}{title}").randbytes(16).hex()
        metas = "".join(
            f'<meta property="og:{name}" content="{title} at {self.company}">'
            for name in ("title", "description", "site_name", "image:alt")
        )
        return _packed(
            f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
            f'<title>{title} | {self.company}</title>{metas}<meta name="csrf" content="{token}">'
            f'<link rel="stylesheet" href="/site.css"><style>{_CSS}</style>{head}</head>\n<body>'
            f'<header class="site-header"><a href="/">{self.company}</a><nav class="navbar">'
            f'{_menu("nav", 20)}<a href="/de{here}">Deutsch</a></nav></header>\n'
            f'<main id="content"><div class="container">{content}</div></main>\n'
            f'<footer class="site-footer">{_menu("footer", 20)}{_menu("more", 20)}'
            f"<p>© 2026 {self.company}</p>"
            f'<a href="/feedback?from={token}">Feedback</a></footer>'
            '<div class="cookie-banner"><p>We use cookies to improve this site.</p>'
            "<button>Accept</button><button>Decline</button></div>"
            f'<script nonce="{token}">{_SCRIPT}</script><script src="/site.js"></script>'
            "</body></html>",
            "text/html",
            status,
        )


def _path(job):
    return f"/jobs/{job.number}-{slugify(job.title)}"


def _menu(kind, links):
    items = "".join(
        f'\n  <li class="{kind}__item"><a class="{kind}__link" href="/{topic.lower()}">'
        f"{topic}</a></li>"
        for topic in _TOPICS[:links]
    )
    return f'<ul class="{kind}__list">{items}\n</ul>'


_ICON = '<svg viewBox="0 0 24 24"><path d="M12 2a7 7 0 0 0-7 7c0 5 7 13 7 13s7-8 7-13z"/></svg>'
_CSS = ".sr-only{position:absolute;clip:rect(0 0 0 0)}.navbar .submenu{display:none}" + "".join(
    f".block-{n}{{margin:{n % 9}px auto;padding:0 {n % 5}rem;color:#{n * 7919 % 4096:03x}}}"
    for n in range(100)
)
_SCRIPT = "window.dataLayer=window.dataLayer||[];" + "".join(
    f'function t{n}(e){{dataLayer.push({{event:"e{n * 7919}",target:e.target.id,at:Date.now()}})}}'
    for n in range(130)
)
