"""`demo`: the real checker and API against a simulated web on loopback."""

import logging
import shlex
import socket
import time
from contextlib import nullcontext
from ipaddress import ip_network
from typing import Annotated

import typer

from stillopen.cli.output import echo, notify
from stillopen.model.errors import StillopenError


def demo(
    exit_: Annotated[bool, typer.Option("--exit", help="Stop after the story.")] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 8000, or any if that is taken.")
    ] = None,
) -> None:
    """Watch it work on a simulated web. Needs no network, and leaves your database alone."""
    from tempfile import TemporaryDirectory

    from stillopen.cli.event_loop import run_until_stopped
    from stillopen.web.server import listen

    try:
        listener = listen("127.0.0.1", 8000 if port is None else port)
    except StillopenError:
        if port is not None:
            raise
        listener = listen("127.0.0.1", 0)
    # Warnings would only repeat what the story says.
    logging.getLogger("stillopen").setLevel(logging.ERROR)
    with listener, TemporaryDirectory(prefix="stillopen-demo-") as folder:
        if run_until_stopped(_run(f"{folder}/demo.db", listener, keep_serving=not exit_)):
            notify("Stopped.")


async def _run(path: str, listener: socket.socket, *, keep_serving: bool) -> None:
    import asyncio

    from stillopen.aio import run_until_one_ends
    from stillopen.checker.context import Context
    from stillopen.checker.runner import Runner
    from stillopen.cli.demo_story import Story
    from stillopen.model.api_limits import Limits, Scope
    from stillopen.service import keys, servers
    from stillopen.service.access import new_sign_in_link
    from stillopen.service.reviews import review_for_ever
    from stillopen.service.worker import sending_heartbeats
    from stillopen.settings import Settings
    from stillopen.sim.loopback import loopback_network
    from stillopen.sim.web import ADDRESSES
    from stillopen.store.database import Database
    from stillopen.web.app import create_app
    from stillopen.web.dependencies import Demo
    from stillopen.web.server import address_of, serve

    address = address_of(listener)
    settings = Settings(
        db=path,
        contact="demo@stillopen.example",
        allow_networks=(ip_network(ADDRESSES),),
        public_check=True,
        job_markup=("alder-works",),
    )

    async def narrate() -> None:
        await story.tell_the_present(address)
        key = keys.create(db, "demo", Scope.ADMIN, Limits())
        echo("")
        echo(f"Address: {address}")
        echo(f"API key: {key}")
        if keep_serving:
            echo(
                f"Try:     curl -H 'Authorization: Bearer {key}' '{address}/v1/jobs?status=closed'"
            )
            echo(f"Operator's pages: {new_sign_in_link(db, address, time.time())}")
            echo(f"Commands: {demo.command} boards")
            echo(f"          or, once in another shell: export STILLOPEN_DB={shlex.quote(path)}")
            echo("          Leave the checking to the demo: `sweep` would ask the real web.")
            echo("Still checking and serving. Ctrl-C stops.")
            await asyncio.Event().wait()

    with Database(path) as db, servers.registered(db, address) as registration:
        story = Story(db, settings)
        await story.tell_the_past()
        demo = Demo(shlex.join(("stillopen", "--db", path)), story.open_a_board_to_add())
        async with loopback_network(story.town.web) as network, sending_heartbeats(db, time.time):
            checker = Runner(Context(db, network, settings), poll=0.2)
            app = create_app(db, settings, demo=demo, open_network=lambda: nullcontext(network))
            serving = serve(app, listener)
            await run_until_one_ends(
                narrate(),
                checker.run(),
                review_for_ever(db, network, settings),
                servers.stay_registered(db, registration),
                serving,
            )
