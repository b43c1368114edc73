"""Says how long a check will take: before it for `--dry-run`, and during it as progress."""

import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext

from stillopen.cli import logs
from stillopen.cli.output import echo, notify, print_json
from stillopen.model.checks import Cost, JobLink, Progress
from stillopen.model.times import format_duration
from stillopen.settings import Settings


def print_estimate(
    links: Iterable[JobLink], settings: Settings, confirm: float | None, *, json: bool
) -> None:
    from stillopen.service.check_estimate import estimate

    found = estimate(links, settings, confirm)
    if json:
        print_json([found])
        return
    unusable = f", of which {found.unusable:,} cannot be checked" if found.unusable else ""
    echo(f"Links: {found.links:,}{unusable}")
    slowest = f", checked side by side; the slowest is {found.slowest_lane}"
    echo(f"Servers: {found.lanes:,}{slowest if found.lanes > 1 else ''}")
    echo(f"If all are open: {_in_words(found.if_all_open)}")
    wait = f", with the wait of {format_duration(confirm)}" if confirm and found.lanes else ""
    echo(f"If all are gone: {_in_words(found.if_all_gone)}{wait}")
    echo("Redirects, lists with several pages, crawl delays and pauses add to this.")


def _in_words(cost: Cost) -> str:
    return f"about {cost.requests:,} requests in {format_duration(cost.seconds)}"


def check_progress() -> AbstractContextManager[Callable[[Progress], None]]:
    from stillopen.service.check_progress import as_bar, as_lines

    if sys.stderr.isatty() and not logs.is_json():
        return as_bar(transient=True)
    return nullcontext(as_lines(notify))
