"""Which links `check` is given, and the forms in which it prints their results."""

import sys
import time
from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated

import typer

from stillopen.cli.following import read_given_links, urls_and_paths
from stillopen.cli.logs import printable
from stillopen.cli.output import notify, print_json
from stillopen.model.checks import CheckResult
from stillopen.model.errors import BadInputError
from stillopen.service.importing.rows import SheetRow
from stillopen.service.importing.transcripts import Transcript, WrittenRow
from stillopen.service.reports.answers import Answer, answers_for
from stillopen.service.reports.selection import Selection


class FormatName(StrEnum):
    CSV = "csv"
    MARKDOWN = "markdown"


Format = Annotated[
    FormatName | None,
    typer.Option(
        "--format", case_sensitive=False, help="Your rows with the results added, or a report."
    ),
]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN=VALUE", help="Check only such rows. Can be repeated."),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option(metavar="PATTERN", help="Skip links that contain this; * is any text."),
]


class Output:
    """Lines and JSON are printed as the results come. The other forms wait for them all."""

    def __init__(
        self,
        form: FormatName | None,
        json: bool,
        where: list[str],
        ignore: list[str],
        *,
        is_replay: bool,
    ) -> None:
        if form and json:
            raise BadInputError("give --json or --format, not both")
        self._form, self._json, self._is_replay = form, json, is_replay
        self._is_streamed = json or not (form or sys.stdout.isatty())
        self._needs_cells = bool(where) or form is FormatName.CSV
        self._is_selective = bool(where or ignore)
        self._selection = Selection(where, ignore)
        self._answers: list[Answer] = []
        self._asked: dict[int, Answer] = {}

    def read(self, urls: list[str] | None, paths: list[str] | None) -> Iterable[SheetRow]:
        """The links to check. A replay that is given none judges those that it saved."""
        if self._is_replay and not (urls or paths):
            if self._is_selective:
                raise BadInputError("--where and --ignore need URLs or --from FILE")
            return ()
        if self._needs_cells:
            transcript = Transcript()
            links = list(read_given_links(urls, paths, read_table=transcript.read_table))
            given = links[: len(urls_and_paths(urls, paths)[0])]
            rows = [*map(WrittenRow.of, given), *transcript.rows]
        elif self._is_streamed and not self._is_replay:
            return self._selection.not_ignored(read_given_links(urls, paths))
        else:
            rows = list(map(WrittenRow.of, read_given_links(urls, paths)))
        self._answers = answers_for(rows, self._selection)
        self._asked = dict(enumerate(each for each in self._answers if not each.skipped))
        if self._is_replay and not self._asked:
            raise BadInputError(f"no link is left to judge: {'; '.join(self._selection.notes)}")
        return [answer.link for answer in self._asked.values()]

    def add(self, position: int, result: CheckResult) -> None:
        if self._json:
            print_json([result])
        elif self._is_streamed:
            cells = (result.url, result.verdict, result.outcome, result.reason, result.id)
            print("\t".join(printable(cell) for cell in cells if cell is not None))
        else:
            if position not in self._asked:
                link = SheetRow(result.url, id=result.id)
                self._asked[position] = Answer(WrittenRow.of(link), link)
            self._asked[position].result = result

    def finish(self) -> None:
        answers = self._answers or [self._asked[position] for position in sorted(self._asked)]
        if self._form is FormatName.CSV:
            from stillopen.service.reports.spreadsheet import write_csv

            today = "" if self._is_replay else time.strftime("%Y-%m-%d", time.gmtime())
            sys.stdout.buffer.writelines(write_csv(answers, today))
        elif self._form is FormatName.MARKDOWN:
            from stillopen.service.reports.markdown import write_markdown

            sys.stdout.buffer.write(write_markdown(answers, self._selection.notes).encode())
        elif not self._is_streamed:
            from stillopen.cli.check_table import print_results

            print_results(answers)
        sys.stdout.flush()
        self.say_what_was_left_out()

    def say_what_was_left_out(self) -> None:
        for note in self._selection.notes:
            notify(note)
