"""The settings as flags, accepted both before and after a command's name."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from stillopen.gate.network import OpenNetwork
    from stillopen.settings import Settings
    from stillopen.store.database import Database

# Parsed as text here, so that a flag, a variable and the file share one reading and one error.
_FLAGS = {
    "db": ("PATH", "The database: a file or a postgresql:// URL. Default: stillopen.db"),
    "contact": ("URL", "A URL or e-mail address for the User-Agent."),
    "rate": ("N", "Requests a second per lane. Default: 1"),
    "target": ("TIME", "Longest time between checks of a board. Default: 18h"),
    "min_interval": ("TIME", "Shortest time between checks of a board. Default: 1h"),
    "confirm_after": ("TIME", "Least time between the two misses that close a job. Default: 30m"),
    "first_pause": ("TIME", "The first pause after a refusal. Default: 60s"),
    "allow_networks": ("CIDRS", "Non-public networks that may be reached."),
    "review_webhook": ("URL", "Where each review that finds something is posted."),
    "review_secret": ("SECRET", "Signs what is posted to the review's webhook."),
    "thin_after": ("TIME", "When repeated evidence is thinned. Default: 7d"),
    "log_format": ("FORMAT", "text or json. Default: text"),
    "config": ("FILE", "The settings file. Default: stillopen.toml"),
}
_SERVER_FLAGS = {
    "sign_up": ("", "Hand out free keys at /signup. Default: off"),
    "sign_ups_per_address": ("N", "Free keys a day for one address. Default: 3"),
    "free_per_minute": ("N", "Requests a minute for a free key. Default: 60"),
    "free_per_day": ("N", "Requests a day for a free key. Default: 5000"),
    "free_per_month": ("N", "Jobs served a month to a free key. Default: no limit"),
    "public_jobs": ("", "Serve /public/jobs without a key. Default: off"),
    "cors_origins": ("ORIGINS", "Sites whose scripts may call the API, or *."),
    "trusted_proxies": ("CIDRS", "Proxies whose X-Forwarded-For is believed."),
    "public_url": ("URL", "Where visitors reach the pages, for the sitemap and links."),
    "job_markup": ("SLUGS", "Companies that agreed to JobPosting markup on their jobs' pages."),
}
_SERVERS = ("run", "serve")
_KINDS = {
    **dict.fromkeys(("allow_networks", "cors_origins", "trusted_proxies"), list[str] | None),
    "job_markup": list[str] | None,
    **dict.fromkeys(("sign_up", "public_jobs"), bool | None),
}

Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
Urls = Annotated[list[str] | None, typer.Argument(metavar="[URL]...", show_default=False)]
From = Annotated[
    str | None, typer.Option("--from", metavar="FILE", help="A file of URLs, or - for stdin.")
]
Host = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Default: 127.0.0.1")]
Port = Annotated[str | None, typer.Option(metavar="N", help="Default: 8000")]


@dataclass
class Invocation:
    """What a command runs with. Commands import what they need late, to start quickly."""

    network: "OpenNetwork | None" = None
    flags: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def settings(self) -> "Settings":
        from stillopen.settings import load_settings

        return load_settings(self.flags, self.flags.get("config"))

    @property
    def open_network(self) -> "OpenNetwork":
        from stillopen.gate.internet import open_internet

        return self.network or open_internet

    def open_database(self) -> "Database":
        from stillopen.store.database import Database

        return Database(self.settings.db)


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags to a command, whose first parameter then receives the `Invocation`."""

    @wraps(command)
    def wrapper(context: typer.Context, **arguments: Any) -> None:
        invocation = context.ensure_object(Invocation)
        given = {name: arguments.pop(name) for name in _FLAGS | _SERVER_FLAGS}
        invocation.flags |= {name: value for name, value in given.items() if value is not None}
        command(invocation, **arguments)

    first, *own = inspect.signature(command).parameters.values()
    parameters = [first.replace(name="context", annotation=typer.Context), *own]
    for name, (metavar, text) in (_FLAGS | _SERVER_FLAGS).items():
        option = typer.Option(
            metavar=metavar or None,
            help=text,
            rich_help_panel="Settings" if name in _FLAGS else "API settings",
            hidden=name in _SERVER_FLAGS and command.__name__ not in _SERVERS,
        )
        kind = _KINDS.get(name, str | None)
        parameters.append(
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[kind, option],
            )
        )
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper
