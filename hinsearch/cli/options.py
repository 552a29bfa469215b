"""Arguments and options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from hinsearch import defaults

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def top_k(default: int = defaults.K, of: str = "results") -> Decorator:
    return click.option(
        "-k", "--k", type=click.IntRange(min=1), default=default, show_default=True, help=f"How many {of}."
    )


def _output_flag(name: str) -> Decorator:
    """All such flags set the one parameter `output`."""

    def choose(context: click.Context, flag: click.Parameter, given: bool) -> None:
        other = context.params.setdefault("output", None)
        if given and other:
            raise click.UsageError(f"Choose either --{other} or --{name}.")
        context.params["output"] = name if given else other

    return click.option(f"--{name}", is_flag=True, expose_value=False, callback=choose, help=f"Print {name.upper()}.")


store = click.argument("store", type=click.Path())

output = together(*map(_output_flag, ("json", "csv", "tsv")))

memory = click.option("--memory", metavar="SIZE", help="Memory budget, such as 4GB.  [default: half the machine's]")

max_steps = click.option(
    "--max-steps",
    type=click.IntRange(min=1),
    default=defaults.MAX_STEPS,
    show_default=True,
    help="The longest path to look for.",
)
# How nodes are scored, for `similar` and `join`.
scoring = together(
    click.option("--path", multiple=True, metavar="PATH", help="A metapath, such as APVPA. Several are mixed."),
    click.option("--weight", multiple=True, type=float, help="The weight of each --path, in their order."),
    click.option("--to", metavar="TYPE", help="The type of the results."),
    click.option(
        "--measure",
        metavar="NAME",
        help="pathsim, hetesim, pcrw, simrank, ppr, count, tfidf, or a plugin.  [default: chosen by the path]",
    ),
    max_steps,
    click.option(
        "--tolerance",
        type=float,
        default=defaults.TOLERANCE,
        show_default=True,
        help="Error allowed in simrank and ppr.",
    ),
)
# Which results come, and with what.
results = together(
    top_k(),
    click.option("--where", multiple=True, metavar="CONDITION", help="Keep only results that meet it: 'year>=2015'."),
    click.option("--having", multiple=True, metavar="PATH", help="Keep only results from which it leads somewhere."),
    click.option("--exclude", multiple=True, metavar="NODE", help="Leave this node out of the results."),
    click.option("--exclude-path", multiple=True, metavar="PATH", help="Leave out what the query reaches along it."),
    click.option("--why", is_flag=True, help="Name the paths and nodes behind each result."),
)
# Who asks.
question = together(
    click.argument("nodes", metavar="[NODE]...", nargs=-1),
    click.option("--type", metavar="TYPE", help="The type of the query, where no path or text gives it."),
    click.option("--text", help="The words of a node that is not in the store."),
    click.option("--linked-to", multiple=True, metavar="[RELATION=]NODE", help="A link of such a node."),
)
