"""The command `evaluate`."""

import click

from hinsearch.cli import aligning


@click.group(commands=aligning.EVALUATIONS)
def evaluate() -> None:
    """Measure rankings or alignments against known answers."""
