"""Commands."""

import click

COMMANDS: list[click.Command] = []
EVALUATIONS: list[click.Command] = []
