"""Jobs that have no page of their own, because they are written on a list. It does no I/O.

Such a job is JobPosting markup or a section of a careers page. It closes only when a list that we
recognise lacks it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property

from msgspec import Struct
from yarl import URL

from stillopen.model.boards import Probe
from stillopen.model.jobs import ON_A_LIST, JobRef, Posting
from stillopen.model.observations import Observation, Outcome
from stillopen.model.urls import join_url, page_id, short_hash, valid_urls
from stillopen.model.vendors import vendor_of
from stillopen.parsing.html.document import Document
from stillopen.parsing.html.jobposting import read_postings
from stillopen.parsing.html.layout import Line
from stillopen.parsing.html.visibility import Zone
from stillopen.parsing.text import any_of, fold, one_line, quote, weight
from stillopen.sources.careers import controls, ownership, scope
from stillopen.sources.careers.frontier import Frontier
from stillopen.util import replace
from stillopen.verdicts import vocabulary
from stillopen.verdicts.adverts import is_section_caption, only_links_to_jobs, reads_as_headline
from stillopen.verdicts.facts import with_facts_in
from stillopen.verdicts.fields import field_named, labelled_fields
from stillopen.verdicts.find_job import as_html
from stillopen.verdicts.headings import is_board_heading, without_label
from stillopen.verdicts.lists import is_careers_page
from stillopen.verdicts.sentences import read_claim, sentences
from stillopen.verdicts.titles import is_role, same_title, title_words, without_announcement

_MAX_LINES = 3000
_MAX_BODY_LINES = 200
_MAX_ENTRIES = 300
_LONGEST_TITLE = 100
_SHORT_LINE = 80
_FULL_ADVERT = 400
_BOX_LEVELS = 4
_TITLE_TAGS = ("summary", "button", "dt")
_TITLE_CLASS = re.compile(r"(?:title|heading|header|name|bold)\b")
_ASIDE = re.compile(r"\(.*?\)| [-–—|] .*|\bUS\b")
_STATUS_AFTER_TITLE = re.compile(r"(?: [-–—|] | ?[(\[])([^()\[\]|–—]+)[)\]]?$")
_FORM = re.compile(r"/(?:\w+-)?(?:apply|application|bewerb\w+|postuler)(?:-\w+)?(?:\.\w+)?/?$")
_DOCUMENT = 'a:is([href*=".pdf" i], [href*=".docx" i], [href$=".doc" i])'
_FILE_DETAILS = re.compile(r"(?:\.pdf| ?[(\[](?:pdf|docx?)\b[^)\]]*[)\]]|[ :|(–—-]+)$", re.I)
_OTHER_DOCUMENT = any_of(
    r"\b(forms?|report|handbook|guide|brochure|statement|notice|flyer|message|letter|story)\b",
    r"policy$|interview|formular|broschüre|datenschutz",
)
_NUMBER_LABEL = any_of(
    r"(job|req(uisition)?|vacancy|position|posting|stellen)[ .-]?(id|number|no|nr|code|ref\w*|#)",
    r"ref(erence)?( (number|no|code))?|kennziffer|referenz(nummer)?|referencia|求人番号",
)
_LABELLED_NUMBER = re.compile(rf"(?:{_NUMBER_LABEL.pattern})[.:# ]+(?P<number>\w[\w/-]{{1,39}})")
_WE_ARE_HIRING = any_of(
    r"((we('re| are) )?(currently |now )?(hiring|looking|recruiting)( for)?|wir suchen( \w+)?"
    r"|募集職種|(aktuell|derzeit|zurzeit) suchen wir"
    r"|nous recrutons|buscamos|wij zoeken|(job|employment|career) (openings|opportunities))[:!. ]*"
)


class Entry(Struct, frozen=True, dict=True):
    """One job on a list, as markup or as lines of text."""

    title: str
    markup: Posting | None
    body: list[Line]
    notice: str | None = None
    """The words in which the entry says that it is closed."""

    @cached_property
    def number(self) -> str:
        return stated_number(self.markup, self.body)

    @property
    def detail(self) -> str:
        """What tells it from another entry with the same title, which is usually its place."""
        if self.markup:
            return self.markup.location or ""
        return "\n".join(line.folded for line in self.body[:3] if len(line.text) <= _SHORT_LINE)

    def posting(self, page: Document) -> Posting:
        if self.markup:
            return self.markup
        text = as_html([line for line in self.body if line.zone is not Zone.CONTROL])
        bare = Posting(
            external_id="", title=self.title, url=page.url, description_html=text or None
        )
        return with_facts_in(bare, page, self.body)

    def seen_at(self, page: Document) -> Observation:
        if self.markup:
            rule, detail = "job_markup", "the employer's list carries its JobPosting"
        else:
            rule, detail = "job_shown", f"the employer's list shows {quote(self.title)}"
        return Observation(Outcome.OPEN, rule, detail, page.url, page.response.status)


class WrittenJobs:
    def __init__(self, page: Document) -> None:
        self._page, self._key = page, page_id(join_url(page.url))
        postings = read_postings(page)
        marked = [
            Entry(one.title, one, [])
            for one in postings
            if self._key in map(page_id, valid_urls([one.url], None))
        ]
        titles = {title_words(one.title) for one in postings}
        shown = (one for one in _shown_entries(page) if title_words(one.title) not in titles)
        self.entries = [*marked, *shown][:_MAX_ENTRIES]
        self._titles = Counter(title_words(one.title) for one in self.entries)
        self._numbers = Counter(one.number for one in self.entries)

    def keys_of(self, entry: Entry) -> list[str]:
        """The keys under which a crawl remembers the entry's id, the most telling first."""
        if entry.number and self._numbers[entry.number] == 1:
            return [short_hash(self._key, entry.number)]
        keys = [short_hash(self._key, entry.title, entry.detail)]
        is_unique = self._titles[title_words(entry.title)] == 1
        return [*keys, short_hash(self._key, *title_words(entry.title))] if is_unique else keys

    def by_id(self, known: Mapping[str, str]) -> dict[str, Entry]:
        """An entry keeps the id that it had, through edits and as others come and go."""
        named: dict[str, Entry] = {}
        unnamed = self.entries
        for rank in (0, -1):
            waiting, unnamed = unnamed, []
            for entry in waiting:
                job_id = known.get(self.keys_of(entry)[rank])
                if not job_id or named.setdefault(job_id, entry) is not entry:
                    unnamed.append(entry)
        for entry in unnamed:
            # The id leaves the page out, since a job moves from page to page of a list.
            job_id = ON_A_LIST + short_hash(entry.title, entry.posting(self._page).location or "")
            key = self.keys_of(entry)[0]
            if job_id in named and self.keys_of(named[job_id])[0] != key:
                job_id = ON_A_LIST + key
            named.setdefault(job_id, entry)
        return named


