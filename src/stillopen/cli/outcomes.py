"""Reports the outcome of each URL that `add`, `track` or `remove` was given."""

import csv
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from stillopen.cli.output import echo, notify, print_json, progress
from stillopen.model.errors import BadInputError
from stillopen.service.export.writers import safe_cell
from stillopen.service.following import REFUSED, Result

_SUCCESSES_SHOWN = 20
_COLUMNS = ("row", "url", "id", "name", "outcome", "reason", "source", "board", "file")

Row = dict[str, object]


def report(
    results: Iterable[Result],
    *,
    json: bool,
    strict: bool,
    file: str | None = None,
    dry_run: bool = False,
    always_shown: Container[str] = (),
) -> None:
    """Exits 2 if every URL was refused or, when `strict`, if any was."""
    counts: Counter[str] = Counter()
    with _report_file(file) as write, progress("URLs") as advance:
        for result in results:
            counts[result.outcome] += 1
            advance()
            write(row := _row(result))
            if json:
                print_json([row])
            elif result.board is None or result.is_partial:
                where = f"{result.file}, row {result.row}: " if result.row else ""
                notify(f"stillopen: {where}{result.reason}")
            elif counts.total() <= _SUCCESSES_SHOWN or result.outcome in always_shown:
                shown = result.url if "tracked" in result.outcome else result.board.url
                note = f"; {result.reason}" if result.reason else ""
                echo(f"{_words(result.outcome)}: {shown} ({result.board.source}){note}")
    if counts.total() > 1 or dry_run:
        summary = ", ".join(f"{count:,} {_words(name)}" for name, count in counts.items())
        notify(summary + (" (dry run: nothing was changed)" if dry_run else ""))
    if counts[REFUSED] and (strict or len(counts) == 1):
        raise typer.Exit(2)


def _words(outcome: str) -> str:
    return outcome.replace("_", " ")


def _row(result: Result) -> Row:
    board = result.board
    return {
        "row": result.row,
        "url": result.url,
        "id": result.id,
        "name": board and board.company,
        "outcome": result.outcome,
        "reason": result.reason or None,
        "source": board and board.source,
        "board": board and board.url,
        "file": result.file,
    }


@contextmanager
def _report_file(name: str | None) -> Iterator[Callable[[Row], object]]:
    if name is None:
        yield lambda row: None
        return
    try:
        file = Path(name).open("w", encoding="utf-8-sig", errors="replace", newline="")  # noqa: SIM115
    except OSError as error:
        raise BadInputError(f"cannot write the report {name}: {error.strerror}") from None
    with file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        yield lambda row: writer.writerow(
            [safe_cell(v) if isinstance(v, str) else v for v in row.values()]
        )
