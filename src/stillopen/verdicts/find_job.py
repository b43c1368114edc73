"""Finds the job on a page, as a visible title with a description or as JobPosting markup."""

import html
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

from stillopen.model.jobs import Posting
from stillopen.parsing.html.document import MOUNT_POINT, Document
from stillopen.parsing.html.jobposting import read_postings
from stillopen.parsing.html.layout import Line
from stillopen.parsing.html.visibility import Zone
from stillopen.parsing.text import fold, weight
from stillopen.parsing.values import plain_text, web_url
from stillopen.verdicts import vocabulary
from stillopen.verdicts.redirects import Redirects, UrlParts
from stillopen.verdicts.sentences import read_claim
from stillopen.verdicts.titles import (
    LONGEST_TITLE,
    same_title,
    similar_title,
    title_parts,
    title_words,
)

_SHORTEST_PROSE = 25
_SHORTEST_DESCRIPTION = 60
_FULL_DESCRIPTION = 400
_LINES_SEARCHED = 300
_CONTROLS_SEARCHED = 1000
_LONGEST_CONTROL = 80
_OPENING_LINES = 3
_TEXT_SEARCHED = 6000
_EMBEDDED = f"iframe:not(noscript *), {MOUNT_POINT}"
_NOT_DESCRIPTION = (
    vocabulary.NEEDS_SCRIPT,
    vocabulary.SIGN_IN,
    vocabulary.TROUBLE,
    vocabulary.DOWN,
    vocabulary.DENIED,
    vocabulary.NO_SITE,
    vocabulary.COOKIES,
)


@dataclass(frozen=True, slots=True)
class VisibleJob:
    """A job's title and description, as a visitor sees them."""

    title: str
    heading: Line | None
    """None when only the browser tab names the job."""
    body: list[Line]


@dataclass(frozen=True, slots=True)
class JobOnPage:
    """The one job that a page is about, if any. It may not be the job that was requested."""

    visible: VisibleJob | None
    markup: Posting | None
    is_list: bool

    @property
    def title(self) -> str | None:
        found = self.markup or self.visible
        return found.title if found else None

    def posting(self, url: str) -> Posting | None:
        posting = self.markup
        if posting is None and self.visible is not None:
            title = plain_text(self.visible.title) or self.visible.title
            posting = Posting(external_id=url, title=title, url=url)
        if posting is None:
            return None
        description = posting.description_html or (self.visible and _as_html(self.visible.body))
        return replace(posting, external_id=url, url=url, description_html=description or None)


def find_job(
    document: Document, redirects: Redirects, title: str | None, verdict_only: bool
) -> JobOnPage:
    """Find the page's job. `title` is the requested job's title, if it is known."""
    postings = read_postings(document, verdict_only=verdict_only)
    markup = _own_posting(postings, document, redirects, title)
    visible = None
    for known_title in dict.fromkeys(filter(None, (title, markup.title if markup else None))):
        visible = visible or _find_by_title(known_title, document)
    visible = visible or _find_without_title(document, redirects)
    # When the markup and the visible page name different jobs, keep the more credible one.
    if markup and visible and not similar_title(markup.title, visible.title):
        if title and similar_title(title, markup.title) and not _is_role(visible.title):
            visible = None
        elif _is_role(visible.title) or (title and similar_title(title, visible.title)):
            markup = None
    if markup and not visible and _is_only_linked(markup.title, document):
        markup = None
    is_list = not (visible or markup) and (len(postings) > 1 or len(job_links(document)) > 1)
    return JobOnPage(visible, markup, is_list)


def job_links(document: Document) -> list[Line]:
    """The links whose text reads like a job title."""
    return [
        line for line in document.content[:_LINES_SEARCHED] if line.href and _is_role(line.text)
    ]


def has_apply_control(document: Document) -> bool:
    """Whether a button or a link outside the site's menus and footer offers to apply."""
    navigation, control = Zone.NAVIGATION, Zone.CONTROL
    return any(
        line.zone is not navigation
        and (line.zone is control or line.href)
        and len(line.text) <= _LONGEST_CONTROL
        and vocabulary.APPLY.search(f"{line.folded} {(line.href or '')[-_LONGEST_CONTROL:]}")
        and "disabled" not in (line.node.attributes.get("class") or "")
        for line in document.lines_without_menus[:_CONTROLS_SEARCHED]
    )


