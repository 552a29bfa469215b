"""Lists in one cell of a table that no single sign parts: ['a', 'b'], and names with commas in them."""

import ast
import json
import re
from contextlib import suppress

# As a schema's `split`, it says that the cells hold lists as pandas, numpy and JSON write them.
BRACKETS = "[]"
ITEM = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[-+]?\d[-+.\de]*|None|null|nan"""
BRACKETED = rf"^(\[\s*((?:{ITEM})([,\s]+(?:{ITEM}))*)?\s*\])?$"
_ITEMS = re.compile(ITEM)
# As a schema's `split`, it says that the cells hold names such as "Marsh, C., Vance, B.".
PERSONS = "persons"
INITIALS_OR_SUFFIX = re.compile(r"(?:[^\W\d_a-z]{1,2}\.[- ]*|[A-Z][a-z]?\.[- ]*)+[^\W\d_a-z]?|[A-Z]{1,3}|[JS]r\.?")


def split_persons(cell: str) -> list[str]:
    """The names in a list. Without semicolons, a comma parts two names unless initials or a "Jr." follow it."""
    if ";" in cell:
        return [name.strip() for name in cell.split(";")]
    names: list[str] = []
    for part in map(str.strip, cell.split(",")):
        if names and len(part) < 20 and INITIALS_OR_SUFFIX.fullmatch(part):
            names[-1] += f", {part}"
        else:
            names.append(part)
    return names


def items_of(cell: str) -> list[str]:
    """The items of a cell that matches BRACKETED. Python's own parser would run numpy's ['a' 'b'] together."""
    return [_unquoted(item).strip() for item in _ITEMS.findall(cell) if item not in ("None", "null", "nan")]


def _unquoted(item: str) -> str:
    if "\\" in item:
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError):
                return parse(item)
    return item[1:-1] if item[0] in "'\"" else item
