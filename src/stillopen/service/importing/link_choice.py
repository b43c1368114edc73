"""Chooses the wanted links of a document.

An entry often links to the employer's home page, to the job and to an aggregator, so its links are
ranked. A README also has lists of articles and tools, so each list is judged as a whole.
"""

import re
from collections import Counter
from enum import Enum, auto

from stillopen.parsing.text import any_of, fold
from stillopen.service.importing.cells import Wanted
from stillopen.service.importing.entry_links import Link, Target
from stillopen.service.importing.entry_names import SAME_AS_ABOVE, is_table_of_jobs, plain_name
from stillopen.service.importing.markup import Entry, EntryList, text_of
from stillopen.sources.careers.scope import speaks_of_jobs

Links = list[list[Link]]
"""The links of each entry in a list."""

_OTHER_TOPIC = any_of(
    r"\b(resources|contribut\w+|licen[sc]e|sponsors?|related|see also|acknowledg\w+|credits|faqs?"
    r"|reading|articles|books|prep(aration)?|contents|tips|advice|guides?|star history"
    r"|recursos|ressources|dicas|consejos|conseils)\W*$",
    r"\bjob ?(boards|sites|portals|search|hunting)\b|\baggregators\b|^\W*how to\b",
    r"\b(useful|helpful|related|similar|other) (links|lists|repos\w*)|参考|资料|팁",
)
_LISTING_TOPIC = any_of(
    r"\b(companies|employers|startups|internships?|empresas|entreprises|unternehmen|firmen)\b",
    r"компании|公司|企業|기업|インターン|实习",
)


class _Topic(Enum):
    LISTING = auto()
    OTHER = auto()
    UNSTATED = auto()


def choose_links(lists: list[EntryList], links: list[Links], wanted: Wanted) -> list[Links]:
    """For each list and entry, the links to take, closed or not."""
    best = [
        [_best_of_entry([x for x in each if not x.is_in_passing], wanted) for each in found]
        for found in links
    ]
    if wanted == "careers":
        best = list(map(_with_employers_repeated, lists, best))
    firsts = [[each[0] for each in found if each] for found in best]
    topics = list(map(_topic_of, lists))
    has_main_list = any(
        topic is _Topic.LISTING and not listed.is_loose and len(found) > 2 and _lead_to_jobs(found)
        for listed, topic, found in zip(lists, topics, firsts, strict=True)
    )
    chosen = []
    for listed, topic, found, leading in zip(lists, topics, best, firsts, strict=True):
        if _is_listing(listed, topic, leading, wanted, has_main_list=has_main_list):
            chosen.append(_from_listing(listed, found, leading, wanted))
        else:
            chosen.append([[x for x in each if _stands_alone(x, topic, wanted)] for each in found])
    # The user named this file, so its links are meant, however unusual they look.
    in_prose = [[[x for x in each if x.target >= Target.JOB] for each in found] for found in links]
    return next((each for each in (chosen, best) if any(map(any, each))), in_prose)


def _best_of_entry(links: list[Link], wanted: Wanted) -> list[Link]:
    """The entry's likeliest link, and for jobs any others like it, as for several cities."""
    if len(links) < 2:
        return links
    if wanted == "careers":
        return [max(links, key=_rank_as_careers)]
    best = max(links, key=_rank_as_job)
    if best.target < Target.JOB:
        return [best]
    return list({link.span.url: link for link in links if _is_alike(link, best)}.values())


def _rank_as_job(link: Link) -> tuple[int, ...]:
    is_marked = link.is_labelled or link.is_placed
    is_direct = not link.is_aggregators and link.target > Target.HOME
    return (
        link.target is Target.VENDORS_JOB,
        is_direct and is_marked,
        is_direct and link.target is Target.JOB,
        is_marked,
        not link.is_aggregators,
        link.target,
        link.is_labelled,
        not link.is_closed,
    )


def _rank_as_careers(link: Link) -> tuple[int, ...]:
    """Of links that say nothing of jobs, the first wins, since it is on the employer's name."""
    order = (Target.JOB, Target.CAREERS, Target.VENDORS_JOB, Target.BOARD)
    return (
        not link.is_aggregators,
        not _is_one_advert(link) and link.target is not Target.SOCIAL,
        order.index(link.target) if link.target in order else -1,
        link.target is not Target.SOCIAL,
        link.says_apply or link.is_placed,
        # An icon beside the name stands for the careers page.
        not plain_name(link.span.text),
        not link.is_closed,
    )


def _is_one_advert(link: Link) -> bool:
    """Such a page names no board, so the home page is a better place to look for the others."""
    is_numbered = re.search(r"\d{3}", link.span.url.partition(link.host)[2]) is not None
    return link.target is Target.JOB and link.is_labelled and is_numbered


