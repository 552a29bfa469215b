#!/usr/bin/env python3
"""Print docs/reference.md, from the commands' help and the API's docstrings."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import click

import hinsearch
from hinsearch.cli.main import main

INTRODUCTION = """# Reference

Made by `bin/make_reference.py` from the help texts and docstrings.

| Environment variable | Sets | Default |
|---|---|---|
| `HINSEARCH_MEMORY` | The memory budget for one piece of work | Half the machine's memory |
| `HINSEARCH_CACHE` | The folder of the cache | The user's cache folder |
| `HINSEARCH_CACHE_SIZE` | The size of the cache | 20GB |
| `HINSEARCH_PROGRESS` | With `0`, no progress bars are shown | Bars on a terminal |"""


def commands(command: click.Command, name: str) -> Iterator[str]:
    if isinstance(command, click.Group):
        for child in command.commands.values():
            yield from commands(child, f"{name} {child.name}")
    else:
        text = command.get_help(click.Context(command, info_name=name, terminal_width=110))
        yield f"### {name}\n\n```text\n{text}\n```"


def function(name: str, value: Callable[..., Any]) -> str:
    signature = inspect.signature(value)
    parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"]
    bare = signature.replace(parameters=parameters, return_annotation=signature.empty)
    return f"### {name}\n\n`{name}{bare}`\n\n```text\n{inspect.getdoc(value)}\n```"


def reference() -> str:
    functions = [(f"hinsearch.{name}", getattr(hinsearch, name)) for name in hinsearch.__all__ if name.islower()]
    methods = [(f"graph.{name}", method) for name, method in inspect.getmembers(hinsearch.Graph) if name[0] != "_"]
    python = [function(*entry) for entry in (*functions, *methods)]
    return "\n\n".join([INTRODUCTION, "## Commands", *commands(main, "hinsearch"), "## Python", *python])


if __name__ == "__main__":
    print(reference())
