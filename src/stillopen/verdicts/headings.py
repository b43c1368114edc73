"""Chooses the line that is a page's own title, by what its names agree on.

A page is named by its `<title>`, its `og:title`, its headings, its URL and the link that led to it.
Any one of them may hold the site's name or a slogan in place of the job's title.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from msgspec import Struct

from stillopen.parsing.html.document import Document
from stillopen.parsing.html.layout import Line
from stillopen.parsing.html.visibility import Zone
from stillopen.parsing.text import fold, one_line, words
from stillopen.parsing.values import web_url
from stillopen.verdicts import vocabulary
from stillopen.verdicts.adverts import describes_work, is_section_caption
from stillopen.verdicts.fields import bare_type, field_named
from stillopen.verdicts.redirects import UrlParts
from stillopen.verdicts.sentences import read_claim
from stillopen.verdicts.titles import (
    LONGEST_TITLE,
    is_role,
    similar_title,
    title_parts,
    title_runs,
    title_words,
    without_announcement,
)

_LINES_SEARCHED = 600
_MOST_HEADINGS = 15
_OPENING_LINES = 3
_ORNAMENTS = 4
_TOP_LINES = 25
_RANK_OF_ROLE = 4
_RANK_IN_SHORT_ADDRESS = 3
_TITLE_CLASS = re.compile(r"(?:job|position|vacancy|career|role)[-_]*(?:title|name)", re.IGNORECASE)
_PITCH = re.compile(r"\?|\b(?:you|we|our|du|dich|wir|vous|nous|jij|wij)\b", re.IGNORECASE)
_SOUGHT = re.compile(
    r"\b(?:looking for|searching for|seeking|seeks|hiring|recruiting|applica\w+ for) an? "
    r"(?:[a-z-]+,? ){0,4}([A-Z][\w/-]*(?: (?:of |& )?[A-Z][\w/-]*){0,5})"
)
_YEAR = re.compile(r"^20\d\d ")
_LEGAL_FORM = re.compile(
    r"^(?:株式|有限)会社\w+$|(?:株式会社|有限公司| (?:gmbh|ltd|llc|inc|b\.v)\.?)$"
)
_INVITATION = re.compile(r"(?:work|working|life|arbeiten|werken) (?:at|bei|bij) ", re.IGNORECASE)
_BEFORE_FACT = re.compile(r" [-–—|·•] | \(")
_AT_EMPLOYER = re.compile(r" (at|@|bei|chez|bij|hos|[-–—|]) (?!.* (?:at|[-–—|]) )(.+)$")


class Title(Struct, frozen=True):
    text: str
    index: int | None
    """Its place in the document's content, or None if only the browser tab has it."""
    is_confirmed: bool
    """Whether the tab, the URL or the link to the page has it too."""
    rank: int


