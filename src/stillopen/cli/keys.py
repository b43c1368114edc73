"""The `keys` commands, and the sign-in link that a server prints when it starts."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from stillopen.cli.options import Host, Invocation, Json, Port
from stillopen.cli.output import echo, notify, print_json, print_table
from stillopen.model.api_limits import MAX_LIMIT, Limits, Scope

if TYPE_CHECKING:
    from stillopen.settings import Settings
    from stillopen.store.database import Database

# A server can listen on a wildcard address, but a browser needs a real one.
_LOOPBACK_FOR_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def _limit_option(what: str) -> Any:
    return typer.Option(min=1, max=MAX_LIMIT, metavar="N", help=f"{what}. Default: no limit.")


def create(
    invocation: Invocation,
    name: Annotated[str, typer.Argument(help="Who it is for.")],
    scope: Annotated[
        Scope, typer.Option(help="admin may also add boards, track URLs and ask for re-checks.")
    ] = Scope.READ,
    per_minute: Annotated[int | None, _limit_option("Requests a minute")] = None,
    per_day: Annotated[int | None, _limit_option("Requests a day")] = None,
    per_month: Annotated[int | None, _limit_option("Jobs served a month")] = None,
) -> None:
    """Print a new key. Only its hash is stored, so it cannot be shown again."""
    from stillopen.service import keys

    with invocation.open_database() as db:
        secret = keys.create(
            db, name, scope, Limits(per_minute, per_day, per_month), by=invocation.actor
        )
    echo(secret)


def list_keys(invocation: Invocation, json: Json = False) -> None:
    """List the keys with their scopes and limits."""
    from stillopen.service import keys

    with invocation.existing_database() as db:
        rows = keys.summaries(db)
    if json:
        print_json(rows)
    else:
        cells = [list(row.values()) for row in rows]
        headings = ("Name", "Prefix", "Scope", "A minute", "A day", "A month", "Created", "Revoked")
        print_table(headings, cells, "There are no keys yet.")


def revoke(
    invocation: Invocation,
    key: Annotated[str, typer.Argument(help="Its name, its prefix or the key.")],
) -> None:
    """Revoke a key, at once."""
    from stillopen.service import keys

    with invocation.existing_database() as db:
        revoked = keys.revoke(db, key, by=invocation.actor)
    notify(f"Revoked {revoked.name} ({revoked.prefix}).")


def link(
    invocation: Invocation,
    host: Host = None,
    port: Port = None,
    revoke: Annotated[
        bool, typer.Option("--revoke", help="First end every other link, and sign everyone out.")
    ] = False,
) -> None:
    """Print a link that signs one browser in to /ops. It works once, within an hour."""
    from stillopen.service import keys, servers
    from stillopen.service.access import new_sign_in_link

    invocation.flags |= {"host": host, "port": port}
    settings = invocation.settings
    with invocation.open_database() as db:
        if revoke:
            keys.sign_everyone_out(db, by=invocation.actor)
        address = address_for_browsers(settings, settings.host, settings.port)
        if host is None and port is None and not settings.public_url:
            running = servers.running_address(db)
            address = running or address
            if not running:
                notify(f"warning: no server is running on {db.name}", level="warning")
        echo(new_sign_in_link(db, address, db.clock()))


def announce_sign_in_link(db: "Database", address: str) -> None:
    from stillopen.model.errors import StorageError
    from stillopen.service.access import new_sign_in_link

    try:
        url = new_sign_in_link(db, address, db.clock())
    except StorageError as error:
        # A database that cannot be written can still be served.
        notify(f"warning: no sign-in link, since {error}", level="warning")
    else:
        notify(f"Operator's pages (works once, within an hour): {url}", event="sign_in_link")


def address_for_browsers(settings: "Settings", host: str, port: int) -> str:
    host = _LOOPBACK_FOR_WILDCARD.get(host, host)
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    return settings.public_url or address
