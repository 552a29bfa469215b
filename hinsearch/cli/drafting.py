"""The command `init`."""

import shlex
from collections.abc import Sequence

import click

import hinsearch
from hinsearch.cli.opening import command_bar
from hinsearch.cli.output import note


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path())
@click.option("-o", "--output", type=click.Path(), metavar="FILE", help="Save the schema, instead of printing it.")
@click.option("--encoding", default="utf-8", show_default=True, help="The encoding of the tables.")
@click.option("--replace", is_flag=True, help="Replace the output file if it exists.")
def init(files: Sequence[str], output: str | None, encoding: str, replace: bool) -> None:
    """Draft a schema for your tables: one wide table, edge lists, or node and edge tables.

    It reads the files by the draft, and reports what that gives and what became of each column.

    \b
        hinsearch init films.csv -o schema.toml
    """
    with command_bar():
        text = hinsearch.init(*files, output=output, encoding=encoding, replace=replace)
    if output is None:
        click.echo(text, nl=False)
        note(["To save this draft, add: -o schema.toml"])
    else:
        note(line.removeprefix("# ") for line in text.partition("\n\n")[0].splitlines())
        note([f"Wrote {output}. Check its guesses, then run: hinsearch load my.hin {shlex.quote(output)}"])
