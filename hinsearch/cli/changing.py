"""The commands `add`, `remove`, `embed` and `export`."""

from collections.abc import Sequence
from typing import Any

import click

from hinsearch.cli import options
from hinsearch.cli.opening import opened
from hinsearch.cli.output import show


def _columns(context: click.Context, option: click.Parameter, text: str | None) -> list[str | int] | None:
    return [int(name) if name.isdecimal() else name for name in map(str.strip, text.split(","))] if text else None


def _values(context: click.Context, option: click.Parameter, settings: Sequence[str]) -> dict[str, str]:
    parts = [setting.partition("=") for setting in settings]
    if not all(name and sign for name, sign, _ in parts):
        raise click.BadParameter("Write it as NAME=VALUE, such as year=2020.")
    return {name: value for name, _, value in parts}


def _or_none(context: click.Context, option: click.Parameter, values: Sequence[Any]) -> Sequence[Any] | None:
    return values or None


# What is to be added or removed.
given = options.together(
    options.store,
    click.argument("sources", metavar="[SOURCE]...", nargs=-1, type=click.Path()),
    click.option("--type", metavar="TYPE", help="The type whose nodes the plain tables or --node give."),
    click.option("--relation", metavar="NAME", help="The relation whose edges the plain tables or --edge give."),
    click.option("--node", multiple=True, metavar="NODE", callback=_or_none, help="A type:id, or a name."),
    click.option("--edge", multiple=True, nargs=2, metavar="FROM TO", callback=_or_none, help="Ids or names."),
    click.option(
        "--columns",
        metavar="LIST",
        callback=_columns,
        help="A plain table's columns, by name or number.  [default: id,name or source,target,weight]",
    ),
    click.option("--format", metavar="NAME", help="The sources' format, as for load."),
    click.option("--dry-run", is_flag=True, help="Report what would change, and change nothing."),
)


@click.command()
@given
@click.option(
    "--set", multiple=True, metavar="NAME=VALUE", callback=_values, help="The name or an attribute of --node."
)
@click.option("--weight", type=float, help="The weight of --edge.")
@click.option(
    "--merge",
    type=click.Choice(["sum", "replace", "keep"]),
    help="What to do with the weight of an edge that is there already.  [default: refuse one that differs]",
)
@click.option("--from-type", metavar="TYPE", help="Where a new --relation starts.")
@click.option("--to-type", metavar="TYPE", help="Where a new --relation ends.")
@click.option("--directed/--undirected", default=None, help="Needed for a new --relation within one type.")
@options.output
def add(store: str, sources: Sequence[str], output: str | None, **chosen: Any) -> None:
    """Add nodes and edges to a store, all or none. SOURCE is whatever load reads, or a plain table.

    \b
        hinsearch add dblp.hin more/schema.toml
        hinsearch add dblp.hin new_papers.csv --type paper
        hinsearch add dblp.hin cites.csv --relation cites --from-type paper --to-type paper --directed
        hinsearch add dblp.hin --node author:ada --set "name=Ada Lovelace"
        hinsearch add dblp.hin --relation writes --edge author:ada paper:1
    """
    with opened(store) as graph:
        changes = graph.add(*sources, **chosen)
    show(changes, output)


@click.command()
@given
@click.option("--all", is_flag=True, help="Remove the whole --relation, or the whole --type with its relations.")
@click.option("--ignore-missing", is_flag=True, help="Pass over nodes and edges that the store lacks.")
@options.output
def remove(store: str, sources: Sequence[str], output: str | None, **chosen: Any) -> None:
    """Remove nodes and edges from a store, all or none.

    A node goes with its edges. But from a SOURCE that holds edges too, a node that has others in the store stays.

    \b
        hinsearch remove dblp.hin --node "Ada Lovelace"
        hinsearch remove dblp.hin --relation writes --edge author:ada paper:1
        hinsearch remove dblp.hin retracted.csv --type paper
        hinsearch remove dblp.hin --relation cites --all
    """
    with opened(store) as graph:
        changes = graph.remove(*sources, **chosen)
    show(changes, output)


@click.command()
@options.store
@click.argument("type")
@click.option("--column", multiple=True, metavar="NAME", help="A column that holds the text.  [default: name]")
@click.option(
    "--model",
    metavar="NAME",
    help="A sentence model's name on the Hugging Face hub, or a folder.  [default: the last one, or all-MiniLM-L6-v2]",
)
@click.option("--vectors", type=click.Path(), metavar="FILE", help="Your own vectors, in a .parquet or .npy file.")
@click.option("--clear", is_flag=True, help="Remove the type's vectors.")
@options.memory
@options.output
def embed(store: str, type: str, memory: str | None, output: str | None, **chosen: Any) -> None:
    """Store a vector for each node of a type, so that paths can take the step ~.

    The model is downloaded if this machine lacks it.

    \b
        hinsearch embed dblp.hin paper
        hinsearch embed dblp.hin paper --column name --column abstract --model models/mine
        hinsearch embed dblp.hin paper --vectors papers.parquet
    """
    with opened(store, memory) as graph:
        embedded = graph.embed(type, **chosen)
    show(embedded, output)


@click.command()
@options.store
@click.argument("destination", type=click.Path())
@click.option("--format", type=click.Choice(["csv", "graphml"]), help="[default: by the destination's name]")
@click.option("--replace", is_flag=True, help="Overwrite files of the same names.")
@options.output
def export(store: str, destination: str, format: str | None, replace: bool, output: str | None) -> None:
    """Write a store as a folder of tables that load back, or as GraphML.

    \b
        hinsearch export dblp.hin tables/
        hinsearch export dblp.hin dblp.graphml
    """
    with opened(store) as graph:
        files = graph.export(destination, format=format, replace=replace)
    show(files, output)