def stated_number(markup: Posting | None, lines: list[Line]) -> str:
    """The number that the markup or a labelled field gives the job, or ""."""
    if markup and markup.external_id != markup.url:
        stated = [fold(markup.external_id)[:200]]
    else:
        texts = [line.folded[:_SHORT_LINE] for line in lines[:_MAX_BODY_LINES]]
        pairs = (
            f"{one} {following}" for one, following in zip(texts, [*texts[1:], ""], strict=False)
        )
        stated = [found["number"] for text in pairs if (found := _LABELLED_NUMBER.match(text))]
    return next((one for one in stated if any(map(str.isdigit, one))), "")


def find_on_list(page: Document | None, seen: Observation, job: JobRef, crawl: Frontier) -> Probe:
    """Judges a job by its list. `page` is None if the answer, `seen`, is no working page."""

    def verdict(outcome: Outcome, rule: str, detail: str) -> Probe:
        return Probe(replace(seen, outcome=outcome, rule=rule, detail=detail))

    key = page_id(join_url(job.url))
    before = crawl.list_pages.get(key)
    if page is None:
        if seen.outcome is not Outcome.GONE:
            return Probe(seen)
        if crawl.list_pages and before is None and job.handle not in crawl.linked_jobs:
            return verdict(Outcome.GONE, "absent_from_list", "the site has dropped its whole list")
        return verdict(Outcome.UNCLEAR, "no_job_seen", f"its list is missing: {seen.detail}")
    entries = WrittenJobs(page).by_id(crawl.known)
    if entry := entries.get(job.handle):
        if entry.notice:
            return verdict(Outcome.GONE, "closing_notice", f"the list says {quote(entry.notice)}")
        return Probe(entry.seen_at(page), entry.posting(page))
    # A list's look changes with its jobs, so one that shows jobs at its own address is known too.
    is_known = bool(entries) and page_id(join_url(page.url)) == key
    is_known = is_known or (
        before is not None and controls.looks_alike(before.look, controls.look_of(page))
    )
    if not is_known or controls.is_stand_in(page) or page.is_unfinished:
        return verdict(Outcome.UNCLEAR, "no_job_seen", "we do not recognise the page as its list")
    title = job.title or ""
    if not any(same_title(title, one.title) for one in entries.values()) and _names(page, title):
        # A redesign can leave a job in a form that we do not read.
        return verdict(Outcome.UNCLEAR, "no_job_seen", "the list names it, but not as a job")
    return verdict(Outcome.GONE, "absent_from_list", "the list no longer has it")


