"""The demo's made-up employers."""

import random
from itertools import product

from stillopen.model.times import DAY
from stillopen.sim.vendors import Ashby, Greenhouse, Lever, Personio, Recruitee, Vendor
from stillopen.sim.web import Web

_FIRST_WORDS = ("alder", "bramble", "copper", "dune", "ember", "fjord", "gable", "heron")
_SECOND_WORDS = ("works", "foods", "health", "freight", "labs")
_TITLES = (
    "Senior Backend Engineer",
    "Data Analyst",
    "Product Designer",
    "Warehouse Team Lead",
    "Registered Nurse",
    "Account Executive",
    "Marketing Intern",
    "Head Chef",
    "Finance Manager",
    "Customer Support Specialist",
    "Maintenance Technician",
    "Legal Counsel",
    "Talent Acquisition Partner",
    "Junior Frontend Developer",
    "Director of Operations",
)
_PLACES = (
    ("Utrecht", "NL"),
    ("München", "DE"),
    ("Lisbon", "PT"),
    ("Kraków", "PL"),
    ("Leeds", "GB"),
    ("Toronto", "CA"),
    ("Lyon", "FR"),
    ("Chicago", "US"),
)


class Town:
    def __init__(self) -> None:
        self.web = Web()
        self.recruitee, self.greenhouse = Recruitee(self.web), Greenhouse(self.web)
        self.lever = Lever(self.web)
        others = [self.greenhouse, self.lever, Ashby(self.web), Personio(self.web)]
        self.urls: list[str] = []
        dice = random.Random(1)
        slugs = ["-".join(words) for words in product(_FIRST_WORDS, _SECOND_WORDS)]
        dice.shuffle(slugs)
        for number, slug in enumerate(slugs):
            vendor = self.recruitee if number < 24 else others[number % len(others)]
            url = self._open(vendor, slug, dice)
            custom = number < 4
            self.urls.append(
                self.recruitee.custom_domain(slug, f"careers.{slug}.example") if custom else url
            )

    def _open(self, vendor: Vendor, slug: str, dice: random.Random) -> str:
        url = vendor.open_board(slug)
        for title in dice.sample(_TITLES, dice.randint(3, 6)):
            city, country = dice.choice(_PLACES)
            posted_at = self.web.clock() - dice.uniform(0, 30 * DAY)
            vendor.post(slug, title, city=city, country=country, posted_at=posted_at)
        return url
