"""The commands `explain` and `train`."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from hinsearch.cli import options
from hinsearch.cli.opening import opened
from hinsearch.cli.output import note, show
from hinsearch.support.text import for_terminal

if TYPE_CHECKING:
    from hinsearch.search.explain.explanation import PathExplanation

measure = click.option("--measure", metavar="NAME", help="The measure.  [default: pathsim if it can, else hetesim]")


@click.command()
@options.store
@click.argument("a", metavar="NODE")
@click.argument("b", metavar="NODE")
@click.option("--path", multiple=True, metavar="PATH", help="Look only at this metapath.")
@measure
@options.top_k(3, "instances of each path")
@options.max_steps
@options.memory
@options.output
def explain(store: str, a: str, b: str, memory: str | None, output: str | None, **choices: Any) -> None:
    """Show how two nodes are related: metapaths, scores and instances.

    \b
        hinsearch explain dblp.hin "Christos Faloutsos" "Jiawei Han"
    """
    with opened(store, memory) as graph:
        explanation = graph.explain(a, b, **choices)
    if output:
        show(explanation, output)
        return
    note([f"From {explanation.source} to {explanation.target}:"] if explanation else [])
    for part in explanation.paths:
        click.echo("\n".join(["", *map(for_terminal, _lines(part))]))
    note(explanation.notes)


def _lines(part: "PathExplanation") -> Iterator[str]:
    yield f"{part.path}: {part.meaning}"
    yield f"  {part.measure} {part.score:.4g}, from {part.count:,} {'instance' if part.count == 1 else 'instances'}"
    # On two steps the instances are the middle nodes.
    if part.through and len(part.instances[0].relations) > 2:
        yield "  through " + "; ".join(f"{node.name} {share:.0%}" for node, share in part.through)
    for instance in part.instances:
        yield f"  {100 * instance.share:7.3g}%  {instance}"


@click.command()
@options.store
@click.argument("labels", type=click.Path(dir_okay=False))
@click.option("-o", "--output", "file", required=True, type=click.Path(dir_okay=False), help="The model: NAME.json.")
@click.option("--predictor", default="ranks", show_default=True, metavar="NAME", help="The features: ranks or paper.")
@measure
@options.memory
@options.output
def train(store: str, labels: str, file: str, memory: str | None, output: str | None, **choices: Any) -> None:
    """Learn from labelled queries which path an example means.

    LABELS is a CSV or TSV file with the columns query, like and path.

    \b
        hinsearch train dblp.hin labels.csv -o model.json
        hinsearch similar dblp.hin "Christos Faloutsos" --like "Jiawei Han" --predictor model.json
    """
    with opened(store, memory) as graph:
        paths = graph.train(labels, file, **choices)
    show(paths, output)
    note([f"Use the model with: similar --like NODE --predictor {shlex.quote(file)}"])
