"""Add to a store and remove from it, by way of temporary tables, and report what changed."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Change(NamedTuple):
    """How many of a type's nodes or a relation's edges changed, and how many of those given did not."""

    kind: str
    name: str
    added: int = 0
    updated: int = 0
    removed: int = 0
    unchanged: int = 0


@dataclass
class Report:
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
