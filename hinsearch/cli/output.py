"""Print results: tables, JSON, CSV and TSV on standard output, and notes on standard error."""

import json
import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from hinsearch.support.text import for_terminal

if TYPE_CHECKING:
    from hinsearch.results import Table

DELIMITERS = {"csv": ",", "tsv": "\t"}
KEYWORD = re.compile(r"`([a-z_]+)='?([\w.]*)'?`")


def show(table: "Table[Any]", output: str | None) -> None:
    if output == "json":
        show_json(table.to_dict())
    elif output:
        table.write_csv(sys.stdout, DELIMITERS[output])
    else:
        table.draw(sys.stdout)
    note(table.notes)


def show_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def note(lines: Iterable[str]) -> None:
    # Where both streams go to one pipe, the results come first.
    sys.stdout.flush()
    for line in lines:
        click.secho(to_cli_message(line), err=True, dim=True)


def to_cli_message(message: str) -> str:
    """An error or a note for the terminal, with its Python keywords as flags."""

    def flag(keyword: re.Match[str]) -> str:
        name, value = keyword[1].replace("_", "-"), keyword[2]
        return {"": f"--{name}", "True": f"--{name}", "False": f"--un{name}"}.get(value, f"--{name} {value}")

    return for_terminal(KEYWORD.sub(flag, message))
