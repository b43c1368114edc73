"""Finds the job on a page, as a visible title with a description or as JobPosting markup."""

import html
from itertools import groupby

from msgspec import Struct

from stillopen.model.jobs import Posting
from stillopen.parsing.html.document import MOUNT_POINT, Document
from stillopen.parsing.html.jobposting import read_postings
from stillopen.parsing.html.layout import Line
from stillopen.parsing.html.visibility import Zone
from stillopen.parsing.text import fold, weight
from stillopen.parsing.values import plain_text
from stillopen.util import replace
from stillopen.verdicts import vocabulary
from stillopen.verdicts.adverts import (
    Evidence,
    controls,
    describes_work,
    is_section_caption,
    weigh_advert,
)
from stillopen.verdicts.fields import labelled_fields
from stillopen.verdicts.headings import PageNames, Title, is_board_heading, without_label
from stillopen.verdicts.lists import is_careers_page, links_to_jobs
from stillopen.verdicts.redirects import Redirects, UrlParts
from stillopen.verdicts.titles import (
    LONGEST_TITLE,
    is_role,
    same_title,
    similar_title,
    title_parts,
    without_announcement,
)

_SHORTEST_PROSE = 25
_LONGEST_MESSAGE = 250
_SHORTEST_DESCRIPTION = 60
_FULL_DESCRIPTION = 400
_LINES_SEARCHED = 300
_SHORT_LINE = 80
_TITLES_TRIED = 2
_ROLES_IN_A_LIST = 3
_FIELDS_FOR_A_DESCRIPTION = 3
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


class VisibleJob(Struct, frozen=True):
    """A job's title and description, as a visitor sees them."""

    title: str
    heading: Line | None
    """None when only the browser tab names the job."""
    body: list[Line]


class JobOnPage(Struct, frozen=True):
    """The one job that a page is about, if any. It may not be the job that was requested."""

    visible: VisibleJob | None
    markup: Posting | None
    is_list: bool
    lookalike: VisibleJob | None = None
    """A title and text that may be a job's, but with too little evidence to call it open."""
    holds_adverts: bool = False
    """The page is a list whose jobs are written out on it."""

    @property
    def title(self) -> str | None:
        found = self.markup or self.visible
        return found.title if found else None

    def posting(self, document: Document) -> Posting | None:
        # A verdict alone should not wait for the gazetteer.
        from stillopen.verdicts.facts import with_shown_facts

        posting, url = self.markup, document.url
        if posting is None and self.visible is not None:
            title = plain_text(self.visible.title) or self.visible.title
            posting = Posting(external_id=url, title=title, url=url)
            posting = with_shown_facts(posting, document, self.visible.heading)
        elif posting is not None and self.visible is not None and not posting.location:
            shown = with_shown_facts(posting, document, self.visible.heading)
            posting = replace(posting, location=shown.location)
        if posting is None:
            return None
        description = posting.description_html or (self.visible and as_html(self.visible.body))
        return replace(
            posting,
            external_id=url,
            title=without_announcement(posting.title),
            url=url,
            description_html=description or None,
        )


def find_job(
    document: Document,
    redirects: Redirects,
    title: str | None,
    *,
    verdict_only: bool,
    link_text: str,
    listed: bool,
) -> JobOnPage:
    """Find the page's job. The arguments are those of `judge`."""
    postings = read_postings(document, verdict_only=verdict_only)
    markup = _own_posting(postings, document, redirects, title)
    names = PageNames(document, redirects.destination, link_text)
    visible = lookalike = None
    for known_title in dict.fromkeys(filter(None, (title, markup.title if markup else None))):
        visible = visible or _find_by_title(known_title, document, names)
    if visible is None:
        guess = _find_without_title(document, redirects.destination, names, listed)
        visible, lookalike = guess.visible, guess.lookalike
        # A list may carry markup that invites applications, and names no job.
        if guess.is_list and not (markup and (title or _is_named(markup.title, names))):
            return guess
    # When the markup and the visible page name different jobs, keep the more credible one.
    if markup and visible and not similar_title(markup.title, visible.title):
        is_headed = bool(visible.heading and visible.heading.heading and is_role(visible.title))
        if title and similar_title(title, markup.title) and not is_headed:
            visible = None
        elif is_headed or (title and similar_title(title, visible.title)):
            markup = None
    if markup and not visible and _is_only_linked(markup.title, document, names):
        markup = None
    is_list = not (visible or markup) and (len(postings) > 1 or len(job_links(document)) > 1)
    return JobOnPage(visible, markup, is_list, None if is_list else lookalike)


