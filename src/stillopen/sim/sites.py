"""A simulated employer's own career site."""

from html import escape
from itertools import count
from typing import Any

from stillopen.model.jobs import slugify
from stillopen.sim.jobs import SimJob
from stillopen.sim.web import Hit, Reply, Web, html_reply


class CareerSite:
    """A home page, `/careers` linking to every listed job, and a page for each."""

    def __init__(self, web: Web, host: str, *titles: str, address: str = "") -> None:
        self.host, self.url = host, f"https://{host}/careers"
        self.server = web.serve(host, handler=self._answer, address=address)
        self.jobs: list[SimJob] = []
        self.pages: dict[str, Reply] = {}
        """Extra pages by path and query. They take precedence over the built-in ones."""
        self._numbers = count(1001)
        for title in titles:
            self.post(title)

    def post(self, title: str, **details: Any) -> SimJob:
        company = self.host.split(".")[-2].replace("-", " ").title()
        self.jobs.append(SimJob(next(self._numbers), title, company, **details))
        return self.jobs[-1]

    def url_of(self, job: SimJob) -> str:
        return f"{self.url}/{job.number}-{slugify(job.title)}"

    def _answer(self, hit: Hit) -> Reply | None:
        if reply := self.pages.get(hit.url.path_qs):
            return reply
        if hit.path == "/":
            return page("Welcome", "<p>We make useful things, and have done so since 1987.</p>")
        if hit.path == "/careers":
            links = [(self.url_of(job), job.title) for job in self.jobs if job.listed]
            return page("Careers", link_list(links))
        number = hit.path.removeprefix("/careers/").partition("-")[0]
        return next((job.page() for job in self.jobs if str(job.number) == number), None)


def link_list(links: list[tuple[str, str]]) -> str:
    items = (f'<li><a href="{escape(url)}">{escape(text)}</a></li>' for url, text in links)
    return f"<ul>{''.join(items)}</ul>"


def page(heading: str, content: str, head: str = "") -> Reply:
    return html_reply(
        f"<!doctype html><html><head><title>{heading}</title>{head}</head><body>"
        '<nav><a href="/">Home</a> <a href="/careers">Careers</a></nav>'
        f"<main><h1>{heading}</h1>{content}</main></body></html>"
    )
