"""Chooses a job's place among those that its page shows. A wrong place is worse than none."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from selectolax.lexbor import LexborNode

from stillopen.enrich.gazetteer import key_of
from stillopen.enrich.groups import groups
from stillopen.enrich.mentions import clauses, names_no_place
from stillopen.enrich.place_text import read_places
from stillopen.enrich.terms import work_model
from stillopen.model.jobs import Remote
from stillopen.parsing import job_terms
from stillopen.parsing.html.document import Document
from stillopen.parsing.html.layout import Line
from stillopen.parsing.text import any_of, fold, one_line
from stillopen.verdicts.adverts import is_section_caption
from stillopen.verdicts.fields import Field, bare_type, field_named
from stillopen.verdicts.place_sentences import only_city_in, stated_place
from stillopen.verdicts.redirects import UrlParts
from stillopen.verdicts.titles import is_role, same_title, title_parts

_LONGEST_PLACE = 100
_MOST_WORDS = 5
_MOST_MARKS = 5
_FOOTER_LINES = 20
_SEPARATOR = re.compile(r"[|｜•·⋅●]|\s[-–—/]\s")
_TITLE_JOINT = re.compile(r"\)?,? (?:[-–—|@]|in|à) | ?[()] ?")
_ADDED_CITY = re.compile(r"(?: @|(?<=/[a-zA-Z]\)) (?:in|à)|(?<=[HF]/[HF]) à) (.+)")
_SURROUNDINGS = re.compile(
    r" (?:&|and|und|et|en|y|e|i) (?:surround\w+(?: areas?)?|umgebung|umland|(?:ses )?environs"
    r"|alentours|omgeving|omstreken|alrededores|dintorni|okolice)$",
    re.IGNORECASE,
)
_FULL_STOP = re.compile(r"(?<=[a-z]{3})\.$")
_JAPANESE_ADDRESS = re.compile(
    r"[〒\d\s-]*(?:東京都|北海道|(?:京都|大阪)府|\w{2,3}県) ?\w{1,6}[市区町村郡]"
)
_PLACE_CLASS = re.compile(
    r"(?<!al)(?<!re)location|(?<![a-z])city|standort|map[-_]?(?:marker|pin)|geo-alt"
    r"|(?:icon|ico)[-_](?:pin|place|marker)\b|/(?:pin|marker|place)\.(?:svg|png)"
)
_PLACE_ICONS = ("location_on", "place", "pin_drop")
_REMOTE = re.compile(
    r"(?:(?:fully|100 ?%|(?:full|part)[ -]time) )*remote(?: (?:position|role|job))?(?: \(.*\))?",
    re.IGNORECASE,
)
_SEEKS_REMOTE = re.compile(r"(?:seeking|looking for|hiring) a (?:\w+-time,? )?remote (?!sens|supp)")
_SPEECH = re.compile(r"[!?]|\b(?:[Jj]oin|[Ww]e|[Yy]ou|us)\b")
_PIN = "📍"
_NO_PLACE = any_of(
    r"^(all|any|select|choose|search|various|multiple|see|view|tb[acd]|n/a|alle)\b|https?:|www\.|@"
)
# What may stand before the place in a line under the title, as in "Full-time position in".
_LEAD = re.compile(
    r"(?:(?:(?:full|part)[ -]?time|permanent|contract|internship|position|role|job|based|located"
    r"|(?:\w+ )?team"
    r"|on-?site|an?|in|or|oder|ab|sofort|vollzeit|teilzeit|festanstellung|unbefristet|poste"
    r"|cd[id]|stage|alternance|temps plein|bas[ée]e?|en),? )+(?:in|at|à|en|te) "
    r"|(?:ab sofort )?(?:am )?standort (?:in )?|(?:location|location_on|place|map) (?!d[eu']|des )",
    re.IGNORECASE,
)


def shown_place(
    title: str,
    document: Document,
    lines: list[Line],
    near: list[Line],
    parts: list[str],
    fields: dict[Field, list[str]],
) -> str | None:
    """`near` are the lines around the title, and `parts` the facts that they are made of."""

    def candidates() -> Iterator[str | None]:
        """The most credible come first, and the slowest to find last."""
        labelled = fields.get(Field.PLACE, [])
        first = [*labelled[:1], *_after_pins(near), *parts]
        yield from map(_known_place, map(_without_lead, first))
        yield from map(_labelled_place, map(_without_lead, labelled))
        yield from map(_labelled_place, _marked_as_place(near))
        yield from map(_known_place, _marked_as_place(lines))
        yield from filter(_is_remote, parts)
        yield _place_beside_type(lines)
        yield from map(_known_place, _under_first_paragraph(lines))
        text = "\n".join([line.text for line in lines if not line.href])
        ending = (line.text for line in document.lines_without_menus[-_FOOTER_LINES:])
        footer = (one for one in ending if len(one) <= _LONGEST_PLACE * 2 and one not in text)
        stated = stated_place(text, "\n".join([document.title, *footer]))
        yield stated.certain
        yield from map(only_city_in, _paragraphs_on_place(lines))
        areas = fields.get(Field.AREA, [])
        yield from map(_known_place, [*areas, *(area.partition(" (")[0] for area in areas)])
        yield from map(_city, _after_title(title, document))
        yield from (part for part in parts if key_of(part) in groups())
        lowered = text.lower()
        if work_model(title, None, lowered) is Remote.REMOTE or _SEEKS_REMOTE.search(lowered):
            yield "Remote"
        yield stated.likely

    # "Sales IT" would be a town in Italy.
    place = next((one for one in candidates() if one and not same_title(one, title)), None)
    return place and _FULL_STOP.sub("", place)


def without_city(title: str) -> str:
    """The title without a city that is plainly added to it, as in "Koch (m/w/d) in Bonn"."""
    added = _ADDED_CITY.search(title)
    role = title[: added.start()] if added else ""
    return role if added and is_role(role) and _city(added[1]) else title


def _without_lead(text: str) -> str:
    lead = _LEAD.match(text)
    return text[lead.end() :] if lead else text


def _labelled_place(text: str) -> str | None:
    """The value of a field that is labelled as the place, unless it is a prompt or a sentence."""
    folded = fold(text)
    if _NO_PLACE.search(folded) or field_named(folded) or is_section_caption(folded):
        return None
    is_located = any(place.country for place in read_places(text))
    is_sentence = sum(map(str.islower, text.split())) > 2 and not (
        job_terms.workplace(text.split()[0].strip(",")) or folded.startswith("anywhere")
    )
    return None if not is_located and (is_sentence or bare_type(text)) else text


def _known_place(text: str) -> str | None:
    """The text, if it names a place and nothing else. "Acme London Ltd" does not."""
    if _JAPANESE_ADDRESS.match(text):
        return text
    if (town := _SURROUNDINGS.sub("", text)) != text:
        return text if _known_place(town) else None
    places = read_places(text)
    if is_role(text) or _SPEECH.search(text) or not any(place.country for place in places):
        return None
    mentions = [mention for clause in clauses(text) for mention in clause.mentions]
    # "Jordan Smith" is two places by the gazetteer, but the second does not contain the first.
    if any(
        text[first.end : second.start].isspace() and all(one.city for one in second.readings)
        for first, second in pairwise(mentions)
    ):
        return None
    # A district may follow its town as a letter or two, as in "Aarhus N".
    is_plain = any(
        not mention.among_unknown_words or len(text) - (mention.end - mention.start) <= 3
        for mention in mentions
    )
    return text if is_plain and len(text.split()) <= _MOST_WORDS * len(places) + 1 else None


def _is_remote(text: str) -> bool:
    """Whether the text is no more than "Remote (Europe)" or the like."""
    return "remote" in text.lower() and (names_no_place(text) or bool(_REMOTE.fullmatch(text)))


def _city(text: str) -> str | None:
    """A country in a title is often a sales territory or a language, so only a city counts."""
    return _known_place(text) if read_places(text)[0].city else None


def _after_title(title: str, document: Document) -> Iterator[str]:
    """What follows the role in the title, and what follows the title in the browser's tab."""
    role, *asides = _TITLE_JOINT.split(title)
    yield from filter(None, [*reversed(asides), role.partition(", ")[2]])
    rest = document.title.partition(title)[2]
    if joint := _TITLE_JOINT.match(rest):
        parts = title_parts(rest[joint.end() :])
        # The last part of a tab is the site's name, which may also be a town's.
        url = UrlParts(document.url)
        own = parts[:1] if len(parts) > 1 or joint[0].endswith((" in ", " à ")) else []
        yield from (part.rstrip(")") for part in own if not url.is_hosted_by(fold(part)))