def _is_named(title: str, names: PageNames) -> bool:
    return is_role(title) or names.has(fold(title))


def job_links(document: Document) -> list[Line]:
    """The links whose text reads like a job title."""
    return [line for line in document.content[:_LINES_SEARCHED] if line.href and is_role(line.text)]


def has_apply_control(document: Document) -> bool:
    """Whether a button or a link outside the site's menus and footer offers to apply."""
    return any(
        vocabulary.APPLY.search(f"{line.folded} {(line.href or '')[-_SHORT_LINE:]}")
        for line in controls(document)
    )


def prose_weight(lines: list[Line], enough: int) -> int:
    """The length of the running text in these lines, counted no further than `enough`."""
    total, short = _long_and_short_prose(lines, enough)
    if total >= enough:
        return enough
    # A short line may be a message and no description. That is slow to tell, so it comes last.
    for size, folded in sorted(short, reverse=True):
        if not any(pattern.search(folded) for pattern in _NOT_DESCRIPTION):
            total += size
            if total >= enough:
                return enough
    return total


def _long_and_short_prose(lines: list[Line], enough: int) -> tuple[int, list[tuple[int, str]]]:
    """The long lines' total weight, until it is `enough`, and each short one's weight and text."""
    total, short = 0, []
    for line in lines[:_LINES_SEARCHED]:
        size = 0 if line.href or line.heading else weight(line.text)
        if size > _LONGEST_MESSAGE:
            total += size
            if total >= enough:
                break
        elif size >= (_SHORTEST_PROSE // 2 if line.in_list else _SHORTEST_PROSE):
            short.append((size, line.folded))
    return total, short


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


def _is_only_linked(title: str, document: Document, names: PageNames) -> bool:
    """Whether this job appears only as a link, as on a board or a closed job's page."""
    if any(similar_title(title, part) for part in (document.title, *title_parts(document.title))):
        return False
    return any(
        line.zone is not Zone.NAVIGATION
        and names.links_elsewhere(line)
        and same_title(title, line.text)
        for line in document.lines_without_menus[:_LINES_SEARCHED]
    )


def _find_by_title(title: str, document: Document, names: PageNames) -> VisibleJob | None:
    """The job with this title, if the page also shows a description of it."""
    content = document.content
    candidates = [
        (index, line)
        for index, line in enumerate(content[:_LINES_SEARCHED])
        if len(line.text) <= LONGEST_TITLE and not names.links_elsewhere(line)
    ]
    in_tab = any(similar_title(title, part) for part in title_parts(document.title))
    for index, line in sorted(candidates, key=lambda pair: pair[1].heading or 7):
        matches = similar_title if line.heading else same_title
        shown = without_label(line)
        if not (
            matches(title, shown) or (line.heading and matches(title, without_announcement(shown)))
        ):
            continue
        if is_board_heading(line.text) and not same_title(title, line.text):
            continue
        body = content[index + 1 :]
        needed = _SHORTEST_DESCRIPTION
        if line.heading != 1 and not in_tab and (others := _other_titles(line, content)):
            # On a page with several jobs, one counts only if it has a full description.
            ends = (place for place, one in enumerate(body) if id(one) in others)
            body, needed = body[: next(ends, len(body))], _FULL_DESCRIPTION
        if _is_described(body, needed, document):
            return VisibleJob(names.title_at(index), line, body)
        # The title may sit in a side column that follows the text.
        in_tab = in_tab or line.heading == 1
        break
    if in_tab and not job_links(document) and _has_job_signs(document, content, 2):
        described = prose_weight(content, _SHORTEST_DESCRIPTION) >= _SHORTEST_DESCRIPTION
        return VisibleJob(title, None, content) if described else None
    return None


def _is_described(body: list[Line], needed: int, document: Document) -> bool:
    if _long_and_short_prose(body, _FULL_DESCRIPTION)[0] >= _FULL_DESCRIPTION:
        return True
    if prose_weight(body, needed) < needed:
        return False
    # Above an embedded job, a few general lines about the employer are not its description.
    return (
        not document.has(_EMBEDDED)
        or prose_weight(body, _FULL_DESCRIPTION) >= _FULL_DESCRIPTION
        or _has_job_signs(document, body, 1)
    )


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
        and is_role(other.text)
        and not similar_title(other.text, line.text)
    }


