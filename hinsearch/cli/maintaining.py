"""The commands `copy` and `cache`."""

import click

import hinsearch
from hinsearch.cli import options
from hinsearch.cli.opening import command_bar
from hinsearch.cli.output import show


@click.command()
@click.argument("source", type=click.Path())
@click.argument("destination", type=click.Path())
@click.option("--replace", is_flag=True, help="Overwrite a store at DESTINATION.")
@options.output
def copy(source: str, destination: str, replace: bool, output: str | None) -> None:
    """Back up a store, or restore one from its backup.

    Unlike a copy of the file, this is safe while others use either store, and after a write was killed.

    \b
        hinsearch copy dblp.hin backup.hin
        hinsearch copy backup.hin dblp.hin --replace
    """
    with command_bar():
        copied = hinsearch.copy(source, destination, replace=replace)
    show(copied, output)


@click.command()
@click.argument("store", type=click.Path(), required=False)
@click.option("--clear", is_flag=True, help="Delete the entries. Queries build them again as they need them.")
@options.output
def cache(store: str | None, clear: bool, output: str | None) -> None:
    """Show or clear what the cache holds of one store, or of all.

    The entries of stores that are gone are always deleted.

    \b
        hinsearch cache
        hinsearch cache dblp.hin --clear
    """
    with command_bar():
        stores = hinsearch.cache(store, clear=clear)
    show(stores, output)
