"""A schema in the making, and its text with a report on what it gives."""

import os
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_uppercase

from hinsearch.readers.names import unused
from hinsearch.store.contents import Contents
from hinsearch.store.schema_text import Keys, entry_text
from hinsearch.support.text import for_terminal

COMMENTS = {
    "id": "edges name a node by this",
    "name": "shown in results; further columns become attributes",
    "numbered": "no column tells the rows apart; a later table of them needs an id_prefix",
    "abbrev": "its letter in paths, as another type has its initial",
    "directed": "false makes (a, b) and (b, a) one edge",
    "weight": "the weights of a repeated edge add up",
    "column": "an empty cell gives no edge",
    "split": "a cell holds a list",
    "words": "an edge to each word of the text, weighted by its count",
    "latitude": "an edge to the cell of a grid, weighted by the number of rows",
    "skip": "lines above the first row",
    "missing": "these stand for no value",
    "date_format": "such dates are stored as 2024-01-31",
    "format": "a known format, which says itself what its types and relations are",
}
WIDTH = 116


@dataclass
class Draft:
    types: dict[str, Keys] = field(default_factory=dict)
    relations: dict[str, Keys] = field(default_factory=dict)
    sources: dict[str, Keys] = field(default_factory=dict)
    # For each table, what became of each of its columns.
    columns: list[tuple[str, dict[str, str]]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def relate(self, name: str, source: str, target: str, keys: Keys, directed: bool = True) -> str:
        """Add a relation, and return the name that it got."""
        for kind in (source, target):
            self.types.setdefault(kind, {})
        direction = {"directed": directed} if source == target else {}
        name = unused(f"{source}_{name}" if name in self.relations else name, self.relations)
        self.relations[name] = {"from": source, "to": target, **direction, **keys}
        return name

    def entries(self) -> str:
        abbrevs = self._abbrevs()
        types = {name: keys | {"abbrev": abbrevs.get(name)} for name, keys in self.types.items()}
        sections = {"sources": self.sources, "types": types, "relations": self.relations}
        return "\n".join(
            entry_text(section, name, keys, COMMENTS)
            for section, entries in sections.items()
            for name, keys in entries.items()
        )

    def text(self, contents: Contents) -> str:
        """The schema under a report in comments. `contents` is what reading the files by it gave."""
        lines = (
            part
            for line in self._report(contents)
            for part in textwrap.wrap(for_terminal(line), WIDTH, subsequent_indent=" " * 4, break_on_hyphens=False)
        )
        return "".join(f"# {line}\n" for line in lines) + "\n" + self.entries()

    def _report(self, contents: Contents) -> Iterator[str]:
        yield "This draft gives:"
        for kind, nodes in contents.nodes.items():
            yield f"  {kind.name}: {_counted(len(nodes), 'node')}"
        for relation, edges in contents.edges.items():
            ends = f"from {relation.source} to {relation.target}"
            if relation.source == relation.target:
                ends = f"within {relation.source}, {'directed' if relation.directed else 'undirected'}"
            yield f"  {relation.name}: {_counted(len(edges.sources), 'edge')} {ends}{', weighted' * relation.weighted}"
        for table, fates in self.columns:
            yield f"The columns of {table}:"
            yield from (f"  {column}: {fate}" for column, fate in fates.items())
        if notes := list(dict.fromkeys([*self.notes, *contents.notes])):
            yield "To check:"
            yield from (f"  - {note}" for note in notes)

    def _abbrevs(self) -> dict[str, str]:
        """Of the types that share an initial, the first keeps it and the others get a free letter."""
        taken = {name[0].upper() for name in self.types}
        owners = {name[0].upper(): name for name in reversed(self.types)}
        abbrevs = {}
        for name in self.types:
            free = [letter for letter in name.upper() + ascii_uppercase if letter.isalpha() and letter not in taken]
            if name not in owners.values() and free:
                abbrevs[name] = free[0]
                taken.add(free[0])
        return abbrevs


def file_key(paths: Sequence[Path], folder: Path) -> str | list[str]:
    """How a schema in `folder` names some files."""
    names = [
        Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
        if not path.is_absolute() or path.is_relative_to(folder.absolute())
        else path.as_posix()
        for path in paths
    ]
    return names[0] if len(names) == 1 else names


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
