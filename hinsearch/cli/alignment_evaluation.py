"""The command `evaluate alignment`."""

from typing import TYPE_CHECKING, Any

import click

import hinsearch
from hinsearch.cli import options
from hinsearch.cli.alignment_options import sides, tuning
from hinsearch.cli.opening import opened
from hinsearch.cli.output import show

if TYPE_CHECKING:
    from hinsearch.results import Table

NEED_A_STORE = {"anchors", "between", "train", "test", "hide", "type"}
# All figures would not fit a terminal's width.
SWEEP_COLUMNS = ["factor", "level", "method", "hits@1", "sd", "hits@10", "mrr", "cpu_seconds"]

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
@click.argument("store", required=False, type=click.Path())
@sides
@held_out
@click.option("--method", multiple=True, metavar="NAME", help="An aligner. Several are compared.  [default: metapath]")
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
    """The main columns of a sweep, and otherwise a column for each method."""
    from hinsearch.results import Table

    if "factor" in table.columns:
        rows = [tuple(row[column] for column in SWEEP_COLUMNS) for row in table.records()]
        return Table(SWEEP_COLUMNS, rows, [*table.notes, "--csv and --json give all figures."])
    methods, *figures = zip(table.columns, *table, strict=True)
    return Table(["figure", *methods[1:]], figures, table.notes)
