"""The command `demo`."""

import shlex

import click

import hinsearch
from hinsearch.cli.output import show


@click.command()
@click.argument("store", required=False, type=click.Path())
def demo(store: str | None) -> None:
    """Build the bundled DBLP sample, and show what hinsearch does. Name a STORE to keep it.

    \b
        hinsearch demo demo.hin
    """
    for scene in hinsearch.demo(store):
        click.secho(scene.question, bold=True)
        click.secho(f"$ hinsearch {shlex.join(scene.command)}", fg="cyan")
        show(scene.answer, None)
        click.echo()
    if not store:
        click.echo("To keep the sample and ask your own questions: hinsearch demo demo.hin")
