"""Turns a Markdown or HTML list of jobs into tables, with each entry's link in a first column."""

from collections.abc import Callable, Iterator

from stillopen.service.importing.cells import Cells, Keys, Row, Table, Wanted
from stillopen.service.importing.columns import COMPANY_NAMES, TITLE_NAMES, find_column
from stillopen.service.importing.entry_links import Link, Target, links_by_entry
from stillopen.service.importing.entry_names import (
    SAME_AS_ABOVE,
    company_and_title,
    company_column,
    is_table_of_jobs,
    plain_name,
    title_column,
)
from stillopen.service.importing.link_choice import Links, choose_links
from stillopen.service.importing.markup import Entry, EntryList, Span, text_of
from stillopen.util import counted


def tables_of(
    lists: list[EntryList], wanted: Wanted, notify: Callable[[str], None]
) -> Iterator[Table]:
    """A table for each list of jobs or employers. `notify` hears of the links passed over."""
    found = list(map(links_by_entry, lists))
    chosen = choose_links(lists, found, wanted)
    if skipped := _skipped_in_words(lists, found, chosen, wanted):
        notify(f"skipped {skipped}")
    for listed, links, picks in zip(lists, found, chosen, strict=True):
        if any(picks) or is_table_of_jobs(listed.columns):
            yield _Table(listed, wanted).rows(links, picks)


def _skipped_in_words(
    lists: list[EntryList], found: list[Links], chosen: list[Links], wanted: Wanted
) -> str:
    closed = others = 0
    for listed, in_list, taken in zip(lists, found, chosen, strict=True):
        is_of_jobs = is_table_of_jobs(listed.columns)
        for links, picks in zip(in_list, taken, strict=True):
            if (links or is_of_jobs) and all(link.is_closed for link in picks):
                if any(link.is_closed for link in links):
                    closed += 1
                else:
                    others += 1
    parts = {counted(closed, "closed row"): closed}
    parts[f"{counted(others, 'line')} with no {wanted} link"] = others
    return " and ".join(part for part, count in parts.items() if count)


class _Table:
    """One list's rows. If no column holds the company or the title, two are made for them."""

    def __init__(self, listed: EntryList, wanted: Wanted) -> None:
        self._listed, self._wanted = listed, wanted
        self._title, self._company = title_column(listed.columns), company_column(listed.columns)
        self._has_names = self._title is not None or self._company is not None

    def rows(self, found: Links, chosen: Links) -> Table:
        yield self._listed.entries[0].line, self._header(chosen)
        seen: set[str] = set()
        for entry, texts, links, picks in zip(
            self._listed.entries, self._texts(), found, chosen, strict=True
        ):
            open_links = [link for link in picks if not link.is_closed]
            if not open_links and (picks or self._listed.is_table):
                shown = self._shown(entry, texts, picks[0] if picks else None)
                why = "it is marked as closed" if picks else "it gives no address"
                yield entry.line, Row.of_entry([], shown, skipped=why)
            for link in open_links:
                # A section often links to its job twice, in the heading and on a button.
                if not (self._listed.is_loose and link.span.url in seen):
                    seen.add(link.span.url)
                    shown = self._shown(entry, texts, link)
                    website = [_website(links)] if self._wanted == "careers" else []
                    yield entry.line, Row.of_entry([link.span.url, *website, *shown], shown)

    def _header(self, chosen: Links) -> Keys:
        shown = self._listed.columns
        if not self._has_names:
            shown = ["company", "title", *shown]
        # A sheet's reader knows fewer names for these two columns.
        names = list(shown)
        if self._company is not None and find_column(shown, COMPANY_NAMES) is None:
            names[self._company] = "company"
        if self._title is not None and find_column(shown, TITLE_NAMES) is None:
            names[self._title] = "title"
        # Without a name, a column is not reported as unused.
        made = 0 if self._has_names else 2
        used = {link.column + made for links in chosen for link in links}
        if made and self._wanted == "careers":
            used.add(1)
        used -= {self._company, self._title}
        names = ["" if n in used else name for n, name in enumerate(names)]
        ours = ["careers_url", "website"] if self._wanted == "careers" else ["job_url"]
        return Keys([*ours, *names]).showing(shown)

    def _texts(self) -> Iterator[Cells]:
        """Each entry's cells as text, with a ditto mark or an empty company filled from above."""
        names = (self._title, self._company)
        above: Cells = []
        for entry in self._listed.entries:
            texts = list(map(text_of, entry.cells))
            for n, text in enumerate(texts):
                is_ditto = SAME_AS_ABOVE.fullmatch(text) or (n == self._company and not text)
                if is_ditto and n < len(above):
                    texts[n] = above[n]
                elif n in names:
                    texts[n] = plain_name(text)
            yield (above := texts)

    def _shown(self, entry: Entry, texts: Cells, link: Link | None) -> Cells:
        cells = list(texts)
        if link and link.column not in (self._title, self._company):
            cells[link.column] = link.span.url
        elif link and link.column == self._title and _is_title(link):
            cells[link.column] = plain_name(link.span.text)
        if self._has_names:
            return cells
        span = link.span if link else Span("")
        made = company_and_title(entry, span, is_job=self._wanted == "job")
        return [*made, *(cells if self._listed.is_table else ())]


def _is_title(link: Link) -> bool:
    """Whether the label is a title by itself, and not a city or a word beside the title."""
    return link.names_role or (len(link.span.text.split()) > 3 and not link.span.is_image)


def _website(links: list[Link]) -> str:
    homes = (link for link in links if link.target is Target.HOME)
    return "" if links[0].is_aggregators else next((link.span.url for link in homes), "")
