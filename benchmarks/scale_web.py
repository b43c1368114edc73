"""The simulated web for `benchmarks.scale`: any number of firms that differ only in name.

Each firm has four boards of ten jobs: one at each of three vendors, and a career site on a
server of its own.
"""

import re
import time
from collections import Counter
from ipaddress import IPv4Address

from benchmarks.employers import Greenhouse, Lever, make_job
from stillopen.sim.jobs import SimJob
from stillopen.sim.sites import link_list, page
from stillopen.sim.web import Reply, Server, Web, json_reply

JOBS_PER_BOARD = 10
_FIRM = re.compile(r"firm-(\d{6})")
_FIRST_SITE = IPv4Address("127.1.0.0")
_VENDORS = ("greenhouse.io", "lever.co", "breezy.hr")


def name_of(number):
    return f"firm-{number:06}"


def address_of(number):
    return str(_FIRST_SITE + number)


MODEL = name_of(0)


def boards_of(name):
    return [
        f"{Greenhouse.address}/{name}",
        f"{Lever.address}/{name}",
        f"https://{name}.breezy.hr",
        f"https://{name}.sites.example/careers",
    ]


class ScaleWeb(Web):
    def __init__(self):
        super().__init__()
        self.requests = Counter()
        self.first_request_at = None
        jobs = [make_job(10**6 + number) for number in range(JOBS_PER_BOARD)]
        site = f"{MODEL}.sites.example"
        pages = {f"/careers/{job.number}": SimJob(job.number, job.title, "Firm") for job in jobs}
        links = link_list([(path, job.title) for path, job in pages.items()])
        greenhouse = f"boards-api.greenhouse.io/v1/boards/{MODEL}/jobs"
        self._replies = {
            greenhouse: json_reply(Greenhouse.listing(MODEL, jobs, {})),
            f"{greenhouse}?content=true&pay_transparency=true": json_reply(
                Greenhouse.listing(MODEL, jobs, {"content": "true"})
            ),
            f"api.lever.co/v0/postings/{MODEL}?mode=json": json_reply(
                Lever.listing(MODEL, jobs, {})
            ),
            f"{MODEL}.breezy.hr/json?verbose=true": json_reply(
                [
                    {"id": f"{job.number:012}", "name": job.title, "description": job.description}
                    for job in jobs
                ]
            ),
            f"{site}/": page("Welcome", "<p>We make useful things, and always have.</p>"),
            f"{site}/careers": page("Careers", links),
            **{f"{site}{path}": job.page() for path, job in pages.items()},
        }

    def look_up(self, host):
        for number, vendor in enumerate(_VENDORS):
            if host.endswith(vendor):
                return [host], Server(f"127.0.1.{number + 1}")
        firm = _FIRM.match(host)
        if firm is None:
            return [host], None
        return [host, f"www.{firm[0]}.example"], Server(address_of(int(firm[1])))

    def listings_of(self, name):
        paths = (each for each in self._replies if "sites.example" not in each)
        return [self.reply_to(each.replace(MODEL, name)).body for each in paths]

    def reply_to(self, url):
        address = url.removeprefix("https://")
        if address.endswith("/robots.txt"):
            return Reply(body=b"User-agent: *\nDisallow: /admin/\n")
        name = _FIRM.search(address)[0]
        reply = self._replies.get(address.replace(name, MODEL), Reply(404, b"Not Found"))
        return Reply(reply.status, reply.body.replace(MODEL.encode(), name.encode()), reply.headers)

    async def answer(self, hit):
        self.first_request_at = self.first_request_at or time.monotonic()
        self.requests["sites" if hit.host.endswith(".example") else "vendors"] += 1
        return self.reply_to(str(hit.url))
