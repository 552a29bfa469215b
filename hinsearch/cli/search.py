"""The commands `similar`, `recommend`, `explain`, `train` and `join`."""

import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TextIO

import click

from hinsearch import defaults
from hinsearch.cli import options
from hinsearch.cli.opening import opened
from hinsearch.cli.output import note, show
from hinsearch.errors import InputError
from hinsearch.support.text import for_terminal

if TYPE_CHECKING:
    from hinsearch.search.explain.explain import PathExplanation
    from hinsearch.search.ranking import Ranking

PATHS_SHOWN = 5


@click.command()
@options.store
@options.question
@options.scoring
@options.results
@click.option("--like", multiple=True, metavar="NODE", help="A wanted result. Examples choose the paths' weights.")
@click.option("--unlike", multiple=True, metavar="NODE", help="An unwanted result.")
@click.option(
    "--predictor", metavar="NAME|FILE", help="learned, ranks, paper, or a file from `train`.  [default: learned]"
)
@options.memory
@options.output
def similar(store: str, nodes: Sequence[str], memory: str | None, output: str | None, **choices: Any) -> None:
    """Rank the nodes most like NODE, which is a name or type:id. Several nodes are one query.

    \b
        hinsearch similar dblp.hin "Christos Faloutsos" --path APVPA
        hinsearch similar dblp.hin "Christos Faloutsos" --like "Jiawei Han" --why
        hinsearch similar dblp.hin author:68855 --to venue --measure hetesim
        hinsearch similar dblp.hin --type paper --text "Learned cardinality estimation" --to author
    """
    with opened(store, memory) as graph:
        ranking = graph.similar(nodes, **choices)
    if output != "json":
        note(describe(f"Like {ranking.query}", ranking))
    show(ranking, output)


@click.command()
@options.store
@options.question
@click.option("--link", required=True, metavar="LINK", help="A relation, or a path such as APA.")
@options.results
@options.memory
@options.output
def recommend(store: str, nodes: Sequence[str], memory: str | None, output: str | None, **choices: Any) -> None:
    """Rank the links of one kind that NODE is likeliest to lack. The first call for a link learns its model.

    \b
        hinsearch recommend films.hin user:7 --link rated --why
        hinsearch recommend dblp.hin "Jennifer Widom" --link APA
    """
    with opened(store, memory) as graph:
        ranking = graph.recommend(nodes, **choices)
    if output != "json":
        note(describe(f"New {choices['link']} links for {ranking.query}", ranking))
    show(ranking, output)


def describe(asked: str, ranking: "Ranking") -> list[str]:
    """What was asked, and along which paths."""
    learned = ranking.measure == "learned"
    heading = f"{asked}, by {'a learned mix' if learned else ranking.measure}"
    if len(ranking.used) == 1:
        return [f"{heading} along {ranking.used[0].path}: {ranking.used[0].meaning}"]
    used = ranking.used[:PATHS_SHOWN] if learned else ranking.used
    width = max((len(use.path) for use in used), default=0)
    digits = 3 if any(use.weight < 0.01 for use in used) else 2
    lines = [f"  {use.weight:.{digits}f}  {use.path:{width}}  {use.meaning}" for use in used]
    lines += [f"  and {more} more, which --json lists"] if (more := len(ranking.used) - len(used)) else []
    return [
        f"{heading} along these paths, with their {'shares' if learned else 'weights'}:" if lines else f"{heading}:",
        *lines,
    ]


measure = click.option("--measure", metavar="NAME", help="The measure.  [default: pathsim if it can, else hetesim]")


@click.command()
@options.store
@options.question
@click.argument("b", metavar="NODE")
@click.option("--path", multiple=True, metavar="PATH", help="Look only at this metapath.")
@measure
@options.top_k(defaults.INSTANCES, "instances of each path")
@options.max_steps
@options.memory
@options.output
def explain(store: str, nodes: Sequence[str], b: str, memory: str | None, output: str | None, **choices: Any) -> None:
    """Show how a query is related to the last NODE: metapaths, scores and instances.

    \b
        hinsearch explain dblp.hin "Christos Faloutsos" "Jiawei Han"
    """
    with opened(store, memory) as graph:
        explanation = graph.explain(nodes, b, **choices)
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
@click.option(
    "--predictor", default=defaults.PREDICTOR, show_default=True, metavar="NAME", help="The features: ranks or paper."
)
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


@click.command()
@options.store
@options.scoring
@click.option("--link", metavar="LINK", help="Recommend links of this relation or path, in place of similar nodes.")
@options.results
@click.option("--names", is_flag=True, help="Write the names of the nodes too.")
@click.option("-o", "--output", "file", required=True, type=click.Path(), help="A .tsv, .csv or .parquet file.")
@click.option(
    "--nodes",
    type=click.File(encoding="utf-8-sig"),
    help="A file of the sources, one on each line, or - for standard input.  [default: all]",
)
@click.option("--type", metavar="TYPE", help="The type of the sources, where no path gives it.")
@click.option("--threads", type=click.IntRange(min=1), help="[default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@options.memory
@options.output
def join(store: str, file: str, nodes: TextIO | None, memory: str | None, output: str | None, **choices: Any) -> None:
    """Write the k most similar nodes of every node to a file. The same command resumes an interrupted join.

    \b
        hinsearch join dblp.hin --path APVPA --measure hetesim -o similar.parquet
    """
    try:
        sources = None if nodes is None else [line.strip() for line in nodes if line.strip()]
    except UnicodeError as error:
        raise InputError(f"The file of --nodes is not UTF-8 text ({error}). Save it as UTF-8.") from error
    try:
        with opened(store, memory) as graph:
            written = graph.join(nodes=sources, output=file, **choices)
    except KeyboardInterrupt:
        note(["The same command resumes this join."])
        raise
    show(written, output)
