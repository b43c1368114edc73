"""Results go to standard output; progress and logs to standard error.

Employers' text is shown as text: never as Rich markup, and never with control characters.
"""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from stillopen.cli import logs
from stillopen.cli.logs import printable

_PLAIN_PROGRESS_EVERY = 10.0


def echo(message: str) -> None:
    """Writes one line to standard output."""
    print(printable(message), flush=True)


def notify(message: str, *, level: str = "info", **fields: object) -> None:
    """Writes to standard error. The level and the fields appear only in JSON logs."""
    if logs.is_json():
        logs.write(level, message, fields)
    else:
        print(printable(logs.masked(message)), file=sys.stderr, flush=True)


def print_json(rows: Iterable[object], *, flush: bool = False) -> None:
    import msgspec

    for row in rows:
        sys.stdout.buffer.write(msgspec.json.encode(row) + b"\n")
        if flush:
            sys.stdout.buffer.flush()


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], if_empty: str) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(each, overflow="fold") for each in headings), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    if table.row_count:
        # Rows are not wrapped in a pipe, so that each stays on one line.
        Console(width=None if sys.stdout.isatty() else 10_000).print(table)
    else:
        notify(if_empty)


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Yields a function to call per item. Shows a bar on a terminal, else a periodic line."""
    if sys.stderr.isatty() and not logs.is_json():
        from rich import progress as bars
        from rich.console import Console

        columns = (label, bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeElapsedColumn())
        console = Console(stderr=True)
        with bars.Progress(
            *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
        ) as bar:
            task = bar.add_task(label, total=total)
            yield lambda: bar.advance(task)
        return
    done, shown_at = 0, time.monotonic()

    def advance() -> None:
        nonlocal done, shown_at
        done += 1
        if time.monotonic() - shown_at >= _PLAIN_PROGRESS_EVERY:
            shown_at = time.monotonic()
            notify(f"{label}: {done:,}" + (f" of {total:,}" if total else ""))

    yield advance
