"""Arguments as Python callers pass them, made into one form or refused."""

from collections.abc import Iterable
from operator import index
from typing import Any

from hinsearch.errors import QueryError


def as_tuple(value: Any) -> tuple[Any, ...]:
    """An option that takes nothing, one value or a list. A hit is one value, though it is a tuple."""
    if value is None:
        return ()
    if getattr(value, "ndim", 1) == 2 and hasattr(value, "columns"):
        raise QueryError("A frame stands where a list belongs. Give one of its columns.")
    one = isinstance(value, str) or hasattr(value, "_fields") or not isinstance(value, Iterable)
    return (value,) if one else tuple(value)


def flattened(values: Iterable[Any]) -> list[Any]:
    """Positional arguments, of which any may be a list of more."""
    return [each for value in values for each in (value if isinstance(value, list) else [value])]


def whole_number(name: str, value: int, least: int = 1) -> int:
    try:
        if (number := index(value)) >= least:
            return number
    except TypeError:
        pass
    raise QueryError(f"{name} must be a whole number from {least}, not {value!r}.")


def as_texts(name: str, value: Any) -> tuple[str, ...]:
    """An option that takes nothing, one text or a list of them."""
    values = as_tuple(value)
    if not all(isinstance(each, str) for each in values):
        raise QueryError(f"{name} must be text, not {value!r}.")
    return values