def _names(page: Document, title: str) -> bool:
    """Whether a line starts with the title, or a script that may draw the list has it whole."""
    start = re.compile(rf"\W*{re.escape(fold(title))}(?!\w)")
    whole = re.compile(rf"""[>"']\s*{re.escape(title)}\s*\\?[<"']""")
    is_shown = any(start.match(line.folded) for line in page.lines_without_menus[:_MAX_LINES])
    return is_shown or any(whole.search(one.text()) for one in page.tree.tags("script"))


# Sections of a careers page.
class _Section(Struct):
    head: Line
    body: list[Line]
    is_announced: bool
    """Whether it stands under a heading such as "Open positions"."""


def _shown_entries(page: Document) -> Iterator[Entry]:
    here = join_url(page.url)
    lines = [
        one for one in page.lines_without_menus[:_MAX_LINES] if one.zone is not Zone.NAVIGATION
    ]
    names = [page.title, *ownership.main_heading(page)]
    if ownership.is_about_others(here) or any(map(ownership.mentions_other_employers, names)):
        return
    # An article about careers has a section for each of them too.
    is_careers = is_careers_page(page) and not reads_as_headline(page.title)
    if not is_careers and not any(map(_announces_jobs, lines)):
        return
    sections = [one for one in _sections(lines) if is_careers or one.is_announced]
    styles = {_style(one.head) for one in sections if is_role(one.head.text) and _is_job(one)}
    # A title that our vocabulary lacks is known by its siblings, or by what it stands under.
    jobs = [
        one
        for one in sections
        if (is_role(one.head.text) or one.is_announced or _style(one.head) in styles)
        and _is_job(one)
    ]
    taken = {line.href for one in jobs for line in (one.head, *one.body)}
    links = [_links_of(one, here, taken) for one in jobs]
    # A page may have its list twice, once for narrow screens, so titles are counted.
    named = {(url, one.head.folded) for one, urls in zip(jobs, links, strict=True) for url in urls}
    uses = Counter(url for url, _ in named)
    for section, urls in zip(jobs, links, strict=True):
        if not any(_is_own_page(url, section, here, uses[url] > 1) for url in urls):
            yield _entry(section)


