"""The schema.org JobPosting items on a page, from JSON-LD or microdata, in one shape.

Keys are lower case and without a vocabulary prefix.
"""

import re
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from stillopen.verdicts.lenient_json import read_json

Item = dict[str, Any]

_MAX_DEPTH = 16
_MAX_ITEMS = 2000
_MAX_MICRODATA_CHARACTERS = 10_000_000
_MAX_MICRODATA_STEPS = 500_000
_RICH = frozenset({"description", "responsibilities", "qualifications", "jobbenefits", "skills"})
_VALUE_ATTRIBUTES = ("content", "datetime", "href", "src", "value")
_WORTH_READING = re.compile(r"jobposting|@id", re.IGNORECASE)


class Items:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self.postings: list[Item] = []
        self._by_id: dict[str, Item] = {}
        for script in tree.tags("script"):
            if "ld+json" not in (script.attributes.get("type") or "").lower():
                continue
            if _WORTH_READING.search(text := script.text()):
                self._normalise(read_json(text), 0)
        if tree.css_first('[itemtype*="JobPosting" i]'):
            self.postings += _microdata(tree)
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
        kinds: object = next(
            (kind for key, kind in value.items() if _name(key) in ("@type", "type")), []
        )
        if any(_is_posting(kind) for kind in (kinds if isinstance(kinds, list) else [kinds])):
            self.postings.append(item)
        for key, member in value.items():
            item[_name(key)] = self._normalise(member, depth + 1)
        if isinstance(name := item.get("@id"), str) and len(item) > len(self._by_id.get(name, ())):
            self._by_id[name] = item
        # An ItemList often gives the address on the entry, not on the job inside it.
        if isinstance(item.get("item"), dict) and "url" in item:
            item["item"].setdefault("url", item["url"])
        return item


def _name(key: str) -> str:
    return key.rpartition("/")[2].rpartition(":")[2].strip().lower()


def _is_posting(kind: object) -> bool:
    return isinstance(kind, str) and _name(kind) == "jobposting"


def _microdata(tree: LexborHTMLParser) -> list[Item]:
    scopes: dict[int, Item] = {}
    postings = []
    characters = steps = 0
    for node in tree.css(":is([itemscope], [itemtype], [itemprop])"):
        attributes = node.attributes
        owner = None
        ancestor = node.parent
        while ancestor is not None and owner is None:
            owner, ancestor = scopes.get(ancestor.mem_id), ancestor.parent
            steps += 1
        if steps > _MAX_MICRODATA_STEPS or characters > _MAX_MICRODATA_CHARACTERS:
            break
        names = [_name(name) for name in (attributes.get("itemprop") or "").split()]
        value: Item | str
        if "itemscope" in attributes or "itemtype" in attributes:
            value = scopes[node.mem_id] = {}
            if any(map(_is_posting, (attributes.get("itemtype") or "").split())):
                postings.append(value)
            elif names and node.first_child is not None and node.first_child.next is None:
                # A scope around bare text: `<b itemprop="hiringOrganization" itemscope>Acme</b>`.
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
    return ((node.inner_html or "") if _RICH.intersection(names) else node.text()).strip()
