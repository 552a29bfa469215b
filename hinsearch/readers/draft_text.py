"""A schema in the making, and its text with comments."""

import json
import re
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any

from hinsearch.text import for_terminal

PREFACE = """\
# A draft, guessed from headings and values. Check it, delete what you do not need, and load it:
#
#     hinsearch load my.hin schema.toml
"""
COMMENTS = {
    "id": "edges name a node by this",
    "name": "shown in results; further columns become attributes",
    "numbered": "no column tells the rows apart, so they are numbered from 1",
    "abbrev": "its letter in paths, as another type has its initial",
    "directed": "a guess: false makes (a, b) and (b, a) one edge",
    "weight": "the weights of a repeated edge add up",
    "column": "an empty cell gives no edge",
    "split": "a cell holds a list",
    "words": "an edge to each word of the text, weighted by its count",
    "latitude": "an edge to the cell of a grid, weighted by the number of rows",
    "skip": "lines above the first row",
    "decimal": "a guess: numbers such as 1,234 and 1.234 can be read in two ways",
}
UNTYPED = "# The tables do not say what these nodes are. If they are of several types, mend from and to below."
COMMENT_COLUMN = 27

Keys = dict[str, Any]


@dataclass
class Draft:
    types: dict[str, Keys] = field(default_factory=dict)
    relations: dict[str, Keys] = field(default_factory=dict)

    def relate(self, name: str, source: str, target: str, keys: Keys, directed: bool = True) -> None:
        for kind in (source, target):
            self.types.setdefault(kind, {})
        direction = {"directed": directed} if source == target else {}
        name = unused(f"{source}_{name}" if name in self.relations else name, self.relations)
        self.relations[name] = {"from": source, "to": target, **direction, **keys}

    def text(self) -> str:
        abbrevs = self._abbrevs()
        types = (_entry("types", name, keys | abbrevs.get(name, {})) for name, keys in self.types.items())
        return "\n".join([PREFACE, *types, *(_entry("relations", *entry) for entry in self.relations.items())])

    def _abbrevs(self) -> dict[str, Keys]:
        """Of the types that share an initial, the first keeps it and the others get a free letter."""
        taken = {name[0].upper() for name in self.types}
        owners = {name[0].upper(): name for name in reversed(self.types)}
        abbrevs: dict[str, Keys] = {}
        for name in self.types:
            free = [letter for letter in name.upper() + ascii_uppercase if letter.isalpha() and letter not in taken]
            if name not in owners.values() and free:
                abbrevs[name] = {"abbrev": free[0]}
                taken.add(free[0])
        return abbrevs


def unused(name: str, taken: dict[str, Keys]) -> str:
    return next(each for each in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 2))) if each not in taken)


def _entry(section: str, name: str, keys: Keys) -> str:
    lines = [f"[{section}.{name if re.fullmatch(r'[a-z0-9_]+', name) else _value(name)}]"]
    if (section, name) == ("types", "node") and "file" not in keys:
        lines.insert(0, UNTYPED)
    for key, value in keys.items():
        line = f"{key} = {_value(value)}"
        lines.append(f"{line:<{COMMENT_COLUMN}} # {COMMENTS[key]}" if key in COMMENTS else line)
    return "\n".join([*lines, ""])


def _value(value: object) -> str:
    """TOML spells values as JSON does. Signs that would command a terminal are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(sign if for_terminal(sign) == sign else f"\\u{ord(sign):04x}" for sign in text)