def _sections(lines: list[Line]) -> Iterator[_Section]:
    """Each line that may be a job's title, with the lines up to the next of its rank."""
    announcement: Line | None = None
    taken_until = 0
    for index, line in enumerate(lines):
        if _announces_jobs(line):
            announcement, taken_until = line, 0
            continue
        if index < taken_until:
            continue
        is_title = _may_be_title(line)
        if announcement and 0 < line.heading <= (announcement.heading or 6):
            announcement = announcement if is_title and is_role(line.text) else None
        # Small employers often just name their vacancies, one to a line.
        is_bare = announcement is not None and is_role(line.text) and line.zone is Zone.MAIN
        if not is_title or not (_stands_out(line) or (is_bare and line.in_list)):
            continue
        body = _body(line, lines[index + 1 : index + 1 + _MAX_BODY_LINES])
        section = _Section(line, body, announcement is not None)
        if is_role(line.text):
            taken_until = index + 1 + len(body) if _is_job(section) else 0
        elif any(
            _may_be_title(one)
            and is_role(one.text)
            and (one.href or one.in_list or _stands_out(one))
            for one in body[:2]
        ):
            continue  # It is a department, with its jobs beneath it.
        yield section


def _body(head: Line, following: list[Line]) -> list[Line]:
    for index, line in enumerate(following):
        is_part = is_section_caption(line.folded[:_SHORT_LINE]) or bool(field_named(line.folded))
        is_peer = _style(line) == _style(head) or 0 < line.heading <= (head.heading or 6)
        is_next_job = _stands_out(line) and is_role(line.text) and line.heading > head.heading
        if is_next_job and index == 0 and not is_role(head.text):
            return following[: index + 1]
        # The heading after a title may give its place, or open the panel that the title unfolds.
        if index == 0 and not is_role(line.text):
            is_unfolded = head.zone is Zone.CONTROL and line.zone is Zone.COLLAPSED
            is_part = is_part or is_unfolded or _starts_with_label(line)
        is_peer = is_peer or bool(_title_of_document(line) and _title_of_document(head))
        if _announces_jobs(line) or (is_peer and not is_part and not _is_button(line)):
            return following[:index]
        if is_part and 0 < line.heading < head.heading:
            return following[:index]
    return following


def _starts_with_label(line: Line) -> bool:
    return field_named(line.folded.partition(" ")[0]) is not None


def _title_of(line: Line) -> str:
    return _title_of_document(line) or without_announcement(without_label(line))


def _title_of_document(line: Line) -> str | None:
    """The role that the line names, if it links to that job's advert as a PDF or Word file."""
    link = line.node.css_first(_DOCUMENT) if is_role(line.text) else None
    label = one_line(link.text()) if link else ""
    # The link may have a line to itself, after the dash that ends this one.
    if not label or not (label in line.text or line.text[-1] in "–—-:"):
        return None
    title = line.text if line.href or line.text.startswith(label) else line.text.split(label)[0]
    title = _FILE_DETAILS.sub("", title)
    return title if is_role(title) and not _OTHER_DOCUMENT.search(fold(title)) else None


def _announces_jobs(line: Line) -> bool:
    if line.href or line.zone is Zone.CONTROL or len(line.text) > _SHORT_LINE:
        return False
    text = line.folded.strip(" :.!")
    return bool(vocabulary.OPENINGS_HEADING.fullmatch(text) or _WE_ARE_HIRING.fullmatch(text))


def _may_be_title(line: Line) -> bool:
    text = _title_of(line)
    if not 2 < len(text) <= _LONGEST_TITLE or ": " in text or text.endswith(":") or "@" in text:
        return False
    if vocabulary.SLOGAN.search(fold(_ASIDE.sub("", text)).strip()) or reads_as_headline(text):
        return False
    if vocabulary.TITLE_LABEL.fullmatch(f"{line.folded}: "):
        return False  # It heads the column of titles.
    if is_board_heading(text) or field_named(line.folded) or scope.is_about_working_here(text):
        return False
    return not _is_button(line) and (is_role(text) or not is_section_caption(line.folded))


