"""The command `serve`."""

from contextlib import suppress
from typing import Any

import click

from hinsearch import defaults
from hinsearch.cli import options
from hinsearch.cli.output import note


@click.command()
@options.store
@click.option(
    "--port", type=click.IntRange(0, 65535), default=defaults.PORT, show_default=True, help="0 takes any free port."
)
@click.option(
    "--host",
    default=defaults.HOST,
    metavar="ADDRESS",
    show_default=True,
    help="Where to listen. There is no login: whoever can reach it can read the store.",
)
@click.option("--allow-host", multiple=True, metavar="NAME", help="A further name by which clients may call it.")
@options.memory
def serve(store: str, **choices: Any) -> None:
    """Explore a store in the browser, and answer queries over HTTP. Read-only.

    \b
        hinsearch serve dblp.hin --port 8000
    """
    from hinsearch.web import server

    def announce(address: str) -> None:
        click.echo(address)
        note([f"Open this address to explore {store}. {address}/api.html describes the API. Ctrl+C stops the server."])

    with suppress(KeyboardInterrupt):
        server.serve(store, on_ready=announce, **choices)
