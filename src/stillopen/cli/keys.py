"""`keys create`, `keys list` and `keys revoke`."""

import time
from typing import Annotated

import typer

from stillopen.cli.options import Invocation, Json
from stillopen.cli.output import print_json, print_table, say, tell
from stillopen.model.times import format_optional_time, format_time


def create(call: Invocation, name: Annotated[str, typer.Argument(help="Who it is for.")]) -> None:
    """Print a new key. Only its hash is stored, so it cannot be shown again."""
    from stillopen.store import keys

    with call.open_database() as db, db.writing() as conn:
        secret = keys.create(conn, name, time.time())
    say(secret)


def list_keys(call: Invocation, json: Json = False) -> None:
    """List the keys by name and prefix."""
    from stillopen.store import keys

    with call.open_database() as db, db.reading() as conn:
        rows = [
            {
                "name": key.name,
                "prefix": key.prefix,
                "created_at": format_time(key.created_at),
                "revoked_at": format_optional_time(key.revoked_at),
            }
            for key in keys.list_all(conn)
        ]
    if json:
        print_json(rows)
    else:
        cells = [list(row.values()) for row in rows]
        print_table(("Name", "Prefix", "Created", "Revoked"), cells, "There are no keys yet.")


def revoke(
    call: Invocation, key: Annotated[str, typer.Argument(help="Its name, its prefix or the key.")]
) -> None:
    """Revoke a key, at once."""
    from stillopen.store import keys

    with call.open_database() as db, db.writing() as conn:
        revoked = keys.revoke(conn, key, time.time())
    tell(f"Revoked {revoked.name} ({revoked.prefix}).")
