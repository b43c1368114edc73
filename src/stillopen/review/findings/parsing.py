"""Finds vendors whose responses stopped parsing, which suggests a change of format."""

from collections.abc import Iterator, Mapping, Sequence

from stillopen.model.advice import BOARDS_NAMED, command
from stillopen.model.findings import Finding, Topic
from stillopen.review.context import ReviewContext
from stillopen.store.reports import parsing
from stillopen.store.reports.parsing import Probes, Unreadable
from stillopen.util import counted

_MIN_BOARDS, _BOARD_SHARE = 3, 0.3
_MIN_FAILURES = 3
_MIN_PROBES, _PROBE_SHARE = 10, 0.5
_ADVICE = "Look for a newer stillopen, or report the address and what {} says of it."


def find(context: ReviewContext) -> Iterator[Finding]:
    """Finds vendors whose listings or job pages stopped parsing."""
    with context.db.reading() as conn:
        unreadable = parsing.unreadable_boards(conn, context.since, context.known_since)
        read, by_vendor = (
            parsing.boards_read(conn, context.since),
            parsing.probes(conn, context.since),
        )
    yield from listings(unreadable, read)
    yield from probes(by_vendor)


def listings(
    unreadable: Mapping[str, Sequence[Unreadable]], read: Mapping[str, int]
) -> Iterator[Finding]:
    for vendor, boards in sorted(unreadable.items()):
        # A vendor with few boards is reported if all of them have failed repeatedly.
        all_failing = len(boards) == read[vendor] and all(
            board.failures >= _MIN_FAILURES for board in boards
        )
        if all_failing or len(boards) >= max(_MIN_BOARDS, _BOARD_SHARE * read[vendor]):
            yield Finding(
                kind=Topic.STOPPED_PARSING,
                serious=True,
                summary=f"The listings of {vendor} stopped parsing on {len(boards):,} of "
                f"{counted(read[vendor], 'board')} read in a day, such as {boards[0].url} "
                f"({boards[0].detail}). It may have changed its format.",
                advice=_ADVICE.format(command("boards", "--json")),
                facts={
                    "vendor": vendor,
                    "unreadable": len(boards),
                    "read": read[vendor],
                    "boards": [board.url for board in boards[:BOARDS_NAMED]],
                },
            )


def probes(by_vendor: Mapping[str, Probes]) -> Iterator[Finding]:
    for vendor, counts in sorted(by_vendor.items()):
        threshold = max(_MIN_PROBES, _PROBE_SHARE * counts.answered)
        if counts.unreadable >= threshold and counts.boards >= _MIN_BOARDS:
            yield Finding(
                kind=Topic.STOPPED_PARSING,
                serious=True,
                summary=f"The jobs' own pages at {vendor} stopped parsing in {counts.unreadable:,} "
                f"of {counts.answered:,} probes in a day, such as {counts.url}. Until they parse, "
                "its jobs close three days late.",
                advice=_ADVICE.format(command("why", "JOB")),
                facts={
                    "vendor": vendor,
                    "unreadable": counts.unreadable,
                    "probes": counts.answered,
                },
            )
