"""The shape of a graph: its node types and the relations between them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from hinsearch.errors import InputError, QueryError, unknown

# The signs that spell paths and nodes cannot be part of a name.
VALID_NAME = re.compile(r"\w(?:[\w .&/+-]{0,98}\w)?")


def check_name(kind: str, name: str) -> None:
    if not VALID_NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a {kind}. Use up to 100 letters, digits and underscores, "
            "with spaces or . & / + - only between them."
        )


@dataclass(frozen=True)
class NodeType:
    name: str
    abbrev: str | None = None

    def __post_init__(self) -> None:
        check_name("type", self.name)
        if self.abbrev is not None and not self.abbrev.isalpha():
            raise InputError(f"The abbrev of type {self.name!r} must be one or more letters, not {self.abbrev!r}.")


@dataclass(frozen=True)
class Relation:
    """Edges from one type to another. Between two types, `directed` matters only to whole-graph measures."""

    name: str
    source: str
    target: str
    directed: bool = False
    weighted: bool = False

    def __post_init__(self) -> None:
        check_name("relation", self.name)

    @property
    def symmetric(self) -> bool:
        """Whether (a, b) and (b, a) are one edge."""
        return self.source == self.target and not self.directed

    @property
    def in_words(self) -> str:
        ends = f"within {self.source}" if self.source == self.target else f"from {self.source} to {self.target}"
        return f"is {'directed' if self.directed else 'undirected'} {ends}{', with weights' if self.weighted else ''}"


@dataclass(frozen=True)
class Schema:
    types: Mapping[str, NodeType]
    relations: Mapping[str, Relation]
    attributes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @cached_property
    def steps(self) -> dict[str, tuple[Any, ...]]:
        """Where `steps_from` keeps its results, as a schema may have thousands of relations."""
        return {}

    def type_named(self, name: str) -> str:
        """The type that a name or a letter stands for."""
        by_letter = {letter: kind for kind, letter in self.letters.items()}
        return by_letter[name] if name in by_letter and name not in self.types else choose("type", name, self.types)

    def relation_named(self, name: str) -> Relation:
        return self.relations[choose("relation", name, self.relations)]

    @cached_property
    def types_by_lower(self) -> dict[str, str]:
        return {name.lower(): name for name in self.types}

    @cached_property
    def claims(self) -> dict[str, list[str]]:
        """For each letter, the types that it could stand for. A stated abbrev wins over an initial."""
        stated = {kind.abbrev for kind in self.types.values()}
        claims: dict[str, list[str]] = {}
        for kind in self.types.values():
            letter = kind.abbrev or kind.name[0].upper()
            if kind.abbrev or letter not in stated:
                claims.setdefault(letter, []).append(kind.name)
        return claims

    @cached_property
    def letters(self) -> dict[str, str]:
        """The letter of each type that has one to itself."""
        return {kinds[0]: letter for letter, kinds in self.claims.items() if len(kinds) == 1}


def choose(kind: str, name: str, choices: Iterable[str]) -> str:
    """The choice that `name` spells, in any case. SQLite ignores case in names, so no two choices differ only in it."""
    by_lower = {choice.lower(): choice for choice in choices}
    if name.lower() not in by_lower:
        raise QueryError(unknown(kind, name, by_lower.values()))
    return by_lower[name.lower()]
