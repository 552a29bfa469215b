"""The command `evaluate`."""

from typing import Any

import click

from hinsearch import defaults
from hinsearch.cli import options
from hinsearch.cli.aligning import alignment
from hinsearch.cli.opening import opened
from hinsearch.cli.output import show


@click.group(commands=[alignment])
def evaluate() -> None:
    """Measure rankings or alignments against known answers."""


@evaluate.command()
@options.store
@click.option("--qrels", type=click.Path(), help="Judge by TREC qrels, or by a .csv or .tsv of query, node and grade.")
@click.option("--attribute", metavar="TYPE.NAME", help="Judge nodes with the same value to be relevant to each other.")
@click.option(
    "--hide",
    metavar="NAME",
    help="Hide a share of this relation or type, or 'paper[year>=2020]', and judge by the hidden links.",
)
@click.option("--share", type=float, default=defaults.HIDDEN_SHARE, show_default=True, help="The share to hide.")
@click.option("--test", type=click.Path(), help="Judge by these links: source and target, or head, relation and tail.")
@click.option("--known", multiple=True, type=click.Path(), help="Further true links, which are no answers to --test.")
@click.option("--truth", metavar="LINK", help="The links to find.  [default: the hidden relation]")
@click.option("--path", multiple=True, metavar="PATH", help="A path to compare.  [default: the candidate paths]")
@click.option("--weight", multiple=True, type=float, help="Compare the mix that gives each --path this weight too.")
@click.option("--system", multiple=True, metavar="NAME", help="Compare default, recommend or popularity.")
@click.option("--measure", multiple=True, metavar="NAME", help="A measure to compare.")
@click.option("--guided", is_flag=True, help="Compare guided search too.")
@click.option("--predictor", multiple=True, metavar="NAME", help="Compare guided search with this predictor too.")
@click.option("--examples", type=click.IntRange(min=1), help="Relevant nodes set aside as examples.  [default: 2]")
@click.option("--exclude-path", multiple=True, metavar="PATH", help="Leave out what a query reaches along it.")
@click.option("--filtered", is_flag=True, help="Rank each relevant node by itself, without the others.")
@options.top_k()
@click.option("--gain", type=click.Choice(["linear", "exponential"]), default=defaults.GAIN, show_default=True)
@click.option("--queries", type=click.IntRange(min=1), help="How many to draw.  [default: all of a file, else 200]")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--runs", type=click.Path(file_okay=False), help="Write TREC runs and their qrels into this folder.")
@click.option("--plot", type=click.Path(dir_okay=False), help="Draw a chart into this image.")
@options.memory
@options.output
def ranking(store: str, memory: str | None, output: str | None, **choices: Any) -> None:
    """Compare paths, measures and learned rankings by nDCG, DCG, precision, recall, MAP, MRR and hits.

    \b
        hinsearch evaluate ranking dblp.hin --qrels judged.csv --path APA --path APVPA
        hinsearch evaluate ranking dblp.hin --hide paper --truth APA --guided
        hinsearch evaluate ranking facts.hin --test test.tsv --known valid.tsv --filtered
    """
    with opened(store, memory) as graph:
        comparison = graph.evaluate_ranking(**choices)
    show(comparison, output)
