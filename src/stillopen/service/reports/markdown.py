"""Writes the results as a Markdown report, for a CI job's summary or for an issue."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from stillopen.model.checks import CheckResult
from stillopen.model.errors import BadInputError
from stillopen.model.urls import parse_url
from stillopen.service.importing.rows import SheetRow
from stillopen.service.reports.answers import Answer, by_kind
from stillopen.util import counted, storable

# GitHub takes 65,536 characters in an issue. The rest is left for what a workflow adds.
MAX_BYTES = 60_000
_LONGEST_URL = 2000
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]")
# GitHub finds mentions, references, addresses and emoji after it has removed backslashes. So each
# is broken by a space of no width.
_GITHUB_SYNTAX = re.compile(
    r"@|#(?=\w)|\bgh-(?=\d)|:(?=[\w/+\\-])(?!\d\d)|\bwww(?=\.)|\b[0-9a-f]{6}(?=[0-9a-f]+\b)", re.I
)
_CAUSES = {
    "blocked": "The server refused to answer",
    "error": "The check failed",
    "unclear": "The answer showed neither",
}
_Results = list[tuple[SheetRow, CheckResult]]


class _Section(NamedTuple):
    opening: str
    results: _Results
    closing: str = ""


def write_markdown(answers: Sequence[Answer], notes: Sequence[str] = ()) -> str:
    kinds = by_kind(answers)
    counts = {kind: len(results) for kind, results in kinds.items()}
    stopped = sum(not (answer.result or answer.skipped) for answer in answers)
    remarks = [f"**The check was stopped with {counted(stopped, 'link')} to go.**"] * bool(stopped)
    remarks += [f"{_text(note)}." for note in notes[:20]]
    head = [
        f"## Job links: {counts['gone']:,} gone of {sum(counts.values()):,} checked",
        "| Open | Gone | Broken links | Unknown |\n|--:|--:|--:|--:|\n"
        "| {open:,} | {gone:,} | {broken:,} | {unknown:,} |".format_map(counts),
        *remarks,
    ]
    sections = _sections(kinds)
    tables = [[_table_row(*each) for each in section.results] for section in sections]
    room = MAX_BYTES - _size(head) - sum(_size([_written(each, [""], 10**9)]) for each in sections)
    shown = _fitting(tables, room)
    body = (
        _written(section, rows, len(section.results) - len(rows))
        for section, rows in zip(sections, shown, strict=True)
    )
    return "\n\n".join([*head, *body]) + "\n"


def _sections(kinds: dict[str, _Results]) -> list[_Section]:
    sections = []
    if gone := kinds["gone"]:
        sections.append(_Section(f"### Gone ({len(gone):,})", gone))
    if broken := kinds["broken"]:
        advice = "The whole board is missing. It may have moved, and these jobs may still be open."
        sections.append(_Section(f"### Broken links ({len(broken):,})\n\n{advice}", broken))
    causes: defaultdict[tuple[str, str], _Results] = defaultdict(list)
    for link, result in kinds["unknown"]:
        causes[result.outcome, result.rule].append((link, result))
    heading = f"### Unknown ({len(kinds['unknown']):,})\n\nThese jobs may still be open.\n\n"
    for (outcome, rule), results in sorted(causes.items(), key=lambda each: -len(each[1])):
        cause = "Not a usable address" if rule == "bad_url" else _CAUSES[outcome]
        summary = f"{cause} (<code>{rule}</code>): {counted(len(results), 'link')}"
        opening = f"{heading}<details><summary>{summary}</summary>"
        sections.append(_Section(opening, results, "</details>"))
        heading = ""
    return sections


def _fitting(tables: list[list[str]], room: int) -> list[list[str]]:
    """Every table gets a few rows. The room that is left goes to the first tables."""
    shown: list[list[str]] = [[] for _ in tables]
    for most in (3, None):
        for rows, taken in zip(tables, shown, strict=True):
            for row in rows[len(taken) : most]:
                if _size([row]) > room:
                    break
                room -= _size([row])
                taken.append(row)
    return shown


def _size(parts: list[str]) -> int:
    return sum(len(part.encode()) + 2 for part in parts)


def _written(section: _Section, rows: list[str], left_out: int) -> str:
    table = "\n".join(["| Where | Company | Job | Why |", "|---|---|---|---|", *rows])
    more = f"{left_out:,} more did not fit. `--format csv` lists them all."
    parts = (section.opening, table if rows else "", more if left_out else "", section.closing)
    return "\n\n".join(filter(None, parts))


def _table_row(link: SheetRow, result: CheckResult) -> str:
    # As code, a name such as README.md is not taken for a site's.
    file = re.sub(r"[`|]", "?", storable((link.file or "")[-80:]))
    place = f"`{file}:{link.number}`" if file else ""
    return f"| {place} | {_text(link.company or '', 80)} | {_job(link)} | {_text(result.reason)} |"


def _job(link: SheetRow) -> str:
    # A report is often public, and a password in an address must not be.
    given = re.sub(r"^([^/]*//)?[^/?#]*@", r"\1", link.url.strip())
    label = _text(link.title or given.split("://", 1)[-1], 120)
    try:
        address = given if re.match(r"https?://\S+$", given) else str(parse_url(given))
    except BadInputError:
        return label
    address = quote(address, safe="%/:?#=&+,;@!~", errors="replace")
    # Markdown would read the "&copy;" in an address as a character.
    address = re.sub(r"&(?=#?\w+;)", "&amp;", address)
    return f"[{label}]({address})" if len(address) <= _LONGEST_URL else label


def _text(text: str, limit: int = 240) -> str:
    """Text that shows as it was written, on one line, and that links to and notifies nobody."""
    text = " ".join(storable(text, limit).split()) + "…" * (len(text) > limit)
    return _GITHUB_SYNTAX.sub(r"\g<0>&#8203;", _MARKUP.sub(r"\\\g<0>", text))