def prose_weight(lines: list[Line], enough: int) -> int:
    """The length of the running text in these lines, counted no further than `enough`."""
    total = 0
    for line in lines[:_LINES_SEARCHED]:
        size = 0 if line.href or line.heading else weight(line.text)
        if size < (_SHORTEST_PROSE // 2 if line.in_list else _SHORTEST_PROSE):
            continue
        if size > 250 or not any(pattern.search(line.folded) for pattern in _NOT_DESCRIPTION):
            total += size
        if total >= enough:
            break
    return total


def _own_posting(
    postings: tuple[Posting, ...], document: Document, redirects: Redirects, title: str | None
) -> Posting | None:
    """The posting that describes the page's own job, when the markup lists others too."""
    if len({posting.title for posting in postings}) > 1:
        headings = [line.text for line in document.content if line.heading == 1][:3]
        names = [*headings, *title_parts(document.title)]
        named = [one for one in postings if any(same_title(one.title, name) for name in names)]
        here = [one for one in postings if UrlParts(one.url).same_as(redirects.destination)]
        postings = tuple(named or (here if len(here) == 1 else ()))
    if not postings:
        return None
    return next((one for one in postings if title and same_title(title, one.title)), postings[0])


def _is_role(text: str) -> bool:
    """Whether the text reads like a job title."""
    return len(text) <= LONGEST_TITLE // 2 and _names_role(text)


@lru_cache(maxsize=1024)
def _names_role(text: str) -> bool:
    return vocabulary.ROLE.search(fold(text)) is not None


def _without_label(line: Line) -> str:
    """The line's text without a prefix such as "Job title:"."""
    label = vocabulary.TITLE_LABEL.match(line.folded)
    return line.text[label.end() :] if label else line.text


def _is_board_heading(text: str) -> bool:
    return vocabulary.BOARD_HEADING.fullmatch(fold(text).strip(" .!")) is not None


def _links_elsewhere(line: Line, document: Document) -> bool:
    if line.href is None or line.href.startswith("#"):
        return False
    # Blog themes link a post's title to the post itself.
    return not (
        line.heading
        and UrlParts(web_url(line.href, document.base) or "").same_as(UrlParts(document.url))
    )


def _is_only_linked(title: str, document: Document) -> bool:
    """Whether this job appears only as a link, as on a board or a closed job's page."""
    if any(similar_title(title, part) for part in (document.title, *title_parts(document.title))):
        return False
    return any(
        line.zone is not Zone.NAVIGATION
        and _links_elsewhere(line, document)
        and same_title(title, line.text)
        for line in document.lines_without_menus[:_LINES_SEARCHED]
    )


def _find_by_title(title: str, document: Document) -> VisibleJob | None:
    """The job with this title, if the page also shows a description of it."""
    content = document.content
    candidates = [
        (index, line)
        for index, line in enumerate(content[:_LINES_SEARCHED])
        if len(line.text) <= LONGEST_TITLE and not _links_elsewhere(line, document)
    ]
    in_tab = any(similar_title(title, part) for part in title_parts(document.title))
    for index, line in sorted(candidates, key=lambda pair: pair[1].heading or 7):
        matches = similar_title if line.heading else same_title
        if not matches(title, _without_label(line)):
            continue
        if _is_board_heading(line.text) and not same_title(title, line.text):
            continue
        body = content[index + 1 :]
        needed = _SHORTEST_DESCRIPTION
        if line.heading != 1 and not in_tab and (others := _other_titles(line, content)):
            # On a page with several jobs, one counts only if it has a full description.
            ends = (place for place, one in enumerate(body) if id(one) in others)
            body, needed = body[: next(ends, len(body))], _FULL_DESCRIPTION
        if _is_described(body, needed, document):
            return VisibleJob(_without_label(line), line, body)
        # The title may sit in a side column that follows the text.
        in_tab = in_tab or line.heading == 1
        break
    if in_tab and not job_links(document) and _has_job_signs(document, content, 2):
        described = prose_weight(content, _SHORTEST_DESCRIPTION) >= _SHORTEST_DESCRIPTION
        return VisibleJob(title, None, content) if described else None
    return None


def _is_described(body: list[Line], needed: int, document: Document) -> bool:
    size = prose_weight(body, _FULL_DESCRIPTION)
    if size < needed:
        return False
    # Above an embedded job, a few general lines about the employer are not its description.
    is_embedded = size < _FULL_DESCRIPTION and document.has(_EMBEDDED)
    return not is_embedded or _has_job_signs(document, body, 1)


def _other_titles(line: Line, content: list[Line]) -> set[int]:
    """The ids of lines that name another job, as a link or an equal or higher heading."""
    return {
        id(other)
        for other in content[:_LINES_SEARCHED]
        if (
            0 < other.heading <= line.heading
            or (other.heading > 0 and not line.heading)
            or other.href
        )
        and _is_role(other.text)
        and not similar_title(other.text, line.text)
    }


def _find_without_title(document: Document, redirects: Redirects) -> VisibleJob | None:
    """Guess the title from the headings and the browser tab, then find that job."""
    parts = title_parts(document.title)
    headings = [line for line in document.content[:_LINES_SEARCHED] if 0 < line.heading <= 3]
    headings = [line for line in headings[:20] if not _is_site_name(line.text, document)]
    names = [_without_label(line) for line in sorted(headings, key=lambda line: line.heading)[:8]]
    # Older pages set the title in bold, or in a box of its own.
    plain = [line for line in document.content if not line.href][:_OPENING_LINES]
    names += [_without_label(line) for line in plain if not vocabulary.SLOGAN.search(line.folded)]
    names = [
        name for name in names + parts if len(name) <= LONGEST_TITLE and not _is_board_heading(name)
    ]
    top = min((line.heading for line in headings), default=0)
    leading = {
        _without_label(line)
        for line in headings or plain
        if (line.heading == top and (headings or line.text in parts))
        and not vocabulary.SLOGAN.search(fold(_without_label(line)))
    }
    # A name is likely the title if it names a role or the URL spells it out. Failing that, the top
    # heading may be the title.
    titles = [*filter(_is_role, names), *filter(redirects.destination.names, names)]
    titles = [name for name in dict.fromkeys(titles) if not vocabulary.ARTICLE.match(fold(name))]
    others = [name for name in names[:_OPENING_LINES] if name in leading]
    candidates = list(dict.fromkeys(titles[:2] + others[:2]))
    # Names in the browser tab come first, because a banner may advertise another job.
    for name in sorted(candidates, key=lambda name: name not in document.title):
        visible = _find_by_title(name, document)
        if visible is None:
            continue
        is_titled = name in titles
        if not is_titled and (len(job_links(document)) > 1 or len(_role_headings(visible)) > 1):
            continue
        if is_titled and _has_job_signs(document, visible.body, 1):
            return visible
        has_job_url = redirects.destination.is_under_board and redirects.destination.slug == set(
            title_words(name)
        )
        has_job_url = has_job_url or (
            _is_page_heading(name, document, redirects) and has_apply_control(document)
        )
        # The more the name looks like a title, the fewer other signs are needed.
        if _has_job_signs(document, visible.body, 2 - is_titled - has_job_url):
            return visible
    return None


def _is_page_heading(name: str, document: Document, redirects: Redirects) -> bool:
    """Whether `name` heads a job's own page, and is no site name, slogan or notice."""
    if redirects.moved or redirects.destination.is_board or vocabulary.SLOGAN.search(fold(name)):
        return False
    return not _is_site_name(name, document) and read_claim(fold(name)) is None


def _is_site_name(name: str, document: Document) -> bool:
    folded = fold(name)
    return any(folded in signature for signature in document.site_names)


def _role_headings(visible: VisibleJob) -> list[Line]:
    return [line for line in visible.body[:_LINES_SEARCHED] if line.heading and _is_role(line.text)]


def _has_job_signs(document: Document, body: list[Line], needed: int) -> bool:
    """Whether the page has `needed` of three signs: duties, terms and a way to apply."""
    text = "\n".join([line.folded for line in body[:_LINES_SEARCHED]])
    text = text[:_TEXT_SEARCHED] + text[_TEXT_SEARCHED:][-_TEXT_SEARCHED // 4 :]
    # Each search is slow, so we stop once enough signs are found.
    for pattern in (vocabulary.DUTIES, vocabulary.TERMS):
        needed -= needed > 0 and pattern.search(text) is not None
    if needed == 1:
        return has_apply_control(document) or vocabulary.APPLY.search(text) is not None
    return needed <= 0


def _as_html(body: list[Line]) -> str:
    parts = []
    for in_list, lines in groupby((one for one in body if not one.href), lambda one: one.in_list):
        inner = "".join(_element(line) for line in lines)
        parts.append(f"<ul>{inner}</ul>" if in_list else inner)
    return "".join(parts)


def _element(line: Line) -> str:
    tag = "li" if line.in_list else f"h{max(line.heading, 2)}" if line.heading else "p"
    return f"<{tag}>{html.escape(line.text, quote=False)}</{tag}>"
