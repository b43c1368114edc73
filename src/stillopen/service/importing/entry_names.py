"""Finds the company and the title in an entry of a document."""

import re
from functools import lru_cache

from stillopen.parsing.text import any_of, fold, one_line
from stillopen.service.importing.columns import COMPANY_NAMES, TITLE_NAMES, find_column
from stillopen.service.importing.markup import Entry, Span, text_of
from stillopen.sources.careers.scope import speaks_of_jobs
from stillopen.verdicts import vocabulary
from stillopen.verdicts.titles import is_role

SEPARATOR = re.compile(r"\s[-–—|·•@]\s|[:;]\s|\sat\s|[—|]")
LINK_WORDS = any_of(
    vocabulary.APPLY.pattern, r"\b(links?|urls?|posting|careers?|lien|enlace)\b|链接"
)
SAME_AS_ABOVE = re.compile(r'[↳⤷↪└╰〃"″]\W*')
_EMOJI = re.compile(r"[\U0001f000-\U0001faff\u2600-\u27bf\u2b00-\u2bff\ufe0f\u200d]|:[a-z_]{3,}:")
_CHECKBOX = re.compile(r"^\s*\[[ xX]]")
_REMARK = re.compile(r"\([^()\s]+ [^()]*\)|\[[^][]*]")
_COUNT = re.compile(r"\(?\b\d+ \w+\)?$|\(\d+\)$")
_MOST_SPANS = 20
_AFTER_AT = re.compile(r"\s(?:at|@)\s+([^-–—|·•(,;]+)")
_MORE_COMPANY_NAMES = (
    r"companies|compañía|şirket|компания|公司(?:名称)?|企業名?|会社名?|회사명?|기업명?"
)
_MORE_TITLE_NAMES = (
    r"(?:open|job)?(?:roles?|positions?)(?:names?|titles?)?|opportunity|internships?|poste|puesto"
    r"|cargo|vaga|stelle|вакансия|岗位|职位|職種|포지션"
)


def company_column(header: list[str]) -> int | None:
    return find_column(header, (*COMPANY_NAMES, _MORE_COMPANY_NAMES))


def title_column(header: list[str]) -> int | None:
    # One column may serve twice, as in "Role / apply".
    return find_column([name.split("/")[0] for name in header], (*TITLE_NAMES, _MORE_TITLE_NAMES))


def is_table_of_jobs(header: list[str]) -> bool:
    return title_column(header) is not None and company_column(header) is not None


def plain_name(text: str) -> str:
    """A name without the emoji that lists use as footnotes."""
    return one_line(_EMOJI.sub("", text).replace("()", "")).strip(" *:-–—|↳")


@lru_cache(maxsize=1024)
def says_apply(label: str) -> bool:
    """Whether the label is one such as "Apply", "Link" or "Open positions"."""
    label = fold(plain_name(label[:100]))
    is_worded = LINK_WORDS.match(label) or vocabulary.OPENINGS_HEADING.fullmatch(label)
    return len(label.split()) < 4 and bool(is_worded) and not is_role(label)


def company_and_title(entry: Entry, link: Span, *, is_job: bool) -> tuple[str, str]:
    """From an entry such as "Acme - Welder - Apply" or "Welder at Acme". Empty if in doubt."""
    start = (cell[:_MOST_SPANS] for cell in entry.cells[:_MOST_SPANS])
    cells = ([s for s in cell if not (s.url and _is_no_name(s))] for cell in start)
    text = _CHECKBOX.sub("", " | ".join(map(text_of, cells)))
    parts = [
        part for part in map(plain_name, SEPARATOR.split(text)) if part and not says_apply(part)
    ]
    # The item or heading above names the job only if the link itself does not.
    above = [plain_name(entry.parent)] if _is_no_name(link) else []
    roles = (each for each in (plain_name(link.text), *parts, *above) if is_role(each))
    title = next((each for each in roles if "://" not in each), "")
    if not is_job and len(parts) < 2:
        title = ""
    first = plain_name(_REMARK.sub("", parts[0])) if parts and parts[0] not in title else ""
    if first and len(first.split()) < 7 and not (title and first in title):
        return first, title
    if not is_job and not _is_no_name(link) and text.lstrip().startswith(link.text):
        return plain_name(link.text), title
    after_at = _AFTER_AT.search(text.partition(title)[2]) if title else None
    return plain_name(after_at[1]) if after_at else _company_above(entry, link), title


def _company_above(entry: Entry, link: Span) -> str:
    """A heading may as well be a city or a field, so it counts only if the address has its name."""
    name = plain_name(_COUNT.sub("", entry.parent))
    letters = re.sub(r"\W", "", fold(name))
    site = re.sub(r"\W", "", "".join(link.url.lower().split("/")[2:4]))
    return name if len(letters) > 2 and letters in site and not speaks_of_jobs(name) else ""


def _is_no_name(span: Span) -> bool:
    return span.text == span.url or not plain_name(span.text) or says_apply(span.text)
