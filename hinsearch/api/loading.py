"""`load`: build a store from files or Python objects."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hinsearch.api.results import Table
from hinsearch.errors import InputError
from hinsearch.progress import working
from hinsearch.readers.sources import read
from hinsearch.store.contents import Contents, assemble
from hinsearch.store.layout import FilePath
from hinsearch.store.writing import check_destination, write_store


class Loaded(NamedTuple):
    """A type or relation: its size, its repeated rows, the nodes that only an edge named, and the loops."""

    kind: str
    name: str
    size: int
    repeated: int
    unlisted: int | None
    loops: int | None


def load(store: FilePath, *sources: object, replace: bool = False) -> Table[Loaded]:
    """Build a store from schemas (.toml) and networkx graphs, and report what was met.

    A failed load leaves no store, and an existing one as it was.
    """
    given = [each for source in sources for each in (source if isinstance(source, list) else [source])]
    if not given:
        raise InputError("Give at least one source to load, such as a schema (.toml).")
    check_destination(Path(store), replace)
    readers = [read(source) for source in given]
    with working("Reading the sources"):
        contents = assemble(batch for reader in readers for batch in reader)
    write_store(Path(store), contents, replace)
    return Table(Loaded._fields, list(_report(contents)), contents.notes)


def _report(contents: Contents) -> Iterator[Loaded]:
    for kind, nodes in contents.nodes.items():
        name = kind.name
        yield Loaded("type", name, len(nodes), contents.repeated_nodes[name], contents.created_nodes[name], None)
    for relation, edges in contents.edges.items():
        name = relation.name
        yield Loaded("relation", name, len(edges.sources), contents.repeated_edges[name], None, contents.loops[name])
