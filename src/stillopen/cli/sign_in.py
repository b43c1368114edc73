"""`keys link`, and the link that a server prints as it starts."""

from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli.options import Host, Invocation, Port
from stillopen.cli.output import say, tell

if TYPE_CHECKING:
    from stillopen.settings import Settings
    from stillopen.store.database import Database

_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def link(
    call: Invocation,
    host: Host = None,
    port: Port = None,
    revoke: Annotated[
        bool, typer.Option("--revoke", help="First end every other link, and sign everyone out.")
    ] = False,
) -> None:
    """Print a link that signs one browser in to /ops. It works once, within an hour."""
    from stillopen.store import sign_ins

    call.flags |= {"host": host, "port": port}
    with call.open_database() as db:
        if revoke:
            db.transact(sign_ins.end_all)
        say(_new_link(db, call.settings, call.settings.host, call.settings.port))


def announce(db: "Database", settings: "Settings", host: str, port: int) -> None:
    from stillopen.store.database import StorageError

    try:
        url = _new_link(db, settings, host, port)
    except StorageError as error:
        # A database that cannot be written can still be served.
        tell(f"warning: no sign-in link, since {error}", level="warning")
    else:
        tell(f"Operator's pages (works once, within an hour): {url}", event="sign_in_link")


def _new_link(db: "Database", settings: "Settings", host: str, port: int) -> str:
    from stillopen.service.signing_in import new_link

    host = _EVERY_ADDRESS.get(host, host)
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    return new_link(db, settings.public_url or address, db.clock())