def _is_button(line: Line) -> bool:
    return bool(vocabulary.APPLY.search(line.folded[:_SHORT_LINE])) and not is_role(line.text)


def _stands_out(line: Line) -> bool:
    node = line.node
    if line.heading or node.tag in _TITLE_TAGS or vocabulary.TITLE_LABEL.match(line.folded):
        return True
    if _TITLE_CLASS.search(node.attributes.get("class") or "") or _title_of_document(line):
        return True
    if node.tag == "td":
        return node.parent is not None and node.parent.css_first("td") == node
    bold = node.css("strong, b")[:_MAX_BODY_LINES]
    return any(one.text().strip() == line.text for one in bold)


def _style(line: Line) -> tuple[object, ...]:
    classes = (line.node.attributes.get("class") or "").split()[:1]
    return line.heading, line.node.tag, *classes, _stands_out(line)


def _is_job(section: _Section) -> bool:
    """A role alone may be a colleague's, so it takes two signs, and one of them a firm one."""
    body, names_role = section.body, is_role(section.head.text)
    if (section.is_announced and names_role) or _title_of_document(section.head):
        return True
    if only_links_to_jobs(body):
        return False  # The role is that of a group of jobs.
    short = [line.folded for line in body if len(line.text) <= _SHORT_LINE]
    text = "\n".join(line.folded[:1000] for line in body)
    firm = (
        any(map(is_section_caption, short))
        + bool(labelled_fields(body))
        + any(map(vocabulary.TERMS.search, short))
        + any(map(vocabulary.APPLY.search, short))
    )
    weak = bool(vocabulary.DUTIES.search(text)) + sum(
        bool(pattern.search(text)) and not any(map(pattern.search, short))
        for pattern in (vocabulary.TERMS, vocabulary.APPLY)
    )
    return (firm > 0 and firm + weak >= 2) or (names_role and weak == 3)


def _links_of(section: _Section, here: URL, taken: set[str | None]) -> set[URL]:
    """The section's links, with any that is laid over its card and has no text.

    `taken` are the links that some job's lines show. A box may hold those of its neighbours too.
    """
    lines = [section.head, *section.body]
    size, box = sum(len(line.text) for line in lines), section.head.node
    for _ in range(_BOX_LEVELS):
        if box.parent is None or len(box.parent.text(strip=True)) > size * 1.2 + _SHORT_LINE / 4:
            break
        box = box.parent
    anchors = (one for node in (box, *(line.node for line in lines)) for one in node.css("a[href]"))
    hrefs = {one.attributes.get("href") for one in anchors} - taken | {one.href for one in lines}
    urls = valid_urls(filter(None, hrefs), here)
    return {url for url in urls if page_id(url) != page_id(here) and scope.may_be_read(url)}


def _is_own_page(url: URL, section: _Section, here: URL, is_shared: bool) -> bool:
    """Whether the link leads to the job itself, so that the section only announces it."""
    if vendor_of(url.raw_host or ""):
        return True
    if is_shared:
        return False
    if section.head.href and not section.head.href.startswith("#"):
        return True
    if _FORM.search(url.path.lower()):
        return False
    is_brief = sum(weight(line.text) for line in section.body) < _FULL_ADVERT
    site = scope.Scope(here)
    return is_brief or (site.holds(url) and site.suggests_jobs(url))


def _entry(section: _Section) -> Entry:
    title = _title_of(section.head)
    said = [line.text for line in section.body[:3]]
    if (status := _STATUS_AFTER_TITLE.search(title)) and _says_closed(status[1]):
        title, said = title[: status.start()], [status[1]]
    return Entry(title, None, section.body, next(filter(_says_closed, said), None))


def _says_closed(text: str) -> bool:
    claims = filter(None, (read_claim(fold(one)) for one in sentences(text[:300])))
    is_badge = vocabulary.BADGE.fullmatch(fold(text).strip(" .!")) is not None
    return is_badge or any(one.final and not one.qualified for one in claims)
