"""The command `join`."""

from collections.abc import Sequence
from typing import Any, TextIO

import click

import hinsearch
from hinsearch.cli import options
from hinsearch.cli.output import show


@click.command()
@options.store
@options.scoring
@click.option("-o", "--output", required=True, type=click.Path(), help="The file to write: .tsv, .csv or .parquet.")
@click.option(
    "--nodes",
    type=click.File(encoding="utf-8-sig"),
    help="A file of the sources, one on each line, or - for standard input.  [default: all]",
)
@click.option("--type", metavar="TYPE", help="The type of the sources, where no path gives it.")
@click.option("--threads", type=click.IntRange(min=1), help="[default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@options.memory
def join(
    store: str, path: Sequence[str], weight: Sequence[float], nodes: TextIO | None, memory: str | None, **choices: Any
) -> None:
    """Write the k most similar nodes of every node to a file. The same command resumes an interrupted join.

    \b
        hinsearch join dblp.hin --path APVPA --measure hetesim -o similar.parquet
    """
    sources = None if nodes is None else [line.strip() for line in nodes if line.strip()]
    with hinsearch.open(store, memory=memory) as graph:
        show(graph.join(options.paths_with_weights(path, weight), nodes=sources, **choices), None)
