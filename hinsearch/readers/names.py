"""Turn a file's labels into valid names of types, relations and attributes."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import chain, count

from hinsearch.model.schema import VALID_NAME

# The type of nodes that have no other.
UNTYPED = "node"
# Leaves room for a number, within the 100 characters of a name.
MAX_STEM = 90
MAX_SHOWN = 5


def valid_name(label: str) -> str:
    if VALID_NAME.fullmatch(label):
        return label
    stem = re.sub(r"[^\w .&/+-]+", "_", re.sub(r"^\W+|\W+$", "", label))
    return re.sub(r"\W+$", "", stem[:MAX_STEM]) or "unnamed"


def unused(wish: str, taken: Container[str]) -> str:
    """The wish, or else the wish with the first number that makes it none of the lower-case names `taken`."""
    numbered = (f"{wish[:MAX_STEM]}_{number}" for number in count(2))
    return next(name for name in chain([wish], numbered) if name.lower() not in taken)


def distinct(
    wishes: Iterable[str], reserved: Iterable[str] = (), clean: Callable[[str], str] = valid_name
) -> list[str]:
    """A valid name for each wish, no two alike but for case. Valid wishes come first, in alphabetical order."""
    wished = list(wishes)
    taken = {name.lower() for name in reserved}
    names = [""] * len(wished)
    for place in sorted(range(len(wished)), key=lambda place: (clean(wished[place]) != wished[place], wished[place])):
        names[place] = unused(clean(wished[place]), taken)
        taken.add(names[place].lower())
    return names


def renaming_note(what: str, labels: Iterable[str], names: Iterable[str]) -> Iterator[str]:
    if changes := [f"{label!r} is now {name}" for label, name in zip(labels, names, strict=True) if label != name]:
        yield f"Some {what} were renamed, as their names were invalid or taken: {listing(changes)}."


def listing(items: list[str]) -> str:
    more = f", and {len(items) - MAX_SHOWN:,} more" if len(items) > MAX_SHOWN else ""
    return ", ".join(items[:MAX_SHOWN]) + more
