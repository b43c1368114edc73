"""`demo`: the real checker and API against a simulated web on loopback."""

import logging
import socket
import time
from ipaddress import ip_network
from typing import Annotated

import typer

from stillopen.cli.output import say, tell
from stillopen.model.errors import StillopenError


def demo(
    exit_: Annotated[bool, typer.Option("--exit", help="Stop after the story.")] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 8000, or any if that is taken.")
    ] = None,
) -> None:
    """Watch it work on a simulated web. Needs no network, and leaves your database alone."""
    from tempfile import TemporaryDirectory

    from stillopen.cli.running import run_until_stopped
    from stillopen.web.server import listen

    try:
        listener = listen("127.0.0.1", 8000 if port is None else port)
    except StillopenError:
        if port is not None:
            raise
        listener = listen("127.0.0.1", 0)
    # The story says what the warnings would.
    logging.getLogger("stillopen").setLevel(logging.ERROR)
    with listener, TemporaryDirectory(prefix="stillopen-demo-") as folder:
        if run_until_stopped(_run(f"{folder}/demo.db", listener, keep_serving=not exit_)):
            tell("Stopped.")


async def _run(path: str, listener: socket.socket, *, keep_serving: bool) -> None:
    import asyncio

    from stillopen.checker.context import Context
    from stillopen.checker.runner import Runner
    from stillopen.cli.demo_story import Story
    from stillopen.cli.running import side_by_side
    from stillopen.service import boards
    from stillopen.settings import Settings
    from stillopen.sim.loopback import loopback_network
    from stillopen.sim.town import Town
    from stillopen.sim.web import ADDRESSES
    from stillopen.store import keys
    from stillopen.store.database import Database
    from stillopen.web.app import create_app
    from stillopen.web.server import address_of, serve

    town, address = Town(), address_of(listener)
    settings = Settings(
        db=path,
        contact="demo@stillopen.example",
        rate=5,
        target=9,
        min_interval=2,
        confirm_after=2,
        allow_networks=(ip_network(ADDRESSES),),
    )

    async def narrate() -> None:
        await Story(town, db, settings, address).tell()
        say("")
        say(f"Address: {address}")
        say(f"API key: {key}")
        if keep_serving:
            say(f"Try:     curl -H 'Authorization: Bearer {key}' '{address}/v1/jobs?status=closed'")
            say("Still checking and serving. Ctrl-C stops.")
            await asyncio.Event().wait()

    with Database(path) as db:
        added = list(boards.add(db, settings, town.urls, time.time))
        with db.writing() as conn:
            key = keys.create(conn, "demo", time.time())
        say(f"Following {len(added)} made-up employers on a simulated web; hours take seconds.")
        async with loopback_network(town.web) as network:
            checker = Runner(Context(db, network, settings), poll=0.2)
            await side_by_side(narrate(), checker.run(), serve(create_app(db, settings), listener))
