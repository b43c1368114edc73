"""Reads the schema.org JobPosting markup on a page, in JSON-LD, microdata or RDFa."""

import html
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode
from yarl import URL

from stillopen.model.jobs import Place, Posting, Remote, Salary
from stillopen.model.urls import is_under
from stillopen.parsing import job_terms
from stillopen.parsing.documents import parse_json_ld
from stillopen.parsing.html.document import Document
from stillopen.parsing.html.visibility import Zone
from stillopen.parsing.text import any_of, fold, words
from stillopen.parsing.values import plain_text, rich_text, timestamp, unescape, web_url
from stillopen.util import replace

Item = dict[str, Any]
"""A schema.org item. Its keys are in lower case and have no vocabulary prefix."""


class _Syntax(NamedTuple):
    """The attributes with which HTML elements start an item, give its type and name a property."""

    scope: str
    type: str
    property: str


_MICRODATA = _Syntax("itemscope", "itemtype", "itemprop")
_RDFA = _Syntax("typeof", "typeof", "property")

_MAX_DEPTH = 16
_MAX_ITEMS = 2000
_MAX_MICRODATA_CHARACTERS = 10_000_000
_MAX_MICRODATA_STEPS = 500_000
_HTML_PROPERTIES = frozenset(
    {"description", "responsibilities", "qualifications", "jobbenefits", "skills"}
)
_VALUE_ATTRIBUTES = ("content", "datetime", "href", "src", "value")
_SECTIONS = {
    "responsibilities": "Responsibilities",
    "qualifications": "Qualifications",
    "skills": "Skills",
    "jobbenefits": "Benefits",
}
_SOCIAL_SITES = (
    *("linkedin.com", "facebook.com", "instagram.com", "twitter.com", "x.com", "youtube.com"),
    *("xing.com", "tiktok.com", "glassdoor.com", "wikipedia.org", "github.com"),
)
_REMOTE = any_of(r"telecommute|remote|anywhere|home.?office|work from home")
_COUNTRY = re.compile(r"(?!Remote|Hybrid|On)[A-Z][a-zA-Z]+( [A-Z][a-z]+)?")
_MAX_VALUES = 200
_OPENING_LINES = 20


def read_postings(document: Document, *, verdict_only: bool = False) -> tuple[Posting, ...]:
    """The page's postings, in order, each once.

    `url` is the posting's own address: the one it states, else (among several) that of the
    visible link with its title, else the page's. `external_id` is its stated identifier, else
    `url`; sites often state one identifier for all their jobs, so it makes a poor key.
    With `verdict_only`, a lone posting has only what a verdict needs: its title and description.
    """
    items = JobPostingItems(document.tree)
    postings: list[Posting] = []
    seen: dict[tuple[str, str, str | None], int] = {}
    for item in items.postings:
        posting = _PostingReader(items, document).posting(
            item, verdict_only and len(items.postings) == 1
        )
        if posting is None:
            continue
        index = seen.setdefault((posting.title, posting.url, posting.location), len(postings))
        if index == len(postings):
            postings.append(posting)
        elif len(posting.description_html or "") > len(postings[index].description_html or ""):
            postings[index] = posting
    if len({posting.title for posting in postings}) > 1 or _are_all_linked(postings, document):
        postings = list(_with_visible_links(postings, document))
    elif len(postings) > 1 and not all(posting.location for posting in postings):
        # This is one job marked up twice, as JSON-LD and as microdata with fewer fields.
        postings = [posting for posting in postings if posting.location] or postings[:1]
    return tuple(replace(one, external_id=one.external_id or one.url) for one in postings)


def _title_key(title: str) -> str:
    return " ".join(words(fold(title)))


def _are_all_linked(postings: list[Posting], document: Document) -> bool:
    """Whether postings with one title are entries of a list, not the page's own job."""
    if not postings or (len(postings) == 1 and postings[0].description_html):
        return False
    key = _title_key(postings[0].title)
    shown = [line for line in document.content if _title_key(line.text[:200]) == key]
    return bool(shown) and all(line.href for line in shown)


