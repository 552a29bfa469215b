"""The commands `align`, `aligners`, `lookup`, `review` and `evaluate alignment`."""

from typing import TYPE_CHECKING, Any

import click

import hinsearch
from hinsearch.cli import options
from hinsearch.cli.opening import opened
from hinsearch.cli.options import together
from hinsearch.cli.output import note, show
from hinsearch.support.text import for_terminal

sides = together(
    click.option("--anchors", metavar="RELATION", help="The relation that holds the known pairs."),
    click.option("--between", nargs=2, metavar="TYPE TYPE", help="The two types, where no pairs are known."),
)
tuning = together(
    click.option("--option", multiple=True, metavar="NAME=VALUE", help="A method's option. `aligners` lists them."),
    click.option("--seed", default=0, show_default=True, help="Fixes all random draws."),
)
if TYPE_CHECKING:
    from hinsearch.results import Table
NEED_A_STORE = {"anchors", "between", "train", "test", "hide", "type"}
# All figures would not fit a terminal's width.
SWEEP_COLUMNS = ["factor", "level", "method", "hits@1", "sd", "hits@10", "mrr", "cpu_seconds"]
METHOD_COLUMNS = ["method", "hits@1", "hits@10", "hits@30", "mrr", "f1", "cpu_seconds"]
MAX_METHODS_ACROSS = 5
held_out = options.together(
    click.option("--test", metavar="PAIRS", help="The true pairs: a relation, or a file with source and target."),
    click.option("--train", metavar="PAIRS", help="Pairs to learn from, in place of the anchors."),
    click.option("--hide", type=float, help="Without --test, the share of the anchors to test on.  [default: 0.2]"),
)
study = options.together(
    click.option(
        "--sweep",
        multiple=True,
        metavar="FACTOR",
        help="structural_noise, attribute_noise, imbalance, size, density, connectivity, components, or all.",
    ),
    click.option("--type", metavar="TYPE", help="In a sweep, the network to copy."),
    click.option("--level", multiple=True, type=float, help="In a sweep, a level of the factor."),
    click.option("--known", type=float, help="In a sweep, the share of the pairs that are anchors.  [default: 0.2]"),
    click.option("--seeds", type=click.IntRange(min=1), help="In a sweep, how many seeds to average.  [default: 3]"),
    click.option("--plot", type=click.Path(), help="In a sweep, a .png, .svg or .pdf file to draw."),
)


@click.command()
@options.store
@sides
@click.option("--within", metavar="TYPE", help="Find the duplicates in one type instead.")
@click.option("--answers", multiple=True, type=click.Path(), help="A file of `review`, with yes or no filled in.")
@click.option("--method", default="metapath", show_default=True, metavar="NAME", help="See `hinsearch aligners`.")
@tuning
@options.top_k(30)
@click.option("--one-to-one", is_flag=True, help="Keep only an assignment, in which no node has two counterparts.")
@click.option("--relation", metavar="NAME", help="The relation to store.  [default: matches, or duplicates]")
@click.option("-o", "--output", "file", type=click.Path(), help="Also write a file: .tsv, .csv or .parquet.")
@options.memory
@options.output
def align(store: str, file: str | None, memory: str | None, output: str | None, **choices: Any) -> None:
    """Find the nodes of two networks that are the same, and store them as a weighted relation.

    \b
        hinsearch align social.hin --anchors same_as
        hinsearch align social.hin --anchors same_as --method kgeua --option iterate=false -o matches.tsv
        hinsearch align social.hin --between twitter facebook
        hinsearch align dblp.hin --within author
    """
    with opened(store, memory) as graph:
        aligned = graph.align(output=file, **choices)
    show(aligned, output)