def _find_without_title(
    document: Document, url: UrlParts, names: PageNames, listed: bool
) -> JobOnPage:
    """Take the page's likeliest title, and weigh the evidence that a job stands under it."""
    content, lookalike = document.content, None
    expected = listed + (url.is_about_jobs and not (url.is_careers_index or url.is_home))
    titles = names.titles()[:_TITLES_TRIED]
    for title in titles:
        # A section of an article may be headed by a role, so it cannot overrule the page's name.
        if titles[0].is_confirmed and title is not titles[0] and not _is_main(title, content):
            break
        # A minor heading below the text, such as that of a branch's address, is no title.
        before = content[: title.index or 0]
        if title.rank <= 0 and prose_weight(before, _FULL_DESCRIPTION) >= _FULL_DESCRIPTION:
            continue
        heading = None if title.index is None else content[title.index]
        body = content if title.index is None else content[title.index + 1 :]
        if not _has_substance(body, document):
            # The title may sit in a side column that follows the text.
            if not (heading and heading.heading and _is_main(title, content)) or job_links(
                document
            ):
                continue
            heading, body = None, content
            if not _has_substance(body, document):
                continue
        # An address such as /jobs/payroll-clerk is a further reason to expect that job.
        is_addressed = url.is_under_board and is_role(" ".join(url.segments[-1:]).replace("_", " "))
        reasons = expected + is_addressed
        is_job_title = names.is_job_title(title, reasons)
        evidence = weigh_advert(
            title.text, body, document, expected=reasons, is_job_title=is_job_title
        )
        if evidence is Evidence.NONE:
            continue
        if _is_entry_of_list(title, document, url):
            return JobOnPage(None, None, is_list=True, holds_adverts=evidence is Evidence.ENOUGH)
        job = VisibleJob(title.text, heading, body)
        if evidence is Evidence.ENOUGH:
            return JobOnPage(job, None, is_list=False)
        lookalike = lookalike or job
    return JobOnPage(None, None, is_list=False, lookalike=lookalike)


def _is_main(title: Title, content: list[Line]) -> bool:
    return title.is_confirmed or (title.index is not None and content[title.index].heading == 1)


def _has_substance(body: list[Line], document: Document) -> bool:
    """Whether there is a description, or the table of terms that stands in for one."""
    return (
        _is_described(body, _SHORTEST_DESCRIPTION, document)
        or len(labelled_fields(body[:_LINES_SEARCHED])) >= _FIELDS_FOR_A_DESCRIPTION
    )