def _with_employers_repeated(listed: EntryList, best: Links) -> Links:
    """A row that has a ditto mark and only an advert takes the link of the row above."""
    filled: Links = []
    for entry, links in zip(listed.entries, best, strict=True):
        is_ditto = filled and entry.cells and SAME_AS_ABOVE.fullmatch(text_of(entry.cells[0]))
        if is_ditto and filled[-1] and links and _is_one_advert(links[0]):
            filled.append([filled[-1][0]._replace(is_closed=links[0].is_closed, column=0)])
        else:
            filled.append(links)
    return filled


def _is_alike(link: Link, best: Link) -> bool:
    is_beside = link.column == best.column
    if link.target is Target.VENDORS_JOB or link is best:
        return True
    if link.target is Target.JOB and is_beside and link.host == best.host:
        return True
    if link.is_aggregators or link.target < Target.OTHER:
        return False
    is_among_roles = is_beside and link.is_placed and best.names_role and not link.says_apply
    return is_among_roles or (link.target is Target.JOB and link.names_role)


def _topic_of(listed: EntryList) -> _Topic:
    """What the list's columns, or else the nearest heading that says so, say that it is about."""
    if is_table_of_jobs(listed.columns):
        return _Topic.LISTING
    for heading in reversed(listed.headings):
        if _OTHER_TOPIC.search(fold(heading[-100:])):
            return _Topic.OTHER
        if speaks_of_jobs(heading[-100:]) or _LISTING_TOPIC.search(fold(heading[-100:])):
            return _Topic.LISTING
    return _Topic.UNSTATED


def _lead_to_jobs(links: list[Link]) -> bool:
    return 3 * sum(link.target >= Target.CAREERS for link in links) >= len(links) > 0


def _is_listing(
    listed: EntryList, topic: _Topic, firsts: list[Link], wanted: Wanted, *, has_main_list: bool
) -> bool:
    """Whether the list is one of jobs or employers, judging by each entry's best link."""
    if not firsts or topic is _Topic.OTHER:
        return False
    telling = sum(_is_telling(link, wanted) for link in firsts)
    if topic is _Topic.LISTING and not listed.is_loose:
        return listed.is_table or any(link.target > Target.SOCIAL for link in firsts)
    if has_main_list:
        # Beside a plain list of jobs, home pages or a few roles in labels are too little.
        roles = sum(link.names_role and link.target >= Target.OTHER for link in firsts)
        return not listed.is_loose and (_lead_to_jobs(firsts) or 4 * roles >= 3 * len(firsts))
    has_job_links = listed.is_table and _lead_to_jobs(firsts)
    return has_job_links or _are_bare(firsts) or 5 * telling >= 2 * len(firsts)


def _are_bare(links: list[Link]) -> bool:
    return len(links) > 1 and all(link.span.text == link.span.url for link in links)


def _is_telling(link: Link, wanted: Wanted) -> bool:
    """Whether the link by itself suggests that it is a job's, or an employer's."""
    if link.target in (Target.SOCIAL, Target.ARTICLE):
        return False
    if link.is_aggregators:
        return link.is_labelled or (link.target is Target.JOB and link.is_placed)
    if wanted == "careers":
        return link.target is not Target.OTHER or link.is_labelled
    return link.target >= Target.JOB or (link.is_labelled and link.target > Target.HOME)


def _from_listing(listed: EntryList, best: Links, firsts: list[Link], wanted: Wanted) -> Links:
    telling = [link for link in firsts if _is_telling(link, wanted)]
    usual_column = Counter(link.column for link in telling or firsts).most_common(1)[0][0]
    are_bare = _are_bare(firsts)

    def is_taken(link: Link, entry: Entry) -> bool:
        if listed.is_table:
            return _is_telling(link, wanted) or link.is_placed or link.column == usual_column
        if are_bare:
            return True
        if entry.is_under_link and link.target >= Target.OTHER and speaks_of_jobs(link.span.text):
            return True
        if listed.is_loose or entry.is_under_link:
            is_name = entry.is_heading and wanted == "careers"
            return _is_telling(link, wanted) and (link.target is not Target.HOME or is_name)
        if link.target is Target.SOCIAL:
            return link.is_labelled or speaks_of_jobs(link.span.url.rpartition("/")[2])
        return _is_telling(link, wanted) or link.target > Target.HOME

    pairs = zip(best, listed.entries, strict=True)
    return [[link for link in links if is_taken(link, entry)] for links, entry in pairs]


def _stands_alone(link: Link, topic: _Topic, wanted: Wanted) -> bool:
    """Whether the link is taken although its list is not."""
    if link.target is Target.VENDORS_JOB or (link.target is Target.BOARD and wanted == "careers"):
        return True
    if link.is_aggregators or not link.is_labelled:
        return False
    is_likely = link.says_apply and link.target >= Target.OTHER and topic is not _Topic.OTHER
    return link.target is Target.JOB or is_likely