@click.command()
@click.argument("name", required=False)
@options.output
def aligners(name: str | None, output: str | None) -> None:
    """List the installed aligners, or describe the one called NAME.

    \b
        hinsearch aligners kgeua
    """
    table = hinsearch.Graph.aligners(name)
    if output:
        show(table, output)
        return
    gap = "\n\n" if name else "\n"
    for row in table:
        click.secho(for_terminal(row.name), bold=True)
        for line in f"{row.help}{gap}Options: {row.options or 'none'}".splitlines():
            click.echo(f"  {for_terminal(line)}")
    note(table.notes)


@click.command()
@options.store
@click.argument("node")
@options.top_k()
@click.option("--one-to-one", is_flag=True, help="Give only the counterpart in the best one-to-one assignment.")
@click.option("--to", metavar="TYPE", help="The other network, where the node's is aligned with several.")
@click.option("--relation", metavar="NAME", help="The stored alignment to read.  [default: the newest]")
@options.output
def lookup(store: str, node: str, output: str | None, **choices: Any) -> None:
    """List the likely counterparts of NODE in the other network, with the evidence. Run `align` first.

    \b
        hinsearch lookup social.hin twitter:b12
    """
    with opened(store) as graph:
        found = graph.lookup(node, **choices)
    if output != "json":
        note([f"The same as {found.query}, by {found.method}:"])
    show(found, output)


@click.command()
@options.store
@options.top_k(20)
@click.option("--relation", metavar="NAME", help="The stored alignment to read.  [default: the newest]")
@click.option("--relations", is_flag=True, help="List the relations that correspond, in place of the pairs.")
@click.option("-o", "--output", "file", type=click.Path(), help="Also write a new file to fill in: .csv or .tsv.")
@options.output
def review(store: str, file: str | None, output: str | None, **choices: Any) -> None:
    """List the pairs that are most worth a person's look. Run `align` first.

    \b
        hinsearch review shops.hin -o answers.csv
        hinsearch align shops.hin --between abt buy --answers answers.csv
    """
    with opened(store) as graph:
        questions = graph.review(output=file, **choices)
    show(questions, output)


@click.command()
@click.argument("store", required=False, type=click.Path())
@sides
@held_out
@click.option("--method", multiple=True, metavar="NAME", help="An aligner, several, or all.  [default: metapath]")
@tuning
@study
@options.memory
@options.output
def alignment(store: str | None, memory: str | None, output: str | None, **choices: Any) -> None:
    """Compare aligners on pairs that they were not shown, or sweep over noisy copies of a network.

    A sweep without STORE generates its networks.

    \b
        hinsearch evaluate alignment social.hin --anchors same_as --test test.tsv --method metapath --method kgeua
        hinsearch evaluate alignment social.hin --anchors same_as --method kgeua --method kgeua:iterate=false
        hinsearch evaluate alignment social.hin --anchors same_as --method all
        hinsearch evaluate alignment social.hin --sweep structural_noise --type twitter --plot noise.png
        hinsearch evaluate alignment --sweep density --method isorank --method final
    """
    given = {name: value for name, value in choices.items() if value not in (None, ())}
    if store:
        with opened(store, memory) as graph:
            table = graph.evaluate_alignment(**given)
    elif "sweep" in given and not NEED_A_STORE & given.keys():
        table = hinsearch.sweep_alignment(memory=memory, **given)
    else:
        raise click.UsageError("Name a STORE. Only a --sweep over generated networks needs none.")
    show(table if output else _for_reading(table), output)


def _for_reading(table: "Table[Any]") -> "Table[Any]":
    """The main columns of a sweep or of many methods, and otherwise a column for each method."""
    from hinsearch.results import Table

    if "factor" in table.columns or len(table) > MAX_METHODS_ACROSS:
        columns = SWEEP_COLUMNS if "factor" in table.columns else METHOD_COLUMNS
        rows = [tuple(row[column] for column in columns) for row in table.records()]
        return Table(columns, rows, [*table.notes, "--csv and --json give all figures."])
    methods, *figures = zip(table.columns, *table, strict=True)
    return Table(["figure", *methods[1:]], figures, table.notes)