def _place_beside_type(lines: list[Line]) -> str | None:
    """The place in a side column without labels, where it stands next to "Full-time"."""
    for pair in pairwise(lines):
        # What follows another job's title is that job's.
        if (pair[0].heading or pair[0].href) and is_role(pair[0].text):
            break
        if all(len(line.text) <= _LONGEST_PLACE // 2 and not line.href for line in pair):
            for one, other in (pair, pair[::-1]):
                if bare_type(one.text) and (place := _known_place(other.text)):
                    return place
    return None


def _under_first_paragraph(lines: list[Line]) -> list[str]:
    """The short lines under the one sentence that sums a job up below its title."""
    if not lines or len(lines[0].text) <= _LONGEST_PLACE:
        return []
    short = takewhile(lambda line: len(line.text) <= _LONGEST_PLACE // 2, lines[1:4])
    return [line.text for line in takewhile(lambda line: not (line.heading or line.href), short)]


def _after_pins(lines: list[Line]) -> Iterator[str]:
    """The text after a map pin, in a line that has an icon before each of its facts."""
    for line in lines:
        for icon in line.node.css("i[class], svg[class]")[:_MOST_MARKS]:
            after = icon.next if _PLACE_CLASS.search(icon.attributes["class"] or "") else None
            if after is not None and (text := one_line(after.text())) and text in line.text:
                yield text


def _paragraphs_on_place(lines: list[Line]) -> Iterator[str]:
    """The running text under a heading such as "Location"."""
    for label, line in pairwise(lines):
        if len(line.text) > _LONGEST_PLACE and field_named(label.folded) is Field.PLACE:
            yield f" {line.text}"


def _marked_as_place(lines: list[Line]) -> Iterator[str]:
    """The lines that a class or an icon marks as the place."""
    for line in lines:
        if len(line.text) > _LONGEST_PLACE or _SEPARATOR.search(line.text):
            continue
        if line.text.startswith(_PIN):
            yield line.text.removeprefix(_PIN).strip()
        elif _has_mark(line.node, line.text) or _has_mark(_box_with_icon(line.node), line.text):
            yield line.text


def _box_with_icon(node: LexborNode) -> LexborNode | None:
    """The element's parent, if an icon comes first in that."""
    first = next(node.parent.iter(), None) if node.parent else None
    return node.parent if first and first.tag in ("svg", "img", "i") else None


def _has_mark(box: LexborNode | None, text: str) -> bool:
    """Whether the box has the class or the icon of a place, and no text but this."""
    if box is None:
        return False
    for node in box.css("[class], img")[:_MOST_MARKS]:
        attributes = node.attributes
        classes = attributes.get("class") or ""
        names = f"{classes} {attributes.get('alt')} {(attributes.get('src') or '')[-40:]}".lower()
        # An icon font draws the icon whose name is the element's text.
        icon = node.text().strip() if "material-" in classes else ""
        if icon in _PLACE_ICONS or _PLACE_CLASS.search(names):
            return one_line(box.text().replace(icon, "", 1)) == text
    return False