class PageNames:
    def __init__(self, document: Document, url: UrlParts, link_text: str) -> None:
        self._document = document
        self._url = url
        self._link_text = link_text

    @cached_property
    def _names(self) -> list[str]:
        names = (self._document.meta("og:title"), self._document.title, self._link_text)
        return [name for name in dict.fromkeys(names) if name]

    @cached_property
    def _runs(self) -> dict[str, str]:
        runs = (run for name in self._names for run in title_runs(name))
        return {key: run for run in runs if (key := _key(fold(run)))}

    @cached_property
    def _site_name(self) -> str:
        return fold(self._document.meta("og:site_name"))

    def has(self, folded: str) -> bool:
        """Whether the text is one of the page's names, or a run of the parts of one."""
        return _key(folded) in self._runs

    def is_job_title(self, title: Title, expected: int) -> bool:
        """Whether the page's main heading is a job's title, and not a headline or a brand.

        It must be a role and little else, unless there are two other reasons to expect a job.
        """
        if title.index is None or not is_role(title.text) or _is_pitch(title.text):
            return False
        if not (expected or self._url.names(title.text)):
            return False
        line, folded = self._document.content[title.index], fold(title.text)
        is_main = line.heading == 1 or (line.heading > 0 and title.is_confirmed)
        plain = vocabulary.PLAIN_TITLE.fullmatch(folded)
        # In "Sam Reed, Head Baker", the role is only an aside.
        is_plain = is_role(plain[1]) if plain else expected > 1
        return is_main and is_plain and not self._is_brand(folded)

    def title_at(self, index: int) -> str:
        """The line without a label, a year or an employer's name that is no part of the title."""
        line = self._document.content[index]
        text = self._whole_heading(index) or self._named_part(line) or without_label(line)
        if line.heading or self.has(line.folded):
            text = without_announcement(text)
        text = self._without_facts(text)
        at = _AT_EMPLOYER.search(text)
        if at and self._is_employer(at[2], at[1], line) and not _INVITATION.match(text):
            text = text[: at.start()]
        owner, colon, rest = text.partition(": ")
        if colon and is_role(rest) and self._is_site_name(fold(owner)):
            text = rest
        if _YEAR.match(text) and not self.has(fold(text)) and self.has(fold(text[5:])):
            text = text[5:]
        # Capitals are often only the heading's style.
        return self._runs.get(_key(fold(text)), text) if text.isupper() else text

    def _without_facts(self, text: str) -> str:
        """The role in a heading that goes on with a fact, as "Baker | Deadline: 1 May" does."""
        for joint in _BEFORE_FACT.finditer(text):
            role, rest = text[: joint.start()], fold(text[joint.end() :])
            is_field = ":" in rest and field_named(rest.partition(":")[0]) is not None
            is_extra = joint[0] == " | " and self.has(fold(role)) and not self.has(fold(text))
            is_type = joint[0] == " | " and bare_type(rest) is not None
            if (is_field or is_extra or is_type) and is_role(role):
                return role
        return text

    def _is_employer(self, name: str, joint: str, line: Line) -> bool:
        """Whether this end of a heading names the employer. "Children at Risk" does not."""
        if self._is_site_name(fold(name).removesuffix(" careers").removesuffix(" jobs")):
            return True
        links = (link.text().strip() for link in line.node.css("a"))
        return joint.isalpha() and any(link and name.startswith(link) for link in links)

    def links_elsewhere(self, line: Line) -> bool:
        if line.href is None or line.href.startswith("#"):
            return False
        if not line.heading or not (
            line.heading == 1 or is_role(line.text) or self.has(line.folded)
        ):
            return True
        # A title may link to the page itself, or to the place where one applies.
        target = UrlParts(web_url(line.href, self._document.base) or "")
        return not (target.same_as(self._url) or (self.has(line.folded) and is_role(line.text)))

    def titles(self) -> list[Title]:
        """The texts that may be the page's title, the likeliest first."""
        content = self._document.content[:_LINES_SEARCHED]
        if self._is_not_found_page(content):
            return []
        found: dict[str, Title] = {}
        headings = plain = 0
        longest_name = max(map(len, self._names), default=0) + _ORNAMENTS
        for index, line in enumerate(content):
            if len(line.text) > LONGEST_TITLE or self.links_elsewhere(line):
                continue
            plain += 1
            headings += line.heading > 0
            # Older pages set the title in bold, or in a box of its own.
            is_leading = plain <= _OPENING_LINES or line.heading == 1
            is_early = 0 < line.heading <= 4 and headings <= _MOST_HEADINGS
            is_labelled = vocabulary.TITLE_LABEL.match(line.folded) is not None or (
                index > 0
                and vocabulary.TITLE_CAPTION.fullmatch(content[index - 1].folded) is not None
            )
            is_labelled = is_labelled or (plain <= _TOP_LINES and _has_title_class(line))
            if not (
                is_leading
                or (is_early and (headings <= _OPENING_LINES or is_role(line.text)))
                or (len(line.text) <= longest_name and self.has(line.folded))
                or is_labelled
                or (plain <= _TOP_LINES and _leads_text(content, index) and is_role(line.text))
            ):
                continue
            text = self.title_at(index)
            if not is_role(text) and is_board_heading(line.text):
                continue
            # A label marks a title as well as a subheading does.
            level = line.heading or 2 * is_labelled
            # Themes differ in the level that they give to a page's first heading.
            is_first = line.heading > 0 and headings == 1 and is_role(text)
            title = self._rank(text, index, 1 if is_first else level)
            if title and (text not in found or title.rank > found[text].rank):
                found[text] = title
        for part in (part for name in self._names for part in title_parts(name)):
            text = without_announcement(_AT_EMPLOYER.sub("", part))
            is_new = not any(fold(text) in fold(seen) for seen in found if not _is_pitch(seen))
            if is_new and is_role(text) and (title := self._rank(text, None, 0)):
                found[text] = title
        if self._url.is_about_jobs and not any(map(is_role, found)):
            for text in islice(self._roles_named_elsewhere(), 1):
                found[text] = Title(text, None, is_confirmed=True, rank=_RANK_OF_ROLE)
            is_titled = any(one.rank >= _RANK_OF_ROLE for one in found.values())
            if not is_titled and (role := _only_role_sought(content)):
                found[role] = Title(role, None, is_confirmed=False, rank=_RANK_OF_ROLE)
        return sorted(
            found.values(), key=lambda one: (-one.rank, -len(one.text) * one.is_confirmed)
        )

    def _roles_named_elsewhere(self) -> Iterator[str]:
        """A role that heads the breadcrumbs, or that both the URL and the text spell out."""
        lines = [
            one for one in self._document.lines_without_menus[:_LINES_SEARCHED] if not one.href
        ]
        for line in lines[:_OPENING_LINES]:
            if line.zone is Zone.NAVIGATION and 0 < line.heading <= 2 and is_role(line.text):
                yield line.text
        slug = " ".join(words("".join(self._url.segments[-1:]).replace("_", " ")))
        if is_role(slug):
            spelt = re.compile(r"\b{}\b".format(slug.replace(" ", "[ /-]")), re.IGNORECASE)
            said = (one.text for one in lines if one.zone is not Zone.ELSEWHERE)
            yield from (one for text in said for one in spelt.findall(text) if not one.islower())

    def _named_part(self, line: Line) -> str | None:
        """The part of a heading that the tab has, if the rest is set apart in small print."""
        if not line.heading or self.has(line.folded) or not line.node.css_first("small, span"):
            return None
        parts = [(one_line(node.text()), node.tag) for node in line.node.iter(include_text=True)]
        named = [text for text, _ in parts if is_role(text) and self.has(fold(text))]
        rest = [(text, tag) for text, tag in parts if text and text not in named]
        is_apart = all(
            tag in ("small", "span") and not vocabulary.GENDERS.search(fold(text))
            for text, tag in rest
        )
        return named[0] if len(named) == 1 and is_apart and named[0] in line.text else None

    def _is_not_found_page(self, content: list[Line]) -> bool:
        """Whether both the tab and a heading say so. Any job on such a page is a suggestion."""
        return any(
            vocabulary.NOT_FOUND.fullmatch(line.folded) or read_claim(line.folded)
            for line in content
            if 0 < line.heading <= 2 and self.has(line.folded)
        )

    def _whole_heading(self, index: int) -> str | None:
        """A heading that is broken over two lines, if it is plainly one."""
        pair = self._document.content[index : index + 2]
        if len(pair) < 2 or not 0 < pair[0].heading == pair[1].heading:
            return None
        whole = f"{pair[0].text} {pair[1].text}"
        is_whole = vocabulary.GENDERS.fullmatch(pair[1].folded) is not None
        return whole if is_whole or any(whole in name for name in self._names) else None

    def _rank(self, text: str, index: int | None, heading: int) -> Title | None:
        folded = fold(text)
        key, names_role = _key(folded), is_role(text)
        is_named = key in self._runs and index is not None
        is_echoed = index is not None and any(
            f" {key} " in f" {run} " or (names_role and _is_variant(key, run)) for run in self._runs
        )
        in_url = self._url.names(text)
        if not (is_named or in_url):
            # A title may be long, if it is a heading, the tab's, or has a mark such as "(m/w/d)".
            is_set_apart = heading or index is None
            is_marked = names_role and (is_set_apart or vocabulary.GENDER_MARK.search(folded))
            slogan = vocabulary.SENTENCE if is_marked else vocabulary.SLOGAN
            is_slogan = slogan.search(folded) and not (names_role and heading == 1)
            if is_slogan or not (heading or names_role):
                return None
        if not key or is_board_heading(text) or field_named(folded) or read_claim(folded):
            return None
        # "Internship" under a title is the job's type.
        if bare_type(text) and not (is_named or heading == 1):
            return None
        if not names_role and (self._is_company(folded) or is_section_caption(folded)):
            return None
        if heading != 1 and not (is_named or in_url) and describes_work(folded):
            return None
        rank = 3 * is_named + is_echoed + {1: 3, 2: 1}.get(heading, 0)
        # A URL is made from the tab's title, so it is no second witness for that.
        rank += 2 * (in_url and index is not None)
        rank += _RANK_OF_ROLE * names_role
        rank -= _RANK_OF_ROLE * (names_role and _is_pitch(text))
        # The tab's own role outranks a heading that nothing else confirms.
        rank += 2 * (index is None)
        # A short address such as /jobs/ios spells only part of the title.
        rank += _RANK_IN_SHORT_ADDRESS * (not in_url and self._has_slug(key))
        # A tab most often ends with the site's name.
        rank -= 3 * (not names_role and title_parts(self._document.title)[1:][-1:] == [text])
        return Title(text, index, is_named or is_echoed or in_url or index is None, rank)

    def _has_slug(self, key: str) -> bool:
        slug = _key("".join(self._url.segments[-1:]))
        return self._url.is_under_board and not self._url.is_board and f" {slug} " in f" {key} "

    def _is_company(self, folded: str) -> bool:
        """Whether a text that names no role is a firm's name, as "Acme Labs" at acme.example."""
        is_own = self._is_site_name(folded) or self._url.is_hosted_by(folded.rpartition(" ")[0])
        return is_own or _LEGAL_FORM.search(folded) is not None

    def _is_site_name(self, folded: str) -> bool:
        return not is_role(folded) and self._is_brand(folded)

    def _is_brand(self, folded: str) -> bool:
        """Whether the site calls itself this, even if it reads like a role, as "Home Chef" does."""
        if folded == self._site_name or self._url.is_hosted_by(folded):
            return True
        return any(folded in one for one in self._document.site_names)


