"""The command `similar`."""

from typing import TYPE_CHECKING, Any

import click

from hinsearch.cli import options
from hinsearch.cli.opening import opened
from hinsearch.cli.output import note, show

if TYPE_CHECKING:
    from hinsearch.search.ranking import Ranking


@click.command()
@options.store
@click.argument("node")
@options.scoring
@click.option("--exclude", multiple=True, metavar="NODE", help="Leave this node out of the results.")
@click.option("--like", multiple=True, metavar="NODE", help="A wanted result. Examples choose the paths' weights.")
@click.option("--unlike", multiple=True, metavar="NODE", help="An unwanted result.")
@click.option("--predictor", metavar="NAME|FILE", help="ranks, paper, or a file from `train`.  [default: ranks]")
@click.option("--why", is_flag=True, help="Name the paths and nodes behind each result.")
@options.memory
@options.output
def similar(store: str, node: str, memory: str | None, output: str | None, **choices: Any) -> None:
    """Rank the nodes most like NODE, which is a name or type:id.

    \b
        hinsearch similar dblp.hin "Christos Faloutsos" --path APVPA
        hinsearch similar dblp.hin "Christos Faloutsos" --like "Jiawei Han" --why
        hinsearch similar dblp.hin author:68855 --to venue --measure hetesim
    """
    with opened(store, memory) as graph:
        ranking = graph.similar(node, **choices)
    if output != "json":
        note(describe(ranking))
    show(ranking, output)


def describe(ranking: "Ranking") -> list[str]:
    """What was asked, and along which paths."""
    heading = f"Like {ranking.query}, by {ranking.measure}"
    if len(ranking.used) == 1:
        return [f"{heading} along {ranking.used[0].path}: {ranking.used[0].meaning}"]
    width = max((len(use.path) for use in ranking.used), default=0)
    digits = 3 if any(use.weight < 0.01 for use in ranking.used) else 2
    lines = [f"  {use.weight:.{digits}f}  {use.path:{width}}  {use.meaning}" for use in ranking.used]
    return [f"{heading} along these paths, with their weights:" if lines else f"{heading}:", *lines]