def _is_entry_of_list(title: Title, document: Document, url: UrlParts) -> bool:
    """Whether the title is that of one job on a careers page, or of the careers page itself."""
    content = document.content[:_LINES_SEARCHED]
    own = None if title.index is None else document.content[title.index]
    if not (title.is_confirmed and is_role(title.text)) and _has_several_adverts(content, own):
        return True
    if not is_role(title.text) or title.index is None:
        # An advert has sections of its own. A page of roles under another name is a list.
        roles = {
            line.folded
            for line in content
            if (line.heading or line.href) and is_role(line.text) and not line.in_list
        }
        has_sections = any(
            is_section_caption(line.folded[:_SHORT_LINE]) for line in content if not line.href
        )
        if url.is_careers_index or (not has_sections and links_to_jobs(document)):
            return True
        if not is_role(title.text) and (
            (roles and _opens_with_openings(content)) or _lists_roles(content[title.index :])
        ):
            return True
        return len(roles) > 2 and not (title.is_confirmed and has_sections)
    if title.is_confirmed:
        return False
    line = document.content[title.index]
    if url.is_careers_index or url.is_home:
        return True
    main_roles = {one.node.mem_id for one in content if one.heading == 1 and is_role(one.text)}
    if line.heading == 1 and len(main_roles) == 1:
        return False
    tab = fold(next(iter(title_parts(document.title)), ""))
    if vocabulary.CAREERS_HEADING.fullmatch(tab) and any(
        one.heading == 1 and not is_board_heading(one.text) for one in content[: title.index]
    ):
        return True
    if is_careers_page(document) and any(_is_peer(one, line) for one in content):
        return True
    others = _other_titles(line, content)
    canonical = UrlParts(document.canonical or document.meta("og:url") or document.url)
    return (
        canonical.is_careers_index
        or canonical.is_home
        or any(
            (not one.href and id(one) in others)
            or (at < title.index and vocabulary.OPENINGS_HEADING.fullmatch(one.folded))
            for at, one in enumerate(content)
            if one.heading
        )
    )


def _opens_with_openings(content: list[Line]) -> bool:
    """Whether a heading such as "Open roles" comes before any on one job's duties or profile."""
    for line in content:
        if line.heading and vocabulary.OPENINGS_HEADING.fullmatch(line.folded):
            return True
        if not line.href and describes_work(line.folded[:_SHORT_LINE]):
            break
    return False


def _lists_roles(content: list[Line]) -> bool:
    """Whether several short lines in a row each name a role, and no job is described."""
    if any(describes_work(line.folded[:_SHORT_LINE]) for line in content if not line.href):
        return False
    runs = groupby(content, lambda line: len(line.text) <= _SHORT_LINE // 2 and is_role(line.text))
    return any(are_roles and len(list(run)) >= _ROLES_IN_A_LIST for are_roles, run in runs)


def _is_peer(other: Line, title: Line) -> bool:
    """Whether the line names another role, and is set just as the title is."""
    if other.node.tag != title.node.tag or other.in_list != title.in_list or ":" in other.text:
        return False
    if not is_role(other.text) or other.text.endswith(".") or similar_title(other.text, title.text):
        return False
    mine, theirs = (
        (one.node.attributes.get("class"), one.node.css_first("b, strong") is not None)
        for one in (title, other)
    )
    return mine == theirs and any(mine)


def _has_several_adverts(content: list[Line], title: Line | None) -> bool:
    """Whether a section such as "Duties" comes again and again, each time after another role."""
    level = title.heading if title and title.heading > 1 else None
    roles_before: dict[str, set[str]] = {}
    role = None
    for line in content:
        if line.href or line.in_list or len(line.text) > _SHORT_LINE:
            continue
        if is_section_caption(line.folded) and role:
            roles_before.setdefault(line.folded, set()).add(role)
        elif line.heading == level or (is_role(line.text) and not line.text.endswith(".")):
            role = line.folded
    return any(len(roles) > 1 for roles in roles_before.values())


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


def as_html(body: list[Line]) -> str:
    parts = []
    for in_list, lines in groupby((one for one in body if not one.href), lambda one: one.in_list):
        inner = "".join(_element(line) for line in lines)
        parts.append(f"<ul>{inner}</ul>" if in_list else inner)
    return "".join(parts)


def _element(line: Line) -> str:
    tag = "li" if line.in_list else f"h{max(line.heading, 2)}" if line.heading else "p"
    return f"<{tag}>{html.escape(line.text, quote=False)}</{tag}>"