def without_label(line: Line) -> str:
    """The line's text without a prefix such as "Job title:" or "We are hiring a"."""
    label = vocabulary.TITLE_LABEL.match(line.folded)
    return line.text[label.end() :].rstrip("!") if label else line.text


def _only_role_sought(content: list[Line]) -> str | None:
    """The role in a sentence such as "We are looking for a Head Baker", if there is just one."""
    sought = (one for line in content for one in _SOUGHT.findall(line.text))
    roles = set(filter(is_role, sought))
    return roles.pop() if len(roles) == 1 else None


def _is_variant(title: str, other: str) -> bool:
    """Whether they differ by no more than a small word, or the spelling of one."""
    return len(title_words(title)) == len(title_words(other)) and similar_title(title, other)


def _is_pitch(text: str) -> bool:
    """Whether the text speaks to the reader, as "Are you our next baker?" does."""
    return _PITCH.search(text) is not None


def _leads_text(content: list[Line], index: int) -> bool:
    """Whether the line stands just above the page's first paragraph."""
    sizes = [len(line.text) for line in content[: index + 2]]
    return not content[index].in_list and sizes[-1] > LONGEST_TITLE >= max(sizes[:-1], default=0)


def _has_title_class(line: Line) -> bool:
    return _TITLE_CLASS.search(line.node.attributes.get("class") or "") is not None


def is_board_heading(text: str) -> bool:
    return vocabulary.BOARD_HEADING.fullmatch(fold(text).strip(" .!")) is not None


def _key(folded: str) -> str:
    return " ".join(words(folded))
