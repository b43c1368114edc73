"""Shows the results of `check` to a person at a terminal."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from stillopen.cli.logs import printable
from stillopen.model.checks import CheckResult
from stillopen.service.importing.rows import SheetRow
from stillopen.service.reports.answers import Answer, by_kind

_STYLES = {"open": "green", "unknown": "yellow", "broken": "magenta", "gone": "bold red"}
_HEADINGS = ("Verdict", "Line", "Job", "Why")
_GAP = "  "
_NARROWEST = 12


def print_results(answers: Sequence[Answer]) -> None:
    """Gone jobs come last, where they stay in view after a long list."""
    console, kinds = Console(highlight=False), by_kind(answers)
    results = [each for group in kinds.values() for each in group]
    if not results:
        return
    has_files = len({link.file for link, _ in results if link.file}) > 1
    line = max(len(str(link.number or "")) for link, _ in results)
    widths = [len(_HEADINGS[0]), line and max(line, len(_HEADINGS[1]))]
    room = console.width - sum(width + len(_GAP) for width in widths if width) - len(_GAP)
    longest = max(cell_len(_name(link, has_files) or link.url) for link, _ in results)
    job = max(min(longest, room // 2), _NARROWEST)
    widths += [job, max(room - job, _NARROWEST)]
    console.print(*_lines(console, [Text(each, "bold") for each in _HEADINGS], widths))
    for kind, group in kinds.items():
        for link, result in group:
            lines = _entry(console, kind, link, result, _name(link, has_files), widths)
            console.print(*lines, sep="\n", soft_wrap=True)
        if group:
            console.print()
    if kinds["broken"]:
        console.print("A broken link's whole board is missing. It counts as unknown.")


def _name(link: SheetRow, with_file: bool) -> str:
    name = " · ".join(filter(None, (link.company, link.title, link.id and f"id {link.id}")))
    return printable(f"{link.file}: {name}" if with_file and link.file else name).strip(": ")


def _entry(
    console: Console, kind: str, link: SheetRow, result: CheckResult, name: str, widths: list[int]
) -> Iterator[Text]:
    url, indent = printable(link.url), sum(width + len(_GAP) for width in widths[:2] if width)
    cells = [Text(kind, _STYLES[kind]), Text(str(link.number or "")), Text(name or url)]
    reason = Text(printable(result.reason))
    # An address is never cut or wrapped by us, so that it can be clicked and copied.
    if not name and cell_len(url) > widths[2]:
        yield next(_lines(console, cells[:2], widths)) + Text(url)
        yield from _lines(console, [Text(), Text(), Text(), reason], widths)
        return
    yield from _lines(console, [*cells, reason], widths)
    if name and url:
        yield Text(" " * min(indent, max(console.width - cell_len(url), 2)) + url, "dim")


def _lines(console: Console, cells: list[Text], widths: list[int]) -> Iterator[Text]:
    columns = [(cell, width) for cell, width in zip(cells, widths, strict=False) if width]
    wrapped = [cell.wrap(console, width, overflow="fold") for cell, width in columns]
    for parts in zip_longest(*wrapped):
        line = Text()
        for part, (_, width) in zip(parts, columns, strict=True):
            line += (part or Text()) + " " * (width - (part.cell_len if part else 0)) + _GAP
        if len(cells) == len(widths):
            line.rstrip()
        yield line
