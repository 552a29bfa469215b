"""The command `load`."""

from collections.abc import Sequence

import click

import hinsearch
from hinsearch.cli import options
from hinsearch.cli.output import show


@click.command()
@options.store
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=click.Path())
@click.option("--replace", is_flag=True, help="Replace the store if it exists.")
@options.output
def load(store: str, sources: Sequence[str], replace: bool, output: str | None) -> None:
    """Build a store from schemas (.toml) and the tables that they name.

    \b
        hinsearch load dblp.hin schema.toml
    """
    show(hinsearch.load(store, *sources, replace=replace), output)
