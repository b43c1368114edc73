"""The settings as flags, accepted both before and after a command's name."""

import inspect
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stillopen.cli.output import notify
from stillopen.settings import FILE_NAME, OPTIONS, Group, Settings, load_settings

if TYPE_CHECKING:
    from stillopen.gate.network import OpenNetwork
    from stillopen.store.database import Database

_SERVER_COMMANDS = ("run", "serve")
_DEFAULTS = Settings()


def _flag(name: str, panel: str | None = None, hidden: bool = False) -> Any:
    option = OPTIONS[name]
    text = option.help_with(getattr(_DEFAULTS, name))
    return typer.Option(metavar=option.metavar, help=text, rich_help_panel=panel, hidden=hidden)


Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
Urls = Annotated[list[str] | None, typer.Argument(metavar="[URL]...", show_default=False)]
From = Annotated[
    list[str] | None,
    typer.Option(
        "--from", metavar="PATH...", help="Files of URLs, folders of them, or - for stdin."
    ),
]
Host = Annotated[str | None, _flag("host")]
Port = Annotated[str | None, _flag("port")]
_Config = Annotated[
    str | None,
    typer.Option(
        metavar="FILE", help=f"The settings file. Default: {FILE_NAME}", rich_help_panel="Settings"
    ),
]


@dataclass
class Invocation:
    """A command's settings, database and network. Slow imports wait until first use."""

    network: "OpenNetwork | None" = None
    flags: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.flags, self.flags.get("config"))

    @property
    def open_network(self) -> "OpenNetwork":
        from stillopen.gate.internet import open_internet

        return self.network or open_internet

    @property
    def actor(self) -> str:
        """Who the audit log says made this command's changes."""
        from stillopen.service.audit_log import by_command

        return by_command()

    def open_database(self) -> "Database":
        from stillopen.store.database import Database

        return Database(self.settings.db)

    def existing_database(self) -> AbstractContextManager["Database"]:
        """For a command that adds nothing: a missing database reads as empty, and stays missing."""
        from stillopen.service.databases import open_without_creating

        return open_without_creating(self.settings.db, _say_missing)


def _say_missing(reason: str) -> None:
    # Only a person is told, so that a script sees the same output as from an empty database.
    if sys.stderr.isatty():
        notify(f"note: {reason}; --db or STILLOPEN_DB names another")


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags to a command, whose first parameter then receives the `Invocation`."""
    flags = {
        **_annotations("general", "Settings"),
        "config": _Config,
        **_annotations("api", "API settings", hidden=command.__name__ not in _SERVER_COMMANDS),
    }

    @wraps(command)
    def wrapper(context: typer.Context, **arguments: Any) -> None:
        invocation = context.ensure_object(Invocation)
        given = {name: arguments.pop(name) for name in flags}
        invocation.flags |= {name: value for name, value in given.items() if value is not None}
        command(invocation, **arguments)

    first, *own = inspect.signature(command).parameters.values()
    parameters = [first.replace(name="context", annotation=typer.Context), *own]
    parameters += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in flags.items()
    ]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def _annotations(group: Group, panel: str, hidden: bool = False) -> dict[str, Any]:
    # Values stay text here, so that a flag, a variable and the file share one parser and one error.
    types = {bool: bool | None, tuple: list[str] | None}
    return {
        name: Annotated[
            types.get(type(getattr(_DEFAULTS, name)), str | None), _flag(name, panel, hidden)
        ]
        for name, option in OPTIONS.items()
        if option.group == group
    }
