"""Print results: tables, JSON, CSV and TSV on standard output, and notes on standard error."""

import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from hinsearch.text import for_terminal

if TYPE_CHECKING:
    from hinsearch.api.results import Table

DELIMITERS = {"csv": ",", "tsv": "\t"}
# A pipe has no width, and rows must not be folded for it.
UNLIMITED_WIDTH = 100_000


def show(table: "Table[Any]", output: str | None) -> None:
    if output == "json":
        show_json(table.to_dict())
    elif output:
        table.write_csv(sys.stdout, DELIMITERS[output])
    elif table:
        _draw(table)
    note(table.notes)


def show_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def note(lines: Iterable[str]) -> None:
    for line in lines:
        click.secho(for_terminal(line), err=True, dim=True)


def _draw(table: "Table[Any]") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading, cells in zip(table.columns, zip(*table, strict=True), strict=True):
        numeric = any(type(cell) in (int, float) for cell in cells)
        grid.add_column(Text(heading), justify="right" if numeric else "left", no_wrap=numeric, overflow="fold")
    for row in table:
        grid.add_row(*(Text(_cell(value)) for value in row))
    Console(width=None if sys.stdout.isatty() else UNLIMITED_WIDTH).print(grid)


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.2e}" if 0 < abs(value) < 0.001 else f"{value:,.4f}"
        case _:
            return for_terminal(str(value))