def _with_visible_links(postings: list[Posting], document: Document) -> Iterator[Posting]:
    """Give each posting that states no URL that of the visible link with its title."""
    # Lines are matched first, because a card's link holds the place and date as well as the title.
    addresses: dict[str, dict[str, None]] = {}
    own = set()
    for line in document.lines_without_menus:
        if line.zone is Zone.NAVIGATION:
            continue
        if line.heading == 1:
            own.add(_title_key(line.text))
        elif line.href and (url := web_url(line.href, document.base)):
            addresses.setdefault(_title_key(line.text), {})[url] = None
    for link in document.links:
        addresses.setdefault(_title_key(link.text), {})[link.url] = None
    unused = {key: iter(urls) for key, urls in addresses.items()}
    for posting in postings:
        key = _title_key(posting.title)
        if posting.url == document.url and key in unused and key not in own:
            yield replace(posting, url=next(unused[key], posting.url))
        else:
            yield posting


class JobPostingItems:
    """A page's JobPosting items, in the same shape whichever syntax gave them."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.postings: list[Item] = []
        self._by_id: dict[str, Item] = {}
        scripts = [
            script.text()
            for script in tree.tags("script")
            if "ld+json" in (script.attributes.get("type") or "").lower()
        ]
        # Other items matter only if a posting refers to them.
        if any(map(_names_posting, scripts)):
            for text in scripts:
                if "@id" in text or _names_posting(text):
                    self._normalise(parse_json_ld(text), 0)
        if tree.css_first(':is([itemtype*="JobPosting" i], [typeof*="JobPosting" i])'):
            for syntax in (_MICRODATA, _RDFA):
                self.postings += _inline_items(tree, syntax)
        del self.postings[_MAX_ITEMS:]

    def resolve(self, value: object) -> object:
        """The item that a bare `{"@id": …}` stands for."""
        if isinstance(value, dict) and len(value) <= 2 and isinstance(value.get("@id"), str):
            return self._by_id.get(value["@id"], value)
        return value

    def _normalise(self, value: object, depth: int) -> object:
        if depth > _MAX_DEPTH:
            return None
        if isinstance(value, list):
            return [self._normalise(member, depth + 1) for member in value]
        if not isinstance(value, dict):
            return value
        item: Item = {}
        members = [(_local_name(key), member) for key, member in value.items()]
        kinds: object = next((kind for key, kind in members if key in ("@type", "type")), [])
        if any(map(_is_posting, kinds if isinstance(kinds, list) else [kinds])):
            self.postings.append(item)
        for key, member in members:
            item[key] = self._normalise(member, depth + 1)
        if isinstance(name := item.get("@id"), str) and len(item) > len(self._by_id.get(name, ())):
            self._by_id[name] = item
        # An ItemList often gives the URL on the entry, not on the job inside it.
        if isinstance(item.get("item"), dict) and "url" in item:
            item["item"].setdefault("url", item["url"])
        return item


def _names_posting(script: str) -> bool:
    # The usual spelling is found without putting a long script in lower case.
    return "JobPosting" in script or "jobposting" in script.lower()


def _local_name(key: str) -> str:
    return key.rpartition("/")[2].rpartition(":")[2].strip().lower()


def _is_posting(kind: object) -> bool:
    return isinstance(kind, str) and _local_name(kind) == "jobposting"


def _inline_items(tree: LexborHTMLParser, syntax: _Syntax) -> list[Item]:
    scopes: dict[int, Item] = {}
    postings = []
    characters = steps = 0
    for node in tree.css(f":is([{syntax.scope}], [{syntax.type}], [{syntax.property}])"):
        attributes = node.attributes
        owner = None
        ancestor = node.parent
        while ancestor is not None and owner is None:
            owner, ancestor = scopes.get(ancestor.mem_id), ancestor.parent
            steps += 1
        if steps > _MAX_MICRODATA_STEPS or characters > _MAX_MICRODATA_CHARACTERS:
            break
        names = [_local_name(name) for name in (attributes.get(syntax.property) or "").split()]
        value: Item | str
        if syntax.scope in attributes or syntax.type in attributes:
            value = scopes[node.mem_id] = {}
            if any(map(_is_posting, (attributes.get(syntax.type) or "").split())):
                postings.append(value)
            elif names and node.first_child is not None and node.first_child.next is None:
                # A scope may hold only text: `<b itemprop="hiringOrganization" itemscope>Acme</b>`.
                value = (node.first_child.text_content or "").strip() or value
        elif owner is not None:
            value = _value(node, names)
        else:
            continue
        characters += len(value)
        if owner is not None and value != "":
            for name in names:
                owner.setdefault(name, []).append(value)
    return postings


def _value(node: LexborNode, names: list[str]) -> str:
    attributes = node.attributes
    is_address = not {"url", "sameas", "logo", "image"}.isdisjoint(names)
    for attribute in _VALUE_ATTRIBUTES:
        if (value := attributes.get(attribute)) and (is_address or attribute != "href"):
            return value
    return (
        (node.inner_html or "") if _HTML_PROPERTIES.intersection(names) else node.text()
    ).strip()


class _PostingReader:
    """Converts one item to a `Posting`."""

    def __init__(self, items: JobPostingItems, document: Document) -> None:
        self._items = items
        self._document = document

    def posting(self, item: Item, verdict_only: bool) -> Posting | None:
        title = self._text(item, "title") or self._text(item, "name")
        if title is None:
            return None
        if verdict_only:
            url, description = self._document.url, self._description(item)
            return Posting(external_id=url, title=title, url=url, description_html=description)
        employer = self._object(item, "hiringorganization")
        company = self._text(item, "hiringorganization") or self._text(employer, "legalname")
        websites = [*self._urls(employer, "sameas"), *self._urls(employer, "url")]
        places = self._places(item, company)
        if len(places) == 1 and places[0].city and not places[0].country:
            places = (self._with_visible_country(places[0]),)
        remote = self._remote(item, places)
        salary, salary_text = self._salary(item)
        kinds = " ".join(self._texts(item, "employmenttype"))
        return Posting(
            external_id=self._text(self._object(item, "identifier"), "value")
            or next(filter(None, map(plain_text, self._values(item, "identifier"))), ""),
            title=title,
            url=self._own_url(item, websites),
            company=company,
            company_website=next((url for url in websites if not is_social(url)), None),
            company_logo=next(self._urls(employer, "logo"), None),
            location=self._location(item, places, remote),
            places=places,
            remote=remote,
            employment_type=job_terms.employment_type(kinds),
            department=self._text(item, "employmentunit"),
            salary=salary,
            salary_text=salary_text,
            description_html=self._description(item),
            posted_at=timestamp(self._text(item, "dateposted")),
            updated_at=timestamp(self._text(item, "datemodified")),
            expires_at=timestamp(self._text(item, "validthrough"), end_of_day=True),
        )

    def _location(self, item: Item, places: tuple[Place, ...], remote: Remote | None) -> str | None:
        named = "; ".join(place.text for place in places if place.text)
        if remote is not Remote.REMOTE or (named and self._values(item, "joblocation")):
            return named or None
        # The countries that applicants may live in are not where the employer is.
        return f"Remote ({named})" if named else "Remote"

    def _values(self, item: Item, key: str) -> list[object]:
        """A property's values as a list, whether the markup gave one or several."""
        value = item.get(key)
        values = value[:_MAX_VALUES] if isinstance(value, list) else [value]
        return [
            one["@value"] if isinstance(one, dict) and "@value" in one else self._items.resolve(one)
            for one in values
            if one is not None
        ]

    def _object(self, item: Item, key: str) -> Item:
        return next((value for value in self._values(item, key) if isinstance(value, dict)), {})

    def _texts(self, item: Item, key: str) -> Iterator[str]:
        for value in self._values(item, key):
            names = self._values(value, "name") if isinstance(value, dict) else [value]
            if names and (text := plain_text(names[0])):
                yield text

    def _text(self, item: Item, key: str) -> str | None:
        return next(self._texts(item, key), None)

    def _urls(self, item: Item, key: str) -> Iterator[str]:
        for value in self._values(item, key):
            if isinstance(value, dict):
                value = self._text(value, "url") or value.get("contenturl") or value.get("@id")
            if not isinstance(value, str):
                continue
            written = unescape(value)
            absolute = f"https://{written}" if written.startswith("www.") else written
            if url := web_url(absolute, self._document.base):
                yield url

    def _own_url(self, item: Item, websites: list[str]) -> str:
        for url in (*self._urls(item, "url"), *self._urls(item, "mainentityofpage")):
            # Some sites put the employer's home page here.
            if url not in websites and URL(url).raw_path_qs != "/":
                return url
        return self._document.url

    def _description(self, item: Item) -> str | None:
        parts = list(dict.fromkeys(filter(None, map(rich_text, self._values(item, "description")))))
        for key, heading in _SECTIONS.items():
            values = [value for value in self._values(item, key) if isinstance(value, str)]
            if len(values) > 1:
                entries = filter(None, map(plain_text, values))
                values = [f"<ul>{''.join(f'<li>{html.escape(one)}</li>' for one in entries)}</ul>"]
            section = rich_text(values[0]) if values else None
            if section and not _repeats(section, parts):
                parts.append(f"<h3>{heading}</h3>{section}")
        return "".join(parts) or None

    def _places(self, item: Item, company: str | None) -> tuple[Place, ...]:
        given = self._values(item, "joblocation")
        pairs = [
            (self._text(value, "name"), self._place(address, company))
            if isinstance(value, dict)
            else (None, self._place(value, company))
            for value in given
            for address in (isinstance(value, dict) and self._values(value, "address")) or [value]
        ]
        # One address under several names is a mistake in the template, so the names are used.
        by_name = len({name for name, _ in pairs}) > 1 and len({place for _, place in pairs}) == 1
        places = [
            Place(name, country=place.country)
            if name and name != company and (by_name or place.text in (None, place.country))
            else place
            for name, place in pairs
        ]
        if not any(place.text for place in places):
            areas = self._texts(item, "applicantlocationrequirements")
            places = [Place(area) for area in areas]
        return tuple(dict.fromkeys(place for place in places if place.text))

    def _place(self, address: object, company: str | None) -> Place:
        if not isinstance(address, dict):
            text = plain_text(address)
            return Place(None if text == company else text)
        city, region, country = (
            self._text(address, key)
            for key in ("addresslocality", "addressregion", "addresscountry")
        )
        city = None if city == company else city
        text = ", ".join(dict.fromkeys(filter(None, (city, region, country))))
        return Place(text or self._text(address, "streetaddress"), city, region, country)

    def _with_visible_country(self, place: Place) -> Place:
        """Add a country that the markup omits but the visible page states."""
        start = f"{place.text}, "
        for line in self._document.content[:_OPENING_LINES] if place.region else ():
            country = line.text.removeprefix(start)
            if country != line.text and _COUNTRY.fullmatch(country):
                return replace(place, text=line.text, country=country)
        return place

    def _remote(self, item: Item, places: tuple[Place, ...]) -> Remote | None:
        stated = fold(" ".join(self._texts(item, "joblocationtype")))
        if "hybrid" in stated:
            return Remote.HYBRID
        everywhere = bool(places) and all(_REMOTE.match(fold(one.text or "")) for one in places)
        return Remote.REMOTE if everywhere or _REMOTE.search(stated) else None

    def _salary(self, item: Item) -> tuple[Salary | None, str | None]:
        outer = self._object(item, "basesalary")
        inner = self._object(outer, "value")
        given = self._values(inner, "value") or self._values(outer, "value")
        value = next(iter(given or self._values(item, "basesalary")), None)
        text = plain_text(value) if isinstance(value, str) else None
        low, high = (
            job_terms.amounts(
                next(iter(self._values(inner, key) or self._values(outer, key)), None)
            )[0]
            for key in ("minvalue", "maxvalue")
        )
        if low is None and high is None:
            low, high = job_terms.amounts(value)
        code = self._text(outer, "currency") or self._text(inner, "currency")
        unit = self._text(inner, "unittext") or self._text(outer, "unittext")
        salary = job_terms.salary(
            low,
            high,
            job_terms.currency(code or self._text(item, "salarycurrency") or text),
            unit or text,
        )
        return salary, text if text and text.strip("0123456789.,") else None


def is_social(url: str) -> bool:
    host = URL(url).raw_host or ""
    return any(is_under(host, site) for site in _SOCIAL_SITES)


def _repeats(section: str, parts: list[str]) -> bool:
    opening = (plain_text(section) or "")[:25]
    return any(opening in unescape(part) for part in parts)
