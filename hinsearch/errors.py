"""The errors that users meet. Each message names the cause and the mend.

Messages and notes write an option in backticks, as `max_steps=` or `replace=True`. The command line makes it a flag.
"""

import importlib
from collections.abc import Iterable
from types import ModuleType

MAX_CHOICES_LISTED = 12


class HinsearchError(Exception):
    """The root of every error that hinsearch raises on purpose."""


class InputError(HinsearchError):
    """A schema or a data file cannot be read."""


class StoreError(HinsearchError):
    """A store cannot be opened or written."""


class QueryError(HinsearchError):
    """A node, path, measure or option does not fit the graph."""


class UsageError(QueryError):
    """Options are missing, or do not go together."""


class NoPathError(QueryError):
    """No path leads from a query to its examples."""


class TooLargeError(HinsearchError):
    """The work would pass the memory budget or a stated limit."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> str:
    """Say that `name` is no `kind`, and give the nearest valid choices."""
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    near = [by_lower[match] for match in get_close_matches(name.lower(), by_lower, n=3)]
    message = f"Unknown {kind} {name!r}."
    if near:
        message += f" Did you mean {' or '.join(map(repr, near))}?"
    listed = sorted(by_lower.values())
    more = ", …" if len(listed) > MAX_CHOICES_LISTED else ""
    return f"{message} Choose from: {', '.join(listed[:MAX_CHOICES_LISTED])}{more}." if listed else message


def import_extra(module: str, extra: str, user: str = "This") -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise HinsearchError(
            f"{user} needs {module}, which is not installed. In the hinsearch checkout, run: pip install '.[{extra}]'"
        ) from error
