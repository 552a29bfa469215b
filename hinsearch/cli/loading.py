"""The command `load`."""

from collections.abc import Sequence

import click

import hinsearch
from hinsearch.cli import options
from hinsearch.cli.opening import command_bar
from hinsearch.cli.output import show


@click.command()
@options.store
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=click.Path())
@click.option("--replace", is_flag=True, help="Replace the store if it exists.")
@click.option(
    "--format",
    metavar="NAME",
    help="scopus, wos, pubmed, bibtex, ris, openalex, dblp-xml, dblp-api, aminer-text, aminer-json, graphml, gexf, "
    "gml, pajek, rdf, neo4j, triples, graph-pair, edgelist, ratings, recbole or hne.  [default: guess]",
)
@click.option("--encoding", default="utf-8", show_default=True, help="The encoding of files of known formats.")
@options.memory
@options.output
def load(
    store: str,
    sources: Sequence[str],
    replace: bool,
    format: str | None,
    encoding: str,
    memory: str | None,
    output: str | None,
) -> None:
    """Build a store from schemas (.toml), files of known formats, and folders or zips of them.

    Files may be compressed. Those given together belong together, such as nodes and their edges.

    \b
        hinsearch load dblp.hin schema.toml
        hinsearch load dblp.hin dblp.xml.gz
        hinsearch load review.hin scopus.csv
        hinsearch load hetionet.hin nodes.tsv edges.sif.gz
    """
    with command_bar():
        loaded = hinsearch.load(store, *sources, replace=replace, format=format, memory=memory, encoding=encoding)
    show(loaded, output)
