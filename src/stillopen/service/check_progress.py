"""Shows a check's progress on standard error: as a bar, or as lines where a log would keep it."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stillopen.model.checks import Progress
from stillopen.model.times import Clock, format_duration

_LABELS = {"checking": "Checked", "waiting": "Waiting", "confirming": "Looked again at"}
_SECONDS_BETWEEN_LINES = {"checking": 10.0, "waiting": 60.0, "confirming": 10.0}


def describe(progress: Progress) -> str:
    if progress.stage == "waiting":
        left = format_duration(progress.total - progress.done)
        return f"Waiting {left} to look again at the jobs that seem gone"
    return f"{_LABELS[progress.stage]}: {progress.done:,} of {progress.total:,}"


def as_lines(
    say: Callable[[str], None], clock: Clock = time.monotonic, *, says_end: bool = False
) -> Callable[[Progress], None]:
    """A short check says nothing, unless it has to wait or `says_end` is set."""
    said_at, stage = clock(), "checking"

    def show(progress: Progress) -> None:
        nonlocal said_at, stage
        begins_to_wait = progress.stage == "waiting" != stage
        stage = progress.stage
        is_end = says_end and stage != "waiting" and progress.done == progress.total
        if begins_to_wait or is_end or clock() - said_at >= _SECONDS_BETWEEN_LINES[stage]:
            said_at = clock()
            say(describe(progress))

    return show


@contextmanager
def as_bar(*, transient: bool) -> Iterator[Callable[[Progress], None]]:
    from rich import progress as bars
    from rich.console import Console

    # A notebook draws a terminal's bar well, whereas its own widgets need another package.
    console = Console(stderr=True, force_terminal=True, force_jupyter=False)
    with bars.Progress(
        "{task.description}",
        bars.BarColumn(bar_width=20),
        console=console,
        auto_refresh=False,
        transient=transient,
        redirect_stdout=sys.stdout.isatty(),
        redirect_stderr=transient,
    ) as bar:
        task = bar.add_task("Reading the links", total=None)

        def show(progress: Progress) -> None:
            text, total = describe(progress), progress.total
            bar.update(task, description=text, completed=progress.done, total=total, refresh=True)

        yield show
