"""The commands `info`, `find`, `show` and `paths`."""

from typing import Any

import click

from hinsearch.cli import options
from hinsearch.cli.opening import opened
from hinsearch.cli.output import show, show_json
from hinsearch.defaults import NEIGHBOURS


@click.command()
@options.store
@options.output
def info(store: str, output: str | None) -> None:
    """List a store's types and relations, with their sizes.

    \b
        hinsearch info dblp.hin
    """
    with opened(store) as graph:
        facts = graph.info()
    if output == "json":
        show_json(facts)
    else:
        show(facts.table(), output)


@click.command()
@options.store
@click.argument("text")
@click.option("--type", metavar="TYPE", help="Look only among nodes of this type.")
@options.top_k()
@options.output
def find(store: str, text: str, output: str | None, **choices: Any) -> None:
    """Find nodes by part of a name, forgiving typos.

    \b
        hinsearch find dblp.hin falutsos
    """
    with opened(store) as graph:
        matches = graph.find(text, **choices)
    show(matches, output)


@click.command("show")
@options.store
@click.argument("node")
@options.top_k(NEIGHBOURS, of="neighbours of each kind")
@options.output
def show_node(store: str, node: str, k: int, output: str | None) -> None:
    """Tell who a node is: its attributes, and its main neighbours of each kind.

    \b
        hinsearch show dblp.hin "Wei Wang 0011"
    """
    with opened(store) as graph:
        profile = graph.show(node, k=k)
    show(profile, output)


@click.command()
@options.store
@click.argument("from_type")
@click.argument("to_type")
@options.max_steps
@options.output
def paths(store: str, from_type: str, to_type: str, max_steps: int, output: str | None) -> None:
    """List the metapaths between two types, each with its meaning.

    \b
        hinsearch paths dblp.hin author venue
    """
    with opened(store) as graph:
        listed = graph.paths(from_type, to_type, max_steps=max_steps)
    show(listed, output)
