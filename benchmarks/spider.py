"""The peer: Scrapy spiders that only fetch and parse. Run as `spider NAME FILE_OF_URLS`.

Items pass through no pipeline and no feed. They are printed at the end, to be checked.
"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

import scrapy
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.resolver import HostResolution
from twisted.internet.address import IPv4Address
from twisted.internet.interfaces import IHostnameResolver
from zope.interface import implementer

# Scrapy's own advice for broad crawls, with every extension off that this work does not need.
SETTINGS = {
    "ROBOTSTXT_OBEY": True,
    "CONCURRENT_REQUESTS": 100,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 4,
    "COOKIES_ENABLED": False,
    "RETRY_ENABLED": False,
    "LOG_LEVEL": "WARNING",
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "MEMUSAGE_ENABLED": False,
    "HTTPPROXY_ENABLED": False,
    "HTTPERROR_ALLOWED_CODES": [404, 410],
    "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
    "TWISTED_DNS_RESOLVER": f"{__name__}.Loopback",
}


@implementer(IHostnameResolver)
class Loopback:
    """Resolves every hostname to the simulated web, without a DNS query."""

    def __init__(self, reactor):
        self.reactor = reactor

    @classmethod
    def from_crawler(cls, crawler, reactor):
        return cls(reactor)

    def install_on_reactor(self):
        self.reactor.installNameResolver(self)

    def resolveHostName(self, receiver, hostName, *_, **__):
        resolution = HostResolution(hostName)
        receiver.resolutionBegan(resolution)
        receiver.addressResolved(IPv4Address("TCP", "127.0.0.1", int(os.environ["SIMULATED_PORT"])))
        receiver.resolutionComplete()
        return resolution


class Listed(scrapy.Spider):
    async def start(self):
        for url in self.start_urls:
            yield scrapy.Request(url, dont_filter=True, cb_kwargs={"url": url})


class Jobs(Listed):
    """An item for each job, as Scrapy's tutorial has it."""

    name = "jobs"

    def parse(self, response, url):
        for job in _rows(response):
            yield {"id": job["id"], "title": job.get("title") or job["text"]}


class Boards(Listed):
    """One item for a whole board, which spares Scrapy its cost per item."""

    name = "boards"

    def parse(self, response, url):
        yield {"ids": [job["id"] for job in _rows(response)]}


class Pages(Listed):
    """Reads each page's JSON-LD, and nothing else of it."""

    name = "pages"

    def parse(self, response, url):
        title = None
        for script in response.css('script[type="application/ld+json"]::text').getall():
            with suppress(ValueError):
                item = json.loads(script)
                if isinstance(item, dict) and item.get("@type") == "JobPosting":
                    title = title or item.get("title")
        yield {"url": url, "status": response.status, "title": title}


def _rows(response):
    document = response.json()
    return document if isinstance(document, list) else document["jobs"]


def main(name, file):
    items = []

    def keep(item):
        items.append(item)

    process = AsyncCrawlerProcess(SETTINGS)
    crawler = process.create_crawler({each.name: each for each in (Jobs, Boards, Pages)}[name])
    crawler.signals.connect(keep, scrapy.signals.item_scraped)
    process.crawl(crawler, start_urls=Path(file).read_text().split())
    process.start()
    print(json.dumps(items))


if __name__ == "__main__":
    main(*sys.argv[1:])
